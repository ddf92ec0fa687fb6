"""Reads an argument as labels, or as multilabel indicators."""

import math

import numpy as np

from ..errors import Remedy, Sentence
from ..kernels.arrays import Array, Ints
from ..kernels.key_table import distinct_rows
from .column import Column, object_array
from .constraints import Constraint, zero_or_one
from .selection import Selection

_INT64 = np.dtype(np.int64)
_LABEL_LIMIT = math.nextafter(2.0**63, 0)
_FITS_INT64 = Constraint(
    "values too large", ("Labels must fit in int64.",), -_LABEL_LIMIT, _LABEL_LIMIT
)
_INDICATOR = zero_or_one(
    "Two-dimensional labels are multilabel indicators.", Remedy.FLATTEN, Remedy.TAGS
)
_IN_MASK = zero_or_one(
    "With multilabel=True, each element says whether its sample has that label. Drop others with "
    "ignore_index or mask; for maps of class numbers, leave out multilabel."
)


def read_labels(selection: Selection, argument: str, if_fractional: str = "") -> Column:
    """Return the kept samples as int64, or as positions among names.

    `if_fractional` replaces the usual remedy for a number that is not whole.
    """
    return labels_of(selection.batch.column(argument), selection, argument, if_fractional)


def labels_of(
    column: Column, selection: Selection, argument: str, if_fractional: Sentence
) -> Column:
    """Do as `read_labels` does, with this column in the argument's place."""
    if column.null is not None:
        selection.refuse_missing(selection.take(column.null), argument)
    values = selection.take(column.values)
    if column.names is not None or (values.dtype is _INT64 and values.flags.c_contiguous):
        return Column(values, column.names)
    if column.is_float:
        remedy = if_fractional or _remedy_for_fractions(selection, argument)
        whole = Constraint("fractional values", (remedy,), whole=True)
        selection.require(argument, np.asarray(values, np.float64), (whole, _FITS_INT64))
    elif values.dtype == np.uint64:
        selection.require_all_to_pass(
            argument, _FITS_INT64, _FITS_INT64.is_in_range(values * 1.0), values
        )
    return Column(np.ascontiguousarray(values, np.int64))


def _remedy_for_fractions(selection: Selection, argument: str) -> Sentence:
    if argument == "y_true":
        return "Labels are whole numbers, bools or strings. Is the order (y_true, y_pred)?"
    return Remedy.ONE_HOT if selection.form.may_be_one_hot else Remedy.THRESHOLD


def read_indicators(selection: Selection, argument: str) -> Ints:
    """Return the kept samples as a matrix of 0 and 1."""
    labels = read_labels(selection, argument)
    rule = _INDICATOR if selection.form.label_axis is None else _IN_MASK
    # As unsigned numbers, negative ones are huge, so one pass tries both ends of the range.
    if labels.names is None and labels.values.view(np.uint64).max() <= rule.highest:
        selection.note_checked(argument, (rule,))
        return labels.values
    values = labels.objects()
    selection.require_all_to_pass(argument, rule, (values == 0) | (values == 1), values)
    return np.asarray(values == 1, np.int64)


def unknown_labels(labels: Column, codes: Ints, selection: Selection, argument: str) -> Array:
    """Return the distinct labels whose code is -1: integers, or strings as objects."""
    unknown = labels.values if codes.max() < 0 else labels.values[codes < 0]
    distinct = distinct_rows(unknown.astype(np.int64, copy=False)[:, None])[:, 0]
    if labels.names is None:
        return distinct
    names = list(dict.fromkeys(labels.names[code] for code in distinct.tolist()))
    if all(isinstance(name, int) and abs(name) < 2**63 for name in names):
        return np.array(names, np.int64)
    strings = [str.__str__(name) for name in names if isinstance(name, str)]
    if len(strings) < len(names):
        name_is_bad = np.array([not isinstance(name, str) for name in labels.names])
        selection.refuse(
            name_is_bad[labels.values],
            argument,
            "labels of mixed or unusable types",
            labels.objects(),
            "Labels must be all strings, or all bools and integers that fit in int64.",
        )
    return object_array(strings)
