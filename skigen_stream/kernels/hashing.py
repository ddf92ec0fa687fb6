"""Open-addressing tables of ids. A table's length is a power of two, and -1 marks a free place."""

import numpy as np

from .arrays import Array, Ints
from .backend import Kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
HALF_WORD = np.uint64(32)


def empty_table(min_places: int) -> Array:
    """Return a table with at least this many places, all free."""
    return np.full(1 << max(min_places - 1, 15).bit_length(), -1, np.int32)


def home_places(table: Array, keys: Ints) -> Ints:
    """Return the place where the search for each row of `keys` starts."""
    words = keys.view(np.uint64)
    mixed = words[:, 0] * GOLDEN
    for column in words.T[1:]:
        mixed = ((mixed >> HALF_WORD) ^ mixed ^ column) * GOLDEN
    mixed >>= np.uint64(65 - len(table).bit_length())
    return mixed.view(np.int64)


@Kernel
def insert_keys(table: Array, keys: Ints, first_id: int) -> None:
    """Enter distinct, new keys under consecutive ids."""
    places, ids = home_places(table, keys), np.arange(first_id, first_id + len(keys))
    while len(ids):
        is_free = table[places] < 0
        table[places[is_free]] = ids[is_free]
        is_unplaced = table[places] != ids
        places, ids = (places[is_unplaced] + 1) & (len(table) - 1), ids[is_unplaced]


@Kernel
def find_keys(table: Array, known: Ints, keys: Ints) -> tuple[Ints, int]:
    """Return the id of each row of `keys` among those of `known`, or -1; and how many are -1."""
    places = home_places(table, keys)
    ids = table[places].astype(np.int64)
    rows = np.flatnonzero((ids >= 0) & (known[ids] != keys).any(axis=1))
    while len(rows):
        places[rows] = (places[rows] + 1) & (len(table) - 1)
        found = table[places[rows]]
        ids[rows] = found
        rows = rows[(found >= 0) & (known[found] != keys[rows]).any(axis=1)]
    return ids, int(np.count_nonzero(ids < 0))
