"""The labels that a stream has shown, or that `labels=` fixed."""

from collections.abc import Sequence
from itertools import count, repeat
from typing import Any, TypeAlias

import numpy as np

from ..errors import InputError, Remedy, Sentence
from ..kernels.arrays import Array, Ints
from ..kernels.checks import all_below
from ..kernels.key_table import KeyTable, distinct_rows
from .cached import cached
from .column import Column, object_array
from .ranges import Range
from .selection import Selection

Label: TypeAlias = int | str

# Up to this many labels, sorting them again for each new one costs nothing to speak of.
ALWAYS_SORTED = 256

_INT64 = np.dtype(np.int64)
_LABEL_LIMIT = 2.0**63
_FRACTIONAL_TRUTH = "Labels are whole numbers, bools or strings. Is the order (y_true, y_pred)?"


class Vocabulary:
    """Distinct labels in a fixed order: all integers or all strings. Its labels never change.

    Discovered labels are sorted, but for those that came last, into spare `room`. That keeps the
    cost of a new class from growing with the number of old ones.
    """

    def __init__(self, labels: Sequence[Label] | Array = (), room: int = 0) -> None:
        self.is_text = len(labels) > 0 and isinstance(labels[0], str)
        self.labels = object_array(list(labels)) if self.is_text else np.array(labels, np.int64)
        self.size = len(labels)
        self.room = max(room, self.size)
        self.is_tidy = self.room == self.size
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
        values, names = labels.values, labels.names
        if names is not None:
            by_code = np.fromiter(map(self._positions.get, names, repeat(-1)), np.int64, len(names))
            codes = by_code[values]
            return codes, bool(codes.min() >= 0)
        if not self.size:
            return np.full(len(values), -1), not len(values)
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

    def as_range(self) -> Range:
        """Just these labels."""
        if self.is_text:
            return Range(test=_never, has_word=self.__contains__)
        if self.is_range:
            return Range(0, self.size - 1, is_whole=True)
        return Range(-(2.0**53), 2.0**53, is_whole=True, test=self._has_all)

    def _has_all(self, numbers: Array) -> bool:
        return self.find(Column(np.ascontiguousarray(numbers.reshape(-1), np.int64)))[1]

    def union(self, other: "Vocabulary") -> "Vocabulary":
        """This vocabulary if it has all the other's labels, or else one that does."""
        is_new = self.positions_of(other) < 0
        return self.extended(other.labels[is_new]) if is_new.any() else self

    def extended(self, new: Array) -> "Vocabulary":
        """With labels that are distinct and unknown. Ours keep their positions if `room` stays."""
        if self.size and self.is_text != (new.dtype == object):
            raise mixed_labels(self.labels[0], new[0])
        size = self.size + len(new)
        if size > self.room:
            room = self.size * 3 // 2 if size > ALWAYS_SORTED else 0
            return _sorted(np.concatenate([self.labels, new]), room)
        grown = self.detached()
        # We give up our look-ups to it, and would build them anew if we were asked again.
        for name in ("_shelf", "_positions" if self.is_text else "_table"):
            setattr(grown, name, vars(self).pop(name, None) or getattr(grown, name))
        if self.is_text:
            grown._positions.update(zip(new.tolist(), count(self.size)))
        else:
            grown._table.add(new[:, None])
        (shelf,) = grown._shelf
        shelf[self.size : size] = new
        grown.labels, grown.size = shelf[:size], size
        grown.is_range = self.is_range and np.array_equal(new, np.arange(self.size, size))
        return grown

    def detached(self) -> "Vocabulary":
        """An equal one for another stream, which may grow on another thread."""
        twin = object.__new__(Vocabulary)
        vars(twin).update({k: v for k, v in vars(self).items() if not k.startswith("_")})
        return twin

    def tidied(self) -> "Vocabulary":
        """Sorted, and without spare room: as results and saved state have it."""
        return _sorted(self.labels, 0)

    def preview(self) -> str:
        return repr(self.labels[:6].tolist()).replace("]", ", ...]" if self.size > 6 else "]")

    @cached
    def _shelf(self) -> list[Array]:
        """The labels and the room after them. In a list, so that it has a truth value."""
        return [np.resize(self.labels, self.room)]

    @cached
    def _positions(self) -> dict[Any, int]:
        return dict(zip(self.labels.tolist(), count()))

    @cached
    def _table(self) -> KeyTable:
        table = KeyTable(1)
        if not self.is_text:
            table.add(self.labels[:, None])
        return table


def _never(numbers: Array) -> bool:
    return False


def _sorted(labels: Array, room: int) -> Vocabulary:
    return Vocabulary(sorted(labels.tolist()) if labels.dtype == object else np.sort(labels), room)


def read_labels(selection: Selection, argument: str, if_fractional: str = "") -> Column:
    """The kept samples as int64, or as positions among names."""
    column = selection.batch.column(argument)
    if column.null is not None:
        selection.refuse_missing(selection.take(column.null), argument)
    values = selection.take(column.values)
    if column.names is not None or (values.dtype is _INT64 and values.flags.c_contiguous):
        return Column(values, column.names)
    if column.is_float:
        selection.refuse_missing(np.isnan(values), argument)
        for_scores = Remedy.ONE_HOT if selection.has_columns else Remedy.THRESHOLD
        remedy: Sentence = _FRACTIONAL_TRUTH if argument == "y_true" else for_scores
        selection.refuse(
            values != np.rint(values),
            argument,
            "fractional values",
            values,
            if_fractional or remedy,
        )
    if column.is_float or values.dtype == np.uint64:
        huge = np.abs(values, dtype=np.float64) >= _LABEL_LIMIT
        selection.refuse(huge, argument, "values too large", values, "Labels must fit in int64.")
    return Column(np.ascontiguousarray(values, np.int64))


def unknown_labels(labels: Column, codes: Ints, selection: Selection, argument: str) -> Array:
    """The distinct labels whose code is -1: integers, or strings as objects."""
    unknown = labels.values if codes.max() < 0 else labels.values[codes < 0]
    values = distinct_rows(unknown.astype(np.int64, copy=False)[:, None])[:, 0]
    if labels.names is None:
        return values
    names = list(dict.fromkeys(labels.names[code] for code in values.tolist()))
    if all(isinstance(name, str) for name in names):
        return object_array([str.__str__(name) for name in names])
    if all(isinstance(name, int) and abs(name) < _LABEL_LIMIT for name in names):
        return np.array(names, np.int64)
    odd = np.array([not isinstance(name, str) for name in labels.names])[labels.values]
    remedy = "Labels must be all strings, or all bools and integers that fit in int64."
    selection.refuse(odd, argument, "labels of mixed or unusable types", labels.objects(), remedy)
    raise AssertionError("unreachable: a name that is not a string was just seen")


def mixed_labels(first: Any, second: Any) -> InputError:
    first, second = np.array([first, second], object).tolist()
    return InputError(
        f"The labels mix numbers and text ({first!s:.40} and {second!s:.40}).",
        Remedy.ONE_KIND,
    )
