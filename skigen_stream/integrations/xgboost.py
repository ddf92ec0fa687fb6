"""XGBoost: a metric for its evaluation sets."""

from collections.abc import Callable
from typing import Any

from ..accumulator import Accumulator
from ..errors import InputError
from ..kernels.arrays import Array
from ._numbers import Numbers

__all__ = ["as_eval_metric"]


def as_eval_metric(metric: Accumulator) -> Callable[..., Any]:
    """Return a function for `xgboost.train(custom_metric=...)`, or an estimator's `eval_metric`.

    XGBoost cannot be told the direction from here. To stop early, give `train` or `EarlyStopping`
    `maximize=metric.higher_is_better`.
    """
    return _EvalMetric(metric)


class _EvalMetric:
    """The function that XGBoost calls. It is a class so that a model that holds it pickles."""

    def __init__(self, metric: Accumulator) -> None:
        self._numbers = Numbers(metric)
        self.__name__ = next(iter(self._numbers.metrics))

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> object:
        if hasattr(second, "get_label"):
            return self._for_train(predictions=first, matrix=second)
        return self._for_estimator(truth=first, predictions=second, weight=sample_weight)

    def _for_train(self, predictions: Array, matrix: Any) -> object:
        """Return `(name, value)` on a DMatrix, or for a set a list of those."""
        truth = _with_columns(matrix.get_label(), len(predictions))
        weight = matrix.get_weight()
        numbers = self._numbers.of_batch(truth, predictions, weight if weight.size else None)
        named = [(number.name, number.value) for number in numbers]
        return named[0] if self._numbers.is_single else named

    def _for_estimator(self, truth: Array, predictions: Array, weight: Array | None) -> float:
        if not self._numbers.is_single:
            raise InputError("eval_metric takes one number. Pass one metric, or use xgboost.train.")
        truth = _with_columns(truth, len(predictions))
        return self._numbers.of_batch(truth, predictions, weight)[0].value


def _with_columns(truth: Array, n_rows: int) -> Array:
    """Give back its columns to a truth of several outputs, which XGBoost has flattened."""
    return truth.reshape(n_rows, -1) if truth.size > n_rows else truth
