"""Reads a truth that has the class axis too, as labels."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, Bools
from .batch import Batch
from .class_scores import ReducedScoresColumn
from .column import Column, from_codes
from .constraints import Constraint
from .selection import Selection
from .vocabulary import Label

FIELDS = "top", "highest", "n_nonzero"  # What a GPU sends of such a truth.

_REMEDY = "Each needs a single 1 among zeros; the value shown is its highest. Mask any padding."


class Decoded(NamedTuple):
    """A truth that should be one-hot, as a few numbers a sample."""

    labels: Column  # That of each sample's highest element.
    highest: Array
    n_nonzero: Array


def decode(batch: Batch, argument: str, axis: int, labels: Sequence[Label] | None) -> Decoded:
    """Find each sample's highest element. It does not check that this is the only 1.

    `argument` holds the predictions, whose classes the truth must have, unless `labels` names them.
    """
    truth, pred_shape = batch.peek("y_true"), batch.peek(argument).shape
    shape, is_text = truth.shape, isinstance(truth, Column) and truth.names is not None
    if is_text or not has_axis(shape, axis) or shape[axis] < 2:
        raise InputError(
            f"With one_hot, y_true needs numbers and an axis of two or more classes, but it has "
            f"shape {batch.shown(shape)}. For labels, leave out one_hot."
        )
    if labels is not None:
        _require_as_many_classes(shape[axis], "labels", len(labels))
    elif len(pred_shape) == len(shape):
        _require_as_many_classes(shape[axis], argument, pred_shape[axis])
    else:  # The classes are not fixed, so a later batch may still bring one that is refused.
        batch.log.forbid_queueing()

    if isinstance(truth, ReducedScoresColumn):
        codes, highest, n_nonzero = (truth.fields[name] for name in FIELDS)
    else:
        values = batch.column("y_true").filled()
        codes, highest = values.argmax(axis), values.max(axis)
        n_nonzero = np.count_nonzero(values, axis)
    column = Column(codes) if labels is None else from_codes(codes, labels)
    is_missing = np.isnan(highest)
    column.null = is_missing if is_missing.any() else None
    column.masked = None if truth.masked is None else np.asarray(truth.masked.any(axis))
    return Decoded(column, highest, n_nonzero)


def _require_as_many_classes(n_true: int, other: str, n_other: int) -> None:
    if n_true != n_other:
        raise InputError(
            f"y_true has {n_true} classes, but {other} has {n_other}. "
            "Give both the same classes, in the same order."
        )


def require_one_hot(selection: Selection, truth: Decoded, axis: int) -> None:
    """Refuse the kept samples that are not one-hot."""
    test = partial(is_one_hot, axis=axis)
    constraint = Constraint("samples that are not one-hot", (_REMEDY,), test=test)
    highest = selection.take(truth.highest)
    # A missing sample is refused as that, when its label is read.
    passes = _has_single_one(highest, selection.take(truth.n_nonzero)) | np.isnan(highest)
    selection.require_all_to_pass("y_true", constraint, passes, highest)


def is_one_hot(values: Array, axis: int) -> Bools:
    """Mark the samples that have a single 1 among zeros."""
    return _has_single_one(values.max(axis), np.count_nonzero(values, axis))


def _has_single_one(highest: Array, n_nonzero: Array) -> Bools:
    return np.asarray((n_nonzero == 1) & (highest == 1))


def has_axis(shape: tuple[int, ...], axis: int) -> bool:
    """Return whether the shape has this axis, and at least one other."""
    return len(shape) > 1 and -len(shape) <= axis < len(shape)
