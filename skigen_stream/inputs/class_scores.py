"""Wide scores, and the few numbers a sample that metrics want from them."""

import math

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, Floats, Ints
from ..kernels.channels_first import best_class_channels_first
from ..kernels.checks import all_within
from ..kernels.softmax import odds_against, row_sums, total_odds_against
from .cached import cached
from .column import Column, Shape, TypedColumn
from .constraints import LARGEST_FLOAT


class ClassScores:
    """A score for each (sample, class). `truth`, wherever it is asked for, holds column numbers."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self.n_classes = values.shape[1]

    @staticmethod
    def of(column: Column, axis: int, argument: str) -> "ClassScores":
        """Read a column whose `axis` runs over the classes."""
        if column.names is not None:
            raise InputError(f"{argument} has class scores' shape but holds text. Pass numbers.")
        values = column.filled()
        if 0 <= axis < values.ndim - 1 and values.dtype in (np.float32, np.float64):
            images = values.reshape(math.prod(values.shape[:axis]), values.shape[axis], -1)
            return _ChannelsFirstScores(images, None)
        if axis not in (-1, values.ndim - 1):
            values = np.moveaxis(values, axis, -1)
        return ClassScores(values.reshape(-1, values.shape[-1]))

    def take(self, samples: Ints) -> "ClassScores":
        return ClassScores(self.values[samples])

    @cached
    def floats(self) -> Floats:
        return np.ascontiguousarray(self.values, np.float64)

    @cached
    def top(self) -> Ints:
        """Return each sample's best class: the first among equals, or the first NaN."""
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
        return row_sums.run(self.floats)

    @cached
    def rest(self) -> Floats:
        """Return, from logits, the odds of all other classes together against the best one."""
        dtype = np.float32 if self.values.dtype == np.float32 else np.float64
        return total_odds_against.run(np.ascontiguousarray(self.values, dtype), self.top)

    def are_all_within(self, lowest: float, highest: float) -> bool:
        """Return True if one quick pass shows every score to be in this range."""
        return all_within.run(self.floats.ravel(), float(lowest), float(highest))

    def of_class(self, truth: Ints) -> Floats:
        """Return each sample's score for the given class."""
        return self.values[np.arange(len(truth)), truth].astype(np.float64)

    def rank(self, truth: Ints) -> Ints:
        """Count the classes that come before the true one. A later column wins a tie."""
        true_score = self.values[np.arange(len(truth)), truth][:, None]
        later = np.arange(self.n_classes) > truth[:, None]
        ahead = (self.values > true_score) | ((self.values == true_score) & later)
        rank: Ints = np.count_nonzero(ahead, axis=1)
        return rank

    def squared_distance(self, truth: Ints, from_logits: bool) -> Floats:
        """Return the squared distance from the probabilities to the one-hot truth."""
        gaps = self.probabilities(from_logits)
        gaps[np.arange(len(truth)), truth] -= 1.0
        return row_sums.run(np.ascontiguousarray(np.square(gaps, out=gaps)))

    def probabilities(self, from_logits: bool) -> Floats:
        """Return the probabilities, in an array that the caller may change."""
        if not from_logits:
            return self.floats.copy()
        odds = odds_against(self.values, self.top)
        odds[np.arange(len(odds)), self.top] = 1.0
        odds /= 1.0 + self.rest[:, None]
        return odds

    def log_odds(self) -> Floats:
        """Return, from logits, the log odds of each class against all the others.

        They rank the samples as the softmax does, but never saturate at 0 or 1.
        """
        best = np.arange(len(self.values)), self.top
        odds = odds_against(self.values, self.top)  # Against the best class, whose own are 0.
        rest = row_sums.run(np.ascontiguousarray(odds))
        log_odds = self.floats - self.highest[:, None]
        log_odds[best] = -np.inf

        best_log_odds = -np.log(rest)
        underflowed = rest < 1e-300
        best_log_odds[underflowed] = -np.logaddexp.reduce(log_odds[underflowed], axis=1)

        # The other classes are the best one, which adds 1, and the rest less this class.
        rest_without_class = np.subtract(rest[:, None], odds, out=odds)
        log_odds -= np.log1p(rest_without_class, out=odds)
        log_odds[best] = best_log_odds
        return np.clip(log_odds, -LARGEST_FLOAT, LARGEST_FLOAT, out=log_odds)


class _ChannelsFirstScores(ClassScores):
    """Scores held as (image, class, pixel). Finding the best class needs no transposed copy."""

    def __init__(self, images: Array, kept_samples: Ints | None) -> None:
        self._images, self._kept_samples = images, kept_samples
        self.n_classes = images.shape[1]

    def take(self, samples: Ints) -> ClassScores:
        return _ChannelsFirstScores(self._images, samples)

    def _kept(self, values: Array) -> Array:
        return values if self._kept_samples is None else values.take(self._kept_samples, axis=0)

    @cached
    def values(self) -> Array:
        return self._kept(self._images.transpose(0, 2, 1).reshape(-1, self.n_classes))

    @cached
    def _top_and_highest(self) -> tuple[Ints, Floats]:
        return best_class_channels_first.run(np.ascontiguousarray(self._images))

    @cached
    def top(self) -> Ints:
        return self._kept(self._top_and_highest[0])

    @cached
    def highest(self) -> Floats:
        return self._kept(self._top_and_highest[1])


class _ReducedScores(ClassScores):
    """Class scores of which only `fields` are known, each a vector with a value a sample."""

    def __init__(self, n_classes: int, fields: dict[str, Array]) -> None:
        self.n_classes, self._fields = n_classes, fields
        for name in fields.keys() & {"top", "highest", "lowest", "total", "rest"}:
            setattr(self, name, fields[name])  # In place of the cached property.

    def take(self, samples: Ints) -> ClassScores:
        fields = {name: values[samples] for name, values in self._fields.items()}
        return _ReducedScores(self.n_classes, fields)

    def are_all_within(self, lowest: float, highest: float) -> bool:
        return False

    def of_class(self, truth: Ints) -> Floats:
        return self._fields["of_class"]

    def rank(self, truth: Ints) -> Ints:
        return self._fields["rank"]

    def squared_distance(self, truth: Ints, from_logits: bool) -> Floats:
        return self._fields["squared_distance"]


class ReducedScoresColumn(TypedColumn):
    """Stands in a batch for class scores that stayed on a GPU, which sent a few numbers a sample.

    Each of those `fields` is named for a member of `ClassScores`, and has the truth's shape.
    """

    def __init__(self, shape: Shape, n_classes: int, fields: dict[str, Array]) -> None:
        self._shape, self._n_classes, self.fields = shape, n_classes, fields

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def size(self) -> int:
        return math.prod(self._shape) // self._n_classes

    @property
    def is_on_device(self) -> bool:
        return True

    def slice_rows(self, start: int, stop: int) -> "ReducedScoresColumn":
        fields = {name: values[start:stop] for name, values in self.fields.items()}
        return ReducedScoresColumn((stop - start, *self._shape[1:]), self._n_classes, fields)

    def scores(self) -> ClassScores:
        fields = {name: values.reshape(-1) for name, values in self.fields.items()}
        return _ReducedScores(self._n_classes, fields)
