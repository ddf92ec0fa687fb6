"""Numbers distinct rows of integers in the order they were added, a whole column at a time."""

import numpy as np

from .arrays import Ints
from .hashing import empty_table, find_keys, insert_keys
from .runs import run_starts

# Places per key. A sparse table keeps the probing branch predictable.
_SPARSENESS = 4


class KeyTable:
    """Gives each distinct key, which is a row of `width` integers, the next id.

    It only appends, so restoring its attributes undoes what was added since.
    """

    def __init__(self, width: int) -> None:
        self.size = 0
        self._known: Ints = np.zeros((1, width), np.int64)
        self._table = empty_table(0)
        # How many keys the hash table has, or -1 if it must be rebuilt. It is in a list so that,
        # like the table, it is left as it is when the attributes are restored.
        self._n_indexed = [0]

    @property
    def keys(self) -> Ints:
        """The keys, in the order of their ids."""
        return self._known[: self.size]

    @property
    def nbytes(self) -> int:
        return self._known.nbytes + self._table.nbytes

    def copy(self) -> "KeyTable":
        twin = KeyTable(self._known.shape[1])
        twin.add(self.keys)
        return twin

    def find(self, keys: Ints) -> tuple[Ints, int]:
        """Return each key's id, or -1; and how many keys are unknown."""
        if self._n_indexed[0] != self.size:
            self._update_index()
        return find_keys.run(self._table, self._known, keys)

    def number(self, keys: Ints) -> Ints:
        """Return each key's id, after adding those that are new."""
        ids, n_unknown = self.find(keys)
        if not n_unknown:
            return ids
        self.add(distinct_rows(keys[ids < 0]))
        return self.find(keys)[0]

    def add(self, keys: Ints) -> None:
        """Add keys that are distinct and new."""
        first, size = self.size, self.size + len(keys)
        if self._n_indexed[0] > first:  # The table still has keys whose addition was undone.
            self._n_indexed[0] = -1
        if size > len(self._known):
            self._known = np.resize(self._known, (max(size, 2 * first), keys.shape[1]))
        self._known[first:size] = keys
        self.size = size

    def _update_index(self) -> None:
        """Enter the new keys in the hash table, or rebuild it if it is stale or too full."""
        first = self._n_indexed[0]
        self._n_indexed[0] = -1  # In case this is cut short.
        if not 0 <= first <= self.size or self.size * _SPARSENESS > len(self._table):
            self._table, first = empty_table(self.size * _SPARSENESS), 0
            self._n_indexed = [-1]
        insert_keys.run(self._table, self._known[first : self.size], first)
        self._n_indexed[0] = self.size


def distinct_rows(keys: Ints) -> Ints:
    """Return the distinct rows, sorted. `np.unique` is many times slower at this."""
    if len(keys) and keys.shape[1] == 1:
        lowest, highest = int(keys.min()), int(keys.max())
        if highest - lowest <= 1:
            return np.array(sorted({lowest, highest}), np.int64)[:, None]
        if highest - lowest < 4 * len(keys):
            return np.flatnonzero(np.bincount(keys[:, 0] - lowest))[:, None] + lowest
    ordered = np.sort(keys, axis=0) if keys.shape[1] == 1 else keys[np.lexsort(keys.T[::-1])]
    return ordered[run_starts(*ordered.T)[:-1]]


def dense_codes(parts: list[Ints]) -> tuple[Ints, Ints]:
    """Return sorted numbers that include all the parts' values, and each value's index in them."""
    values = np.concatenate(parts)
    lowest, highest = int(values.min()), int(values.max())
    if (highest - lowest) ** 2 < 16 * len(values):
        values -= lowest
        return np.arange(highest - lowest + 1) + lowest, values
    table = KeyTable(1)
    table.add(distinct_rows(values[:, None]))
    return table.keys[:, 0], table.find(values[:, None])[0]
