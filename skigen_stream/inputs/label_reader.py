"""Reads true and predicted labels, the latter perhaps from scores."""

import math
from typing import Any

import attrs
import numpy as np

from ..errors import InputError, Remedy
from ..kernels.arrays import Ints
from .batch import Batch
from .class_reader import ClassReader, binary_layout, read_indicators
from .column import Column
from .ranges import FLAGS, SCORES, Range
from .rows import Layout, Rows, Schema
from .selection import Form, Selection
from .vocabulary import read_labels


@attrs.frozen(kw_only=True)
class LabelReader(ClassReader):
    threshold: float | None = None

    @property
    def two_columns_are_binary(self) -> bool:
        return self.threshold is not None

    @property
    def needs_distribution(self) -> bool:
        return self.threshold is not None

    def layout(self, batch: Batch, form: Form) -> tuple[Layout, int]:
        argument = form.argument
        if self.threshold is None:
            if form.n_classes:
                return Layout.CLASSES, form.n_classes
            if argument == "y_score" or (self.from_logits and batch.y_score is None):
                problem = f"{argument} holds binary scores, and this metric needs labels."
                remedy = Remedy.ONE_HOT if form.has_columns else Remedy.THRESHOLD_OR_LABELS
                raise InputError(problem, remedy)
            return (Layout.MULTILABEL, form.shape[-1]) if form.has_columns else (Layout.LABELS, 1)
        if form.n_classes > 2:
            raise InputError(
                f"threshold is for binary scores, but {argument} has {form.n_classes} classes. "
                "Leave it out to take the best class."
            )
        has_both = argument == "y_pred" and batch.y_score is not None
        would_misread = has_both and (self.from_logits or self.pos_label != 1)
        if would_misread and not batch.column(argument).is_float:
            raise InputError(
                "threshold would cut y_pred, which is of a type for labels, and not y_score. "
                "Leave out threshold to use those labels, or y_pred to cut the scores."
            )
        return binary_layout(form)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        argument = selection.form.argument
        schema = self.fit_schema(schema, *self.layout(selection.batch, selection.form))
        if schema.layout is Layout.LABELS:
            return self._read_labels(schema, selection)
        schema, truth = self.read_truth(schema, selection)
        if self.threshold is not None:
            pred = self.is_positive(self.read_binary_scores(schema, selection)).astype(np.int64)
        elif schema.layout is Layout.CLASSES:
            pred = self.read_class_scores(selection).top
        else:
            pred = read_indicators(selection, argument)
        return Rows.of(selection, schema, truth, pred)

    def _read_labels(self, schema: Schema, selection: Selection) -> Rows:
        labels = read_labels(selection, "y_true")
        if selection.defers_range_check and schema.vocabulary.is_range and labels.names is None:
            predicted = read_labels(selection, "y_pred")
            if predicted.names is None:
                limit = schema.vocabulary.size - 1
                return Rows.of(selection, schema, labels.values, predicted.values, limit)
        schema, truth = self.learn(schema, labels, selection, "y_true")
        grown, pred = self.learn(schema, read_labels(selection, "y_pred"), selection, "y_pred")
        truth = truth if grown.room == schema.room else grown.codes(labels)[0]
        return Rows.of(selection, grown, truth, pred)

    def is_positive(self, scores: Any) -> Any:
        """For float64 scores of NumPy or PyTorch."""
        assert self.threshold is not None
        return scores >= (logit(self.threshold) if self.from_logits else self.threshold)

    def pred_range(self, form: Form, schema: Schema) -> Range | None:
        if form.n_classes:
            return self.class_score_range(form)
        if self.threshold is not None:
            return SCORES
        return FLAGS if form.has_columns else schema.vocabulary.as_range()

    def score_fields(self, n_classes: int) -> set[str] | None:
        return {"highest", "top"} if self.threshold is None else None

    def read_pairs(self, schema: Schema, truth: Ints, pred: Ints) -> tuple[Schema, Ints, Ints]:
        """Codes for the pairs that a device counted. `pred` has labels only if the layout does."""
        has_labels = schema.layout is Layout.LABELS
        seen = np.union1d(truth, pred if has_labels else truth)
        if len(new := seen[schema.vocabulary.find(Column(seen))[0] < 0]):
            schema = self.extended(schema, new)
        pred = schema.codes(Column(pred))[0] if has_labels else pred
        return schema, schema.codes(Column(truth))[0], pred


def logit(probability: float) -> float:
    if probability in (0.0, 1.0):
        return math.inf if probability else -math.inf
    return math.log(probability / (1.0 - probability))
