"""The pairs of values of many cells, each kept whole until it has too many."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import NO_FLOATS, NO_INTS, Array, Floats, Ints
from ..kernels.hashing import GOLDEN
from ..kernels.ordering import order_by_cell_and_score
from ..kernels.runs import cells_of_runs, rows_of_runs, run_starts, sorted_runs
from ..kernels.value_pairs import pair_hashes
from .pair_grid import EMPTY_GRID, Grid
from .undo import Undo

# Twice as many rows may wait as the cells can hold, within these limits.
_MIN_WAITING, _MAX_WAITING = 2**13, 2**19
_MAX_PARTS = 1024  # Of what waits. Each has a cost of its own, however few rows it has.
_PAIR_BYTES = 32


class Pairs(NamedTuple):
    """Pairs of values, each with its cell and its weight."""

    cells: Ints
    x: Floats
    y: Floats
    weights: Floats

    def take(self, rows: Array | slice) -> "Pairs":
        return Pairs(self.cells[rows], self.x[rows], self.y[rows], self.weights[rows])

    def starts(self, n_cells: int) -> Ints:
        """Return where each cell starts and the last one ends, if they are in order."""
        return self.cells.searchsorted(np.arange(n_cells + 1))


NO_PAIRS = Pairs(NO_INTS, NO_FLOATS, NO_FLOATS, NO_FLOATS)


class Table(NamedTuple):
    """What the cells hold. None of it is ever changed.

    A cell without a grid has all its distinct pairs. One with a grid has all its rows counted
    there, and as a sample keeps the distinct pairs with the lowest hashes, with all their weight.
    """

    pairs: Pairs  # In the order of cell, x and y.
    grids: dict[int, Grid]


class _Rows(NamedTuple):
    """Rows that no grid has counted."""

    cells: Ints | None  # None if there is one cell.
    x: Floats
    y: Floats
    weights: Floats | None

    def take(self, rows: Ints | slice) -> "_Rows":
        cells = None if self.cells is None else self.cells[rows]
        weights = None if self.weights is None else self.weights[rows]
        return _Rows(cells, self.x[rows], self.y[rows], weights)

    def as_pairs(self) -> Pairs:
        cells = np.zeros(len(self.x), np.int64) if self.cells is None else self.cells
        weights = np.ones(len(self.x)) if self.weights is None else self.weights
        return Pairs(cells, self.x, self.y, weights)


class _Binned(NamedTuple):
    """A grid that a merge has brought, with its sample."""

    cell: int
    grid: Grid
    sample: Pairs


class _Contents(NamedTuple):
    """All that a store holds, so that one assignment, which Ctrl-C cannot split, changes it."""

    table: Table
    waiting: tuple[_Rows | _Binned, ...] = ()
    n_waiting: int = 0


class PairStore:
    """Holds a `Table`. New rows wait, so that one sort serves many batches.

    The table depends on the set of rows alone, and not on how long any of them waited.
    """

    def __init__(self, n_cells: int, max_pairs: int, table: Table | None = None) -> None:
        self.n_cells, self.max_pairs = n_cells, max_pairs
        self.bins_an_axis = max(math.isqrt(max_pairs), 2)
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
        if not len(x):
            return
        x, y = (np.add(values, 0.0, dtype=float) for values in (x, y))  # That makes -0 into 0.
        cells = None if cells is None or self.n_cells == 1 else cells.astype(np.int64)
        self._wait([_Rows(cells, x, y, None if weights is None else weights.copy())], len(x), undo)

    def merge(self, other: "PairStore", sources: Ints, targets: Ints, undo: Undo) -> None:
        """Add each of the other's `sources` cells to our cell in `targets`, which may repeat."""
        pairs, grids = other.table()
        starts = pairs.starts(other.n_cells)

        def moved(chosen: Array) -> Pairs:
            rows, sizes = rows_of_runs(starts, sources[chosen])
            return pairs.take(rows)._replace(cells=targets[chosen].repeat(sizes))

        has_grid = np.isin(sources, list(grids))
        parts: list[_Rows | _Binned] = [
            _Binned(int(targets[at]), grids[int(sources[at])], moved(np.array([at])))
            for at in np.flatnonzero(has_grid)
        ]
        n_rows = len(parts) * self.sample_size
        if len((whole := moved(~has_grid)).x):
            parts.append(_Rows(*whole))
        if parts:
            self._wait(parts, n_rows + len(whole.x), undo)

    def _wait(self, parts: Sequence[_Rows | _Binned], n_rows: int, undo: Undo) -> None:
        undo.keep_attribute(self, "_contents")
        table, waiting, n_waiting = self._contents
        room = min(max(2 * self.n_cells * self.max_pairs, _MIN_WAITING), _MAX_WAITING)
        room = max(room, len(table.pairs.x))
        n_waiting += max(n_rows, room // _MAX_PARTS)
        self._contents = _Contents(table, (*waiting, *parts), n_waiting)
        if n_waiting >= room:
            self.table()

    def table(self) -> Table:
        """Take in all that waits, and return the table."""
        table, waiting, _ = self._contents
        if waiting:
            table = self._with_parts(table, waiting)
            self._contents = _Contents(table)
        return table

    def _with_parts(self, held: Table, parts: Sequence[_Rows | _Binned]) -> Table:
        grids, pairs, kept = dict(held.grids), held.pairs, []
        rows = [part for part in parts if isinstance(part, _Rows)]
        for cell, grid, sample in (part for part in parts if isinstance(part, _Binned)):
            grids[cell] = grids[cell].joined(grid, self.bins_an_axis) if cell in grids else grid
            kept.append(sample)

        # A cell that a merge has given its first grid has yet to count its own pairs there.
        starts = held.pairs.starts(self.n_cells)
        for cell in grids.keys() - held.grids.keys():
            _, x, y, weights = held.pairs.take(slice(starts[cell], starts[cell + 1]))
            if len(x):
                grids[cell] = grids[cell].with_rows(x, y, weights, self.bins_an_axis)

        if rows:
            added = _concatenated(rows)
            is_kept = np.ones(len(added.x), bool)
            for cell, own in self._rows_of_cells(added.cells, list(grids)):
                _, x, y, its_weights = added.take(own)
                grids[cell] = grids[cell].with_rows(x, y, its_weights, self.bins_an_axis)
                if cell in held.grids:  # A higher hash than its sample has can never get in.
                    sample = held.pairs.take(slice(starts[cell], starts[cell + 1]))
                    is_kept[own] = pair_hashes.run(x, y) <= highest_hash(sample)
            if not is_kept.all():
                added = added.take(np.flatnonzero(is_kept))
            pairs, added = _with_repeats(pairs, added)
            kept.append(added.as_pairs())
        return self._within_limits(_distinct([pairs, *kept], self.n_cells), grids)

    def _rows_of_cells(
        self, cells: Ints | None, wanted: list[int]
    ) -> Iterator[tuple[int, Ints | slice]]:
        """Yield those of the wanted cells that have rows, each with its rows."""
        if not wanted:
            return
        if cells is None or self.n_cells == 1:
            yield 0, slice(None)
            return
        order, starts, occupied = sorted_runs(cells, self.n_cells)
        for run in np.flatnonzero(np.isin(occupied, wanted)):
            yield int(occupied[run]), order[starts[run] : starts[run + 1]]

    def _within_limits(self, pairs: Pairs, grids: dict[int, Grid]) -> Table:
        """Give each cell that has too many pairs a grid, and cut the samples down to size."""
        starts = pairs.starts(self.n_cells)
        for cell in np.flatnonzero(np.diff(starts) > self.max_pairs).tolist():
            if cell not in grids:
                _, x, y, weights = pairs.take(slice(starts[cell], starts[cell + 1]))
                grids[cell] = EMPTY_GRID.with_rows(x, y, weights, self.bins_an_axis)
        if not grids:
            return Table(pairs, grids)
        is_kept = np.ones(len(pairs.x), bool)
        for cell in grids:
            own = slice(starts[cell], starts[cell + 1])
            hashes = pair_hashes.run(pairs.x[own], pairs.y[own])
            last = self.sample_size - 1
            highest = np.partition(hashes, last)[last]
            is_kept[own] = hashes < highest
            n_left = self.sample_size - np.count_nonzero(is_kept[own])
            is_kept[own][np.flatnonzero(hashes == highest)[:n_left]] = True
        return Table(pairs.take(np.flatnonzero(is_kept)), grids)


def highest_hash(sample: Pairs) -> np.uint64:
    """Return the hash up to which a sample has all the pairs of its cell."""
    return np.uint64(pair_hashes.run(sample.x, sample.y).max())


def in_order(pairs: Pairs, n_cells: int) -> Pairs:
    """Return the pairs in the order of cell, x and y. There must be at least one."""
    order = order_by_cell_and_score(pairs.cells, pairs.x, n_cells)
    cells, x = pairs.cells.take(order), pairs.x.take(order)
    ties = run_starts(cells, x)
    if len(ties) <= len(order):
        by_y = order_by_cell_and_score(cells_of_runs(ties), pairs.y.take(order), len(ties) - 1)
        order = order.take(by_y)
    return Pairs(cells, x, pairs.y.take(order), pairs.weights.take(order))


def _distinct(parts: list[Pairs], n_cells: int) -> Pairs:
    """Return the distinct pairs of all the parts in order, each with its total weight."""
    pairs = in_order(Pairs(*map(np.concatenate, zip(*parts, strict=True))), n_cells)
    firsts = run_starts(pairs.cells, pairs.x, pairs.y)[:-1]
    if len(firsts) == len(pairs.x):
        return pairs
    return pairs.take(firsts)._replace(weights=np.add.reduceat(pairs.weights, firsts))


def _concatenated(parts: list[_Rows]) -> _Rows:
    cells = weights = None
    if all(part.cells is not None for part in parts):
        cells = np.concatenate([part.cells for part in parts if part.cells is not None])
    if any(part.weights is not None for part in parts):
        weights = np.concatenate(
            [np.ones(len(part.x)) if part.weights is None else part.weights for part in parts]
        )
    x, y = np.concatenate([part.x for part in parts]), np.concatenate([part.y for part in parts])
    return _Rows(cells, x, y, weights)


def _with_repeats(held: Pairs, rows: _Rows) -> tuple[Pairs, _Rows]:
    """Add to the held pairs most of the rows that repeat one, and return the other rows too.

    That spares them a sort. Of held pairs whose hashes collide, only one is found.
    """
    if not len(held.x) or len(rows.x) < len(held.x):
        return held, rows
    n_bits = (8 * len(held.x) + 2**12).bit_length()

    def places(cells: Ints | None, x: Floats, y: Floats) -> Ints:
        hashes = pair_hashes.run(x, y)
        if cells is not None:
            hashes += cells.view(np.uint64) * GOLDEN
        hashes >>= np.uint64(64 - n_bits)
        return hashes.view(np.int64)

    table = np.zeros(2**n_bits, np.int32)
    table[places(held.cells, held.x, held.y)] = np.arange(len(held.x))
    found = table.take(places(rows.cells, rows.x, rows.y)).astype(np.int64)
    is_new = (held.x.take(found) != rows.x) | (held.y.take(found) != rows.y)
    if rows.cells is not None:
        is_new |= held.cells.take(found) != rows.cells
    new = np.flatnonzero(is_new)
    found[new] = len(held.x)
    repeated = np.bincount(found, rows.weights, len(held.x) + 1)[:-1]
    return held._replace(weights=held.weights + repeated), rows.take(new)
