"""The pairs of values of many cells, each kept whole until it has too many."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Ints
from ..kernels.runs import rows_of_runs, sorted_runs
from ..kernels.value_pairs import pair_hashes
from .pair_grid import EMPTY_GRID, Grid
from .pairs import (
    NO_PAIRS,
    NewRows,
    Pairs,
    absorb_repeats,
    concatenated,
    distinct,
    has_lowest_hashes,
    highest_hash,
)
from .undo import Undo

# Twice as many rows may wait as the cells can hold, within these limits.
_MIN_WAITING, _MAX_WAITING = 2**13, 2**19
_MAX_PARTS = 1024  # Of what waits. Each has a cost of its own, however few rows it has.
_PAIR_BYTES = 32


class Table(NamedTuple):
    """What the cells hold. None of it is ever changed.

    A cell without a grid has all its distinct pairs. One with a grid has all its rows counted
    there, and as a sample keeps the distinct pairs with the lowest hashes, with all their weight.
    """

    pairs: Pairs  # In the order of cell, x and y.
    grids: dict[int, Grid]


class _MergedGrid(NamedTuple):
    """A grid that a merge has brought, with its sample."""

    cell: int
    grid: Grid
    sample: Pairs


class _Contents(NamedTuple):
    """All that a store holds, so that one assignment, which Ctrl-C cannot split, changes it."""

    table: Table
    waiting: tuple[NewRows | _MergedGrid, ...] = ()
    n_waiting: int = 0


class PairStore:
    """Holds a `Table`. New rows wait, so that one sort serves many batches.

    The table depends on the set of rows alone, and not on how long any of them waited.
    """

    def __init__(self, n_cells: int, max_pairs: int, table: Table | None = None) -> None:
        self.n_cells, self.max_pairs = n_cells, max_pairs
        self.bins_per_axis = max(math.isqrt(max_pairs), 2)
        self.sample_size = max(max_pairs // 4, 1)
        self._contents = _Contents(table or Table(NO_PAIRS, {}))

    @property
    def nbytes(self) -> int:
        (pairs, grids), _, n_waiting = self._contents
        in_grids = sum(grid.nbytes for grid in grids.values())
        return _PAIR_BYTES * (len(pairs.x) + n_waiting) + in_grids

    def copy(self) -> "PairStore":
        twin = PairStore(self.n_cells, self.max_pairs)
        twin._contents = self._contents
        return twin

    def add(
        self, cells: Ints | None, x: Floats, y: Floats, weights: Floats | None, undo: Undo
    ) -> None:
        """Add copies of these rows. Without `cells`, there must be only one."""
        undo.keep_attribute(self, "_contents")
        x, y = (np.add(values, 0.0, dtype=float) for values in (x, y))  # That makes -0 into 0.
        cells = None if cells is None or self.n_cells == 1 else cells.astype(np.int64)
        self._queue_rows(NewRows(cells, x, y, None if weights is None else weights.copy()))

    def merge(self, other: "PairStore", sources: Ints, targets: Ints, undo: Undo) -> None:
        """Add each of the other's `sources` cells to our cell in `targets`, which may repeat."""
        undo.keep_attribute(self, "_contents")
        pairs, grids = other.table()
        has_grid = np.isin(sources, list(grids))
        for source, target in zip(
            sources[has_grid].tolist(), targets[has_grid].tolist(), strict=True
        ):
            sample = pairs.of_cell(source)._replace(cells=np.full(self.sample_size, target))
            self._queue(_MergedGrid(target, grids[source], sample), self.sample_size)

        rows, sizes = rows_of_runs(pairs.starts(other.n_cells), sources[~has_grid])
        cells = targets[~has_grid].repeat(sizes)
        self._queue_rows(NewRows(cells, pairs.x[rows], pairs.y[rows], pairs.weights[rows]))

    def table(self) -> Table:
        """Take in all that waits, and return the table."""
        table, waiting, _ = self._contents
        if waiting:
            merged = [part for part in waiting if isinstance(part, _MergedGrid)]
            rows = [part for part in waiting if isinstance(part, NewRows)]
            table = self._updated(table, merged, rows)
            self._contents = _Contents(table)
        return table

    def _queue_rows(self, rows: NewRows) -> None:
        """Queue them in pieces, so that once a cell has a grid, the rest need no sorting."""
        for start in range(0, len(rows.x), _MAX_WAITING):
            piece = rows.take(slice(start, start + _MAX_WAITING))
            self._queue(piece, len(piece.x))

    def _queue(self, part: NewRows | _MergedGrid, n_rows: int) -> None:
        table, waiting, n_waiting = self._contents
        room = min(max(2 * self.n_cells * self.max_pairs, _MIN_WAITING), _MAX_WAITING)
        room = max(room, len(table.pairs.x))
        n_waiting += max(n_rows, room // _MAX_PARTS)
        self._contents = _Contents(table, (*waiting, part), n_waiting)
        if n_waiting >= room:
            self.table()

    def _updated(self, held: Table, merged: list[_MergedGrid], rows: list[NewRows]) -> Table:
        """Return the table with these grids and rows added."""
        grids = dict(held.grids)
        for cell, grid, _ in merged:
            if cell in grids:
                grids[cell] = grids[cell].joined(grid, self.bins_per_axis)
            else:
                grids[cell] = self._counted(grid, held.pairs.of_cell(cell))

        parts = [held.pairs]
        if rows:
            to_keep = self._count_in_grids(concatenated(rows), grids, held)
            held_pairs, others = absorb_repeats(held.pairs, to_keep)
            parts = [held_pairs, others.as_pairs()]
        pairs = distinct([*parts, *(part.sample for part in merged)], self.n_cells)

        is_too_large = np.diff(pairs.starts(self.n_cells)) > self.max_pairs
        for cell in np.flatnonzero(is_too_large).tolist():
            if cell not in grids:
                grids[cell] = self._counted(EMPTY_GRID, pairs.of_cell(cell))
        return Table(self._sampled(pairs, list(grids)), grids)

    def _counted(self, grid: Grid, rows: Pairs | NewRows) -> Grid:
        """Return the grid with these rows added."""
        if not len(rows.x):
            return grid
        return grid.with_rows(rows.x, rows.y, rows.weights, self.bins_per_axis)

    def _count_in_grids(self, rows: NewRows, grids: dict[int, Grid], held: Table) -> NewRows:
        """Count the rows of cells that have a grid. Return the rows that may have to be kept."""
        if not grids:
            return rows
        is_kept = np.ones(len(rows.x), bool)
        for cell, places in self._places_by_cell(rows.cells, list(grids)):
            cell_rows = rows.take(places)
            grids[cell] = self._counted(grids[cell], cell_rows)
            if cell in held.grids:  # A higher hash than its sample has can never get in.
                limit = highest_hash(held.pairs.of_cell(cell))
                is_kept[places] = pair_hashes.run(cell_rows.x, cell_rows.y) <= limit
        return rows.take(np.flatnonzero(is_kept))

    def _places_by_cell(
        self, cells: Ints | None, wanted: list[int]
    ) -> Iterator[tuple[int, Ints | slice]]:
        """Yield those of the wanted cells that have rows, each with the places of its rows."""
        if cells is None or self.n_cells == 1:
            yield 0, slice(None)
            return
        order, starts, occupied = sorted_runs(cells, self.n_cells)
        for run in np.flatnonzero(np.isin(occupied, wanted)):
            yield int(occupied[run]), order[starts[run] : starts[run + 1]]

    def _sampled(self, pairs: Pairs, cells: list[int]) -> Pairs:
        """Return the pairs, with those of these cells cut down to a sample."""
        if not cells:
            return pairs
        is_kept = np.ones(len(pairs.x), bool)
        for rows in map(pairs.rows_of, cells):
            is_kept[rows] = has_lowest_hashes(pairs.take(rows), self.sample_size)
        return pairs.take(np.flatnonzero(is_kept))
