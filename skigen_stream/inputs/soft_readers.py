"""Readers of a truth that is itself a probability, or a distribution over the columns."""

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Floats
from .class_reader import SUM_TOLERANCE, require_probabilities
from .class_scores import ClassScores
from .ranges import NUMBERS, SCORES
from .rows import Layout, Rows, Schema
from .score_readers import DistanceReader, DistributionReader, SurpriseReader, sigmoid
from .selection import Form, Selection


class _SoftReader(DistributionReader):
    def read_scores(self, selection: Selection, schema: Schema | None) -> Rows:
        form = selection.form
        if form.n_classes:
            raise InputError(
                f"With soft_labels, y_true needs the shape of {form.argument}: a probability for "
                "each score. For labels, leave out soft_labels."
            )
        truth = selection.numbers("y_true", NUMBERS.highest)
        remedy = "Soft labels are probabilities."
        selection.refuse(
            (truth < 0) | (truth > 1), "y_true", "values outside [0, 1]", truth, remedy
        )
        if form.has_columns:
            schema = self.fit_schema(schema, Layout.CLASSES, form.shape[-1])
            scores, total = self.read_whole_rows(selection), truth.sum(axis=1)
            remedy = "To make every element a binary sample, pass flatten=True."
            is_off = np.abs(total - 1) > SUM_TOLERANCE
            selection.refuse(is_off, "y_true", "rows that do not sum to 1", total, remedy)
            losses = self.of_classes(truth, scores)
        else:
            schema, own = (
                self.fit_schema(schema, Layout.BINARY),
                selection.numbers(form.argument, SCORES.highest),
            )
            if not self.from_logits:
                require_probabilities(selection, own)
            losses = self.of_binary(truth, own)
        return Rows.of(selection, schema, losses, losses)

    def of_binary(self, truth: Floats, scores: Floats) -> Floats:
        raise NotImplementedError

    def of_classes(self, truth: Floats, scores: ClassScores) -> Floats:
        raise NotImplementedError

    def value_ranges(self, form: Form, schema: Schema) -> None:
        return None

    def score_fields(self, n_classes: int) -> None:
        return None


class SoftSurpriseReader(_SoftReader, SurpriseReader):
    """The expected surprise."""

    def of_binary(self, truth: Floats, scores: Floats) -> Floats:
        no, yes = (self.reduce_binary(np.full(len(truth), side), scores) for side in (0, 1))
        return np.asarray((1 - truth) * no + truth * yes)

    def of_classes(self, truth: Floats, scores: ClassScores) -> Floats:
        surprises = self.surprise(scores.floats.T, scores).T
        return np.asarray(np.where(truth > 0, truth * surprises, 0.0).sum(axis=1))


class SoftDistanceReader(_SoftReader, DistanceReader):
    def of_binary(self, truth: Floats, scores: Floats) -> Floats:
        return 2.0 * ((sigmoid(scores) if self.from_logits else scores) - truth) ** 2

    def of_classes(self, truth: Floats, scores: ClassScores) -> Floats:
        return np.asarray(((scores.probabilities(self.from_logits) - truth) ** 2).sum(axis=1))
