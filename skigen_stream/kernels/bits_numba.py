"""Bit patterns of numbers, for compiled kernels."""

from typing import Any

import numpy as np

from .jit import helper


@helper()
def float_bits(value: float) -> Any:
    return np.float64(value).view(np.int64)


@helper()
def ordered(bits: int) -> int:
    """A float's bits as an integer that sorts as the float does. It is its own inverse."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@helper()
def bit_length(value: Any) -> int:
    bits = np.uint64(value)
    # With no two neighbouring bits set, the conversion cannot round up to a power of two.
    exponent = np.float64(bits & ~(bits >> np.uint64(1))).view(np.int64) >> 52
    return max(int(exponent) - 1022, 0)
