"""Class scores whose classes are not on the last axis, as images have them."""

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel


@Kernel
def best_class_channels_first(scores: Array) -> tuple[Ints, Floats]:
    """Return each pixel's first best class and its score, from scores of (image, class, pixel).

    The score is NaN if any of the pixel's is.
    """
    highest = scores.max(axis=1)
    top = np.zeros(highest.shape, np.int64)
    for position in reversed(range(scores.shape[1])):
        np.putmask(top, scores[:, position] == highest, position)
    return top.reshape(-1), highest.reshape(-1).astype(np.float64)
