"""Numba twins of `checks`. No early exit, so that the loops vectorise."""

import numpy as np

from ..arrays import Floats, Ints
from .jit import FLOAT, FLOATS, INT, INTS, compiled


@compiled(FLOATS, FLOATS, FLOAT)
def all_within(first: Floats, second: Floats, limit: float) -> bool:
    passed = 0
    for i in range(len(first)):
        passed += (abs(first[i]) <= limit) & (abs(second[i]) <= limit)
    return passed == len(first)


@compiled(INTS, INTS, INT)
def all_below(first: Ints, second: Ints, limit: int) -> bool:
    passed, bound = 0, np.uint64(limit)
    for i in range(len(first)):
        passed += int((np.uint64(first[i]) < bound) & (np.uint64(second[i]) < bound))
    return passed == len(first)
