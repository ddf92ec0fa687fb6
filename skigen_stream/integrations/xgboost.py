"""XGBoost: a metric for its evaluation sets."""

from collections.abc import Callable
from typing import Any

from ..accumulator import Accumulator
from ..errors import InputError
from ._numbers import Numbers

__all__ = ["as_eval_metric"]


def as_eval_metric(metric: Accumulator) -> Callable[..., Any]:
    """For `xgboost.train(custom_metric=...)`, or `XGBClassifier(eval_metric=...)` and its kin.

    XGBoost cannot be told the direction from here. To stop early, give `train` or `EarlyStopping`
    `maximize=metric.higher_is_better`.
    """
    return _EvalMetric(metric)


class _EvalMetric:
    """A class, so that a model that holds it can be pickled."""

    def __init__(self, metric: Accumulator) -> None:
        self._numbers = Numbers(metric)
        self.__name__ = next(iter(self._numbers.metrics))

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        if hasattr(second, "get_label"):  # From `train`: the predictions, and a DMatrix.
            truth, weight = second.get_label(), second.get_weight()
            truth = truth.reshape(len(first), -1) if truth.size > len(first) else truth
            numbers = self._numbers.of_batch(truth, first, weight if weight.size else None)
            named = [(name, value) for name, value, _ in numbers]
            return named[0] if self._numbers.is_single else named
        if not self._numbers.is_single:
            raise InputError("eval_metric takes one number. Pass one metric, or use xgboost.train.")
        first = first.reshape(len(second), -1) if first.size > len(second) else first
        return self._numbers.of_batch(first, second, sample_weight)[0].value
