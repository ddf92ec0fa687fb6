"""Reads true and predicted labels, the latter perhaps from scores."""

import math

import attrs
import numpy as np

from ..arrays import Ints
from ..errors import InputError
from .batch import Batch
from .class_reader import ANY_SCORE, ClassReader, binary_ranges, read_indicators
from .class_scores import ClassScores
from .reader import Range
from .rows import Layout, Rows, Schema
from .selection import Selection
from .vocabulary import read_labels


@attrs.frozen(kw_only=True)
class LabelReader(ClassReader):
    threshold: float | None = None

    @property
    def two_columns_are_binary(self) -> bool:
        return self.threshold is not None

    def read(self, batch: Batch, schema: Schema | None) -> Rows | None:
        argument = "y_score" if batch.y_pred is None and batch.y_score is not None else "y_pred"
        selection, scores = self.select_scores(batch, argument)
        if not selection.n_samples:
            return None
        if self.threshold is not None:
            schema, truth, pred = self._cut(schema, selection, scores, argument, self.threshold)
        elif scores is not None:
            schema = self.fit_schema(schema, Layout.CLASSES, scores.n_classes)
            schema, truth = self.read_truth(schema, selection)
            selection.refuse_missing(np.isnan(scores.highest), argument)
            pred = scores.top
        elif argument == "y_score" or (self.from_logits and batch.y_score is None):
            raise InputError(
                f"{argument} holds binary scores, and this metric needs labels. "
                "Pass threshold=0.5, or pass labels as y_pred beside y_score."
            )
        else:
            schema, truth, pred = self._read_labels(schema, selection)
        return Rows(schema, truth, pred, selection.weight, selection.keep, selection)

    def passes_through(self, schema: Schema) -> bool:
        return self.threshold is None

    def safe_ranges(self, schema: Schema) -> tuple[Range, Range] | None:
        if schema.layout is Layout.LABELS and schema.vocabulary.is_range and not self.from_logits:
            return (Range(0, schema.vocabulary.size - 1, is_whole=True),) * 2
        return binary_ranges(schema, ANY_SCORE)

    def _read_labels(self, schema: Schema | None, kept: Selection) -> tuple[Schema, Ints, Ints]:
        column = kept.batch.column("y_pred")
        if kept.has_columns:
            schema = self.fit_schema(schema, Layout.MULTILABEL, kept.shape[1])
            return *self.read_truth(schema, kept), read_indicators(column, kept, "y_pred")
        schema, truth = self.read_truth(self.fit_schema(schema, Layout.LABELS), kept)
        grown, pred = self.learn(schema, read_labels(column, kept, "y_pred"), kept, "y_pred")
        return grown, truth if grown is schema else grown.positions_of(schema)[truth], pred

    def _cut(
        self,
        schema: Schema | None,
        selection: Selection,
        scores: ClassScores | None,
        argument: str,
        threshold: float,
    ) -> tuple[Schema, Ints, Ints]:
        if scores is not None and scores.n_classes > 2:
            raise InputError(
                f"threshold is for binary scores, but {argument} has {scores.n_classes} classes. "
                "Leave it out to take the best class."
            )
        batch = selection.batch
        has_both = argument == "y_pred" and batch.y_score is not None
        is_whole = batch.column(argument).values.dtype.kind != "f"
        if has_both and is_whole and (self.from_logits or self.pos_label != 1):
            raise InputError(
                "threshold would cut y_pred, which is of a type for labels, and not y_score. "
                "Leave out threshold to use those labels, or y_pred to cut the scores."
            )
        schema = self.fit_binary_schema(schema, selection, scores)
        schema, truth = self.read_truth(schema, selection)
        values = self.read_binary_scores(schema, selection, scores, argument)
        positive = values >= (logit(threshold) if self.from_logits else threshold)
        return schema, truth, positive.astype(np.int64)


def logit(probability: float) -> float:
    if probability in (0.0, 1.0):
        return math.inf if probability else -math.inf
    return math.log(probability / (1.0 - probability))
