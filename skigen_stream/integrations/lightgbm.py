"""LightGBM: a metric for its validation sets."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..accumulator import Accumulator
from ._numbers import Numbers

__all__ = ["as_eval_metric"]


def as_eval_metric(metric: Accumulator) -> Callable[..., Any]:
    """For `lightgbm.train(feval=...)`, or `LGBMClassifier().fit(eval_metric=...)` and its kin.

    Early stopping follows `higher_is_better`.
    """
    return partial(_evaluate, Numbers(metric))


def _evaluate(numbers: Numbers, first: Any, second: Any, weight: Any = None) -> Any:
    if hasattr(second, "get_label"):  # From `train`: the predictions, and a Dataset.
        first, second, weight = second.get_label(), first, second.get_weight()
    results = list(map(tuple, numbers.of_batch(first, second, weight)))
    return results[0] if numbers.is_single else results
