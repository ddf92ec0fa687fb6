"""Range checks."""

import numpy as np

from ..arrays import Floats, Ints
from .backend import Kernel


@Kernel
def all_within(values: Floats, limit: float) -> bool:
    """Whether every value is a number in [-limit, limit]."""
    return bool(-limit <= values.min() and values.max() <= limit)


@Kernel
def all_below(values: Ints, limit: int) -> bool:
    """Whether every value is in [0, limit)."""
    return bool(values.view(np.uint64).max() < limit)


@Kernel
def all_fit(table: Floats, start: int, stop: int, limits: Floats) -> bool:
    """Whether a stretch of each row of `table` is within its limits: lowest, highest, is whole."""
    for row, (lowest, highest, is_whole) in enumerate(limits.tolist()):
        values = table[row, start:stop]
        # On a short array, argmin is three times as quick as min. Both find a NaN.
        if not (lowest <= values[values.argmin()] and values[values.argmax()] <= highest):
            return False
        if is_whole and np.count_nonzero(np.rint(values) != values):
            return False
    return True
