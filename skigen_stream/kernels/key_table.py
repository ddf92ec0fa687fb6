"""Numbers distinct rows of integers in the order they were added, a whole column at a time."""

import numpy as np

from ..arrays import Ints
from .hashing import empty_table, find_keys, insert_keys
from .runs import run_starts

# Places per key. A sparse table keeps the probing branch predictable.
_SPARSENESS = 4


class KeyTable:
    def __init__(self, width: int) -> None:
        self.size = 0
        self._known: Ints = np.zeros((1, width), np.int64)
        self._table = empty_table(0)

    @property
    def keys(self) -> Ints:
        return self._known[: self.size]

    @property
    def nbytes(self) -> int:
        return self._known.nbytes + self._table.nbytes

    def find(self, keys: Ints) -> tuple[Ints, int]:
        """Each key's id, or -1; and how many keys are unknown."""
        return find_keys.run(self._table, self._known, keys)

    def unknown(self, keys: Ints) -> Ints:
        """The distinct keys that have no id yet."""
        return distinct_rows(keys[self.find(keys)[0] < 0])

    def number(self, keys: Ints) -> Ints:
        """Each key's id, after adding those that are new."""
        ids, n_unknown = self.find(keys)
        if not n_unknown:
            return ids
        self.add(distinct_rows(keys[ids < 0]))
        return self.find(keys)[0]

    def add(self, keys: Ints) -> None:
        """Add keys that are distinct and new."""
        first, size = self.size, self.size + len(keys)
        if size > len(self._known):
            self._known = np.resize(self._known, (max(size, 2 * first), keys.shape[1]))
        self._known[first:size] = keys
        if size * _SPARSENESS > len(self._table):
            self._table, first = empty_table(size * _SPARSENESS), 0
        insert_keys.run(self._table, self._known[first:size], first)
        self.size = size


def distinct_rows(keys: Ints) -> Ints:
    """The distinct rows, sorted. `np.unique` is many times slower at this."""
    if keys.size == len(keys) > 0 and int(keys.max()) - int(lowest := keys.min()) < 4 * len(keys):
        return np.flatnonzero(np.bincount(keys[:, 0] - lowest))[:, None] + lowest  # type: ignore[no-any-return]
    ordered = np.sort(keys, axis=0) if keys.shape[1] == 1 else keys[np.lexsort(keys.T[::-1])]
    return ordered[run_starts(*ordered.T)[:-1]]
