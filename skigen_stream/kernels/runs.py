"""Sorting rows into runs, one for each cell, so that every sum is over a contiguous stretch."""

import numpy as np

from ..arrays import Array, Ints
from .backend import Kernel

Partition = tuple[Ints, Ints, Ints]

# einsum is vectorised, but not pairwise: it is given chunks, whose sums are then added pairwise.
_CHUNK = 1024


@Kernel
def partition(cells: Ints, n_cells: int) -> Partition:
    """The stable order that sorts `cells`, where each run starts (and the last ends), its cell."""
    # NumPy sorts 8-bit and 16-bit integers by radix.
    order = np.argsort(cells.astype(np.min_scalar_type(n_cells)), kind="stable")
    ordered = cells[order]
    starts = run_starts(ordered)
    return order, starts, ordered[starts[:-1]]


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
        return np.einsum("ij->i", values.reshape(-1, _CHUNK)).sum(keepdims=True)
    return np.add.reduceat(values, starts[:-1])


def run_dots(first: Array, second: Array, starts: Ints) -> Array:
    """The sum of products in each run."""
    if len(starts) == 2 and not len(first) % _CHUNK:
        chunks = first.reshape(-1, _CHUNK), second.reshape(-1, _CHUNK)
        return np.einsum("ij,ij->i", *chunks).sum(keepdims=True)
    return run_sums(first * second, starts)


def spread(per_run: Array, starts: Ints) -> Array:
    """Each run's value, ready to be combined with the rows."""
    return per_run if len(per_run) == 1 else np.repeat(per_run, np.diff(starts))


@Kernel
def gather(words: Ints, order: Ints) -> Ints:
    """`words[order]`."""
    return words.take(order)


def reordered(values: Array, order: Ints) -> Array:
    """For a vector of any 8-byte type."""
    return gather.run(values.view(np.int64), order).view(values.dtype)
