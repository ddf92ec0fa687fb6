"""Class scores whose classes are not on the last axis, as images have them."""

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel


@Kernel
def best_class_channels_first(scores: Array) -> tuple[Ints, Floats]:
    """For (image, class, pixel): each pixel's first best class, and its score; NaN if any is."""
    highest, top = scores.max(axis=1), np.zeros((len(scores), scores.shape[2]), np.int64)
    for position in reversed(range(scores.shape[1])):
        np.putmask(top, scores[:, position] == highest, position)
    return top.reshape(-1), highest.reshape(-1).astype(np.float64)
