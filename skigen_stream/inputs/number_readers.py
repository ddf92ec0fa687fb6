"""Readers of numbers: regression targets, ready-made values, and the samples of a loss function."""

import math

import numpy as np

from ..errors import BadValueError, InputError, Remedy
from ..kernels.arrays import Array, Bools
from .batch import Batch
from .constraints import MAX_MAGNITUDE, NUMBERS, zero_or_one
from .form import Form, squeezed
from .reader import Reader, require_layout, shape_mismatch
from .rows import Layout, Rows, Schema
from .selection import Selection

_PASS = zero_or_one(
    "Pass True or 1 for what passed, and else False or 0. For other scores, use "
    "Mean(higher_is_better=True)."
)


class NumberReader(Reader):
    """Reads true and predicted values, of one output or of several."""

    prefers = ("y_pred",)

    def fit_schema(self, schema: Schema | None, form: Form) -> Schema:
        """Return the stream's schema, which must have as many outputs, or else make its first."""
        width = form.shape[-1] if form.has_columns else 1
        if schema is None:
            return Schema(Layout.VALUES, width)
        require_layout(schema, Layout.VALUES, width)
        return schema

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        schema = self.fit_schema(schema, selection.form)
        if selection.defers_range_check and schema.width == 1:
            truth, pred = selection.numbers("y_true", ()), selection.numbers("y_pred", ())
            for argument in ("y_true", "y_pred"):
                selection.note_checked(argument, NUMBERS)
            return Rows.of(selection, schema, truth, pred, unchecked_limit=MAX_MAGNITUDE)
        truth, pred = selection.numbers("y_true", NUMBERS), selection.numbers("y_pred", NUMBERS)
        return Rows.of(selection, schema, truth, pred)

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, schema.width)


class ValueReader(Reader):
    """Reads one array of any shape, and gives it as both `truth` and `pred`."""

    def refuse_predictions(self, batch: Batch) -> None:
        if batch.has("y_pred") or batch.has("y_score"):
            raise InputError(
                "Like Mean, this metric takes one array of values, and no predictions. "
                "To average a loss of (y_true, y_pred), use MeanLoss."
            )

    def form(self, batch: Batch) -> Form:
        self.refuse_predictions(batch)
        called = "The array of values"
        return Form("y_true", batch.peek("y_true", called).shape, False, truth_name=called)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        try:
            values = selection.numbers("y_true", NUMBERS)
        except BadValueError as error:
            if isinstance(error.value, float) and not math.isfinite(error.value):
                error.sentences = (error.sentences[0], Remedy.OMIT_NONFINITE)
            raise
        return Rows.of(selection, schema or Schema(Layout.VALUES), values, values)


class FiniteReader(ValueReader):
    """Leaves out the values that are infinite or NaN."""

    def dropped_by_truth(self, batch: Batch) -> list[Bools]:
        is_finite = np.isfinite(batch.column("y_true").filled())
        return [*super().dropped_by_truth(batch), ~is_finite]


class NonfiniteReader(ValueReader):
    """Keeps only the values that are infinite or NaN, so that they are counted."""

    counts_omitted = True

    def dropped_by_truth(self, batch: Batch) -> list[Bools]:
        is_finite = np.isfinite(batch.column("y_true").filled())
        return [*super().dropped_by_truth(batch), is_finite]

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        zeros = np.zeros(selection.n_samples)
        return Rows.of(selection, schema or Schema(Layout.VALUES), zeros, zeros)


class PassReader(ValueReader):
    """Reads whether each sample passed."""

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        passed = selection.numbers("y_true", (*NUMBERS, _PASS))
        return Rows.of(selection, schema or Schema(Layout.VALUES), passed, passed)


class LossReader(Reader):
    """Reads samples of any shape for a user's function. A dropped element drops its sample."""

    def form(self, batch: Batch) -> Form:
        argument, truth = self.argument(batch), batch.peek("y_true").shape
        sample_axes = squeezed(truth) if self.flatten else truth[: 1 + self.n_item_axes(batch)]
        if batch.peek(argument).shape[: len(sample_axes)] != sample_axes:
            raise shape_mismatch(batch, argument)
        return Form(argument, sample_axes, False)

    def select(self, batch: Batch) -> Selection:
        form = self.form(batch)
        dropped = self.dropped_by_truth(batch)
        masked = batch.column(form.argument).masked
        if masked is not None:
            dropped.append(masked)
        return Selection(batch, form).drop([_any_in_sample(marks, form) for marks in dropped])

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        truth = _copy_samples(selection, "y_true")
        pred = _copy_samples(selection, selection.form.argument)
        column = selection.batch.column("y_true")
        is_integer = column.names is None and np.can_cast(column.values.dtype, np.int64)
        if is_integer and pred.ndim > truth.ndim:
            truth = truth.astype(np.int64)  # So that the function can pick columns by it.
        return Rows.of(selection, schema or Schema(Layout.VALUES), truth, pred)


def _any_in_sample(marks: Bools, form: Form) -> Bools:
    within_sample = tuple(range(len(form.shape), marks.ndim))
    return np.reshape(marks.any(axis=within_sample), -1)


def _copy_samples(selection: Selection, argument: str) -> Array:
    """Copy the kept samples. Numbers become float64, so that no arithmetic on them can wrap."""
    column, form = selection.batch.column(argument), selection.form
    if (missing := column.missing()) is not None:
        selection.refuse_missing(selection.take(_any_in_sample(missing, form)), argument)
    values = column.values.astype(np.float64) if column.names is None else column.objects()
    values = values.reshape(squeezed((-1, *values.shape[len(form.shape) :])))
    return values if selection.source is None else values[selection.source]
