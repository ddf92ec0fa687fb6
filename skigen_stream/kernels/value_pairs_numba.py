"""Numba twins of `value_pairs`."""

import numpy as np
from numba.extending import register_jitable

from .arrays import Array, Floats, Ints
from .hashing import GOLDEN
from .jit import FLOATS, INTS, compiled
from .value_pairs import stirred

register_jitable(stirred)

_CHUNK = 256


@compiled(FLOATS, FLOATS, FLOATS)
def find_bins(values: Floats, low: Floats, high: Floats) -> Ints:
    bins = np.zeros(len(values), np.int64)
    for start in range(0, len(values), _CHUNK):
        chunk, found = values[start : start + _CHUNK], bins[start : start + _CHUNK]
        # The searches of a chunk go in step, so that none waits for its own last comparison.
        n_left = len(low)
        while n_left > 1:
            half = n_left // 2
            for i in range(len(chunk)):
                found[i] += half * (low[np.uint64(found[i] + half)] <= chunk[i])
            n_left -= half
        for i in range(len(chunk)):
            place = np.uint64(found[i])
            if chunk[i] < low[place] or chunk[i] > high[place]:
                found[i] = -1
    return bins


@compiled(FLOATS, FLOATS)
def pair_hashes(x: Floats, y: Floats) -> Array:
    x_bits, y_bits = x.view(np.uint64), y.view(np.uint64)
    hashes = np.empty(len(x), np.uint64)
    for i in range(len(x)):
        hashes[i] = stirred(stirred(stirred(x_bits[i] + GOLDEN) ^ y_bits[i]))
    return hashes


@compiled(INTS, FLOATS)
def earlier_weight_above(ranks: Ints, weights: Floats) -> Floats:
    above = np.empty(len(ranks))
    tree = np.zeros(len(ranks) + 1)  # A Fenwick tree, in which the highest rank comes first.
    for row in range(len(ranks)):
        place = len(ranks) - ranks[row]
        node, total = place - 1, 0.0
        while node > 0:
            total += tree[node]
            node &= node - 1
        above[row] = total
        while place < len(tree):
            tree[place] += weights[row]
            place += place & -place
    return above
