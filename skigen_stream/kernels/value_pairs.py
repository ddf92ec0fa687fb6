"""Loops over pairs of values: to place them in bins, to sample them, and to compare their order."""

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel
from .bins import score_keys
from .hashing import GOLDEN, HALF_WORD

_GUESS_BITS = 16
_CHUNK = 2**14  # Values whose temporary arrays fit the cache.


@Kernel
def find_bins(values: Floats, low: Floats, high: Floats) -> Ints:
    """Return the bin from whose `low` to whose `high` each value lies, or -1 if there is none.

    There is at least one bin. They ascend, and do not overlap.
    """
    # A binary search is slow in NumPy, so a table of the keys' leading bits guesses first.
    bin_keys = score_keys(low)
    shift = max((int(bin_keys[-1]) - int(bin_keys[0])).bit_length() - _GUESS_BITS, 0)
    bin_keys >>= shift
    guesses = np.arange(len(low)).repeat(np.diff(bin_keys, append=bin_keys[-1] + 1))

    bins = np.empty(len(values), np.int64)
    for start in range(0, len(values), _CHUNK):
        chunk = values[start : start + _CHUNK]
        found = guesses.take((score_keys(chunk) >> shift) - bin_keys[0], mode="clip")
        missed = np.flatnonzero((chunk < low.take(found)) | (chunk > high.take(found)))
        searched = low.searchsorted(chunk[missed], "right") - 1
        found[missed] = np.where(chunk[missed] <= high[searched], searched, -1)
        bins[start : start + _CHUNK] = found
    return bins


@Kernel
def pair_hashes(x: Floats, y: Floats) -> Array:
    """Return an unsigned 64-bit hash of each pair. Saved samples depend on it, so it is fixed."""
    hashes = np.empty(len(x), np.uint64)
    for start in range(0, len(x), _CHUNK):
        x_bits, y_bits = (axis[start : start + _CHUNK].view(np.uint64) for axis in (x, y))
        hashes[start : start + _CHUNK] = stirred(stirred(stirred(x_bits + GOLDEN) ^ y_bits))
    return hashes


def stirred(words: Array) -> Array:
    """Mix the high bits of each word into the low ones, and those back into the high."""
    mixed: Array = (words ^ (words >> HALF_WORD)) * GOLDEN
    return mixed


@Kernel
def earlier_weight_above(ranks: Ints, weights: Floats) -> Floats:
    """Return, for each row, the weight of the earlier rows that have a higher rank.

    The ranks are the numbers from 0 to one less than their count, in any order.
    """
    # Rows whose ranks agree above a bit are a group. In it, those that have the bit outrank the
    # others. A stable split by that bit then leaves each of the next bit's groups in one stretch.
    above = np.zeros(len(ranks))
    before = np.zeros(len(ranks) + 1)
    keys = ranks
    for bit in reversed(range((len(ranks) - 1).bit_length())):
        has_bit = (keys >> bit) & 1 == 1
        np.cumsum(weights * has_bit, out=before[1:])
        firsts = np.flatnonzero(np.diff(keys >> (bit + 1), prepend=-1))
        before_group = before[firsts].repeat(np.diff(firsts, append=len(keys)))
        above += (before[:-1] - before_group) * ~has_bit
        order = np.concatenate([np.flatnonzero(~has_bit), np.flatnonzero(has_bit)])
        keys, weights, above = keys.take(order), weights.take(order), above.take(order)
    by_rank = np.empty(len(ranks))
    by_rank[keys] = above
    return by_rank[ranks]
