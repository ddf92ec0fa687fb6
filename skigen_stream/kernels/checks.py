"""Checks that the values of a vector lie in a range."""

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel

_WIDE = 1e100


@Kernel
def all_within(values: Floats, lowest: float, highest: float) -> bool:
    """Return whether every value is a number in [lowest, highest]."""
    return bool(lowest <= values.min() and values.max() <= highest)


@Kernel
def all_below(values: Ints, limit: int) -> bool:
    """Return whether every value is in [0, limit)."""
    return bool(values.view(np.uint64).max() < limit)


def copy_checking(
    values: Array, target: Array, start: int, lowest: float, highest: float, exempt: float
) -> bool:
    """Copy a short vector to `start`. Return whether each value is in range, or is `exempt`.

    The target is float64 for floats. For integers it is int64, and the limits are integers too.
    """
    copy = target[start : start + len(values)]
    copy[...] = values
    if lowest <= -_WIDE and highest >= _WIDE and np.vdot(copy, copy) < _WIDE:
        return True  # The sum of squares has vouched for all, in one call.
    # On a short array, argmin is three times as quick as min. Both find a NaN.
    if lowest <= copy.item(copy.argmin()) and copy.item(copy.argmax()) <= highest:
        return True
    return bool(((lowest <= copy) & (copy <= highest) | (copy == exempt)).all())


# A kernel for each type of values, since choosing among types would double the time of a call.
COPY_KERNELS: dict[np.dtype[np.generic], Kernel[..., bool]] = {
    np.dtype(name): Kernel(copy_checking, name=f"copy_{name}")
    for name in ("float64", "float32", "int64", "int32")
}
