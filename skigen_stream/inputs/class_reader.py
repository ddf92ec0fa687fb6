"""What label and score readers share: finding the class axis, and coding the true labels."""

import attrs
import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from .batch import Batch
from .class_scores import ClassScores
from .column import Column
from .reader import Range, Reader, require_layout, squeezed
from .rows import NO_LABELS, Layout, Schema
from .selection import Selection
from .vocabulary import Label, Vocabulary, mixed_labels, read_labels, unknown_labels

LARGEST_FLOAT = float(np.finfo(np.float64).max)
ANY_SCORE = Range(-LARGEST_FLOAT, LARGEST_FLOAT)

# Wide enough for probabilities in half precision, or rounded for a file.
SUM_TOLERANCE = 1e-2

LOGITS_REMEDY = "If these are logits, pass from_logits=True."


@attrs.frozen(kw_only=True)
class ClassReader(Reader):
    labels: tuple[Label, ...] | None = None
    class_axis: int | None = None
    from_logits: bool = False
    pos_label: Label = 1

    @property
    def has_fixed_labels(self) -> bool:
        return self.labels is not None

    def select_scores(self, batch: Batch, argument: str) -> tuple[Selection, ClassScores | None]:
        """The selection, and the kept class scores unless `argument` has one value a sample."""
        truth, pred = batch.column("y_true"), batch.column(argument)
        axis = class_axis_of(truth.shape, pred.shape, self.class_axis)
        if axis is None or not truth.shape[0]:
            return self.select_same_shape(batch, argument), None
        shape = pred.shape[:axis] + pred.shape[axis + 1 :]
        if not pred.shape[axis]:
            raise InputError(f"{argument} has shape {pred.shape}. It needs a column a class.")
        masked = None if pred.masked is None else np.asarray(pred.masked.any(axis=axis))
        selection = self.select(batch, shape, False, masked)
        if pred.shape[axis] == 1:
            return selection, None
        scores = batch.class_scores(argument, axis)
        return selection, scores if selection.source is None else scores.take(selection.source)

    @property
    def two_columns_are_binary(self) -> bool:
        return True

    def positive_label(self, layout: Layout, width: int) -> Label | None:
        two_columns = layout is Layout.CLASSES and width == 2 and self.two_columns_are_binary
        return self.pos_label if layout is Layout.BINARY or two_columns else None

    def fit_schema(self, schema: Schema | None, layout: Layout, width: int = 1) -> Schema:
        """The stream's schema if it has this layout; a first one if the stream has none."""
        if schema is not None:
            require_layout(schema, layout, width)
            return schema
        vocabulary = NO_LABELS if width == 1 else Vocabulary(np.arange(width))
        if self.labels is not None:
            vocabulary = Vocabulary(self.labels)
        schema = Schema(layout, width, vocabulary, self.positive_label(layout, width))
        self.check_schema(schema)
        return schema

    def fit_binary_schema(
        self, schema: Schema | None, selection: Selection, scores: ClassScores | None
    ) -> Schema:
        """The schema for scores that each stand for one yes or no."""
        if scores is not None:
            return self.fit_schema(schema, Layout.CLASSES, 2)
        if selection.has_columns:
            return self.fit_schema(schema, Layout.MULTILABEL, selection.shape[1])
        return self.fit_schema(schema, Layout.BINARY)

    def check_schema(self, schema: Schema) -> None:
        vocabulary, positive = schema.vocabulary, schema.positive
        has_columns = schema.layout in (Layout.CLASSES, Layout.MULTILABEL)
        if (
            schema.layout is Layout.VALUES
            or has_columns != (schema.width > 1)
            or positive != self.positive_label(schema.layout, schema.width)
        ):
            raise InputError(f"{schema} are not what this metric reads.")
        if self.labels is not None and tuple(vocabulary.labels.tolist()) != self.labels:
            raise InputError(f"The labels {vocabulary.preview()} are not those of labels=.")
        if schema.width > 1 and vocabulary.size != schema.width:
            raise InputError(
                f"There are {schema.width} columns, but labels names {vocabulary.size}. "
                "Name every column, in order. To average fewer classes, pass average_over."
            )
        if positive is None or not vocabulary.size:
            return
        if vocabulary.size - (positive in vocabulary) > 1:
            raise InputError(
                f"Binary scores need pos_label and at most one other label, but pos_label is "
                f"{positive!r} and the labels are {vocabulary.preview()}. Pass the pos_label that "
                "the scores belong to; for more than two classes, pass a column of scores a class."
            )
        if vocabulary.is_text != isinstance(positive, str):
            raise mixed_labels(vocabulary.labels[0], positive)

    def learn(
        self, schema: Schema, labels: Column, selection: Selection, argument: str
    ) -> tuple[Schema, Ints]:
        """The labels' positions, and the schema, grown if they were new and that is allowed."""
        codes, all_found = schema.vocabulary.find(labels)
        if all_found:
            return schema, codes
        if self.labels is not None or schema.layout is Layout.CLASSES:
            how = (
                "Name the columns with labels=[...]" if self.labels is None else "Add it to labels"
            )
            how += ", or drop its rows with ignore_index" * (argument == "y_true")
            remedy = f"The classes are {schema.vocabulary.preview()}. {how}."
            selection.refuse(codes < 0, argument, "unknown labels", labels.objects(), remedy)
        vocabulary = schema.vocabulary.union(unknown_labels(labels, codes, selection, argument))
        grown = attrs.evolve(schema, vocabulary=vocabulary)
        self.check_schema(grown)
        return grown, vocabulary.find(labels)[0]

    def read_truth(self, schema: Schema, selection: Selection) -> tuple[Schema, Ints]:
        """The codes of the true labels."""
        column = selection.batch.column("y_true")
        if schema.layout is Layout.MULTILABEL:
            return schema, read_indicators(column, selection, "y_true")
        labels = read_labels(column, selection, "y_true")
        schema, codes = self.learn(schema, labels, selection, "y_true")
        if schema.positive is not None:
            position = schema.vocabulary.position(schema.positive)
            codes = codes if position == 1 else (codes == position).astype(np.int64)
        return schema, codes

    def read_binary_scores(
        self, schema: Schema, selection: Selection, scores: ClassScores | None, argument: str
    ) -> Floats:
        """The positive class's score, from its own column or from two."""
        if scores is None:
            return selection.numbers(selection.batch.column(argument), argument, LARGEST_FLOAT)
        self.check_distribution(selection, scores, argument)
        own = schema.vocabulary.position(self.pos_label)
        if not self.from_logits:
            return np.ascontiguousarray(scores.floats[:, own])
        with np.errstate(over="ignore"):
            logits = scores.floats[:, own] - scores.floats[:, 1 - own]
        return np.clip(logits, -LARGEST_FLOAT, LARGEST_FLOAT)

    def check_distribution(self, selection: Selection, scores: ClassScores, argument: str) -> None:
        """Class scores must be logits, or probabilities that sum to 1."""
        highest = scores.highest
        selection.refuse_missing(np.isnan(highest), argument)
        remedy = "Mend those rows, or drop them with mask."
        selection.refuse(np.isinf(highest), argument, "infinite values", highest, remedy)
        if not self.from_logits:
            require_probabilities(selection, scores.lowest, argument)
            require_probabilities(selection, highest, argument)
            off = np.abs(scores.total - 1.0) > SUM_TOLERANCE
            selection.refuse(
                off, argument, "rows that do not sum to 1", scores.total, LOGITS_REMEDY
            )


def binary_ranges(schema: Schema, scores: Range) -> tuple[Range, Range] | None:
    """Safe ranges for binary scores, once both 0 and 1 are known labels."""
    has_both = schema.vocabulary.is_range and schema.vocabulary.size == 2
    return (
        (Range(0, 1, is_whole=True), scores)
        if schema.layout is Layout.BINARY and has_both
        else None
    )


def class_axis_of(truth: tuple[int, ...], pred: tuple[int, ...], stated: int | None) -> int | None:
    """The axis that `pred` has beyond the truth's; None unless it is shaped as class scores."""
    axis = -1 if stated is None else stated
    axis += len(pred) * (axis < 0)
    rest = pred[:axis] + pred[axis + 1 :]
    return axis if 0 <= axis < len(pred) and rest in (truth, squeezed(truth)) else None


def read_indicators(column: Column, selection: Selection, argument: str) -> Ints:
    labels = read_labels(column, selection, argument)
    if labels.names is not None or labels.values.view(np.uint64).max() > 1:
        values = labels.objects()
        remedy = (
            "Two-dimensional labels are multilabel indicators. "
            "To make every element a sample, pass flatten=True."
        )
        odd = (values != 0) & (values != 1)
        selection.refuse(odd, argument, "values other than 0 and 1", values, remedy)
        return np.asarray(values == 1, np.int64)
    return labels.values


def require_probabilities(selection: Selection, scores: Floats, argument: str) -> None:
    if scores.min() < 0 or scores.max() > 1:
        outside = (scores < 0) | (scores > 1)
        selection.refuse(outside, argument, "probabilities outside [0, 1]", scores, LOGITS_REMEDY)
