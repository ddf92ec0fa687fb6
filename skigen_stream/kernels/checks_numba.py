"""Numba twins of `checks`. No early exit, so that the loops vectorise."""

from numba import types

from .arrays import Array, Floats, Ints
from .jit import FLOAT, FLOATS, INT, INTS, compiled, helper, reads, writes


@compiled(FLOATS, FLOAT, FLOAT)
def all_within(values: Floats, lowest: float, highest: float) -> bool:
    passed, half = 0, (len(values) + 1) // 2
    first, last = values[:half], values[len(values) - half :]  # Memory feeds two streams faster.
    for i in range(half):
        early, late = first[i], last[i]
        passed += (lowest <= early) & (early <= highest) & (lowest <= late) & (late <= highest)
    return passed == half


@compiled(INTS, INT)
def all_below(values: Ints, limit: int) -> bool:
    signs = 0  # AVX2 has no maximum of 64-bit integers.
    for i in range(len(values)):
        signs |= values[i] | (limit - 1 - values[i])
    return signs >= 0


@helper()
def _copy(values: Array, copy: Array, lowest: float, highest: float, exempt: float) -> bool:
    count = 0
    for i in range(len(values)):
        copy[i] = values[i]
        count += (lowest <= values[i]) & (values[i] <= highest) | (values[i] == exempt)
    return count == len(values)


@compiled([FLOATS, reads(types.float32)], writes(FLOAT), INT, FLOAT, FLOAT, FLOAT, is_brief=True)
def copy_floats(
    values: Array, target: Floats, start: int, lowest: float, highest: float, exempt: float
) -> bool:
    return _copy(values, target[start:], lowest, highest, exempt)


@compiled([INTS, reads(types.int32)], writes(INT), INT, INT, INT, INT, is_brief=True)
def copy_ints(
    values: Array, target: Ints, start: int, lowest: int, highest: int, exempt: int
) -> bool:
    return _copy(values, target[start:], lowest, highest, exempt)
