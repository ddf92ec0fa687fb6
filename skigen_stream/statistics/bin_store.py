"""Many score histograms in one set of arrays, quick to add to."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import NO_INTS, Array, Floats, Ints
from ..kernels.bins import (
    LOW,
    NEGATIVE,
    bin_fields,
    bin_keys,
    find_bins,
    merge_bins,
    stretch_bins,
    table_keys,
)
from ..kernels.front import N_PLACES, Front
from ..kernels.hashing import empty_table, insert_keys
from ..kernels.runs import rows_of_runs, run_starts
from ..kernels.sums import add_at
from .undo import Undo

_MIN_WAITING = 8192
_BUSY = 8  # Scores a bin, from which most new ones fall inside its range.
_MAX_IN_FRONT = 2**30  # Its counts are int32.
_NO_BINS: Floats = np.empty((0, 4))


class _Guests(NamedTuple):
    """Bins that a merge brought: their cells, and the level that each cell had."""

    cells: Ints
    bins: Floats
    levels: Ints
    earlier: "_Guests | None"


class BinStore:
    """The bins of `kernels.bins`, and three devices that never change what they come to.

    Scores and merged bins are set aside, so that one sort serves many. Once most scores fall in
    bins that exist, a hash table finds those directly. And once most fall inside them, a `Front`
    counts those first.
    """

    def __init__(self, n_cells: int, max_bins: int) -> None:
        self.max_bins = max_bins
        self.levels: Ints = np.zeros(n_cells, np.int64)
        self.starts: Ints = np.zeros(n_cells + 1, np.int64)
        self.bins = self._waiting = _NO_BINS
        self._waiting_cells = NO_INTS
        self._guests: _Guests | None = None
        self._n_waiting = self._n_guests = self._n_since_merge = 0
        self._is_saturated = False
        self._table: Array | None = None
        self._absorbed_weights: Floats | None = None
        self._front: Front | None = None
        self._n_added = self._n_in_front = 0

    @property
    def nbytes(self) -> int:
        held = sum(getattr(own, "nbytes", 0) for own in vars(self).values())
        return int(held + 48 * self._n_guests)

    def _twin(self) -> "BinStore":
        twin = object.__new__(BinStore)
        vars(twin).update(vars(self))
        return twin

    def copy(self) -> "BinStore":
        twin = self._twin()
        for name in ("bins", "_waiting", "_waiting_cells", "_absorbed_weights", "_front"):
            if (own := getattr(self, name)) is not None:
                setattr(twin, name, own.copy())
        return twin

    def add_scores(
        self, cells: Ints, scores: Floats, sides: Ints, weight: Floats | None, undo: Undo
    ) -> None:
        """`sides` is 1 for a positive and 0 for a negative. `cells` is empty if there is one."""
        undo.keep_attributes(self)
        n_scores = len(scores)
        self._n_added += n_scores
        front = None if weight is not None else self._front_if_useful(n_scores)
        if front is not None:
            undo.keep_entries(front.places)
            self._n_in_front += n_scores
            left = front.count(scores, sides)
            cells, scores, sides = NO_INTS, scores.take(left), sides.take(left)
        # Building the table is not worth it for a few rows between two reads.
        if self._table is not None or (self._is_saturated and n_scores * 64 > len(self.bins)):
            found = self._absorb(cells, scores, sides, weight, undo)
            if front is not None:
                front.mirror(self.bins, found.compress(found >= 0))
            left = np.flatnonzero(found < 0)
            cells, scores, sides = cells[left] if len(cells) else cells, scores[left], sides[left]
            weight = None if weight is None else weight[left]
        if len(scores):
            signed = (2.0 * sides - 1.0) * (1.0 if weight is None else weight)
            fields = [scores + 0.0, signed]
            if len(self.levels) == 1:
                fields = bin_fields(*fields)
                # So many new scores, this late, mean sorted input: neighbours will share bins.
                if self._table is not None and 2 * len(scores) > n_scores:
                    cells, fields = NO_INTS, _joined_neighbours(fields, self.levels)
            extra = self._room_for(len(fields[0]), len(fields), cells if len(cells) else 0)
            for field, values in enumerate(fields):
                extra[:, field] = values
        self._n_since_merge += n_scores
        if len(scores) and self._n_waiting + len(extra) > len(self._waiting):
            self.settle()

    def _front_if_useful(self, n_scores: int) -> Front | None:
        if self._n_in_front > _MAX_IN_FRONT:
            self.settle()
        if n_scores * 8 <= len(self.bins):
            return None
        if (
            self._front is None
            and len(self.levels) == 1
            and self.levels[0]
            and self._n_added > _BUSY * len(self.bins)
            and len(self.bins) > N_PLACES // 8
        ):
            self._front = Front.of(self.bins, int(self.levels[0]))
        return self._front

    def _room_for(self, count: int, width: int, cells: Ints | int) -> Floats:
        """Rows to fill with bins of these cells. A merge is due when the room runs out."""
        if self._n_waiting + count > len(self._waiting):
            self.settle()
            size = max(self._patience(), count)
            self._waiting, self._waiting_cells = np.empty((size, width)), np.empty(size, np.int64)
        start, self._n_waiting = self._n_waiting, self._n_waiting + count
        self._waiting_cells[start : self._n_waiting] = cells
        return self._waiting[start : self._n_waiting]

    def _patience(self) -> int:
        """How many bins may be set aside: many if they would each stay a bin anyway."""
        n_bins = len(self.bins)
        if self._is_saturated:
            return max(n_bins // 16, min(n_bins // 4, 2 * _MIN_WAITING), self._least_patience())
        return max(2 * n_bins, self._least_patience())

    def _least_patience(self) -> int:
        return max(len(self.levels), _MIN_WAITING)

    def settle(self) -> None:
        """Bring `starts`, `bins` and `levels` up to date. It changes us in one step, at the end."""
        is_counted = self._front is None and self._absorbed_weights is None
        if is_counted and not self._n_waiting and self._guests is None:
            return
        new = self._twin()
        if not is_counted:
            new.bins = self.bins.copy()
            new._front, new._absorbed_weights, new._n_in_front = None, None, 0
        if self._front is not None:
            self._front.add_counts_to(new.bins)
        if self._absorbed_weights is not None:
            new.bins[:, NEGATIVE:] += self._absorbed_weights.sum(axis=1).reshape(-1, 2)
        if self._n_waiting or self._guests is not None:
            new._merge_in()
        vars(self).update(vars(new))

    def _merge_in(self) -> None:
        levels, n_before, guests = self.levels.copy(), len(self.bins), self._guests
        cells, extra = self._waiting_cells[: self._n_waiting], self._waiting[: self._n_waiting]
        if guests is not None:
            parts = [(cells, extra if extra.shape[1] == 4 else np.array(bin_fields(*extra.T)).T)]
            while guests is not None:
                np.maximum.at(levels, guests.cells, guests.levels)
                parts.append((guests.cells, guests.bins))
                guests = guests.earlier
            cells, extra = (np.ascontiguousarray(np.concatenate(own)) for own in zip(*parts))  # noqa: B905
        merged = merge_bins.run(self.starts, self.bins, levels, cells, extra, self.max_bins)
        (self.starts, self.bins), self.levels = merged, levels
        self._is_saturated = (
            np.count_nonzero(levels) == len(levels)
            or 2 * (len(self.bins) - n_before) < self._n_since_merge
        )
        self._waiting, self._waiting_cells, self._guests, self._table = (
            _NO_BINS,
            NO_INTS,
            None,
            None,
        )
        self._n_waiting = self._n_guests = self._n_since_merge = 0

    def merge(self, other: "BinStore", sources: Ints, targets: Ints, undo: Undo) -> None:
        other.settle()
        rows, sizes = rows_of_runs(other.starts, sources)
        if not len(rows):
            return
        undo.keep_attributes(self)
        bins = other.bins.take(rows, axis=0)
        levels = other.levels[sources]
        if len(self.bins) + self._n_waiting + self._n_guests or (np.diff(targets) <= 0).any():
            cells, levels = np.repeat(targets, sizes), np.repeat(levels, sizes)
            self._guests = _Guests(cells, bins, levels, self._guests)
            self._n_guests += len(bins)
            if self._n_guests > self._patience():
                self.settle()
        else:  # Nothing meets, so the bins stay as they are.
            starts, self.levels = np.zeros_like(self.starts), np.zeros_like(self.levels)
            starts[targets + 1], self.levels[targets] = sizes, levels
            self.starts, self.bins = np.cumsum(starts), bins

    def _absorb(
        self, cells: Ints, scores: Floats, sides: Ints, weight: Floats | None, undo: Undo
    ) -> Ints:
        """Add the scores whose bins exist, and return each score's bin or -1."""
        if self._table is None:
            owners = np.repeat(np.arange(len(self.levels)), np.diff(self.starts))
            table = empty_table(2 * len(self.bins))
            insert_keys.run(table, table_keys(self.bins[:, LOW].copy(), owners, self.levels), 0)
            self._table = table
        found = find_bins.run(self._table, self.starts, self.bins, self.levels, cells, scores)
        undo.keep_entries(self.bins, found)
        stretch_bins.run(self.bins, found, scores, sides if weight is None else NO_INTS)
        if weight is not None:
            if self._absorbed_weights is None:
                self._absorbed_weights = np.zeros((2 * len(self.bins), 2))
            places = 2 * np.maximum(found, 0) + sides
            undo.keep_entries(self._absorbed_weights, places)
            add_at.run(self._absorbed_weights, places, weight * (found >= 0))
        return found


def _joined_neighbours(fields: list[Array], levels: Ints) -> list[Array]:
    firsts = run_starts(bin_keys(fields[LOW], levels))[:-1]
    joins = np.minimum, np.maximum, np.add, np.add
    return [join.reduceat(values, firsts) for join, values in zip(joins, fields, strict=True)]
