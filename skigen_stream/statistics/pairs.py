"""Weighted pairs of values in cells: sorting them, adding up repeats, and sampling by hash."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import NO_FLOATS, NO_INTS, Array, Bools, Floats, Ints
from ..kernels.hashing import GOLDEN
from ..kernels.ordering import order_by_cell_and_score
from ..kernels.runs import cells_of_runs, run_starts
from ..kernels.value_pairs import pair_hashes


class Pairs(NamedTuple):
    """Pairs of values, each with its cell and its weight."""

    cells: Ints
    x: Floats
    y: Floats
    weights: Floats

    def take(self, rows: Array | slice) -> "Pairs":
        return Pairs(self.cells[rows], self.x[rows], self.y[rows], self.weights[rows])

    def starts(self, n_cells: int) -> Ints:
        """Return where each cell starts and the last one ends. They must be in order."""
        return self.cells.searchsorted(np.arange(n_cells + 1))

    def rows_of(self, cell: int) -> slice:
        """Return where one cell's pairs are. The cells must be in order."""
        return slice(*self.cells.searchsorted([cell, cell + 1]))

    def of_cell(self, cell: int) -> "Pairs":
        return self.take(self.rows_of(cell))


NO_PAIRS = Pairs(NO_INTS, NO_FLOATS, NO_FLOATS, NO_FLOATS)


class NewRows(NamedTuple):
    """Pairs as they arrive: in any order, and without the columns that would be constant."""

    cells: Ints | None  # None if there is one cell.
    x: Floats
    y: Floats
    weights: Floats | None  # None if all are 1.

    def take(self, rows: Ints | slice) -> "NewRows":
        cells = None if self.cells is None else self.cells[rows]
        weights = None if self.weights is None else self.weights[rows]
        return NewRows(cells, self.x[rows], self.y[rows], weights)

    def as_pairs(self) -> Pairs:
        cells = np.zeros(len(self.x), np.int64) if self.cells is None else self.cells
        weights = np.ones(len(self.x)) if self.weights is None else self.weights
        return Pairs(cells, self.x, self.y, weights)


def concatenated(parts: list[NewRows]) -> NewRows:
    """Return the rows of all the parts."""
    if any(part.cells is not None or part.weights is not None for part in parts):
        return NewRows(*_joined([part.as_pairs() for part in parts]))
    x, y = np.concatenate([part.x for part in parts]), np.concatenate([part.y for part in parts])
    return NewRows(None, x, y, None)


def _joined(parts: list[Pairs]) -> Pairs:
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def in_order(pairs: Pairs, n_cells: int) -> Pairs:
    """Return the pairs in the order of cell, x and y. There must be at least one."""
    order = order_by_cell_and_score(pairs.cells, pairs.x, n_cells)
    cells, x = pairs.cells.take(order), pairs.x.take(order)
    ties = run_starts(cells, x)
    n_distinct = len(ties) - 1
    if n_distinct < len(order):
        by_y = order_by_cell_and_score(cells_of_runs(ties), pairs.y.take(order), n_distinct)
        order = order.take(by_y)
    return Pairs(cells, x, pairs.y.take(order), pairs.weights.take(order))


def distinct(parts: list[Pairs], n_cells: int) -> Pairs:
    """Return the distinct pairs of all the parts in order, each with its total weight."""
    pairs = in_order(_joined(parts), n_cells)
    firsts = run_starts(pairs.cells, pairs.x, pairs.y)[:-1]
    if len(firsts) == len(pairs.x):
        return pairs
    return pairs.take(firsts)._replace(weights=np.add.reduceat(pairs.weights, firsts))


def absorb_repeats(held: Pairs, rows: NewRows) -> tuple[Pairs, NewRows]:
    """Add to the held pairs most of the rows that repeat one, and return the other rows too.

    That spares them a sort. Of held pairs whose hashes collide, only one is found.
    """
    if not len(held.x) or len(rows.x) < len(held.x):
        return held, rows
    n_bits = (8 * len(held.x) + 2**12).bit_length()  # At most an eighth of the table is used.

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
    found[new] = len(held.x)  # A spare total, which is dropped.
    repeated = np.bincount(found, rows.weights, len(held.x) + 1)[:-1]
    return held._replace(weights=held.weights + repeated), rows.take(new)


def has_lowest_hashes(pairs: Pairs, n_wanted: int) -> Bools:
    """Mark the pairs with the lowest hashes. Among equal hashes, the earlier pair is taken."""
    hashes = pair_hashes.run(pairs.x, pairs.y)
    highest = np.partition(hashes, n_wanted - 1)[n_wanted - 1]
    is_taken: Bools = hashes < highest
    n_left = n_wanted - np.count_nonzero(is_taken)
    is_taken[np.flatnonzero(hashes == highest)[:n_left]] = True
    return is_taken


def highest_hash(sample: Pairs) -> np.uint64:
    """Return the hash up to which a sample has all the pairs of its cell."""
    return np.uint64(pair_hashes.run(sample.x, sample.y).max())
