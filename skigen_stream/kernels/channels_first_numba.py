"""Numba twin of `channels_first`."""

import numpy as np
from numba import types

from .arrays import Array, Floats, Ints
from .jit import FLOAT, compiled, reads

_CHUNK = 2048  # Pixels whose best so far stays in the first cache.


@compiled([reads(FLOAT, 3), reads(types.float32, 3)])
def best_class_channels_first(scores: Array) -> tuple[Ints, Floats]:
    n_images, n_classes, n_pixels = scores.shape
    top, highest = np.empty((n_images, n_pixels), np.int64), np.empty((n_images, n_pixels))
    best, classes = np.empty(_CHUNK, scores.dtype), np.empty(_CHUNK, np.int32)
    for image in range(n_images):
        for start in range(0, n_pixels, _CHUNK):
            size = min(_CHUNK, n_pixels - start)
            best[:], classes[:] = -np.inf, 0
            for position in range(n_classes):
                chunk = scores[image, position, start : start + size]
                for i in range(size):
                    is_better = (chunk[i] > best[i]) | (chunk[i] != chunk[i])  # Or NaN.
                    best[i] = chunk[i] if is_better else best[i]
                    classes[i] = np.int32(position) if is_better else classes[i]
            for i in range(size):
                top[image, start + i] = classes[i] if best[i] == best[i] else 0
                highest[image, start + i] = best[i]
    return top.reshape(-1), highest.reshape(-1)
