"""Packs a score and its label into one integer, a word, so that a plain sort orders both.

NumPy's sort is vectorised, and several times as fast as its argsort. A word has the bits of a
float32 or of a float64, less one that makes room for the label. An unsigned word gives up the sign.
A signed word gives up half of the exponents: it holds 0, and magnitudes from about 1e-19 to 1e19 in
32 bits, or from about 1e-154 to 1e154 in 64.
"""

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel

_WORD_TYPES = np.uint32, np.int32, np.uint64, np.int64  # From the quickest to sort.


def floor_of(n_bytes: int) -> int:
    """Return the bits of the magnitude that a signed word counts from."""
    return 1 << (8 * n_bytes - 3)


def as_words(scores: Floats, labels: Ints) -> Array | None:
    """Return the transpose of a matrix of scores, as words of the first type that holds them all.

    `labels` are 0 or 1 for each score, or else a vector with the column of each row's only 1.
    Return None if no type holds the scores.
    """
    by_score = labels if labels.ndim == 2 else labels[:0, None]
    for word_type in _WORD_TYPES:
        words: Array = np.empty(scores.shape[::-1], word_type)
        if pack_words.run(scores, by_score, words):
            if labels.ndim == 1:
                words[labels, np.arange(len(labels))] |= 1
            return words
    return None


@Kernel
def pack_words(scores: Floats, labels: Ints, words: Array) -> bool:
    """Fill in the words, if their type holds every score exactly. Return whether it does.

    `words` is the transpose of `scores` and of `labels`. Empty `labels` stand for zeros.
    """
    float_type, is_signed = np.dtype(f"f{words.itemsize}"), words.dtype.kind == "i"
    if float(scores[0, :1].astype(float_type)[0]) != scores[0, 0]:  # A quick way out.
        return False
    floats = scores.astype(float_type)
    if (not is_signed and floats.min() < 0) or (floats != scores).any():
        return False
    packed = floats.view(words.dtype)
    if is_signed:
        floor, magnitudes = floor_of(words.itemsize), packed & np.iinfo(words.dtype).max
        above = np.maximum(magnitudes - floor, 0)
        if above.max() >= 2 * floor or np.count_nonzero(above) < np.count_nonzero(magnitudes):
            return False
        packed = above * np.sign(packed)
    packed <<= 1
    if len(labels):
        packed |= labels.astype(words.dtype)
    words[...] = packed.T
    return True


def scores_of(words: Array) -> Array:
    """Return the scores that are in these words, as floats of the same width."""
    bits = words >> 1
    if words.dtype.kind == "i":
        signs = bits & np.iinfo(words.dtype).min
        np.abs(bits, out=bits)
        bits += np.minimum(bits, 1) * floor_of(words.itemsize)
        bits |= signs
    return np.asarray(bits.view(f"f{words.itemsize}"))
