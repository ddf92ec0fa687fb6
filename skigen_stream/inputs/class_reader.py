"""What label and score readers share: finding the class axis, and coding the true labels."""

from functools import partial

import attrs
import numpy as np

from ..errors import InputError, Remedy, warn
from ..kernels.arrays import Array, Bools, Floats, Ints
from . import one_hot
from .batch import Batch
from .class_scores import ClassScores
from .column import Column
from .containers import shape_of
from .ranges import FLAGS, LARGEST_FLOAT, PROBABILITIES, SCORES, Range
from .reader import Reader, require_layout, squeezed
from .rows import NO_LABELS, Layout, Schema
from .selection import Form, Selection
from .vocabulary import Label, Vocabulary, mixed_labels, read_labels, unknown_labels

# Wide enough for probabilities in half precision, or rounded for a file.
SUM_TOLERANCE = 1e-2


@attrs.frozen(kw_only=True)
class ClassReader(Reader):
    labels: tuple[Label, ...] | None = None
    class_axis: int | None = None
    from_logits: bool = False
    pos_label: Label = 1
    one_hot: bool = False

    @property
    def reads_as_given(self) -> bool:
        return not self.one_hot

    def prepared(self, batch: Batch) -> Batch:
        if not self.one_hot:
            return batch
        return one_hot.decoded(batch, self.argument(batch), self.class_axis, self.labels)

    def select(self, batch: Batch, form: Form) -> Selection:
        selection = super().select(batch, form)
        if self.one_hot and selection.n_samples:
            one_hot.refuse_faults(selection)
        return selection

    @property
    def has_fixed_labels(self) -> bool:
        return self.labels is not None

    @property
    def two_columns_are_binary(self) -> bool:
        return True

    @property
    def needs_distribution(self) -> bool:
        """Whether class scores must be logits or probabilities. Else only their order counts."""
        return True

    def form(self, batch: Batch) -> Form:
        argument = self.argument(batch)
        truth, pred = batch.column("y_true").shape, batch.column(argument).shape
        axis = class_axis_of(truth, pred, self.class_axis) if len(pred) > 1 else None
        if axis is None and (truth != pred or (not self.flatten and len(truth) > 2)):
            truth = without_unit_axis(truth, self.class_axis)
            axis = class_axis_of(truth, pred, self.class_axis) if len(pred) > 1 else None
        if axis is None or not truth[0]:
            return self.same_shape_form(batch, argument, truth, pred)
        if not pred[axis]:
            shown = batch.shown(pred)
            raise InputError(f"{argument} has shape {shown}. It needs a column a class.")
        n_classes = pred[axis] if pred[axis] > 1 else 0
        return Form(argument, pred[:axis] + pred[axis + 1 :], False, axis, n_classes)

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        if schema.layout is Layout.MULTILABEL:
            positions = tuple(range(schema.width))
            if self.labels != positions and set(self.labels or ()) == set(positions):
                warn(
                    f"Column i is named labels[i], so the first is class {schema.classes[0]}. "
                    "To pick or reorder columns, as labels does in scikit-learn, pass average_over."
                )
        elif (axis := self.class_axis) is not None and selection.form.class_axis is None:
            truth = selection.batch.column("y_true")
            has_axis = -len(truth.shape) <= axis < len(truth.shape) > 1 and truth.shape[axis] > 1
            if has_axis and truth.names is None and _is_all_one_hot(axis, truth.values):
                warn(
                    "y_true is one-hot along class_axis, but each of its elements is scored as a "
                    "yes or no. To score each sample's class, pass one_hot=True; if elements are "
                    "meant, leave out class_axis."
                )

    def samples_come_first(self, batch: Batch) -> bool:
        if self.class_axis is None:
            return True
        argument = self.argument(batch)
        return self.class_axis not in (0, -len(shape_of(getattr(batch, argument), argument)))

    def value_ranges(self, form: Form, schema: Schema) -> list[tuple[str, Range]] | None:
        truth = FLAGS if schema.layout is Layout.MULTILABEL else schema.vocabulary.as_range()
        if self.one_hot:
            if schema.layout is not Layout.CLASSES:
                return None
            truth = Range(test=partial(_is_all_one_hot, self.class_axis or -1))
        pred = self.pred_range(form, schema)
        return None if pred is None else [("y_true", truth), (form.argument, pred)]

    def pred_range(self, form: Form, schema: Schema) -> Range | None:
        raise NotImplementedError

    def score_fields(self, n_classes: int) -> set[str] | None:
        """What it asks of `ClassScores`, which a device can work out; None if it needs them all."""
        return None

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
                "Name every column, in order.",
                Remedy.AVERAGE_FEWER,
            )
        if positive is None or not vocabulary.size:
            return
        if vocabulary.size - (positive in vocabulary) > 1:
            raise InputError(
                "Binary scores need a positive label and at most one other label, but",
                Remedy.POS_LABEL_IS,
                f"{positive!r} and the labels are {vocabulary.preview()}.",
                Remedy.POS_LABEL,
                "For more than two classes, pass a column of scores a class.",
                Remedy.CONFIDENCE,
            )
        if vocabulary.is_text != isinstance(positive, str):
            raise mixed_labels(vocabulary.labels[0], positive)

    def learn(
        self, schema: Schema, labels: Column, selection: Selection, argument: str
    ) -> tuple[Schema, Ints]:
        """The labels' codes, and the schema, grown if they were new and that is allowed."""
        codes, all_found = schema.codes(labels)
        if all_found:
            return schema, codes
        if self._is_closed(schema):
            selection.refuse(
                codes < 0,
                argument,
                "unknown labels",
                labels.objects(),
                f"The classes are {schema.vocabulary.preview()}.",
                Remedy.NAME_COLUMNS if self.labels is None else Remedy.ADD_LABEL,
                *[Remedy.IGNORE_LABEL] * (argument == "y_true"),
            )
        grown = self.extended(schema, unknown_labels(labels, codes, selection, argument))
        return grown, grown.codes(labels)[0]

    def extended(self, schema: Schema, new_labels: Array) -> Schema:
        if self._is_closed(schema):
            raise InputError(f"The classes are {schema.vocabulary.preview()}.")
        grown = schema.with_labels(schema.vocabulary.extended(new_labels))
        self.check_schema(grown)
        return grown

    def _is_closed(self, schema: Schema) -> bool:
        return self.labels is not None or schema.layout is Layout.CLASSES

    def read_truth(self, schema: Schema, selection: Selection) -> tuple[Schema, Ints]:
        """The codes of the true labels."""
        if schema.layout is Layout.MULTILABEL:
            return schema, read_indicators(selection, "y_true")
        return self.learn(schema, read_labels(selection, "y_true"), selection, "y_true")

    def read_binary_scores(self, schema: Schema, selection: Selection) -> Floats:
        """The positive class's score, from its own column or from two."""
        if not selection.form.n_classes:
            return selection.numbers(selection.form.argument, SCORES.highest)
        scores = self.read_class_scores(selection).floats
        own = schema.vocabulary.position(self.pos_label)
        if not self.from_logits:
            return np.ascontiguousarray(scores[:, own])
        return np.clip(scores[:, own] - scores[:, 1 - own], -LARGEST_FLOAT, LARGEST_FLOAT)

    def read_class_scores(
        self, selection: Selection, scores: ClassScores | None = None
    ) -> ClassScores:
        scores, argument = scores or selection.class_scores(), selection.form.argument
        highest = scores.highest
        selection.refuse_missing(np.isnan(highest), argument)
        if not self.needs_distribution:
            return scores
        selection.refuse(
            np.isinf(highest), argument, "infinite values", highest, Remedy.MEND_OR_MASK
        )
        if not self.from_logits:
            require_probabilities(selection, scores.lowest)
            require_probabilities(selection, highest)
            problem = "rows that do not sum to 1"
            remedy = Remedy.FROM_LOGITS, *[Remedy.COMPARE] * (scores.n_classes == 2)
            selection.refuse(_is_off(scores), argument, problem, scores.total, *remedy)
        return scores

    def class_score_range(self, form: Form) -> Range:
        if not self.needs_distribution:
            return Range()
        if self.from_logits:
            return SCORES
        return PROBABILITIES._replace(test=partial(_sum_to_one, form.class_axis or -1))


def _is_off(scores: ClassScores) -> Bools:
    return np.abs(scores.total - 1.0) > SUM_TOLERANCE


def _sum_to_one(axis: int, values: Array) -> bool:
    return not np.count_nonzero(_is_off(ClassScores.of(Column(values), axis, "")))


def _is_all_one_hot(axis: int, values: Array) -> bool:
    return bool(one_hot.is_one_hot(values, axis).all())


def without_unit_axis(shape: tuple[int, ...], axis: int | None) -> tuple[int, ...]:
    """A class axis of size 1 is as good as none."""
    if axis is None or not -len(shape) <= axis < len(shape) > 1 or shape[axis] != 1:
        return shape
    return shape[:axis] + shape[axis:][1:]


def binary_layout(form: Form) -> tuple[Layout, int]:
    """For scores that each stand for one yes or no."""
    if form.n_classes:
        return Layout.CLASSES, 2
    return (Layout.MULTILABEL, form.shape[-1]) if form.has_columns else (Layout.BINARY, 1)


def class_axis_of(truth: tuple[int, ...], pred: tuple[int, ...], stated: int | None) -> int | None:
    """The axis that `pred` has beyond the truth's; None unless it is shaped as class scores."""
    axis = -1 if stated is None else stated
    axis += len(pred) * (axis < 0)
    rest = pred[:axis] + pred[axis + 1 :]
    return axis if 0 <= axis < len(pred) and rest in (truth, squeezed(truth)) else None


def read_indicators(selection: Selection, argument: str) -> Ints:
    labels = read_labels(selection, argument)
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


def require_probabilities(selection: Selection, scores: Floats) -> None:
    if scores.min() < PROBABILITIES.lowest or scores.max() > PROBABILITIES.highest:
        outside, problem = ~PROBABILITIES.holds(scores), "probabilities outside [0, 1]"
        other = Remedy.COMPARE if selection.form.n_classes == 2 else Remedy.RAW_SCORES
        argument = selection.form.argument
        selection.refuse(outside, argument, problem, scores, Remedy.FROM_LOGITS, other)
