"""LightGBM: a metric for its validation sets."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..accumulator import Accumulator
from ..errors import InputError, warn
from ..inputs.vocabulary import Label
from ..kernels.arrays import ArrayLike
from ..metrics.class_base import ClassMetric
from ._boosting import NAME_CLASSES, EvalSet, checked_classes, evaluate, named_labels
from ._numbers import Numbers

__all__ = ["as_eval_metric"]

_RECODING = "LGBMClassifier numbers the sorted labels from 0"


def as_eval_metric(metric: Accumulator, *, classes: ArrayLike = None) -> Callable[..., Any]:
    """Return a function for `lightgbm.train(feval=...)`, or an estimator's `fit(eval_metric=...)`.

    classes: the labels that LightGBM's 0, 1, ... stand for. `LGBMClassifier` numbers the labels
        by itself, so give it `numpy.unique(y)` if a setting such as `pos_label` names a class.

    Early stopping follows `higher_is_better`.
    """
    return partial(_evaluate, Numbers(metric), checked_classes(classes))


def _evaluate(
    numbers: Numbers,
    classes: Sequence[Label] | None,
    first: Any,
    second: Any,
    weight: Any = None,
    group: Any = None,
) -> object:
    """Return `(name, value, higher_is_better)`, or for a set a list of those.

    An estimator counts the free parameters, and passes the query sizes only if there are four.
    """
    if hasattr(second, "get_label"):  # `train` passes the predictions and a Dataset.
        rows = _eval_set(second.get_label(), first, second.get_weight(), second.get_group())
        values = evaluate(numbers, rows, classes)
    else:  # An estimator passes the truth and the predictions.
        _require_sorted(classes)
        values = evaluate(numbers, _eval_set(first, second, weight, group), classes)
        if classes is None and group is None:
            _warn_of_recoding(numbers, n_classes=2 if np.ndim(second) == 1 else np.shape(second)[1])
    results = [tuple(number) for number in values]
    return results[0] if numbers.is_single else results


def _eval_set(truth: Any, predictions: Any, weight: Any, group: Any) -> EvalSet:
    sizes = None if group is None else np.asarray(group, np.intp)
    return EvalSet(np.asarray(truth), np.asarray(predictions), weight, sizes)


def _require_sorted(classes: Sequence[Label] | None) -> None:
    if classes is not None and list(classes) != sorted(classes):
        raise InputError(f"{_RECODING}, but classes is {classes!r:.80}.", NAME_CLASSES)


def _warn_of_recoding(numbers: Numbers, n_classes: int) -> None:
    """Warn if a setting names a class, since the number may stand for another of the user's."""
    for metric in numbers.metrics.values():
        if not isinstance(metric, ClassMetric):
            continue
        if named_labels(metric) or metric.ignore_index is not None:
            warn(
                f"{_RECODING}, so the classes that {metric.name} names are right only if your "
                f"labels are 0 to {n_classes - 1}.",
                NAME_CLASSES,
            )
            return
