"""Numba twin of `softmax`. The library's `exp` cannot be vectorised, so it has another."""

import math

import numpy as np
from numba import types

from .arrays import Array, Floats, Ints
from .instructions_numba import use_widest_vectors
from .jit import FLOAT, INTS, VECTORISED, compiled, helper, reads

_CHUNK = 1024  # Stays in the first cache.
_LOWEST = -708.0  # Below this, the result is no longer a normal number.
_LOG2_E = math.log2(math.e)
_LN2_HIGH = 0.693359375  # Has few bits, so that its multiples are exact.
_LN2_LOW = -2.1219444005469058e-4  # The rest of ln 2.
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves a number's nearest integer in the lowest bits.
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))


@helper({"contract"})
def _exp(x: float) -> float:
    """Return exp(x) for x up to 0, within 1e-15, as 2^k times a series in the rest."""
    shifted = x * _LOG2_E + _ROUNDER
    k = shifted - _ROUNDER
    rest = x - k * _LN2_HIGH - k * _LN2_LOW
    square = rest * rest
    even, odd = _TAYLOR[12], _TAYLOR[11]  # Two chains, which run side by side.
    for power in range(10, 0, -2):
        even, odd = even * square + _TAYLOR[power], odd * square + _TAYLOR[power - 1]
    series = np.float64((even * rest + odd) * rest + 1.0)
    bits = np.int64(series.view(np.int64) + (np.float64(shifted).view(np.int64) << 52))
    return float(bits.view(np.float64)) if x >= _LOWEST else 0.0


@helper(VECTORISED - {"nnan"})
def _sum(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@compiled([reads(FLOAT, 2), reads(types.float32, 2)], INTS)
def total_odds_against(logits: Array, top: Ints) -> Floats:
    use_widest_vectors()
    totals, odds = np.zeros(len(logits)), np.empty(_CHUNK)
    for row in range(len(logits)):
        highest = np.float64(logits[row, top[row]])
        for start in range(0, logits.shape[1], _CHUNK):
            chunk = logits[row, start : start + _CHUNK]
            for i in range(len(chunk)):
                odds[i] = _exp(chunk[i] - highest)
            if start <= top[row] < start + _CHUNK:
                odds[top[row] - start] = 0.0
            totals[row] += _sum(odds[: len(chunk)])
    return totals


@compiled(reads(FLOAT, 2))
def row_sums(values: Floats) -> Floats:
    sums = np.zeros(len(values))
    for row in range(len(values)):
        for start in range(0, values.shape[1], 2048):  # Sums of chunks keep long rows accurate.
            sums[row] += _sum(values[row, start : start + 2048])
    return sums
