"""LightGBM: a metric for its validation sets."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..accumulator import Accumulator
from ._numbers import Numbers

__all__ = ["as_eval_metric"]


def as_eval_metric(metric: Accumulator) -> Callable[..., Any]:
    """Return a function for `lightgbm.train(feval=...)`, or an estimator's `fit(eval_metric=...)`.

    Early stopping follows `higher_is_better`.
    """
    return partial(_evaluate, Numbers(metric))


def _evaluate(numbers: Numbers, first: Any, second: Any, weight: Any = None) -> object:
    """Return `(name, value, higher_is_better)`, or for a set a list of those."""
    if hasattr(second, "get_label"):  # `train` passes the predictions and a Dataset.
        values = numbers.of_batch(second.get_label(), first, second.get_weight())
    else:  # An estimator passes the truth and the predictions.
        values = numbers.of_batch(first, second, weight)
    results = [tuple(number) for number in values]
    return results[0] if numbers.is_single else results
