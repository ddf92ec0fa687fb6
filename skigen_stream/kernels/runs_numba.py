"""Numba twin of `runs`."""

import numpy as np

from ..arrays import Ints
from .jit import INT, INTS, compiled


@compiled(INTS, INT)
def partition(cells: Ints, n_cells: int) -> tuple[Ints, Ints, Ints]:
    # Unsigned indices spare Numba's test for negative ones.
    index = cells.view(np.uint64)
    cursor = np.zeros(n_cells, np.int64)
    for cell in index:
        cursor[cell] += 1
    occupied = np.flatnonzero(cursor)
    starts = np.zeros(len(occupied) + 1, np.int64)
    for run, cell in enumerate(occupied):
        starts[run + 1] = starts[run] + cursor[cell]
        cursor[cell] = starts[run]
    places = np.empty(len(cells), np.int64)
    for row in range(len(index)):
        places[row] = cursor[index[row]]
        cursor[index[row]] += 1
    return places, starts, occupied


@compiled(INTS, INTS)
def scatter(words: Ints, places: Ints) -> Ints:
    moved = np.empty(len(words), np.int64)
    for row in range(len(words)):
        moved[np.uint64(places[row])] = words[row]
    return moved
