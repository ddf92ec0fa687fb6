"""Numba twins of `positive_bins`."""

import numpy as np

from .arrays import Bools, Floats, Ints
from .bins import HIGH, LOW, NEGATIVE, POSITIVE
from .instructions_numba import AHEAD, prefetch
from .jit import FLOAT, FLOATS, INTS, compiled, reads


@compiled(FLOATS, INTS)
def sums_above(values: Floats, starts: Ints) -> tuple[Floats, Floats]:
    above, totals = np.empty(len(values)), np.empty(len(starts) - 1)
    for run in range(len(totals)):
        total = 0.0
        for row in range(starts[run + 1] - 1, starts[run] - 1, -1):
            above[np.uint64(row)] = total
            total += values[np.uint64(row)]
        totals[run] = total
    return above, totals


@compiled(INTS, reads(FLOAT, 2))
def find_positive_bins(starts: Ints, bins: Floats) -> tuple[Ints, Floats, Bools, Floats]:
    weights, is_mixed = np.empty((4, len(bins) + 1)), np.empty(len(bins) + 1, np.bool_)
    found_starts, total_negative = np.empty_like(starts), np.empty(len(starts) - 1)
    flat = bins.reshape(-1)
    # From the top down, each bin is written at `place`, which moves on only if it has positives.
    place = found_starts[-1] = len(bins)
    for cell in range(len(starts) - 2, -1, -1):
        positive_above = negative_above = 0.0
        for number in range(starts[cell + 1] - 1, starts[cell] - 1, -1):
            prefetch(flat, 4 * number - AHEAD)
            row, column = np.uint64(number), np.uint64(place)
            positive, negative = bins[row, POSITIVE], bins[row, NEGATIVE]
            weights[0, column], weights[1, column] = positive, negative
            weights[2, column], weights[3, column] = positive_above, negative_above
            is_mixed[column] = bins[row, LOW] < bins[row, HIGH]
            positive_above += positive
            negative_above += negative
            place -= positive > 0
        found_starts[cell], total_negative[cell] = place, negative_above
    return found_starts - place, weights[:, place + 1 :], is_mixed[place + 1 :], total_negative


@compiled(FLOATS, INTS, INTS, FLOATS)
def search_runs(values: Floats, starts: Ints, runs: Ints, wanted: Floats) -> Ints:
    places = np.empty(len(wanted), np.int64)
    for i in range(len(wanted)):
        place, size = starts[runs[i]], starts[runs[i] + 1] - starts[runs[i]]
        while size:  # A binary search without a branch to mispredict.
            half = size // 2
            place += (size - half) * (values[np.uint64(place + half)] <= wanted[i])
            size = half
        places[i] = place
    return places
