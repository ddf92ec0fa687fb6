"""Readers of scores. Most reduce a sample's scores to the one number that a metric averages."""

from typing import ClassVar

import attrs
import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, Floats, Ints
from .batch import Batch
from .class_reader import ClassReader, binary_layout, read_indicators, require_probabilities
from .class_scores import ClassScores
from .keys import key_numbers
from .ranges import PROBABILITIES, SCORES, Range
from .rows import Layout, Rows, Schema
from .selection import Form, Selection
from .vocabulary import mixed_labels, read_labels

_EPSILON = float(np.finfo(np.float64).eps)


@attrs.frozen(kw_only=True)
class ScoreReader(ClassReader):
    optional: bool = False

    prefers = ("y_score", "y_pred")
    reads_prediction: ClassVar[bool] = False  # Beside the scores.
    # What `reduce_classes` asks of the scores, if a few numbers a sample will do.
    asks_for: ClassVar[set[str] | None] = None

    @property
    def binary_range(self) -> Range:
        return SCORES if self.from_logits else PROBABILITIES

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        form = selection.form
        if self.optional and not form.n_classes and form.argument == "y_pred":
            nothing = np.zeros(selection.n_samples, np.int64)
            return Rows(self.fit_schema(schema, Layout.LABELS), nothing, nothing, selection)
        return self.read_scores(selection, schema)

    def read_scores(self, selection: Selection, schema: Schema | None) -> Rows:
        form = selection.form
        if form.n_classes and not self._is_binary(form.n_classes):
            schema = self.fit_schema(schema, Layout.CLASSES, form.n_classes)
            schema, truth = self.read_truth(schema, selection)
            truth, pred = self.reduce_classes(truth, self.read_class_scores(selection))
            return Rows.of(selection, schema, truth, pred)
        schema, truth = self.read_truth(self.fit_schema(schema, *binary_layout(form)), selection)
        scores = self.read_binary_scores(schema, selection)
        if self.binary_range is PROBABILITIES:
            require_probabilities(selection, scores)
        return Rows.of(selection, schema, truth, self.reduce_binary(truth, scores))

    def _is_binary(self, n_classes: int) -> bool:
        return n_classes == 2 and self.two_columns_are_binary

    def value_ranges(self, form: Form, schema: Schema) -> list[tuple[str, Range]] | None:
        return [] if self.is_skipped(schema) else super().value_ranges(form, schema)

    def pred_range(self, form: Form, schema: Schema) -> Range | None:
        return self.class_score_range(form) if form.n_classes else self.binary_range

    def score_fields(self, n_classes: int) -> set[str] | None:
        if self.asks_for is None or self._is_binary(n_classes):
            return None
        checked = {"rest"} if self.from_logits else {"lowest", "total"}
        return {"highest", *self.asks_for, *(checked if self.needs_distribution else ())}

    def is_skipped(self, schema: Schema) -> bool:
        return schema.layout is Layout.LABELS

    def reduce_binary(self, truth: Ints, scores: Floats) -> Array:
        """From 0/1 truth and the positive class's scores."""
        raise NotImplementedError

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        """From the true column and every class's scores."""
        raise NotImplementedError


class RankingReader(ScoreReader):
    """Keeps the scores, on a scale that orders each column as its probabilities would."""

    @property
    def binary_range(self) -> Range:
        return SCORES

    def reduce_binary(self, truth: Ints, scores: Floats) -> Array:
        return scores

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        return truth, scores.log_odds() if self.from_logits else scores.floats


class ConfidenceReader(ScoreReader):
    """A probability and whether it came true: the positive class's, or else the best class's."""

    asks_for: ClassVar = {"top"}

    def reduce_binary(self, truth: Ints, scores: Floats) -> Array:
        return sigmoid(scores) if self.from_logits else scores

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        confidence = 1.0 / (1.0 + scores.rest) if self.from_logits else scores.highest
        return (truth == scores.top).astype(np.int64), confidence


class StatedConfidenceReader(ConfidenceReader):
    """The probability that was given to the predicted label, and whether that label was right."""

    reads_prediction = True

    def form(self, batch: Batch) -> Form:
        truth = batch.column("y_true").shape
        self.same_shape_form(batch, "y_pred", truth, batch.column("y_pred").shape)
        return self.same_shape_form(batch, "y_score", truth, batch.column("y_score").shape)

    def positive_label(self, layout: Layout, width: int) -> None:
        return None

    def read_scores(self, selection: Selection, schema: Schema | None) -> Rows:
        truth, pred = (read_labels(selection, name) for name in ("y_true", "y_pred"))
        if (truth.names is None) != (pred.names is None):
            raise mixed_labels(truth.objects().flat[0], pred.objects().flat[0])
        scores = selection.numbers("y_score", SCORES.highest)
        if not self.from_logits:
            require_probabilities(selection, scores)
        is_right = np.asarray(key_numbers(truth) == key_numbers(pred), np.int64)
        schema = self.fit_schema(schema, *binary_layout(selection.form))
        return Rows.of(selection, schema, is_right, self.reduce_binary(is_right, scores))

    def value_ranges(self, form: Form, schema: Schema) -> None:
        return None


class DistributionReader(ScoreReader):
    """Scores a whole distribution, so a 2-D truth is one-hot and no class is the positive one."""

    @property
    def two_columns_are_binary(self) -> bool:
        return False

    def pred_range(self, form: Form, schema: Schema) -> Range | None:
        return None if form.has_columns else super().pred_range(form, schema)

    def read_scores(self, selection: Selection, schema: Schema | None) -> Rows:
        if not selection.form.has_columns:
            return super().read_scores(selection, schema)
        schema = self.fit_schema(schema, Layout.CLASSES, selection.form.shape[-1])
        indicators = read_indicators(selection, "y_true")
        scores, ones = self.read_whole_rows(selection), indicators.sum(axis=1)
        remedy = "For multilabel data pass flatten=True, which makes every element a binary sample."
        selection.refuse(ones != 1, "y_true", "rows that are not one-hot", ones, remedy)
        return Rows.of(selection, schema, *self.reduce_classes(indicators.argmax(axis=1), scores))

    def read_whole_rows(self, selection: Selection) -> ClassScores:
        """For a truth with a column a class. From here on, the selection has a sample a row."""
        weight = selection.weight
        if (selection.keep is not None and not selection.keep.all()) or (
            weight is not None and (weight != weight[:, :1]).any()
        ):
            raise InputError(
                "A one-hot row is one sample, so it is kept and weighted whole. "
                "To make every element a binary sample, pass flatten=True."
            )
        selection.keep, selection.weight = None, None if weight is None else weight[:, 0].copy()
        scores = ClassScores(selection.numbers(selection.form.argument, np.inf))
        return self.read_class_scores(selection, scores)


class SurpriseReader(DistributionReader):
    """Minus the log of the probability that was given to the truth."""

    asks_for: ClassVar = {"own"}

    def reduce_binary(self, truth: Ints, scores: Floats) -> Array:
        if self.from_logits:
            against = scores * (1 - 2 * truth)
            return np.asarray(np.maximum(against, 0.0) + np.log1p(np.exp(-np.abs(against))))
        return _clipped_surprise(np.abs((1 - truth) - scores))

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        return truth, self.surprise(scores.of_class(truth), scores)

    def surprise(self, own: Floats, scores: ClassScores) -> Floats:
        """At the classes with these scores. The last axis runs over the samples."""
        if self.from_logits:
            return (scores.highest - own) + np.log1p(scores.rest)
        return _clipped_surprise(own)


class DistanceReader(DistributionReader):
    """The squared distance, over all classes, from the probabilities to the truth."""

    asks_for: ClassVar = {"distance"}

    def reduce_binary(self, truth: Ints, scores: Floats) -> Array:
        return (
            2.0 * (sigmoid(scores * (1 - 2 * truth)) if self.from_logits else scores - truth) ** 2
        )

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        return truth, scores.squared_distance(truth, self.from_logits)


class RankReader(DistributionReader):
    """How many classes were scored ahead of the true one."""

    asks_for: ClassVar = {"ahead"}

    @property
    def needs_distribution(self) -> bool:
        return False

    def reduce_binary(self, truth: Ints, scores: Floats) -> Array:
        return (scores > (0.0 if self.from_logits else 0.5)) ^ truth

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        return truth, scores.rank(truth)


class MarginReader(DistributionReader):
    """The hinge loss: by how much the true class fails to lead the next by 1."""

    @property
    def needs_distribution(self) -> bool:
        return False

    @property
    def binary_range(self) -> Range:
        return SCORES

    def reduce_binary(self, truth: Ints, scores: Floats) -> Array:
        return np.maximum(1 - scores * (2 * truth - 1), 0.0)

    def reduce_classes(self, truth: Ints, scores: ClassScores) -> tuple[Array, Array]:
        is_rival = np.arange(scores.n_classes) != truth[:, None]
        rival = scores.floats.max(axis=1, where=is_rival, initial=-np.inf)
        return truth, np.maximum(1 - scores.of_class(truth) + rival, 0.0)


def sigmoid(logits: Floats) -> Floats:
    return 1.0 / (1.0 + np.exp(-logits))


def _clipped_surprise(probabilities: Floats) -> Floats:
    return -np.log(np.clip(probabilities, _EPSILON, 1.0 - _EPSILON))
