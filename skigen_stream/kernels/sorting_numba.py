"""A radix sort for compiled kernels: Numba's own argsort is several times slower."""

import numpy as np

from .arrays import Ints
from .bits_numba import bit_length
from .jit import helper

# Buckets up to this size are left to the closing insertion sort.
_SMALL = 16


@helper()
def sort_by_key(
    keys: Ints, rows: Ints, spare_keys: Ints, spare_rows: Ints, ends: Ints, unsorted: Ints
) -> None:
    """Sort `keys` and `rows` together, in place. The rest is scratch, two longer than they are."""
    unsorted[0], unsorted[1], top = 0, len(keys), 2
    while top:
        top -= 2
        start, stop = unsorted[top], unsorted[top + 1]
        if stop - start <= _SMALL:
            continue
        part, part_rows = keys[start:stop], rows[start:stop]
        lowest = highest = part[0]
        for i in range(len(part)):
            lowest, highest = min(lowest, part[i]), max(highest, part[i])
        span = np.uint64(highest - lowest)
        if span == 0:
            continue
        shift = np.uint64(max(bit_length(span) - (bit_length(len(part)) - 1), 0))
        n_buckets = np.int64(span >> shift) + 1
        ends[:n_buckets] = 0
        for key in part:
            ends[np.uint64(key - lowest) >> shift] += 1
        filled = 0
        for bucket in range(n_buckets):
            size, ends[bucket] = ends[bucket], filled
            if size > _SMALL:
                unsorted[top], unsorted[top + 1] = start + filled, start + filled + size
                top += 2
            filled += size
        for i in range(len(part)):
            own = np.uint64(part[i] - lowest) >> shift
            place = np.uint64(ends[own])
            ends[own] += 1
            spare_keys[place], spare_rows[place] = part[i], part_rows[i]
        for i in range(len(part)):
            part[i], part_rows[i] = spare_keys[i], spare_rows[i]
    for i in range(1, len(keys)):
        key, row, j = keys[i], rows[i], i
        while j > 0 and keys[j - 1] > key:
            keys[j], rows[j] = keys[j - 1], rows[j - 1]
            j -= 1
        keys[j], rows[j] = key, row
