"""The statistic that tells which units, and about how many, are in each fold."""

from typing import Self

import numpy as np

from ..errors import require_intact
from ..kernels.arrays import Array, Floats, Ints
from .base import Block, ReadArray, Statistic
from .undo import NO_UNDO, Undo

_TAIL = 2**32  # The tail of a hash is its remainder by this.


class UnitFingerprint(Statistic):
    """Two numbers a slot, from the hashes of its rows' units.

    Their sum tells whether two states saw the same units. The highest of their last 32 bits tells
    about how many units there were.
    """

    kind = "unit_marks"

    def allocate(self) -> None:
        # Each slot's sum of hashes and highest tail, or None until there are units.
        self.marks: Ints | None = None
        self.has_gaps = False  # Some rows come from a format that kept no marks.

    def _marks(self, undo: Undo) -> Ints:
        """Return the marks, which are allocated on first use."""
        if self.marks is None:
            undo.keep_attribute(self, "marks")
            self.marks = np.zeros((self.n_slots, 2), np.int64)
        return self.marks

    def _mark(self, slots: Ints, sums: Ints, tails: Ints, undo: Undo) -> None:
        """Add sums of hashes to their slots, and keep the highest tail of each."""
        marks = self._marks(undo)
        undo.keep_entries(marks, slots)
        np.add.at(marks[:, 0], slots, sums)
        np.maximum.at(marks[:, 1], slots, tails)

    def add(self, block: Block, undo: Undo) -> None:
        if block.rows.units is not None and block.slots is not None:
            hashes = block.rows.units.view(np.int64)
            self._mark(block.slots, hashes, hashes & (_TAIL - 1), undo)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        undo.keep_attribute(self, "has_gaps")
        self.has_gaps |= other.has_gaps
        if other.marks is not None:
            self._mark(targets, other.marks[sources, 0], other.marks[sources, 1], undo)

    def n_units(self, n_occupied: Ints, bits: int) -> Floats:
        """Estimate each site's number of units, where the slots are each site's folds in turn.

        It is exact while no two units share a fold.
        """
        if self.marks is None:
            return np.where(self.has_gaps, n_occupied, np.inf)
        # The likeliest rate of a Poisson process, each of whose folds was watched until a unit.
        unwatched = self.marks[:, 1].reshape(len(n_occupied), -1).sum(axis=1) / _TAIL
        return np.asarray(n_occupied / (1 - unwatched / 2.0**bits))

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        marks = np.zeros((0, 2), np.int64) if self.marks is None else self.marks[:n_slots]
        return {"marks": marks, "has_gaps": np.array([self.has_gaps], np.uint8)}

    def load(self, read: ReadArray, n_slots: int) -> None:
        marks = read("marks", np.int64, (None, 2))
        is_sound = len(marks) in (0, n_slots) and not (marks[:, 1] // _TAIL).any()
        require_intact(is_sound, "its marks of units are malformed")
        self.marks = marks if len(marks) else None
        self.has_gaps = bool(read("has_gaps", np.uint8, (1,))[0])
