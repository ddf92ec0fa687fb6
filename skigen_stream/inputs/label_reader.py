"""Reads true and predicted labels, the latter perhaps from scores."""

import math

import attrs
import numpy as np

from ..errors import InputError, Remedy, warn
from ..kernels.arrays import Ints
from .batch import Batch
from .class_reader import ClassReader, binary_layout
from .column import Column
from .constraints import SCORES, Values
from .form import Form
from .labels import read_indicators, read_labels
from .pending_columns import Unreadable
from .ragged import Ragged, Sets
from .rows import Layout, Rows, Schema
from .selection import Selection


@attrs.frozen(kw_only=True)
class LabelReader(ClassReader):
    """Gives the codes of both labels. It takes the best of class scores, or applies `threshold`."""

    threshold: float | None = None

    @property
    def two_columns_are_binary(self) -> bool:
        return self.threshold is not None

    @property
    def needs_distribution(self) -> bool:
        return self.threshold is not None

    def class_score_fields(self, n_classes: int) -> frozenset[str] | None:
        return frozenset({"highest", "top"}) if self.threshold is None else None

    def form(self, batch: Batch) -> Form:
        try:
            return super().form(batch)
        except InputError as error:
            columns = batch.arguments.get("y_true"), batch.arguments.get("y_pred")
            if any(isinstance(column, Unreadable | Ragged | Sets) for column in columns):
                error.sentences = (*error.sentences, Remedy.TAGS)
            raise

    def layout(self, batch: Batch, form: Form) -> tuple[Layout, int]:
        """Return the layout and width of such a batch, or raise if it does not suit `threshold`."""
        if self.threshold is not None:
            self._require_binary_scores(batch, form)
            return binary_layout(form)
        if form.n_classes:
            return Layout.CLASSES, form.n_classes
        if form.argument == "y_score" or (self.from_logits and not batch.has("y_score")):
            raise InputError(
                f"{form.argument} holds binary scores, and this metric needs labels.",
                Remedy.ONE_HOT if form.may_be_one_hot else Remedy.THRESHOLD_OR_LABELS,
            )
        if form.has_columns:
            return Layout.MULTILABEL, form.shape[-1]
        return Layout.LABELS, 1

    def _require_binary_scores(self, batch: Batch, form: Form) -> None:
        if form.n_classes > 2:
            raise InputError(
                f"threshold is for binary scores, but {form.argument} has {form.n_classes} "
                "classes. Leave it out to take the best class."
            )
        has_both = form.argument == "y_pred" and batch.has("y_score")
        # Otherwise the threshold leaves labels of 0 and 1 as they are.
        would_change_labels = self.from_logits or self.pos_label != 1
        if has_both and would_change_labels and not batch.peek("y_pred").is_float:
            raise InputError(
                "threshold would cut y_pred, which is of a type for labels, and not y_score. "
                "Leave out threshold to use those labels, or y_pred to cut the scores."
            )

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        schema = self.fit_schema(schema, *self.layout(selection.batch, selection.form))
        if schema.layout is Layout.LABELS:
            return self._read_two_labels(schema, selection)
        schema, truth = self.read_truth(schema, selection)
        if self.threshold is not None:
            scores = self.read_binary_scores(schema, selection, SCORES)
            pred = self.is_positive(scores).astype(np.int64)
        elif schema.layout is Layout.CLASSES:
            pred = self.checked_class_scores(selection, selection.class_scores()).top
        else:
            pred = read_indicators(selection, selection.form.argument)
        return Rows.of(selection, schema, truth, pred)

    def _read_two_labels(self, schema: Schema, selection: Selection) -> Rows:
        true_labels = read_labels(selection, "y_true")
        vocabulary = schema.vocabulary
        if selection.defers_range_check and vocabulary.is_range and true_labels.names is None:
            predicted = read_labels(selection, "y_pred")
            if predicted.names is None:  # Each label is then its own code, if it is in range.
                self.note_known_labels(schema, selection, "y_true", "y_pred")
                highest = vocabulary.size - 1
                return Rows.of(selection, schema, true_labels.values, predicted.values, highest)
        schema, truth = self.encode(schema, true_labels, selection, "y_true")
        grown, pred = self.encode(schema, read_labels(selection, "y_pred"), selection, "y_pred")
        if grown.room != schema.room:  # The labels were sorted anew, so their codes have changed.
            truth, _ = grown.codes(true_labels)
        self.note_known_labels(grown, selection, "y_true", "y_pred")
        return Rows.of(selection, grown, truth, pred)

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        super().warn_of_misreading(selection, schema)
        # Any scores may be cut, but 0.5 is the threshold of probabilities, or of cosines.
        if self.threshold == 0.5 and not self.from_logits:
            lowest = self.read_binary_scores(schema, selection, SCORES).min()
            if lowest < -1:
                warn(
                    f"The threshold 0.5 cuts scores that are no probabilities ({lowest:.3g} is "
                    "among them).",
                    Remedy.FROM_LOGITS,
                )

    def is_positive(self, scores: Values) -> Values:
        """Mark the float64 scores that reach the threshold, in NumPy or in PyTorch."""
        assert self.threshold is not None
        threshold = logit(self.threshold) if self.from_logits else self.threshold
        return scores >= threshold

    def encode_pairs(self, schema: Schema, truth: Ints, pred: Ints) -> tuple[Schema, Ints, Ints]:
        """Return the schema and the codes for the pairs of labels that a GPU has counted.

        Unless the layout is that of predicted labels, `pred` holds codes already.
        """
        pred_has_labels = schema.layout is Layout.LABELS
        seen = np.union1d(truth, pred) if pred_has_labels else np.unique(truth)
        positions, all_found = schema.vocabulary.find(Column(seen))
        if not all_found:
            schema = self.extended(schema, seen[positions < 0])
        if pred_has_labels:
            pred, _ = schema.codes(Column(pred))
        truth, _ = schema.codes(Column(truth))
        return schema, truth, pred


def logit(probability: float) -> float:
    """Return the log odds of a probability."""
    if probability in (0.0, 1.0):
        return math.inf if probability else -math.inf
    return math.log(probability / (1.0 - probability))
