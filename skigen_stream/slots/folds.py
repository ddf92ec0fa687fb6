"""The folds of a jackknife. A unit's fold is given by the first bits of its hash."""

from typing import TypedDict

import numpy as np

from ..errors import require_intact
from ..inputs.cached import cached
from ..kernels.arrays import Array, Ints
from ..kernels.key_table import KeyTable

FEW_FOLDS, MANY_FOLDS = 64, 1024
NO_HASHES = np.empty(0, np.uint64)


class FoldsHeader(TypedDict):
    """Folds in saved state."""

    bits: int
    occupied: list[int] | None


class Folds:
    """A set of folds, each of which holds the hashes that start with the same `bits` bits.

    It has every such prefix, and is then dense, or just the `occupied` ones. It never changes.
    The folds depend on the set of hashes alone, so any split of the rows gives the same ones.
    """

    def __init__(self, bits: int, occupied: Array | None = None) -> None:
        self.bits, self.is_dense, self._occupied = bits, occupied is None, occupied
        self.size = 2**bits if occupied is None else max(len(occupied), 1)

    @classmethod
    def dense(cls, limit: int) -> "Folds":
        """Return the most dense folds that are no more than `limit`."""
        return cls(limit.bit_length() - 1)

    @cached
    def lowest_hashes(self) -> Array:
        """Return each fold's lowest hash, in order."""
        if self._occupied is not None:
            return self._occupied
        return np.arange(self.size, dtype=np.uint64) << np.uint64(64 - self.bits)

    def find(self, hashes: Array) -> Ints:
        """Return each hash's fold, or -1."""
        if self.is_dense:
            return (hashes >> np.uint64(64 - self.bits)).view(np.int64)
        return self._table.find(_prefixes(hashes, self.bits).view(np.int64)[:, None])[0]

    def extended_for(self, hashes: Array, limit: int, bits: int = 64) -> "Folds":
        """Return the finest folds that hold all our hashes and these too.

        There are at most `limit` of them, and their prefixes have at most `bits` bits.
        """
        new = NO_HASHES if self.is_dense else hashes[self.find(hashes) < 0]
        if not len(new) and self.size <= limit and self.bits <= bits:
            return self
        known = np.sort(np.concatenate([self.lowest_hashes, new]))
        bits = min(bits, self.bits)
        if len(known) > limit:
            # Neighbours share a fold unless the prefix reaches the highest bit in which they
            # differ. So stop short of the bit that would part one pair too many.
            gaps = np.partition(known[1:] ^ known[:-1], -limit)
            bits = min(bits, 64 - int(gaps[-limit]).bit_length())
        if 2**bits <= limit:
            return Folds(bits)
        return Folds(bits, np.unique(_prefixes(known, bits)))

    @cached
    def _table(self) -> KeyTable:
        table = KeyTable(1)
        table.add(self.lowest_hashes.view(np.int64)[:, None])
        table.find(table.keys)  # This builds its hash table now, as threads may share it.
        return table

    def to_header(self) -> FoldsHeader:
        return {
            "bits": self.bits,
            "occupied": None if self.is_dense else self.lowest_hashes.tolist(),
        }

    @classmethod
    def from_header(cls, header: FoldsHeader) -> "Folds":
        bits, occupied = header["bits"], header["occupied"]
        fault = "its folds are malformed"
        max_bits = 16 if occupied is None else 64
        require_intact(type(bits) is int and 0 < bits <= max_bits, fault)
        if occupied is None:
            return cls(bits)
        firsts = np.array(occupied, np.uint64)
        require_intact(np.array_equal(firsts, np.unique(_prefixes(firsts, bits))), fault)
        return cls(bits, firsts)


NO_FOLDS = Folds(64, NO_HASHES)


def _prefixes(hashes: Array, bits: int) -> Array:
    """Keep the first `bits` bits of each hash, and clear the rest."""
    return hashes & np.uint64(2**64 - 2 ** (64 - bits))


def unit_hashes(ids: Ints, seed: int) -> Array:
    """Hash the ids by SplitMix64's finaliser, which gives distinct ids distinct hashes."""
    mixed = ids.view(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed
