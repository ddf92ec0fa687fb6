"""Bit patterns of numbers, for compiled kernels."""

from typing import Any

import numpy as np

from .jit import helper


@helper()
def float_bits(value: float) -> Any:
    """Return a float's 64 bits as an integer."""
    return np.float64(value).view(np.int64)


@helper()
def ordered(bits: int) -> int:
    """Turn a float's bits into an integer that sorts as the float does, or back again."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@helper()
def bit_length(value: int | np.integer) -> int:
    """Return the number of bits up to the highest one that is set, as `int.bit_length` does."""
    bits = np.uint64(value)
    # With no two neighbouring bits set, the conversion cannot round up to a power of two.
    exponent = np.float64(bits & ~(bits >> np.uint64(1))).view(np.int64) >> 52
    return max(int(exponent) - 1022, 0)
