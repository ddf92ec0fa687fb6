"""Many score histograms in one set of arrays, quick to add to."""

import numpy as np

from ..arrays import NO_INTS, Array, Floats, Ints
from ..kernels.bins import (
    LOW,
    NEGATIVE,
    absorb_scores,
    bin_fields,
    bin_keys,
    merge_bins,
    table_keys,
)
from ..kernels.front import N_PLACES, Front
from ..kernels.hashing import empty_table, insert_keys
from ..kernels.runs import run_starts
from ..kernels.sums import add_at

_MIN_WAITING = 8192
_BUSY = 8  # Scores a bin, from which most new ones fall inside its range.
_MAX_IN_FRONT = 2**30  # Its counts are int32.


class BinStore:
    """The bins of `kernels.bins`, and three devices that never change what they come to.

    Scores wait, so that one merge serves many. Once most scores fall in bins that exist, a hash
    table finds those bins directly. And once most fall inside them, a `Front` counts those first.
    """

    def __init__(self, n_cells: int, max_bins: int) -> None:
        self.max_bins = max_bins
        self.levels: Ints = np.zeros(n_cells, np.int64)
        self.starts: Ints = np.zeros(n_cells + 1, np.int64)
        self.bins: Floats = np.zeros((0, 4))
        self._waiting: Floats = np.empty((0, 4))
        self._waiting_cells = NO_INTS
        self._n_waiting = self._n_since_merge = 0
        self._is_saturated = False
        self._table: Array | None = None
        self._absorbed_weights: Floats | None = None
        self._front: Front | None = None
        self._n_added = 0

    @property
    def nbytes(self) -> int:
        arrays = (
            self._waiting,
            self._waiting_cells,
            self._front,
            self._table,
            self._absorbed_weights,
            self.levels,
            self.starts,
            self.bins,
        )
        return sum(array.nbytes for array in arrays if array is not None)

    def add_scores(self, cells: Ints, scores: Floats, sides: Ints, weight: Floats | None) -> None:
        """`sides` is 1 for a positive and 0 for a negative. `cells` is empty if there is one."""
        n_scores = len(scores)
        self._n_added += n_scores
        if weight is None and (front := self._front_if_useful(n_scores)) is not None:
            left = front.count(scores, sides)
            cells, scores, sides = NO_INTS, scores[left], sides[left]
        # Building the table is not worth it for a few rows between two reads.
        if self._table is not None or (self._is_saturated and n_scores * 64 > len(self.bins)):
            left = self._absorb(cells, scores, sides, weight)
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
        if self._front is not None and self._front.n_counted > _MAX_IN_FRONT:
            self.settle()
        if (
            self._front is None
            and len(self.levels) == 1
            and self.levels[0]
            and self._n_added > _BUSY * len(self.bins)
            and n_scores * 8 > len(self.bins) > N_PLACES // 8
        ):
            self._front = Front(self.bins, int(self.levels[0]))
        return self._front

    def _room_for(self, count: int, width: int, cells: Ints | int) -> Floats:
        """Rows to fill with bins of these cells. A merge is due when the room runs out."""
        if self._n_waiting + count > len(self._waiting):
            self.settle()
            size = max(self._patience(), len(self.levels), _MIN_WAITING, count)
            self._waiting, self._waiting_cells = np.empty((size, width)), np.empty(size, np.int64)
        start, self._n_waiting = self._n_waiting, self._n_waiting + count
        self._waiting_cells[start : self._n_waiting] = cells
        return self._waiting[start : self._n_waiting]

    def _patience(self) -> int:
        """How many scores may wait: many if they would each open a bin anyway."""
        n_bins = len(self.bins)
        if self._is_saturated:
            return max(n_bins // 16, min(n_bins // 4, 2 * _MIN_WAITING))
        return 2 * n_bins

    def settle(self) -> None:
        """Bring `starts`, `bins` and `levels` up to date."""
        if self._front is not None:
            self._front.hand_back()
            self._front = None
        if self._absorbed_weights is not None:
            self.bins[:, NEGATIVE:] += self._absorbed_weights.sum(axis=1).reshape(-1, 2)
            self._absorbed_weights = None
        if self._n_waiting:
            self._merge_in(self._waiting_cells[: self._n_waiting], self._waiting[: self._n_waiting])
            self._waiting, self._waiting_cells, self._n_waiting = np.empty((0, 4)), NO_INTS, 0

    def _merge_in(self, cells: Ints, extra: Floats) -> None:
        levels, n_before = self.levels.copy(), len(self.bins)
        merged = merge_bins.run(self.starts, self.bins, levels, cells, extra, self.max_bins)
        (self.starts, self.bins), self.levels = merged, levels
        self._is_saturated = (
            bool(levels.all()) or 2 * (len(self.bins) - n_before) < self._n_since_merge
        )
        self._n_since_merge, self._table = 0, None

    def merge(self, other: "BinStore", sources: Ints, targets: Ints) -> None:
        other.settle()
        self.settle()
        sizes = np.diff(other.starts)[sources]
        if not sizes.any():
            return
        firsts = other.starts[sources] - (np.cumsum(sizes) - sizes)
        bins = other.bins.take(np.repeat(firsts, sizes) + np.arange(sizes.sum()), axis=0)
        np.maximum.at(self.levels, targets, other.levels[sources])
        if len(self.bins) or (np.diff(targets) <= 0).any():
            self._merge_in(np.repeat(targets, sizes), bins)
        else:  # Nothing meets, so the bins stay as they are.
            self.starts[targets + 1] = sizes
            self.starts, self.bins = np.cumsum(self.starts), bins

    def _absorb(self, cells: Ints, scores: Floats, sides: Ints, weight: Floats | None) -> Ints:
        """Add the scores whose bins exist, and return the positions of the others."""
        if self._table is None:
            owners = np.repeat(np.arange(len(self.levels)), np.diff(self.starts))
            self._table = empty_table(2 * len(self.bins))
            insert_keys.run(
                self._table, table_keys(self.bins[:, LOW].copy(), owners, self.levels), 0
            )
        counted = sides if weight is None else NO_INTS
        found = absorb_scores.run(
            self._table, self.starts, self.bins, self.levels, cells, scores, counted
        )
        if weight is not None:
            if self._absorbed_weights is None:
                self._absorbed_weights = np.zeros((2 * len(self.bins), 2))
            add_at.run(
                self._absorbed_weights, 2 * np.maximum(found, 0) + sides, weight * (found >= 0)
            )
        if self._front is not None:
            self._front.mirror(found[found >= 0])
        return np.flatnonzero(found < 0)


def _joined_neighbours(fields: list[Array], levels: Ints) -> list[Array]:
    firsts = run_starts(bin_keys(fields[LOW], levels))[:-1]
    joins = np.minimum, np.maximum, np.add, np.add
    return [join.reduceat(values, firsts) for join, values in zip(joins, fields, strict=True)]
