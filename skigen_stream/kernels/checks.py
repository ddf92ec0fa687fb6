"""Checks that the values of a vector lie in a range."""

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel

COPIED_TYPES = tuple(map(np.dtype, (np.float64, np.float32, np.int64, np.int32)))


@Kernel
def all_within(values: Floats, lowest: float, highest: float) -> bool:
    """Return whether every value is a number in [lowest, highest]."""
    return bool(lowest <= values.min() and values.max() <= highest)


@Kernel
def all_below(values: Ints, limit: int) -> bool:
    """Return whether every value is in [0, limit)."""
    return bool(values.view(np.uint64).max() < limit)


@Kernel
def copy_floats(
    values: Array, target: Floats, start: int, lowest: float, highest: float, exempt: float
) -> bool:
    """Copy a short vector to `start`. Return whether each value is in range, or is `exempt`.

    The values have one of the `COPIED_TYPES`.
    """
    copy = target[start : start + len(values)]
    copy[...] = values
    # On a short array, argmin is three times as quick as min. Both find a NaN.
    if lowest <= copy.item(copy.argmin()) and copy.item(copy.argmax()) <= highest:
        return True
    return bool(((lowest <= copy) & (copy <= highest) | (copy == exempt)).all())


@Kernel
def copy_ints(
    values: Array, target: Ints, start: int, lowest: int, highest: int, exempt: int
) -> bool:
    """Do for integers what `copy_floats` does."""
    return copy_floats.plain(values, target, start, lowest, highest, exempt)  # type: ignore[arg-type]
