"""The labels that a stream has shown, or that `labels=` fixed."""

import copy
from collections.abc import Sequence
from itertools import count, repeat
from typing import TypeAlias

import numpy as np

from ..errors import InputError, Remedy, Sentence
from ..kernels.arrays import Array, Bools, Ints
from ..kernels.checks import all_below
from ..kernels.key_table import KeyTable
from .column import Column, object_array
from .constraints import Constraint

Label: TypeAlias = int | str

# Up to this many labels, sorting them again for each new one costs nothing to speak of.
ALWAYS_SORTED = 256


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
        # Look-ups, which are built on first use.
        self._positions: dict[object, int] | None = None
        self._table: KeyTable | None = None
        self._storage: Array | None = None  # The labels, and the room after them.

    def __contains__(self, label: object) -> bool:
        return self.position(label) >= 0

    def position(self, label: object) -> int:
        """Return the label's position, or -1."""
        if self.is_range and isinstance(label, int):
            return int(label) if 0 <= label < self.size else -1
        return self._positions_by_label().get(label, -1)

    def find(self, labels: Column) -> tuple[Ints, bool]:
        """Return each label's position or -1, and whether all were found."""
        values, names = labels.values, labels.names
        if names is not None:
            position_of = self._positions_by_label().get
            by_code = np.fromiter(map(position_of, names, repeat(-1)), np.int64, len(names))
            codes = by_code[values]
            return codes, bool(codes.min() >= 0)
        if not self.size:
            return np.full(len(values), -1), not len(values)
        if self.is_range and all_below.run(values, self.size):
            return values, True
        codes, n_unknown = self._table_of_integers().find(values[:, None])
        return codes, not n_unknown

    def positions_of(self, other: "Vocabulary") -> Ints:
        """Return our position for each of the other's labels, or -1."""
        if not other.size:
            return np.empty(0, np.int64)
        if other.is_text:
            return self.find(Column(np.arange(other.size), other.labels.tolist()))[0]
        return self.find(Column(other.labels))[0]

    def as_constraint(self, *remedy: Sentence) -> Constraint:
        """Return the rule that every label is one of ours."""
        problem = "unknown labels"
        if self.is_range:
            return Constraint(problem, remedy, 0, self.size - 1, whole=True)
        if self.is_text:
            return Constraint(problem, remedy, test=self._has_each, words=self)
        return Constraint(problem, remedy, -(2.0**53), 2.0**53, whole=True, test=self._has_each)

    def _has_each(self, numbers: Array) -> Bools:
        integers = np.ascontiguousarray(numbers.reshape(-1), np.int64)
        return self.find(Column(integers))[0] >= 0

    def union(self, other: "Vocabulary") -> "Vocabulary":
        """Return this vocabulary if it has all the other's labels, and else one that does."""
        is_new = self.positions_of(other) < 0
        return self.extended(other.labels[is_new]) if is_new.any() else self

    def extended(self, new: Array) -> "Vocabulary":
        """Return a vocabulary with these labels too, which are distinct and unknown.

        Ours keep their positions if the new ones fit in the `room`.
        """
        if self.size and self.is_text != (new.dtype == object):
            raise mixed_labels(self.labels[0], new[0])
        size = self.size + len(new)
        if size > self.room:
            room = self.size * 3 // 2 if size > ALWAYS_SORTED else 0
            return _sorted(np.concatenate([self.labels, new]), room)

        # We hand our look-ups on to it, and would build them anew if we were asked again.
        grown = self.detached()
        grown._storage, self._storage = self._storage, None
        if self.is_text:
            grown._positions, self._positions = self._positions, None
            grown._positions_by_label().update(zip(new.tolist(), count(self.size)))
        else:
            grown._table, self._table = self._table, None
            grown._table_of_integers().add(new[:, None])
        if grown._storage is None:
            grown._storage = np.resize(self.labels, self.room)
        grown._storage[self.size : size] = new
        grown.labels, grown.size = grown._storage[:size], size
        grown.is_range = self.is_range and np.array_equal(new, np.arange(self.size, size))
        return grown

    def detached(self) -> "Vocabulary":
        """Return an equal vocabulary for another stream, which may grow on another thread."""
        twin = copy.copy(self)
        twin._positions = twin._table = twin._storage = None
        return twin

    def tidied(self) -> "Vocabulary":
        """Return the labels sorted and without spare room, as results and saved state have them."""
        return _sorted(self.labels, 0)

    def preview(self) -> str:
        """Return the first few labels, for a message."""
        shown = ", ".join(map(repr, self.labels[:6].tolist()))
        return f"[{shown}, ...]" if self.size > 6 else f"[{shown}]"

    def _positions_by_label(self) -> dict[object, int]:
        if self._positions is None:
            self._positions = dict(zip(self.labels.tolist(), count()))
        return self._positions

    def _table_of_integers(self) -> KeyTable:
        if self._table is None:
            table = KeyTable(1)
            if not self.is_text:
                table.add(self.labels[:, None])
            self._table = table
        return self._table


def _sorted(labels: Array, room: int) -> Vocabulary:
    if labels.dtype == object:
        return Vocabulary(sorted(labels.tolist()), room)
    return Vocabulary(np.sort(labels), room)


def mixed_labels(first: object, second: object) -> InputError:
    """Return the error for two labels of which one is a number and one is text."""
    return InputError(
        f"The labels mix numbers and text ({first!s:.40} and {second!s:.40}).", Remedy.ONE_KIND
    )
