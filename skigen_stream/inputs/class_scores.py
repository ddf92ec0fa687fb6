"""Wide scores, and the few numbers a sample that metrics want from them."""

import math

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, Floats, Ints
from ..kernels.channels_first import best_class_channels_first
from ..kernels.softmax import odds_against, total_odds_against
from .cached import cached
from .column import Column
from .ranges import LARGEST_FLOAT


class ClassScores:
    """A score for each (sample, class). `truth`, wherever it is asked for, holds column numbers."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self.n_classes = values.shape[1]

    @staticmethod
    def of(column: Column, axis: int, argument: str) -> "ClassScores":
        if column.names is not None:
            raise InputError(f"{argument} has class scores' shape but holds text. Pass numbers.")
        values = column.filled()
        if 0 <= axis < values.ndim - 1 and values.dtype in (np.float32, np.float64):
            planes = values.reshape(math.prod(values.shape[:axis]), values.shape[axis], -1)
            return _PlanarScores(planes, None)
        values = values if axis in (-1, values.ndim - 1) else np.moveaxis(values, axis, -1)
        return ClassScores(values.reshape(-1, values.shape[-1]))

    def take(self, samples: Ints) -> "ClassScores":
        return ClassScores(self.values[samples])

    @cached
    def floats(self) -> Floats:
        return np.ascontiguousarray(self.values, np.float64)

    @cached
    def top(self) -> Ints:
        """The best class: the first among equals, or the first NaN."""
        top: Ints = self.values.argmax(axis=1)
        return top

    @cached
    def highest(self) -> Floats:
        return self.of_class(self.top)

    @cached
    def lowest(self) -> Floats:
        return self.of_class(self.values.argmin(axis=1))

    @cached
    def total(self) -> Floats:
        return _row_sums(self.floats)

    @cached
    def rest(self) -> Floats:
        """For logits: the odds of all other classes together against the best one."""
        kind = np.float32 if self.values.dtype == np.float32 else np.float64
        return total_odds_against.run(np.ascontiguousarray(self.values, kind), self.top)

    def of_class(self, truth: Ints) -> Floats:
        return self.values[np.arange(len(truth)), truth].astype(np.float64)

    def rank(self, truth: Ints) -> Ints:
        """How many classes come before the true one. A later column wins a tie."""
        own = self.values[np.arange(len(truth)), truth][:, None]
        later = np.arange(self.n_classes) > truth[:, None]
        ahead = (self.values > own) | ((self.values == own) & later)
        rank: Ints = np.count_nonzero(ahead, axis=1)
        return rank

    def squared_distance(self, truth: Ints, from_logits: bool) -> Floats:
        """From the probabilities to the one-hot truth."""
        gaps = self.probabilities(from_logits)
        gaps[np.arange(len(truth)), truth] -= 1.0
        return _row_sums(np.square(gaps, out=gaps))

    def probabilities(self, from_logits: bool) -> Floats:
        """A new array."""
        if not from_logits:
            return self.floats.copy()
        odds = odds_against(self.values, self.top)
        odds[np.arange(len(odds)), self.top] = 1.0
        odds /= 1.0 + self.rest[:, None]
        return odds

    def log_odds(self) -> Floats:
        """For logits: each class against all others. It ranks as softmax does, unsaturated."""
        samples, odds = np.arange(len(self.values)), odds_against(self.values, self.top)
        rest = _row_sums(odds)
        others = np.log1p(np.subtract(rest[:, None], odds, out=odds), out=odds)
        shifted = self.floats - self.highest[:, None]
        shifted[samples, self.top] = -np.inf
        top_odds = -np.log(rest)
        underflowed = rest < 1e-300
        top_odds[underflowed] = -np.logaddexp.reduce(shifted[underflowed], axis=1)
        shifted -= others
        shifted[samples, self.top] = top_odds
        return np.clip(shifted, -LARGEST_FLOAT, LARGEST_FLOAT, out=shifted)


def _row_sums(values: Floats) -> Floats:
    sums: Floats = values.sum(axis=1)
    return sums


class _PlanarScores(ClassScores):
    """Held as (image, class, pixel). Finding the best class needs no transposed copy."""

    def __init__(self, planes: Array, samples: Ints | None) -> None:
        self._planes, self._samples, self.n_classes = planes, samples, planes.shape[1]

    def take(self, samples: Ints) -> ClassScores:
        return _PlanarScores(self._planes, samples)

    def _kept(self, values: Array) -> Array:
        return values if self._samples is None else values.take(self._samples, axis=0)

    @cached
    def values(self) -> Array:
        return self._kept(self._planes.transpose(0, 2, 1).reshape(-1, self.n_classes))

    @cached
    def _best(self) -> tuple[Ints, Floats]:
        return best_class_channels_first.run(np.ascontiguousarray(self._planes))

    @cached
    def top(self) -> Ints:
        return self._kept(self._best[0])

    @cached
    def highest(self) -> Floats:
        return self._kept(self._best[1])


class ReducedScores(ClassScores):
    """Class scores that stayed on a device, of which only `fields`, in the truth's shape, came.

    It also stands in the batch for the scores themselves, so it has their shape, and slices.
    """

    def __init__(self, shape: tuple[int, ...], n_classes: int, fields: dict[str, Array]) -> None:
        self.shape, self.n_classes, self.fields = shape, n_classes, fields
        # These take the place of the cached properties.
        vars(self).update({name: own.reshape(-1) for name, own in fields.items()})

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> "ReducedScores":
        shape = (len(range(len(self))[rows]), *self.shape[1:])
        return ReducedScores(
            shape, self.n_classes, {n: own[rows] for n, own in self.fields.items()}
        )

    def take(self, samples: Ints) -> "ReducedScores":
        fields = {name: own.reshape(-1)[samples] for name, own in self.fields.items()}
        return ReducedScores((len(samples), self.n_classes), self.n_classes, fields)

    def of_class(self, truth: Ints) -> Floats:
        return self.fields["own"].reshape(-1)

    def rank(self, truth: Ints) -> Ints:
        return self.fields["ahead"].reshape(-1)

    def squared_distance(self, truth: Ints, from_logits: bool) -> Floats:
        return self.fields["distance"].reshape(-1)
