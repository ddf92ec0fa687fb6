"""Deals samples into the folds of a jackknife."""

import zlib
from functools import lru_cache

import attrs
import numpy as np

from ..inputs.column import Column
from ..inputs.rows import Rows
from ..inputs.selection import Selection
from ..kernels.arrays import Array, Ints
from ..kernels.runs import Partition, partition
from .group_keys import digest, read_keys, stable_hash

N_FOLDS = 64
_BIG_BATCH = 2**14
_N_PATTERNS = 4


@attrs.frozen
class Dealer:
    """Folds at random. The salt sets workers apart; a row's own contents never pick its fold."""

    seed: int
    salt: int = 0
    n_dealt: int = 0

    def salted(self, rows: Rows) -> "Dealer":
        if self.n_dealt:
            return self
        sample = rows.truth[:1024].tobytes() + rows.pred[:1024].tobytes()
        return attrs.evolve(self, salt=zlib.crc32(sample))

    def deal(self, n_samples: int) -> tuple[Array, Partition | None, "Dealer"]:
        """Each sample's fold; for a big batch, the folds' partition too; and the next dealer."""
        after = Dealer(self.seed, self.salt, self.n_dealt + n_samples)
        if n_samples < _BIG_BATCH:
            return _random_folds(n_samples, self._draw()).astype(np.int64), None, after
        # Sorting by fold would cost more than the metric. So a few deals are reused, each time
        # turned by a random amount, which keeps the folds of different batches independent.
        pattern, turn = divmod(self._draw() % (_N_PATTERNS * N_FOLDS), N_FOLDS)
        folds, (places, starts, cells) = _pattern(n_samples, self.seed * _N_PATTERNS + pattern)
        turned = folds + np.uint8(turn)
        turned &= N_FOLDS - 1
        return turned, (places, starts, (cells + turn) % N_FOLDS), after

    def _draw(self) -> int:
        return int.from_bytes(digest(b"%d %d %d" % (self.seed, self.salt, self.n_dealt)))

    def joined(self, other: "Dealer") -> tuple[int, "Dealer"]:
        """How far to rotate the other's folds, so that look-alike shards do not pile up."""
        if not self.n_dealt or not other.n_dealt:
            return 0, self if self.n_dealt else other
        salt = zlib.crc32(repr((self, other)).encode())
        joined = Dealer(self.seed, salt, self.n_dealt + other.n_dealt)
        return joined._draw() % N_FOLDS, joined


def _random_folds(n_samples: int, seed: int) -> Array:
    random_bytes = np.random.SFC64(seed).random_raw(n_samples // 8 + 1).view(np.uint8)
    return random_bytes[:n_samples] & (N_FOLDS - 1)


@lru_cache(maxsize=_N_PATTERNS + 2)
def _pattern(n_samples: int, seed: int) -> tuple[Array, Partition]:
    folds = _random_folds(n_samples, seed)
    return folds, partition.run(folds.astype(np.int64), N_FOLDS)


def unit_folds(selection: Selection, seed: int) -> Ints:
    """The fold of each kept sample's unit: the same on every worker."""
    units = read_keys(selection.batch.units, selection, "units")
    if (missing := units.missing()) is not None:
        remedy = "Give every row the id of its unit."
        selection.refuse(missing, "units", "missing values", units.objects(), remedy)
    # SplitMix64's finaliser.
    mixed = _hashes(units).view(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return (mixed >> np.uint64(58)).view(np.int64)


def _hashes(units: Column) -> Ints:
    if units.names is None and np.can_cast(units.values.dtype, np.int64):
        return np.ascontiguousarray(units.values, np.int64)
    distinct, codes = np.unique(units.values, return_inverse=True)
    keys = distinct.tolist() if units.names is None else [units.names[i] for i in distinct]
    return np.array([stable_hash(key) for key in keys], np.int64)[codes]
