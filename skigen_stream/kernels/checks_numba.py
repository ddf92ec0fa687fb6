"""Numba twins of `checks`. No early exit, so that the loops vectorise."""

import numpy as np

from ..arrays import Floats, Ints
from .jit import FLOAT, FLOATS, INT, INTS, compiled, reads


@compiled(FLOATS, FLOAT)
def all_within(values: Floats, limit: float) -> bool:
    passed, half = 0, (len(values) + 1) // 2
    first, last = values[:half], values[len(values) - half :]  # Memory feeds two streams faster.
    for i in range(half):
        passed += (abs(first[i]) <= limit) & (abs(last[i]) <= limit)
    return passed == half


@compiled(INTS, INT)
def all_below(values: Ints, limit: int) -> bool:
    signs = 0  # AVX2 has no maximum of 64-bit integers.
    for i in range(len(values)):
        signs |= values[i] | (limit - 1 - values[i])
    return signs >= 0


@compiled(reads(FLOAT, 2), INT, INT, reads(FLOAT, 2))
def all_fit(table: Floats, start: int, stop: int, limits: Floats) -> bool:
    passed = 0
    for row in range(len(table)):
        values, lowest, highest = table[row, start:stop], limits[row, 0], limits[row, 1]
        is_free = limits[row, 2] == 0
        for i in range(len(values)):
            value = values[i]
            passed += (lowest <= value) & (value <= highest) & (is_free | (np.rint(value) == value))
    return passed == len(table) * (stop - start)
