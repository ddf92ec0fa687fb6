"""Sorting rows into runs, one for each cell, so that every sum is over a contiguous stretch."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Array, Floats, Ints
from .backend import Kernel

Places = NDArray[np.uint32]  # Narrow, to leave room in the cache for the rows.
Partition = tuple[Places, Ints, Ints]

# einsum and matmul are quick but not pairwise: they get chunks, whose sums are then added pairwise.
_CHUNK = 1024


def sorted_runs(cells: Ints, n_cells: int) -> tuple[Ints, Ints, Ints]:
    """The stable order that sorts `cells`, where each run starts (and the last ends), its cell."""
    # NumPy sorts 8-bit and 16-bit integers by radix.
    order = np.argsort(cells.astype(np.min_scalar_type(n_cells)), kind="stable")
    ordered = cells[order]
    starts = run_starts(ordered)
    return order, starts, ordered[starts[:-1]]


@Kernel
def partition(cells: Ints, n_cells: int) -> Partition:
    """As `sorted_runs`, but with each row's place in that order: reading in order is quicker."""
    order, starts, occupied = sorted_runs(cells, n_cells)
    places = np.empty(len(order), np.uint32)
    places[order] = np.arange(len(order), dtype=np.uint32)
    return places, starts, occupied


def run_starts(*columns: Array) -> Ints:
    """Where any of the equally long columns changes, with 0 before and the length after."""
    edges = np.zeros(len(columns[0]) + 1, bool)
    edges[0] = edges[-1] = True
    for column in columns:
        edges[1:-1] |= column[1:] != column[:-1]
    return np.flatnonzero(edges)


def run_sums(values: Array, starts: Ints) -> Array:
    """The sum of each run, good to 1e-13. No run may be empty."""
    if len(starts) == 2 and not len(values) % _CHUNK:
        return np.array([np.einsum("ij->i", values.reshape(-1, _CHUNK)).sum()])
    return np.add.reduceat(values, starts[:-1])


def run_dots(first: Array, second: Array, starts: Ints) -> Array:
    """The sum of products in each run."""
    if len(starts) == 2 and not len(first) % _CHUNK:
        return np.array([(first.reshape(-1, 1, _CHUNK) @ second.reshape(-1, _CHUNK, 1)).sum()])
    return run_sums(first * second, starts)


def spread(per_run: Array, starts: Ints) -> Array:
    """Each run's value, ready to be combined with the rows."""
    return per_run if len(per_run) == 1 else np.repeat(per_run, np.diff(starts))


@Kernel
def scatter(words: Ints, places: Places) -> Ints:
    """Each word at its place."""
    moved = np.empty_like(words)
    moved[places] = words
    return moved


def reordered(values: Array, places: Places) -> Array:
    """For a vector of any 8-byte type."""
    return scatter.run(values.view(np.int64), places).view(values.dtype)


def rows_of_runs(starts: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The rows of these runs, one run after another; and how many each has."""
    sizes = starts[runs + 1] - starts[runs]
    firsts = starts[runs] - (np.cumsum(sizes) - sizes)
    return np.repeat(firsts, sizes) + np.arange(sizes.sum()), sizes


def totals_by(cells: Ints, values: Array, n_cells: int) -> Floats:
    """Each cell's sum."""
    return np.bincount(cells, values, n_cells).astype(np.float64, copy=False)
