"""What label and score readers share: finding the class axis, and coding the true labels."""

from functools import cache, partial

import attrs
import numpy as np

from ..errors import InputError, Remedy, Sentence, warn
from ..kernels.arrays import Array, Bools, Floats, Ints
from . import one_hot
from .batch import Batch
from .class_scores import ClassScores
from .column import Column, Shape
from .constraints import LARGEST_FLOAT, NOT_MISSING, SCORES, Constraint, Constraints, common_range
from .form import Form, LabelAxis, squeezed
from .labels import read_indicators, read_labels, unknown_labels
from .reader import Reader, require_layout
from .rows import NO_LABELS, Layout, Schema
from .selection import Selection
from .vocabulary import Label, Vocabulary, mixed_labels

# Wide enough for probabilities in half precision, or rounded for a file. The little extra keeps
# a sum such as 0.99 clear of the limit, where the order of adding would decide.
_SUM_TOLERANCE = 1e-2 + 1e-7

_FOR_MASKS = "If each index of class_axis is a label of its own, as in masks, pass multilabel=True."


@attrs.frozen(kw_only=True)
class ClassReader(Reader):
    """Reads a truth of labels, and predictions that may be scores for each class."""

    labels: tuple[Label, ...] | None = None
    class_axis: int | None = None
    from_logits: bool = False
    pos_label: Label = 1
    one_hot: bool = False
    multilabel: bool = False

    other_readings_of_many_axes = (_FOR_MASKS,)

    @property
    def has_fixed_labels(self) -> bool:
        return self.labels is not None

    @property
    def two_columns_are_binary(self) -> bool:
        """Return whether it reads scores for two classes as one score, that of `pos_label`."""
        return True

    @property
    def needs_distribution(self) -> bool:
        """Return whether class scores must be logits or probabilities. Else only order counts."""
        return True

    @property
    def pools_labels(self) -> bool:
        """Return whether `multilabel` makes each element a binary sample, and not each row."""
        return False

    def class_score_fields(self, n_classes: int) -> frozenset[str] | None:
        """Return the members of `ClassScores` that it uses, or None if it needs every score."""
        return None

    # Shapes

    def form(self, batch: Batch) -> Form:
        argument = self.argument(batch)
        truth, pred = batch.peek("y_true").shape, batch.peek(argument).shape
        if self.multilabel:
            return self._multilabel_form(batch, argument, truth, pred)
        axis = _class_axis_of(truth, pred, self.class_axis)
        is_elementwise = truth == pred and (self.flatten or len(truth) <= 2)
        if axis is None and not is_elementwise:
            truth = _without_unit_axis(truth, self.class_axis)
            axis = _class_axis_of(truth, pred, self.class_axis)
        if axis is None or not truth[0]:
            return self.same_shape_form(batch, argument, truth, pred)
        if not pred[axis]:
            shown = batch.shown(pred)
            raise InputError(f"{argument} has shape {shown}. It needs a column a class.")
        n_classes = pred[axis] if pred[axis] > 1 else 0
        return Form(argument, pred[:axis] + pred[axis + 1 :], False, axis, n_classes)

    def _multilabel_form(self, batch: Batch, argument: str, truth: Shape, pred: Shape) -> Form:
        axis = self.one_hot_axis
        if truth != pred or not one_hot.has_axis(truth, axis):
            if not truth[0] and not pred[0]:
                return Form(argument, (0,), has_columns=False)
            raise InputError(
                f"y_true has shape {batch.shown(truth)} and {argument} has shape "
                f"{batch.shown(pred)}. With multilabel=True they need one shape, with the labels "
                f"along axis {axis} (class_axis) and the samples along the others. "
                "For a truth of class numbers, leave out multilabel."
            )
        labels = LabelAxis(axis % len(truth), truth)
        if not labels.axis and self.n_item_axes(batch):
            raise InputError(
                "The first axis runs over the items, so it cannot be class_axis too. "
                "Give a single image a first axis of length 1, and pass class_axis=1."
            )
        n_labels = truth[labels.axis]
        if not n_labels and truth[0]:
            raise InputError(f"y_true has shape {batch.shown(truth)}. It needs at least one label.")
        shape = (*labels.sample_shape, n_labels)
        return Form(argument, shape, has_columns=not self.pools_labels, label_axis=labels)

    def samples_come_first(self, batch: Batch) -> bool:
        if self.class_axis is None:
            return True
        n_axes = len(getattr(batch.arguments.get(self.argument(batch)), "shape", ()))
        return self.class_axis not in (0, -n_axes)

    @property
    def one_hot_axis(self) -> int:
        """Return the axis of a one-hot truth that runs over the classes."""
        return -1 if self.class_axis is None else self.class_axis

    def select(self, batch: Batch) -> Selection:
        if self.multilabel:
            return self._select_with_labels_last(batch)
        if not self.one_hot or not batch.peek("y_true").shape[0]:
            return super().select(batch)
        truth = one_hot.decode(batch, self.argument(batch), self.one_hot_axis, self.labels)
        selection = super().select(batch.with_columns({"y_true": truth.labels}))
        selection.ignored_truth = None  # It is a label, and so no value of the argument itself.
        if selection.n_samples:
            one_hot.require_one_hot(selection, truth, self.one_hot_axis)
        selection.truth_is_derived = True
        return selection

    def _select_with_labels_last(self, batch: Batch) -> Selection:
        form = self.form(batch)
        labels = form.label_axis
        if labels is not None and not labels.is_last:
            names = "y_true", form.argument
            batch = batch.with_columns(
                {name: batch.column(name).with_axis_last(labels.axis) for name in names}
            )
        return self.select_in_form(batch, form)

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        if schema.layout is Layout.MULTILABEL:
            positions = tuple(range(schema.width))
            if self.labels != positions and set(self.labels or ()) == set(positions):
                warn(
                    f"Column i is named labels[i], so the first is class {schema.classes[0]}. "
                    "To pick or reorder columns, as labels does in scikit-learn, pass average_over."
                )
        if not self.ignores_class_axis(selection.batch, selection.form):
            return
        if self._looks_one_hot(selection.batch):
            warn(
                "y_true is one-hot along class_axis, but each of its elements is scored as a "
                "yes or no. To score each sample's class, pass one_hot=True; to score each index "
                "of that axis as a label of its own, multilabel=True. If elements are meant, "
                "leave out class_axis."
            )
        elif _has_only_indicators(selection, schema):
            warn(
                "class_axis has no effect, since y_true has that axis too: its values 0 and 1 are "
                f"scored without regard to it. {_FOR_MASKS} Otherwise leave out class_axis."
            )

    def ignores_class_axis(self, batch: Batch, form: Form) -> bool:
        """Return whether `class_axis` names a long axis of the truth that is read as samples."""
        axis, shape = self.class_axis, batch.peek("y_true").shape
        if axis is None or self.multilabel or self.one_hot or form.class_axis is not None:
            return False
        if not one_hot.has_axis(shape, axis) or shape[axis] < 2:
            return False
        return not form.has_columns or axis % len(shape) != len(form.shape) - 1

    def _looks_one_hot(self, batch: Batch) -> bool:
        axis, truth = self.one_hot_axis, batch.column("y_true")
        return truth.names is None and bool(one_hot.is_one_hot(truth.values, axis).all())

    # The schema

    def positive_label(self, layout: Layout, width: int) -> Label | None:
        """Return the label that such rows' scores belong to, or None unless they are binary."""
        is_two_columns = layout is Layout.CLASSES and width == 2
        is_binary = layout is Layout.BINARY or (is_two_columns and self.two_columns_are_binary)
        return self.pos_label if is_binary else None

    def fit_schema(self, schema: Schema | None, layout: Layout, width: int = 1) -> Schema:
        """Return the stream's schema, which must have this layout, or else make its first."""
        if schema is not None:
            require_layout(schema, layout, width)
            return schema
        if self.labels is not None:
            vocabulary = Vocabulary(self.labels)
        else:
            has_columns = width > 1 or layout is Layout.MULTILABEL
            vocabulary = Vocabulary(np.arange(width)) if has_columns else NO_LABELS
        schema = Schema(layout, width, vocabulary, self.positive_label(layout, width))
        self.check_schema(schema)
        return schema

    def check_schema(self, schema: Schema) -> None:
        vocabulary, positive = schema.vocabulary, schema.positive
        has_columns = schema.layout in (Layout.CLASSES, Layout.MULTILABEL)
        may_have_one_column = self.multilabel and schema.layout is Layout.MULTILABEL
        if (
            schema.layout is Layout.VALUES
            or (has_columns != (schema.width > 1) and not may_have_one_column)
            or positive != self.positive_label(schema.layout, schema.width)
        ):
            raise InputError(f"{schema} are not what this metric reads.")
        if self.labels is not None and tuple(vocabulary.labels.tolist()) != self.labels:
            raise InputError(f"The labels {vocabulary.preview()} are not those of labels=.")
        if has_columns and vocabulary.size != schema.width:
            raise InputError(
                f"There are {schema.width} columns, but labels names {vocabulary.size}. "
                "Name every column, in order.",
                Remedy.AVERAGE_FEWER,
            )
        if positive is not None and vocabulary.size:
            _require_binary_labels(vocabulary, positive)

    def extended(self, schema: Schema, new_labels: Array) -> Schema:
        """Return the schema with these labels too, or raise if it may not have them."""
        if self._has_fixed_classes(schema):
            raise InputError(f"The classes are {schema.vocabulary.preview()}.")
        grown = schema.with_labels(schema.vocabulary.extended(new_labels))
        self.check_schema(grown)
        return grown

    def _has_fixed_classes(self, schema: Schema) -> bool:
        return self.labels is not None or schema.layout is Layout.CLASSES

    # Values

    def encode(
        self, schema: Schema, labels: Column, selection: Selection, argument: str
    ) -> tuple[Schema, Ints]:
        """Return the schema, grown by any new labels if it may be, and each label's code in it."""
        codes, all_found = schema.codes(labels)
        if not all_found:
            if self._has_fixed_classes(schema):
                is_known = schema.vocabulary.as_constraint(*self._if_unknown(schema, argument))
                selection.require_all_to_pass(argument, is_known, codes >= 0, labels.objects())
            schema = self.extended(schema, unknown_labels(labels, codes, selection, argument))
            codes, _ = schema.codes(labels)
        return schema, codes

    def note_known_labels(self, schema: Schema, selection: Selection, *arguments: str) -> None:
        """Let only the schema's labels wait in a queue: only a reading can take in a new one.

        Pass the schema as the whole batch has left it. An earlier one has given up its look-ups.
        """
        for argument in arguments:
            selection.note_checked(argument, (schema.vocabulary.as_constraint(),))

    def _if_unknown(self, schema: Schema, argument: str) -> list[Sentence]:
        remedy: list[Sentence] = [f"The classes are {schema.vocabulary.preview()}."]
        remedy.append(Remedy.NAME_COLUMNS if self.labels is None else Remedy.ADD_LABEL)
        if argument == "y_true":
            remedy.append(Remedy.IGNORE_LABEL)
        return remedy

    def read_truth(self, schema: Schema, selection: Selection) -> tuple[Schema, Ints]:
        """Return the schema, which may have grown, and the codes of the true labels."""
        if schema.layout is Layout.MULTILABEL or self.multilabel:
            return schema, read_indicators(selection, "y_true")
        schema, codes = self.encode(schema, read_labels(selection, "y_true"), selection, "y_true")
        self.note_known_labels(schema, selection, "y_true")
        return schema, codes

    def read_binary_scores(
        self, schema: Schema, selection: Selection, constraints: Constraints
    ) -> Floats:
        """Return the positive class's score: from two columns, or from one that meets these."""
        if not selection.form.n_classes:
            return selection.numbers(selection.form.argument, constraints)
        scores = self.checked_class_scores(selection, selection.class_scores()).floats
        positive = schema.vocabulary.position(self.pos_label)
        if not self.from_logits:
            return np.ascontiguousarray(scores[:, positive])
        logits = scores[:, positive] - scores[:, 1 - positive]
        return np.clip(logits, -LARGEST_FLOAT, LARGEST_FLOAT)

    def checked_class_scores(self, selection: Selection, scores: ClassScores) -> ClassScores:
        """Check the kept samples' class scores, by a few numbers a sample, and return them."""
        argument = selection.form.argument
        if not self.needs_distribution:
            selection.require(argument, scores.highest, (NOT_MISSING,))
            return scores
        if self.from_logits:
            selection.require(argument, scores.highest, SCORES)
            return scores
        constraints = *SCORES, probability(selection.form)
        if scores.are_all_within(*common_range(constraints)):
            selection.note_checked(argument, constraints)
        else:
            selection.require(argument, scores.highest, SCORES)
            for extreme in (scores.lowest, scores.highest):
                selection.require(argument, extreme, constraints[-1:])
        remedy = [Remedy.FROM_LOGITS]
        if scores.n_classes == 2:
            remedy.append(Remedy.COMPARE)
        require_sum_of_one(selection, argument, scores.total, *remedy)
        return scores


def _has_only_indicators(selection: Selection, schema: Schema) -> bool:
    """Return whether the kept truth, and any predicted labels, are all 0 or 1."""
    truth = selection.batch.column("y_true")
    if truth.names is not None:
        return False
    if schema.layout is Layout.LABELS and set(schema.classes) - {0, 1}:
        return False
    values = selection.take(truth.values)
    return bool(((values == 0) | (values == 1)).all())


def probability(form: Form) -> Constraint:
    """Return the rule that scores are probabilities."""
    other_remedy = Remedy.COMPARE if form.n_classes == 2 else Remedy.RAW_SCORES
    return Constraint("probabilities outside [0, 1]", (Remedy.FROM_LOGITS, other_remedy), 0, 1)


def require_sum_of_one(
    selection: Selection, argument: str, totals: Floats, *remedy: Sentence
) -> None:
    """Refuse the samples whose probabilities, with these `totals`, are no distribution."""
    axis = -1 if selection.form.class_axis is None else selection.form.class_axis
    selection.require_all_to_pass(argument, _sum_of_one(axis, remedy), _is_near_one(totals), totals)


@cache  # So that the queue sees the rules of several readers as one, and tests it once.
def _sum_of_one(axis: int, remedy: tuple[Sentence, ...]) -> Constraint:
    return Constraint("rows that do not sum to 1", remedy, test=partial(_sums_to_one, axis))


def _sums_to_one(axis: int, values: Array) -> Bools:
    is_matrix = values.ndim == 2 and axis in (-1, 1)
    scores = ClassScores(values) if is_matrix else ClassScores.of(Column(values), axis, "")
    return _is_near_one(scores.total)


def _is_near_one(totals: Floats) -> Bools:
    return np.abs(totals - 1.0) <= _SUM_TOLERANCE


def _require_binary_labels(vocabulary: Vocabulary, positive: Label) -> None:
    n_negative_labels = vocabulary.size - (positive in vocabulary)
    if n_negative_labels > 1:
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


def binary_layout(form: Form) -> tuple[Layout, int]:
    """Return the layout and width of scores that each stand for one yes or no."""
    if form.n_classes:
        return Layout.CLASSES, 2
    if form.has_columns:
        return Layout.MULTILABEL, form.shape[-1]
    return Layout.BINARY, 1


def _without_unit_axis(shape: Shape, axis: int | None) -> Shape:
    """Drop the truth's class axis if its length is 1, which is as good as none."""
    if axis is None or not one_hot.has_axis(shape, axis) or shape[axis] != 1:
        return shape
    axis %= len(shape)
    return shape[:axis] + shape[axis + 1 :]


def _class_axis_of(truth: Shape, pred: Shape, stated: int | None) -> int | None:
    """Return the axis that `pred` has beyond the truth's, or None unless it is shaped so."""
    axis = -1 if stated is None else stated
    if not one_hot.has_axis(pred, axis):
        return None
    axis %= len(pred)
    other_axes = pred[:axis] + pred[axis + 1 :]
    return axis if other_axes in (truth, squeezed(truth)) else None
