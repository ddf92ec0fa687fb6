"""Readers of true labels and of scores: one for the positive class, or one for each class."""

from typing import ClassVar

import attrs
import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, Floats
from .batch import Batch
from .class_reader import ClassReader, binary_layout, probability, require_sum_of_one
from .class_scores import ClassScores
from .constraints import NUMBERS, SCORES, Constraint, Constraints
from .form import Form
from .keys import key_numbers
from .labels import read_indicators, read_labels
from .rows import Layout, Rows, Schema
from .selection import Selection
from .vocabulary import mixed_labels

_SOFT_LABEL = Constraint("values outside [0, 1]", ("Soft labels are probabilities.",), 0, 1)


@attrs.frozen(kw_only=True)
class ScoreReader(ClassReader):
    """Gives the truth's codes, and binary scores as `pred` or others as `class_scores`.

    The scores must be probabilities, or logits if `from_logits`.
    """

    optional: bool = False

    prefers = ("y_score", "y_pred")
    reads_prediction: ClassVar[bool] = False  # Whether it reads `y_pred` beside the scores.
    takes_any_binary_score: ClassVar[bool] = False

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        form = selection.form
        if self.optional and not form.n_classes and form.argument == "y_pred":
            zeros = np.zeros(selection.n_samples, np.int64)
            return Rows(self.fit_schema(schema, Layout.LABELS), zeros, zeros, selection)
        return self.read_scores(selection, schema)

    def is_skipped(self, schema: Schema) -> bool:
        return schema.layout is Layout.LABELS

    def read_scores(self, selection: Selection, schema: Schema | None) -> Rows:
        form = selection.form
        if form.n_classes and not self._is_binary(form.n_classes):
            schema = self.fit_schema(schema, Layout.CLASSES, form.n_classes)
            schema, truth = self.read_truth(schema, selection)
            scores = self.checked_class_scores(selection, selection.class_scores())
            return self.rows_of_class_scores(selection, schema, truth, scores)
        schema = self.fit_schema(schema, *binary_layout(form))
        schema, truth = self.read_truth(schema, selection)
        pred = self.read_binary_scores(schema, selection, self.binary_constraints(form))
        return Rows.of(selection, schema, truth, pred)

    def rows_of_class_scores(
        self, selection: Selection, schema: Schema, truth: Array, scores: ClassScores
    ) -> Rows:
        rows = Rows.of(selection, schema, truth, scores.highest)
        rows.class_scores = scores
        return rows

    def binary_constraints(self, form: Form) -> Constraints:
        """Return the rules for a single score a sample."""
        if self.from_logits or self.takes_any_binary_score:
            return SCORES
        return *SCORES, probability(form)

    def _is_binary(self, n_classes: int) -> bool:
        return n_classes == 2 and self.two_columns_are_binary

    def class_score_fields(self, n_classes: int) -> frozenset[str] | None:
        if self._is_binary(n_classes):
            return None
        if not self.needs_distribution:
            return frozenset({"highest"})
        return frozenset(
            {"highest", "rest"} if self.from_logits else {"highest", "lowest", "total"}
        )


class RankingReader(ScoreReader):
    """Gives every score as `pred`, on a scale that orders each column as probabilities would."""

    takes_any_binary_score = True

    def rows_of_class_scores(
        self, selection: Selection, schema: Schema, truth: Array, scores: ClassScores
    ) -> Rows:
        pred = scores.log_odds() if self.from_logits else scores.floats
        return Rows.of(selection, schema, truth, pred)

    def class_score_fields(self, n_classes: int) -> None:
        return None


class StatedConfidenceReader(ScoreReader):
    """Gives whether the label in `y_pred` was right, and its probability, which is `y_score`."""

    reads_prediction = True

    def form(self, batch: Batch) -> Form:
        if self.multilabel:
            raise InputError("A stated confidence is for one label a sample. Leave out multilabel.")
        truth = batch.peek("y_true").shape
        self.same_shape_form(batch, "y_pred", truth, batch.peek("y_pred").shape)
        return self.same_shape_form(batch, "y_score", truth, batch.peek("y_score").shape)

    def positive_label(self, layout: Layout, width: int) -> None:
        return None

    def read_scores(self, selection: Selection, schema: Schema | None) -> Rows:
        truth, pred = read_labels(selection, "y_true"), read_labels(selection, "y_pred")
        if (truth.names is None) != (pred.names is None):
            raise mixed_labels(truth.objects().flat[0], pred.objects().flat[0])
        scores = selection.numbers("y_score", self.binary_constraints(selection.form))
        is_right = np.asarray(key_numbers(truth) == key_numbers(pred), np.int64)
        schema = self.fit_schema(schema, *binary_layout(selection.form))
        return Rows.of(selection, schema, is_right, scores)


class DistributionReader(ScoreReader):
    """Reads a whole distribution, so a 2-D truth is one-hot and no class is the positive one."""

    @property
    def two_columns_are_binary(self) -> bool:
        return False

    @property
    def pools_labels(self) -> bool:
        return True

    def read_scores(self, selection: Selection, schema: Schema | None) -> Rows:
        if not selection.form.has_columns:
            return super().read_scores(selection, schema)
        schema = self.fit_schema(schema, Layout.CLASSES, selection.form.shape[-1])
        indicators = read_indicators(selection, "y_true")
        scores = self.read_whole_rows(selection)
        n_ones = indicators.sum(axis=1)
        remedy = "For multilabel data pass flatten=True, which makes every element a binary sample."
        selection.refuse(n_ones != 1, "y_true", "rows that are not one-hot", n_ones, remedy)
        return self.rows_of_class_scores(selection, schema, indicators.argmax(axis=1), scores)

    def read_whole_rows(self, selection: Selection) -> ClassScores:
        """Read scores beside a truth with a column a class. It leaves one weight for each row."""
        keep, weight = selection.keep, selection.weight
        selection.batch.log.forbid_queueing()
        is_cut = keep is not None and not keep.all()
        if is_cut or (weight is not None and (weight != weight[:, :1]).any()):
            raise InputError(
                "A one-hot row is one sample, so it is kept and weighted whole. "
                "To make every element a binary sample, pass flatten=True."
            )
        selection.keep = None
        selection.weight = None if weight is None else weight[:, 0].copy()
        scores = selection.numbers(selection.form.argument, ())
        selection.refuse_missing(np.isnan(scores), selection.form.argument)
        return self.checked_class_scores(selection, ClassScores(scores))


class RankReader(DistributionReader):
    """Reads class scores of which only the order counts."""

    @property
    def needs_distribution(self) -> bool:
        return False


class MarginReader(RankReader):
    """Reads decision values, such as those of a support vector machine."""

    takes_any_binary_score = True


class SoftLabelReader(DistributionReader):
    """Reads a truth that is itself a probability, or a distribution over the columns."""

    def read_scores(self, selection: Selection, schema: Schema | None) -> Rows:
        form = selection.form
        if form.n_classes:
            raise InputError(
                f"With soft_labels, y_true needs the shape of {form.argument}: a probability for "
                "each score. For labels, leave out soft_labels."
            )
        truth = selection.numbers("y_true", (*NUMBERS, _SOFT_LABEL))
        if not form.has_columns:
            schema = self.fit_schema(schema, Layout.BINARY)
            pred = selection.numbers(form.argument, self.binary_constraints(form))
            return Rows.of(selection, schema, truth, pred)
        schema = self.fit_schema(schema, Layout.CLASSES, form.shape[-1])
        scores = self.read_whole_rows(selection)
        remedy = "To make every element a binary sample, pass flatten=True."
        require_sum_of_one(selection, "y_true", truth.sum(axis=1), remedy)
        return self.rows_of_class_scores(selection, schema, truth, scores)

    def class_score_fields(self, n_classes: int) -> None:
        return None


def sigmoid(logits: Floats) -> Floats:
    return 1.0 / (1.0 + np.exp(-logits))
