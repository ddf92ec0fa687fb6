"""A truth that has the class axis too, as labels."""

from collections.abc import Sequence

import attrs
import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array
from .batch import Batch
from .column import Column, from_codes
from .selection import Selection
from .vocabulary import Label

_FAULTS = "samples that are not one-hot"


def decoded(
    batch: Batch, argument: str, class_axis: int | None, labels: Sequence[Label] | None
) -> Batch:
    """The batch with labels for its truth. What is not one-hot is refused only if it is kept."""
    truth, axis = batch.column("y_true"), -1 if class_axis is None else class_axis
    shape, pred = truth.shape, batch.column(argument).shape
    if not shape[0]:
        return batch
    if truth.names is not None or not -len(shape) <= axis < len(shape) > 1 or shape[axis] < 2:
        raise InputError(
            f"With one_hot, y_true needs numbers and an axis of two or more classes, but it has "
            f"shape {batch.shown(shape)}. For labels, leave out one_hot."
        )
    n_classes = len(labels or ()) or (pred if len(pred) == len(shape) else shape)[axis]
    if shape[axis] != n_classes:
        raise InputError(
            f"y_true has {shape[axis]} classes, but {'labels' if labels else argument} has "
            f"{n_classes}. Give both the same classes, in the same order."
        )
    values, missing = truth.filled(), truth.missing()
    codes = values.argmax(axis)
    column = Column(codes) if labels is None else from_codes(codes, labels)
    column.null = None if missing is None else np.asarray(missing.any(axis))
    column.masked = None if truth.masked is None else np.asarray(truth.masked.any(axis))
    twin = attrs.evolve(batch)
    twin.converted = {"y_true": column, argument: batch.column(argument)}
    twin.converted[_FAULTS] = np.where(is_one_hot(values, axis), np.nan, values.max(axis))
    return twin


def is_one_hot(values: Array, axis: int) -> Array:
    return np.asarray((np.count_nonzero(values, axis) == 1) & (values.max(axis) == 1))


def refuse_faults(selection: Selection) -> None:
    highest = selection.take(selection.batch.converted[_FAULTS])
    remedy = "Each needs a single 1 among zeros; the value shown is its highest. Mask any padding."
    selection.refuse(~np.isnan(highest), "y_true", _FAULTS, highest, remedy)
