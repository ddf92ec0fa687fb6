"""Gives rows that have no units a random hash each, and so a fold."""

import zlib
from functools import lru_cache

import attrs
import numpy as np

from ..inputs.keys import digest
from ..inputs.rows import Rows
from ..kernels.arrays import Array
from ..kernels.runs import Partition, partition
from .folds import Folds

# Sorting a batch of this many rows by fold would cost more than the metric. So such batches reuse
# a few patterns of hashes, each time XORed with a new random number, which keeps the folds of
# different batches independent.
_BIG_BATCH = 2**14
_N_PATTERNS = 4


@attrs.frozen
class FoldAssigner:
    """A seeded source of hashes. A row's own contents never pick its fold."""

    seed: int
    salt: int = 0  # Sets workers apart, so that their first rows do not all share a fold.
    n_assigned: int = 0

    def salted(self, rows: Rows) -> "FoldAssigner":
        """Return an assigner whose salt comes from these rows, if they are the stream's first."""
        if self.n_assigned:
            return self
        sample = rows.truth[:1024].tobytes() + rows.pred[:1024].tobytes()
        return attrs.evolve(self, salt=zlib.crc32(sample))

    def after(self, n_samples: int) -> "FoldAssigner":
        """Return the assigner for the batch after one of this many samples."""
        return FoldAssigner(self.seed, self.salt, self.n_assigned + n_samples)

    def hashes(self, n_samples: int) -> Array:
        """Return a hash for each sample of the next batch."""
        draw = self._draw()
        if n_samples < _BIG_BATCH:
            return _random_hashes(n_samples, draw)
        return _random_hashes(n_samples, self._pattern_seed(draw)) ^ np.uint64(draw)

    def assign(self, n_samples: int, folds: Folds) -> tuple[Array, Partition | None]:
        """Return the dense folds of those hashes; and, for a big batch, its partition by fold."""
        if n_samples < _BIG_BATCH:
            return folds.find(self.hashes(n_samples)), None
        draw = self._draw()
        pattern, by_fold = _pattern(n_samples, self._pattern_seed(draw), folds.bits)
        places, starts, fold_of_run = by_fold
        flipped_bits = draw >> (64 - folds.bits)
        return pattern ^ np.uint16(flipped_bits), (places, starts, fold_of_run ^ flipped_bits)

    def joined(self, other: "FoldAssigner") -> tuple[int, "FoldAssigner"]:
        """Return a number to XOR the other's hashes with, and the assigner for both streams.

        Without that, the rows of shards that look alike would pile up in the same folds.
        """
        if not other.n_assigned:
            return 0, self if self.n_assigned else other
        if not self.n_assigned:
            return 0, other
        salt = zlib.crc32(self._as_bytes() + b" " + other._as_bytes())
        joined = FoldAssigner(self.seed, salt, self.n_assigned + other.n_assigned)
        # The draw before the next, since the next batch will use that.
        return joined.after(-1)._draw(), joined

    def _pattern_seed(self, draw: int) -> int:
        return self.seed * _N_PATTERNS + draw % _N_PATTERNS

    def _draw(self) -> int:
        """Return a random number of 64 bits, which is another for each batch."""
        return int.from_bytes(digest(self._as_bytes()))

    def _as_bytes(self) -> bytes:
        return b"%d %d %d" % (self.seed, self.salt, self.n_assigned)


def _random_hashes(count: int, seed: int) -> Array:
    return np.random.SFC64(seed).random_raw(count)


@lru_cache(maxsize=2 * _N_PATTERNS + 2)
def _pattern(n_samples: int, seed: int, bits: int) -> tuple[Array, Partition]:
    """Return a random fold for each sample, and the samples' partition by it."""
    folds = Folds(bits).find(_random_hashes(n_samples, seed))
    return folds.astype(np.uint16), partition.run(folds, 2**bits)
