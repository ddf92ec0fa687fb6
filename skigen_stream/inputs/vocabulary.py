"""The labels that a stream has shown, or that `labels=` fixed."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Array, Ints
from ..errors import InputError
from ..kernels.checks import all_below
from ..kernels.key_table import KeyTable, distinct_rows
from .column import Column, object_array
from .selection import Selection

Label: TypeAlias = int | str

_FRACTIONAL_REMEDIES = {
    "y_true": "Labels are whole numbers, bools or strings. Is the order (y_true, y_pred)?",
    "y_pred": "If these are scores, pass threshold=0.5.",
}


class Vocabulary:
    """Distinct labels in a fixed order: all integers or all strings. Never changed once made."""

    def __init__(self, labels: Sequence[Label] | Array = ()) -> None:
        self.is_text = len(labels) > 0 and isinstance(labels[0], str)
        self.labels = object_array(list(labels)) if self.is_text else np.array(labels, np.int64)
        self.size = len(labels)
        # The usual case, where a label is its own position and needs no look-up.
        self.is_range = not self.is_text and np.array_equal(self.labels, np.arange(self.size))

    def __contains__(self, label: Label) -> bool:
        return self.position(label) >= 0

    def position(self, label: Label) -> int:
        """The label's position, or -1."""
        if self.is_range and isinstance(label, int):
            return int(label) if 0 <= label < self.size else -1
        return self._positions.get(label, -1)

    def find(self, labels: Column) -> tuple[Ints, bool]:
        """Each label's position or -1, and whether all were found."""
        values = labels.values
        if labels.names is not None:
            codes = np.array([self.position(name) for name in labels.names], np.int64)[values]
            return codes, bool(codes.min() >= 0)
        if self.is_range and all_below.run(values, self.size):
            return values, True
        codes, n_unknown = self._table.find(values[:, None])
        return codes, not n_unknown

    def positions_of(self, other: "Vocabulary") -> Ints:
        if not other.size:
            return np.empty(0, np.int64)
        if other.is_text:
            return self.find(Column(np.arange(other.size), other.labels.tolist()))[0]
        return self.find(Column(other.labels))[0]

    def union(self, labels: Array) -> "Vocabulary":
        """This vocabulary if it has all the labels, or else a sorted one that does."""
        if not len(labels):
            return self
        if self.size and self.is_text != (labels.dtype == object):
            raise mixed_labels(self.labels[0], labels[0])
        if labels.dtype == object:
            merged = sorted({*self.labels.tolist(), *labels.tolist()})
            return self if len(merged) == self.size else Vocabulary(merged)
        numbers = distinct_rows(np.concatenate([self.labels, labels])[:, None])[:, 0]
        return self if len(numbers) == self.size else Vocabulary(numbers)

    def preview(self) -> str:
        return repr(self.labels[:6].tolist()).replace("]", ", ...]" if self.size > 6 else "]")

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {label: position for position, label in enumerate(self.labels.tolist())}

    @cached_property
    def _table(self) -> KeyTable:
        table = KeyTable(1)
        if not self.is_text:
            table.add(self.labels[:, None])
        return table


def read_labels(column: Column, selection: Selection, argument: str) -> Column:
    """The kept samples as int64, or as positions among names."""
    if column.null is not None:
        selection.refuse_missing(selection.take(column.null), argument)
    values = selection.take(column.values)
    if column.names is not None:
        return Column(values, column.names)
    if values.dtype.kind == "f":
        selection.refuse_missing(np.isnan(values), argument)
        remedy = _FRACTIONAL_REMEDIES.get(argument, _FRACTIONAL_REMEDIES["y_pred"])
        selection.refuse(values != np.rint(values), argument, "fractional values", values, remedy)
    if values.dtype.kind == "f" or values.dtype == np.uint64:
        huge = np.abs(values, dtype=np.float64) >= 2.0**63
        selection.refuse(huge, argument, "values too large", values, "Labels must fit in int64.")
    return Column(np.ascontiguousarray(values, np.int64))


def unknown_labels(labels: Column, codes: Ints, selection: Selection, argument: str) -> Array:
    """The labels whose code is -1: integers, or strings as objects."""
    values = labels.values[codes < 0]
    if labels.names is None:
        return values
    names = [labels.names[code] for code in np.flatnonzero(np.bincount(values)).tolist()]
    if all(isinstance(name, str) for name in names):
        return object_array([str(name) for name in names])
    if all(isinstance(name, int) and abs(name) < 2**63 for name in names):
        return np.array(names, np.int64)
    odd = np.array([not isinstance(name, str) for name in labels.names])[labels.values]
    remedy = "Labels must be all strings, or all bools and integers that fit in int64."
    selection.refuse(odd, argument, "labels of mixed or unusable types", labels.objects(), remedy)
    raise AssertionError("unreachable: a name that is not a string was just seen")


def mixed_labels(first: Any, second: Any) -> InputError:
    first, second = np.array([first, second], object).tolist()
    return InputError(
        f"The labels mix numbers and text ({first!s:.40} and {second!s:.40}). Use one kind in "
        "y_true, y_pred and pos_label. With class scores, name the columns with labels=[...]."
    )
