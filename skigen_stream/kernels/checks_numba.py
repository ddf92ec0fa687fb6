"""Numba twins of `checks`. No early exit, so that the loops vectorise."""

from numba import types

from .arrays import Array, Floats, Ints
from .jit import FLOAT, FLOATS, INT, INTS, compiled, compiled_brief, reads, writes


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


def _copy_checking(
    values: Array, target: Array, start: int, lowest: float, highest: float, exempt: float
) -> bool:
    count, copy = 0, target[start:]
    for i in range(len(values)):
        copy[i] = values[i]
        count += (lowest <= values[i]) & (values[i] <= highest) | (values[i] == exempt)
    return count == len(values)


_TO_FLOATS = writes(FLOAT), INT, FLOAT, FLOAT, FLOAT
_TO_INTS = writes(INT), INT, INT, INT, INT
copy_float64 = compiled_brief(FLOATS, *_TO_FLOATS)(_copy_checking)
copy_float32 = compiled_brief(reads(types.float32), *_TO_FLOATS)(_copy_checking)
copy_int64 = compiled_brief(INTS, *_TO_INTS)(_copy_checking)
copy_int32 = compiled_brief(reads(types.int32), *_TO_INTS)(_copy_checking)
