"""XGBoost: a metric for its evaluation sets."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..accumulator import Accumulator
from ..errors import InputError, warn
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array, ArrayLike
from ..metrics.retrieval import RetrievalMetric
from ._boosting import EvalSet, checked_classes, evaluate
from ._numbers import Numbers

__all__ = ["as_eval_metric"]

_USE_TRAIN = "For the metric's own mean over queries, use xgboost.train(custom_metric=...)."


def as_eval_metric(metric: Accumulator, *, classes: ArrayLike = None) -> Callable[..., Any]:
    """Return a function for `xgboost.train(custom_metric=...)`, or an estimator's `eval_metric`.

    classes: the labels that XGBoost's 0, 1, ... stand for, if the metric's settings name those.

    XGBoost cannot be told the direction from here. To stop early, give `train` or `EarlyStopping`
    `maximize=metric.higher_is_better`. Spaces and colons in a key become underscores.
    """
    return _EvalMetric(metric, checked_classes(classes))


class _EvalMetric:
    """The function that XGBoost calls. It is a class so that a model that holds it pickles."""

    _classes: Sequence[Label] | None = None  # A model pickled with 0.2.0 has none of its own.

    def __init__(self, metric: Accumulator, classes: Sequence[Label] | None) -> None:
        self._numbers = Numbers(metric)
        self._classes = classes
        keys = [_log_key(name) for name in self._numbers.metrics]
        if len(set(keys)) < len(keys):
            raise InputError(
                f"XGBoost's keys have no spaces or colons, which makes them {keys!r:.200}. "
                "Rename those that are then the same."
            )
        self.__name__ = keys[0]

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> object:
        if hasattr(second, "get_label"):
            return self._for_train(predictions=first, matrix=second)
        return self._for_estimator(truth=first, predictions=second, weight=sample_weight)

    def _for_train(self, predictions: Array, matrix: Any) -> object:
        """Return `(name, value)` on a DMatrix, or for a set a list of those."""
        truth = _with_columns(matrix.get_label(), len(predictions))
        weight, sizes = matrix.get_weight(), matrix.get_group().astype(np.intp)
        if sizes.size and weight.size == sizes.size:  # A ranking set has one weight a query.
            weight = np.repeat(weight, sizes)
        rows = EvalSet(truth, predictions, _unless_empty(weight), _unless_empty(sizes))
        numbers = evaluate(self._numbers, rows, self._classes)
        named = [(_log_key(number.name), number.value) for number in numbers]
        return named[0] if self._numbers.is_single else named

    def _for_estimator(self, truth: Array, predictions: Array, weight: Array | None) -> float:
        if not self._numbers.is_single:
            raise InputError("eval_metric takes one number. Pass one metric, or use xgboost.train.")
        (metric,) = self._numbers.metrics.values()
        sizes = None
        if isinstance(metric, RetrievalMetric) and predictions.ndim == 1:
            _explain_rankers_mean(metric)
            sizes = np.array([len(predictions)])
        rows = EvalSet(_with_columns(truth, len(predictions)), predictions, weight, sizes)
        return evaluate(self._numbers, rows, self._classes)[0].value


def _explain_rankers_mean(metric: RetrievalMetric) -> None:
    """Say what XGBRanker does: it passes one query at a time, and takes the mean by itself."""
    if metric.empty == "skip":
        raise InputError('XGBRanker cannot leave out a query, as empty="skip" asks.', _USE_TRAIN)
    warn(
        f"XGBRanker averages {metric.name} by itself: it weights each query by its number of rows, "
        "ignores group weights, and counts a query of one row as 1. In other estimators the whole "
        "set is one query.",
        _USE_TRAIN,
    )


def _log_key(name: str) -> str:
    """Return a key that survives XGBoost's log line, which it splits at spaces and colons."""
    return re.sub(r"[\s:]", "_", name)


def _unless_empty(values: Array) -> Array | None:
    return values if values.size else None


def _with_columns(truth: Array, n_rows: int) -> Array:
    """Give back its columns to a truth of several outputs, which XGBoost has flattened."""
    return truth.reshape(n_rows, -1) if truth.size > n_rows else truth
