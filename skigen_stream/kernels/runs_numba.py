"""Numba twin of `runs`."""

import numpy as np
from numba import uint32

from .arrays import Ints
from .jit import INT, INTS, compiled, reads
from .runs import Partition, Places


@compiled(INTS, INT)
def partition(cells: Ints, n_cells: int) -> Partition:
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
    places = np.empty(len(cells), np.uint32)
    for row in range(len(index)):
        places[row] = cursor[index[row]]
        cursor[index[row]] += 1
    return places, starts, occupied


@compiled(INTS, reads(uint32))
def scatter(words: Ints, places: Places) -> Ints:
    moved = np.empty(len(words), np.int64)
    for row in range(len(words)):
        moved[places[row]] = words[row]
    return moved
