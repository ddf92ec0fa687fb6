"""Sorts rows into runs, one for each cell, so that every sum is over a contiguous stretch."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Array, Floats, Ints
from .backend import Kernel

# Each row's position in sorted order. It is narrow, to leave room in the cache for the rows.
Places = NDArray[np.uint32]
# The places, the start of each run (and the end of the last), and the cell of each run.
Partition = tuple[Places, Ints, Ints]

# einsum and matmul are quick but not pairwise: they get chunks, whose sums are then added pairwise.
_CHUNK = 1024


def sorted_runs(cells: Ints, n_cells: int) -> tuple[Ints, Ints, Ints]:
    """Return the stable order that sorts `cells`, the runs' starts, and the cell of each run.

    The starts are followed by the end of the last run.
    """
    # NumPy sorts 8-bit and 16-bit integers by radix.
    order = np.argsort(cells.astype(np.min_scalar_type(n_cells)), kind="stable")
    ordered = cells[order]
    starts = run_starts(ordered)
    return order, starts, ordered[starts[:-1]]


@Kernel
def partition(cells: Ints, n_cells: int) -> Partition:
    """Do as `sorted_runs`, but return each row's place in the order, which is quicker to apply."""
    order, starts, occupied = sorted_runs(cells, n_cells)
    places = np.empty(len(order), np.uint32)
    places[order] = np.arange(len(order), dtype=np.uint32)
    return places, starts, occupied


def run_starts(*columns: Array) -> Ints:
    """Return 0, each index at which any of the equally long columns changes, and the length."""
    edges = np.zeros(len(columns[0]) + 1, bool)
    edges[0] = edges[-1] = True
    for column in columns:
        edges[1:-1] |= column[1:] != column[:-1]
    return np.flatnonzero(edges)


def starts_of_sizes(sizes: Ints) -> Ints:
    """Return where runs of these sizes start, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def cells_of_runs(starts: Ints) -> Ints:
    """Return the number of each row's run. Runs may be empty."""
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])


def reduce_runs(operation: np.ufunc, values: Floats, starts: Ints) -> Floats:
    """Return each run's sum or maximum, by `np.add` or `np.maximum`; 0 for an empty run."""
    has_rows = starts[1:] > starts[:-1]
    if np.count_nonzero(has_rows) == len(has_rows):
        return np.asarray(operation.reduceat(values, starts[:-1]))
    results = np.zeros(len(has_rows))
    results[has_rows] = operation.reduceat(values, starts[:-1][has_rows])
    return results


def run_sums(values: Array, starts: Ints) -> Array:
    """Return the sum of each run, good to 1e-13. No run may be empty."""
    if len(starts) == 2 and not len(values) % _CHUNK:
        return np.array([np.einsum("ij->i", values.reshape(-1, _CHUNK)).sum()])
    return np.add.reduceat(values, starts[:-1])


def run_dots(first: Array, second: Array, starts: Ints) -> Array:
    """Return the sum of products in each run."""
    if len(starts) == 2 and not len(first) % _CHUNK:
        return np.array([(first.reshape(-1, 1, _CHUNK) @ second.reshape(-1, _CHUNK, 1)).sum()])
    return run_sums(first * second, starts)


def spread(per_run: Array, starts: Ints) -> Array:
    """Repeat each run's value for its rows, or leave a single one to be broadcast."""
    return per_run if len(per_run) == 1 else np.repeat(per_run, np.diff(starts))


@Kernel
def scatter(words: Ints, places: Places) -> Ints:
    """Return a copy with each word moved to its place."""
    moved = np.empty_like(words)
    moved[places] = words
    return moved


def reordered(values: Array, places: Places) -> Array:
    """Return a vector of any 8-byte type with each value moved to its place."""
    return scatter.run(values.view(np.int64), places).view(values.dtype)


def rows_of_runs(starts: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """Return the rows of these runs, one run after another; and how many each has."""
    sizes = starts[runs + 1] - starts[runs]
    firsts = starts[runs] - (np.cumsum(sizes) - sizes)
    return np.repeat(firsts, sizes) + np.arange(sizes.sum()), sizes


def totals_by(cells: Ints, values: Array, n_cells: int) -> Floats:
    """Return the sum of the values in each cell, as floats."""
    return np.bincount(cells, values, n_cells).astype(np.float64, copy=False)
