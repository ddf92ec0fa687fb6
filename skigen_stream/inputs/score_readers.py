"""Readers of scores. Most reduce a sample's scores to the one number that a metric averages."""

import attrs
import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import InputError
from .batch import Batch
from .class_reader import (
    ANY_SCORE,
    ClassReader,
    binary_ranges,
    read_indicators,
    require_probabilities,
)
from .class_scores import ClassScores
from .reader import Range
from .rows import Layout, Rows, Schema
from .selection import Selection

_EPSILON = float(np.finfo(np.float64).eps)


@attrs.frozen(kw_only=True)
class ScoreReader(ClassReader):
    optional: bool = False

    def read(self, batch: Batch, schema: Schema | None) -> Rows | None:
        argument = "y_pred" if batch.y_score is None else "y_score"
        selection, scores = self.select_scores(batch, argument)
        if not selection.n_samples:
            return None
        if self.optional and scores is None and argument == "y_pred":
            schema = self.fit_schema(schema, Layout.LABELS)
            truth = pred = np.zeros(selection.n_samples, np.int64)
            return Rows(schema, truth, pred, None, None, selection)
        with np.errstate(all="ignore"):
            return self.read_scores(schema, selection, scores, argument)

    def read_scores(
        self, schema: Schema | None, selection: Selection, scores: ClassScores | None, argument: str
    ) -> Rows:
        if scores is None or (scores.n_classes == 2 and self.two_columns_are_binary):
            schema = self.fit_binary_schema(schema, selection, scores)
            schema, truth = self.read_truth(schema, selection)
            values = self.read_binary_scores(schema, selection, scores, argument)
            truth, pred = self.reduce_binary(truth, values, selection, argument)
        else:
            schema = self.fit_schema(schema, Layout.CLASSES, scores.n_classes)
            schema, truth = self.read_truth(schema, selection)
            self.check_distribution(selection, scores, argument)
            truth, pred = self.reduce_classes(truth, scores)
        return Rows(schema, truth, pred, selection.weight, selection.keep, selection)

    def safe_ranges(self, schema: Schema) -> tuple[Range, Range] | None:
        if self.sits_out(schema):
            return ANY_SCORE, ANY_SCORE
        if self.optional:  # It would read two plain vectors as labels.
            return None
        takes_any = self.from_logits or isinstance(self, RankingReader)
        return binary_ranges(schema, ANY_SCORE if takes_any else Range(0, 1))

    def sits_out(self, schema: Schema) -> bool:
        return schema.layout is Layout.LABELS

    def reduce_binary(
        self, truth: Ints, scores: Floats, selection: Selection, argument: str
    ) -> tuple[Array, Array]:
        """From 0/1 truth and the positive class's scores."""
        raise NotImplementedError

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        """From the true column and every class's scores."""
        raise NotImplementedError


class RankingReader(ScoreReader):
    """Keeps the scores, on a scale that orders each column as its probabilities would."""

    def passes_through(self, schema: Schema) -> bool:
        return schema.positive == 1

    def reduce_binary(
        self, truth: Ints, scores: Floats, selection: Selection, argument: str
    ) -> tuple[Array, Array]:
        return truth, scores

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        return truth, scores.log_odds() if self.from_logits else scores.floats


class ConfidenceReader(ScoreReader):
    """A probability and whether it came true: the positive class's, or else the best class's."""

    def reduce_binary(
        self, truth: Ints, scores: Floats, selection: Selection, argument: str
    ) -> tuple[Array, Array]:
        if self.from_logits:
            return truth, sigmoid(scores)
        require_probabilities(selection, scores, argument)
        return truth, scores

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        confidence = 1.0 / (1.0 + scores.rest) if self.from_logits else scores.highest
        return (truth == scores.top).astype(np.int64), confidence


class DistributionReader(ScoreReader):
    """Scores a whole distribution, so a 2-D truth is one-hot and no class is the positive one."""

    @property
    def two_columns_are_binary(self) -> bool:
        return False

    def read_scores(
        self, schema: Schema | None, selection: Selection, scores: ClassScores | None, argument: str
    ) -> Rows:
        if not selection.has_columns:
            return super().read_scores(schema, selection, scores, argument)
        batch, weight = selection.batch, selection.weight
        schema = self.fit_schema(schema, Layout.CLASSES, selection.shape[1])
        indicators = read_indicators(batch.column("y_true"), selection, "y_true")
        if (selection.keep is not None and not selection.keep.all()) or (
            weight is not None and (weight != weight[:, :1]).any()
        ):
            raise InputError(
                "A one-hot row is one sample, so it is kept and weighted whole. "
                "To make every element a binary sample, pass flatten=True."
            )
        selection.keep, ones = None, indicators.sum(axis=1)
        remedy = "For multilabel data pass flatten=True, which makes every element a binary sample."
        selection.refuse(ones != 1, "y_true", "rows that are not one-hot", ones, remedy)
        scores = ClassScores(selection.numbers(batch.column(argument), argument, np.inf))
        self.check_distribution(selection, scores, argument)
        truth, pred = self.reduce_classes(indicators.argmax(axis=1), scores)
        return Rows(
            schema, truth, pred, None if weight is None else weight[:, 0].copy(), None, selection
        )


class SurpriseReader(DistributionReader):
    """Minus the log of the probability that was given to the truth."""

    def reduce_binary(
        self, truth: Ints, scores: Floats, selection: Selection, argument: str
    ) -> tuple[Array, Array]:
        if self.from_logits:
            against = scores * (1 - 2 * truth)
            return truth, np.maximum(against, 0.0) + np.log1p(np.exp(-np.abs(against)))
        require_probabilities(selection, scores, argument)
        return truth, _clipped_surprise(np.abs((1 - truth) - scores))

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        if self.from_logits:
            return truth, (scores.highest - scores.of_class(truth)) + np.log1p(scores.rest)
        return truth, _clipped_surprise(scores.of_class(truth))


class DistanceReader(DistributionReader):
    """The squared distance, over all classes, from the probabilities to the truth."""

    def reduce_binary(
        self, truth: Ints, scores: Floats, selection: Selection, argument: str
    ) -> tuple[Array, Array]:
        if self.from_logits:
            return truth, 2.0 * sigmoid(scores * (1 - 2 * truth)) ** 2
        require_probabilities(selection, scores, argument)
        return truth, 2.0 * (scores - truth) ** 2

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        return truth, scores.squared_distance(truth, self.from_logits)


class RankReader(DistributionReader):
    """How many classes were scored ahead of the true one."""

    def check_distribution(self, selection: Selection, scores: ClassScores, argument: str) -> None:
        # An order within a row needs no probabilities.
        selection.refuse_missing(np.isnan(scores.highest), argument)

    def reduce_binary(
        self, truth: Ints, scores: Floats, selection: Selection, argument: str
    ) -> tuple[Array, Array]:
        if not self.from_logits:
            require_probabilities(selection, scores, argument)
        return truth, (scores > (0.0 if self.from_logits else 0.5)) ^ truth

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        return truth, scores.rank(truth)


def sigmoid(logits: Floats) -> Floats:
    return 1.0 / (1.0 + np.exp(-logits))


def _clipped_surprise(probabilities: Floats) -> Floats:
    return -np.log(np.clip(probabilities, _EPSILON, 1.0 - _EPSILON))
