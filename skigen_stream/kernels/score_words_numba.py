"""Numba twins of `score_words`. The compiler knows each word's type, and drops the other cases."""

import numpy as np
from numba import types
from numba.extending import register_jitable

from .arrays import Array, Floats, Ints
from .bits_numba import float_bits
from .instructions_numba import use_widest_vectors
from .jit import FLOAT, INT, compiled, helper, reads, writes
from .score_words import floor_of

register_jitable(floor_of)

WORD_TYPES = types.uint32, types.int32, types.uint64, types.int64

_TILE_ROWS = 16  # As many narrow words as fill a cache line.
_CHUNK = 2048  # Scores of a single column, after which it looks whether one did not fit.


@helper()
def _layout(words: Array) -> tuple[int, bool]:
    """Return the bytes of a word, and whether it is signed."""
    limits = np.iinfo(words.dtype)
    return limits.bits // 8, limits.min < 0


@helper()
def score_at(words: Array, position: int) -> float:
    """Return the score that is in one of the words."""
    n_bytes, is_signed = _layout(words)
    word, sign = np.int64(words[np.uint64(position)]), 1.0
    bits = (word >> 1) & (2**63 - 1)
    if is_signed:
        bits, sign = abs(word >> 1), -1.0 if word < 0 else 1.0
        bits += floor_of(n_bytes) * (bits != 0)
    if n_bytes == 4:
        return sign * float(np.int32(bits).view(np.float32))
    return sign * float(np.int64(bits).view(np.float64))


@helper()
def _pack(scores: Floats, labels: Ints, words: Array) -> int:
    """Pack a vector, and return how many of its scores do not fit."""
    use_widest_vectors()
    n_bytes, is_signed = _layout(words)
    n_misfits, floor = 0, floor_of(n_bytes)
    for i in range(len(scores)):
        score = scores[i]
        bits, is_misfit = float_bits(abs(score)), score < 0 and not is_signed
        if n_bytes == 4:
            bits = np.int64(np.float32(abs(score)).view(np.int32))
            is_misfit |= np.float32(score) != score
        if is_signed:
            above = max(bits - floor, 0)
            is_misfit |= (above >= 2 * floor) | ((above == 0) & (bits != 0))
            bits = -above if score < 0 else above
        words[i] = 2 * bits + (labels[i] if len(labels) else 0)
        n_misfits += is_misfit
    return n_misfits


@compiled(reads(FLOAT, 2), reads(INT, 2), [writes(word, 2) for word in WORD_TYPES])
def pack_words(scores: Floats, labels: Ints, words: Array) -> bool:
    n_rows, n_columns = scores.shape
    all_scores, all_labels = scores.reshape(-1), labels.reshape(-1)
    if n_columns == 1:
        for start in range(0, n_rows, _CHUNK):
            stop = start + _CHUNK
            if _pack(all_scores[start:stop], all_labels[start:stop], words[0, start:stop]):
                return False
        return True
    tile = np.empty(_TILE_ROWS * n_columns, words.dtype)
    for first in range(0, n_rows, _TILE_ROWS):
        start, stop = first * n_columns, min(first + _TILE_ROWS, n_rows) * n_columns
        if _pack(all_scores[start:stop], all_labels[start:stop], tile):
            return False
        for column in range(n_columns):
            for row in range(min(_TILE_ROWS, n_rows - first)):
                words[column, np.uint64(first + row)] = tile[np.uint64(row * n_columns + column)]
    return True
