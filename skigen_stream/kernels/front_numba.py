"""Numba twins of `front`."""

import numpy as np
from numba import types

from .arrays import Array, Floats, Ints
from .bins import HIGH, LOW, NEGATIVE
from .bins_numba import bin_key
from .front import N_PLACES
from .instructions_numba import prefetch, use_widest_vectors
from .jit import FLOAT, FLOATS, INT, INTS, compiled, reads, writes

_CHUNK = 512
_AHEAD = 24  # Scores counted while a place arrives from the third-level cache.


@compiled(writes(types.float32, 2), INT, FLOATS, INTS)
def count_inside(places: Array, level: int, scores: Floats, sides: Ints) -> Ints:
    use_widest_vectors()
    flat = places.reshape(-1)
    counts, firsts = flat.view(np.int32), np.zeros(_CHUNK + _AHEAD, np.int64)
    missed, n_missed = np.empty(len(scores), np.int64), 0
    for a in range(0, len(scores), _CHUNK):
        own, own_sides = scores[a : a + _CHUNK], sides[a : a + _CHUNK]
        for i in range(len(own)):
            firsts[i] = (bin_key(own[i], level) & (N_PLACES - 1)) * 4
        for i in range(len(own)):
            prefetch(flat, firsts[i + _AHEAD])
            first, score = firsts[i], own[i]
            low, high = flat[np.uint64(first + LOW)], flat[np.uint64(first + HIGH)]
            if low <= score <= high:
                counts[np.uint64(first + NEGATIVE + own_sides[i])] += 1
            else:
                missed[np.uint64(n_missed)] = a + i
                n_missed += 1
    return missed[:n_missed]


@compiled(writes(types.float32, 2), writes(types.int32), reads(FLOAT, 2), INT, INTS)
def copy_ranges(places: Array, owners: Array, bins: Floats, level: int, rows: Ints) -> None:
    for row in rows:
        low, high = bins[row, LOW], bins[row, HIGH]
        at = bin_key(low, level) & (N_PLACES - 1)
        if owners[at] < 0 or owners[at] == row:
            owners[at], near_low, near_high = row, np.float32(low), np.float32(high)
            places[at, LOW] = (
                np.nextafter(near_low, np.float32(np.inf)) if near_low < low else near_low
            )
            places[at, HIGH] = (
                np.nextafter(near_high, np.float32(-np.inf)) if near_high > high else near_high
            )
