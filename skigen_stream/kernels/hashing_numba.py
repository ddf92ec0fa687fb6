"""Numba twins of `hashing`."""

import numpy as np
from numba import types

from .arrays import Array, Ints
from .bits_numba import bit_length
from .hashing import GOLDEN, HALF_WORD
from .jit import INT, compiled, helper, reads, writes


@helper()
def mix(mixed: np.uint64, word: int) -> np.uint64:
    """Mix one more word into a hash."""
    return ((mixed >> HALF_WORD) ^ mixed ^ np.uint64(word)) * GOLDEN


@helper()
def shift_and_mask(table: Array) -> tuple[np.uint64, np.uint64]:
    """Return the shift that turns a hash into a place, and the mask that wraps a place around."""
    return np.uint64(65 - bit_length(len(table))), np.uint64(len(table) - 1)


@helper()
def _hash(keys: Ints, row: int) -> np.uint64:
    mixed = np.uint64(0)
    for column in range(keys.shape[1]):
        mixed = mix(mixed, keys[row, column])
    return mixed


@helper()
def _rows_equal(known: Ints, entry: int, keys: Ints, row: int) -> bool:
    same = True
    for column in range(keys.shape[1]):
        same &= known[entry, column] == keys[row, column]
    return same


@compiled(writes(types.int32), reads(INT, 2), INT)
def insert_keys(table: Array, keys: Ints, first_id: int) -> None:
    shift, mask = shift_and_mask(table)
    for row in range(len(keys)):
        place = _hash(keys, row) >> shift
        while table[place] >= 0:
            place = (place + np.uint64(1)) & mask
        table[place] = first_id + row


@compiled(reads(types.int32), reads(INT, 2), reads(INT, 2))
def find_keys(table: Array, known: Ints, keys: Ints) -> tuple[Ints, int]:
    shift, mask = shift_and_mask(table)
    ids = np.empty(len(keys), np.int64)
    n_unknown, width = 0, keys.shape[1]
    known_words, words = known.reshape(-1), keys.reshape(-1)
    for row in range(len(keys)):
        # One column is the usual case, and is twice as quick without the loops over columns.
        place = (mix(np.uint64(0), words[row]) if width == 1 else _hash(keys, row)) >> shift
        found = table[place]
        while found >= 0 and not (
            known_words[found] == words[row] if width == 1 else _rows_equal(known, found, keys, row)
        ):
            place = (place + np.uint64(1)) & mask
            found = table[place]
        ids[row] = found
        n_unknown += found < 0
    return ids, n_unknown
