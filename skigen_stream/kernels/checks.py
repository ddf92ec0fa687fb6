"""Range checks over a pair of inputs."""

import numpy as np

from ..arrays import Floats, Ints
from .backend import Kernel

# Below this, BLAS stays on one thread, and one dot product is quicker than a min and a max.
_SMALL = 8192


@Kernel
def all_within(first: Floats, second: Floats, limit: float) -> bool:
    """Whether every value of two equally long arrays is a number in [-limit, limit]."""
    return _within(first, limit) and (second is first or _within(second, limit))


def _within(values: Floats, limit: float) -> bool:
    if len(values) <= _SMALL and float(np.vdot(values, values)) ** 0.5 < limit:
        return True
    return bool(-limit <= values.min() and values.max() <= limit)


@Kernel
def all_below(first: Ints, second: Ints, limit: int) -> bool:
    """Whether every value of two equally long arrays is in [0, limit)."""
    return _below(first, limit) and (second is first or _below(second, limit))


def _below(values: Ints, limit: int) -> bool:
    unsigned = values.view(np.uint64)
    return bool(unsigned[unsigned.argmax()] < limit)
