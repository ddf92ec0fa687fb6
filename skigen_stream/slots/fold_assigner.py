"""Random hashes for rows that have no units."""

import zlib
from functools import lru_cache

import attrs
import numpy as np

from ..inputs.keys import digest
from ..inputs.rows import Rows
from ..kernels.arrays import Array
from ..kernels.runs import Partition, partition
from .folds import Folds

_BIG_BATCH = 2**14
_N_PATTERNS = 4


@attrs.frozen
class FoldAssigner:
    """The salt sets workers apart. A row's own contents never pick its fold."""

    seed: int
    salt: int = 0
    n_dealt: int = 0

    def salted(self, rows: Rows) -> "FoldAssigner":
        if self.n_dealt:
            return self
        sample = rows.truth[:1024].tobytes() + rows.pred[:1024].tobytes()
        return attrs.evolve(self, salt=zlib.crc32(sample))

    def after(self, n_samples: int) -> "FoldAssigner":
        return FoldAssigner(self.seed, self.salt, self.n_dealt + n_samples)

    def hashes(self, n_samples: int) -> Array:
        draw = self._draw()
        if n_samples < _BIG_BATCH:
            return _random_words(n_samples, draw)
        return _random_words(n_samples, self._pattern_of(draw)) ^ np.uint64(draw)

    def deal(self, n_samples: int, folds: Folds) -> tuple[Array, Partition | None]:
        """The dense folds of those hashes; for a big batch, their partition too."""
        if n_samples < _BIG_BATCH:
            return folds.find(self.hashes(n_samples)), None
        # Sorting by fold would cost more than the metric. So a few deals are reused, each time
        # twisted at random, which keeps the folds of different batches independent.
        draw = self._draw()
        dealt, (places, starts, cells) = _deal(n_samples, self._pattern_of(draw), folds.bits)
        twist = draw >> (64 - folds.bits)
        return dealt ^ np.uint16(twist), (places, starts, cells ^ twist)

    def _pattern_of(self, draw: int) -> int:
        return self.seed * _N_PATTERNS + draw % _N_PATTERNS

    def _draw(self) -> int:
        return int.from_bytes(digest(b"%d %d %d" % (self.seed, self.salt, self.n_dealt)))

    def joined(self, other: "FoldAssigner") -> tuple[int, "FoldAssigner"]:
        """What to twist the other's hashes by, so that look-alike shards do not pile up."""
        if not self.n_dealt or not other.n_dealt:
            return 0, self if self.n_dealt else other
        salt = zlib.crc32(repr((self, other)).encode())
        joined = FoldAssigner(self.seed, salt, self.n_dealt + other.n_dealt)
        # Not the next draw, which the next batch will use.
        return joined.after(-1)._draw(), joined


def _random_words(count: int, seed: int) -> Array:
    return np.random.SFC64(seed).random_raw(count)


@lru_cache(maxsize=2 * _N_PATTERNS + 2)
def _deal(n_samples: int, seed: int, bits: int) -> tuple[Array, Partition]:
    dealt = Folds(bits).find(_random_words(n_samples, seed))
    return dealt.astype(np.uint16), partition.run(dealt, 2**bits)
