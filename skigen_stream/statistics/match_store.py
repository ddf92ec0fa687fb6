"""Tables of detections by score, one for each cell, with the detections that wait to be binned.

The bins are those of `kernels.bins`, so they depend on the set of scores alone.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import NO_FLOATS, NO_INTS, Array, Floats, Ints
from ..kernels.bins import MAX_LEVEL, fitting_level, parting_levels
from ..kernels.ordering import order_by_cell_and_score
from ..kernels.precisions import add_rows
from ..kernels.runs import rows_of_runs, starts_of_sizes
from .undo import Undo

N_SIZES = 4  # Any, small, medium and large.

# What waits may take the memory of full tables within these limits, or else that of the bins.
_MIN_WAITING_BYTES, _MAX_WAITING_BYTES = 2**18, 2**26
_MIN_PART_BYTES = 2**12  # A part has a cost of its own, however few detections it has.


class MatchBins(NamedTuple):
    """Bins of detections, as `kernels.precisions` describes. Its arrays are never changed."""

    cells: Ints
    lowest: Floats  # The lowest score in each bin.
    highest: Floats
    unmatched: Array  # Floats, or while they wait perhaps bools. So is `matched`.
    matched_bins: Ints
    matched: Array  # With each row flattened.

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


class MatchTables(NamedTuple):
    """Distinct bins, in the order of their cells and scores."""

    bins: MatchBins
    starts: Ints
    levels: Ints


class _Contents(NamedTuple):
    """All that a store holds, so that one assignment, which Ctrl-C cannot split, changes it."""

    tables: MatchTables  # While bins wait, its levels are the highest of any that were merged.
    waiting: tuple[MatchBins, ...] = ()
    waiting_bytes: int = 0


class MatchStore:
    """Holds the tables. New detections wait, so that one sort serves many batches."""

    def __init__(self, tables: MatchTables, max_bins: int) -> None:
        self.max_bins = max_bins
        self._contents = _Contents(tables)

    @classmethod
    def empty(cls, n_cells: int, n_thresholds: int, max_bins: int) -> "MatchStore":
        unmatched, matched = np.empty((0, N_SIZES)), np.empty((0, 2 * N_SIZES * n_thresholds))
        bins = MatchBins(NO_INTS, NO_FLOATS, NO_FLOATS, unmatched, NO_INTS, matched)
        starts, levels = np.zeros(n_cells + 1, np.int64), np.zeros(n_cells, np.int64)
        return cls(MatchTables(bins, starts, levels), max_bins)

    @property
    def nbytes(self) -> int:
        tables, _, waiting_bytes = self._contents
        return sum(part.nbytes for part in tables) + waiting_bytes

    def copy(self) -> "MatchStore":
        twin = MatchStore(self._contents.tables, self.max_bins)
        twin._contents = self._contents
        return twin

    def add(self, bins: MatchBins, undo: Undo, levels: Ints | None = None) -> None:
        """Add bins in any order. `levels` are the lowest that our cells may have from now on."""
        if not len(bins.cells):
            return
        undo.keep_attribute(self, "_contents")
        tables, waiting, n_bytes = self._contents
        if levels is not None:
            tables = tables._replace(levels=levels)
        n_bytes += max(bins.nbytes, _MIN_PART_BYTES)
        self._contents = _Contents(tables, (*waiting, bins), n_bytes)
        when_full = len(tables.levels) * self.max_bins * 8 * bins.matched.shape[1]
        if n_bytes > max(
            min(when_full, _MAX_WAITING_BYTES), _MIN_WAITING_BYTES, tables.bins.nbytes
        ):
            self.tables()

    def merge(self, other: "MatchStore", sources: Ints, targets: Ints, undo: Undo) -> None:
        """Add each of the other's `sources` cells to our cell in `targets`, which may repeat."""
        theirs, starts, their_levels = other.tables()
        bins, sizes = rows_of_runs(starts, sources)
        rows, n_rows = rows_of_runs(theirs.matched_bins.searchsorted(starts), sources)
        shifts = starts_of_sizes(sizes)[:-1] - starts[sources]
        moved = MatchBins(
            targets.repeat(sizes),
            theirs.lowest.take(bins),
            theirs.highest.take(bins),
            theirs.unmatched.take(bins, axis=0),
            theirs.matched_bins.take(rows) + shifts.repeat(n_rows),
            theirs.matched.take(rows, axis=0),
        )
        levels = self._contents.tables.levels.copy()
        np.maximum.at(levels, targets, their_levels[sources])
        self.add(moved, undo, levels)

    def tables(self) -> MatchTables:
        """Bin all that waits, and return the tables."""
        tables, waiting, _ = self._contents
        if waiting:
            tables = _joined([tables.bins, *waiting], tables.levels.copy(), self.max_bins)
            self._contents = _Contents(tables)
        return tables


def _joined(parts: list[MatchBins], levels: Ints, max_bins: int) -> MatchTables:
    """Return the tables of all these bins. It raises `levels` as far as `max_bins` demands."""
    cells = np.concatenate([part.cells for part in parts])
    lowest = np.concatenate([part.lowest for part in parts])
    order = order_by_cell_and_score(cells, lowest, len(levels))
    sizes = np.bincount(cells, minlength=len(levels))
    starts, lowest = starts_of_sizes(sizes), lowest.take(order)

    # The first bin of a cell is apart from the one before it at any level.
    partings = np.empty(len(order) + 1, np.int8)
    partings[1:-1] = parting_levels(lowest)
    partings[starts] = MAX_LEVEL + 1
    for cell in np.flatnonzero(sizes > max_bins).tolist():
        inside = partings[starts[cell] + 1 : starts[cell + 1]]
        levels[cell] = fitting_level(inside, int(levels[cell]), max_bins)
    is_first = partings[:-1] >= levels.astype(np.int8).repeat(sizes)
    firsts = np.flatnonzero(is_first)
    new_bins = np.empty(len(order), np.int64)
    new_bins[order] = is_first.cumsum() - 1

    by_part = np.split(new_bins, np.cumsum([len(part.cells) for part in parts[:-1]]))
    highest, unmatched = np.full(len(firsts), -np.inf), np.zeros((len(firsts), N_SIZES))
    has_matches = np.zeros(len(firsts), bool)
    for part, targets in zip(parts, by_part, strict=True):
        np.maximum.at(highest, targets, part.highest)
        add_rows.run(unmatched, targets, part.unmatched)
        has_matches[targets[part.matched_bins]] = True
    matched_bins, row_of_bin = np.flatnonzero(has_matches), has_matches.cumsum() - 1
    matched = np.zeros((len(matched_bins), parts[0].matched.shape[1]))
    for part, targets in zip(parts, by_part, strict=True):
        add_rows.run(matched, row_of_bin[targets[part.matched_bins]], part.matched)

    starts = firsts.searchsorted(starts)
    cells = np.arange(len(levels)).repeat(np.diff(starts))
    bins = MatchBins(cells, lowest.take(firsts), highest, unmatched, matched_bins, matched)
    return MatchTables(bins, starts, levels)
