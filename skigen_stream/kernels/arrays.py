"""The types of array that pass between the layers, and the reuse of their memory."""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

# A list, or an array, column or table of NumPy, pandas, Polars, Arrow, PyTorch or JAX.
ArrayLike: TypeAlias = Any

# Kernels take an empty array for an absent one, so that each needs only one compiled signature.
NO_FLOATS: Floats = np.empty(0)
NO_INTS: Ints = np.empty(0, np.int64)


@functools.cache
def keep_freed_memory() -> None:
    """Make the allocator keep freed blocks, by freeing one large block.

    glibc hands freed blocks back to the system until it has seen a larger one freed. Each temporary
    array then pays for its pages again: up to six times the cost of the work itself.
    """
    np.empty(2**24, np.uint8)
