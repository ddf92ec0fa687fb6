"""Readers of numbers: regression targets, ready-made losses, and a user's loss function."""

import math
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from ..errors import BadValueError, InputError, Remedy
from ..kernels.arrays import Array, ArrayLike
from .batch import Batch
from .column import Column
from .containers import to_column
from .ranges import FLAGS, NUMBERS, Range
from .reader import Reader, require_layout, shape_mismatch, squeezed
from .rows import Layout, Rows, Schema
from .selection import Form, Selection


class NumberReader(Reader):
    prefers = ("y_pred",)

    def fit_schema(self, schema: Schema | None, form: Form) -> Schema:
        width = form.shape[-1] if form.has_columns else 1
        if schema is not None:
            require_layout(schema, Layout.VALUES, width)
        return schema or Schema(Layout.VALUES, width)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        schema = self.fit_schema(schema, selection.form)
        left = selection.defers_range_check and schema.width == 1
        here, there = (None, NUMBERS.highest) if left else (NUMBERS.highest, None)
        truth, pred = selection.numbers("y_true", here), selection.numbers("y_pred", here)
        return Rows.of(selection, schema, truth, pred, there)

    def value_ranges(self, form: Form, schema: Schema) -> list[tuple[str, Range]] | None:
        return [("y_true", NUMBERS), ("y_pred", NUMBERS)]

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, schema.width)


class ValueReader(Reader):
    """Reads one array, of any shape."""

    def form(self, batch: Batch) -> Form:
        if batch.y_pred is not None or batch.y_score is not None:
            raise InputError(
                "Like Mean, this metric takes one array of values, and no predictions. "
                "To average a loss of (y_true, y_pred), use MeanLoss."
            )
        called = "The array of values"
        return Form("y_true", batch.column("y_true", called).shape, False, truth_name=called)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        try:
            return _loss_rows(selection.numbers("y_true", NUMBERS.highest), selection, schema)
        except BadValueError as error:
            if isinstance(error.value, float) and not math.isfinite(error.value):
                error.sentences = (error.sentences[0], Remedy.OMIT_NONFINITE)
            raise

    def value_ranges(self, form: Form, schema: Schema) -> list[tuple[str, Range]] | None:
        return [("y_true", NUMBERS)]

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, 1)


@attrs.frozen(kw_only=True)
class AttemptReader(ValueReader):
    """From whether each attempt at a problem passed, the chance that any of `k` would."""

    k: int

    def form(self, batch: Batch) -> Form:
        form = super().form(batch)
        if len(form.shape) != 2 + self.n_item_axes(batch) and form.shape[0]:
            shape = batch.shown(form.shape)
            raise InputError(f"The attempts have shape {shape}. Pass (problems, attempts).")
        return form._replace(has_columns=len(form.shape) > 1)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        passed, keep, weight = (
            selection.numbers("y_true", NUMBERS.highest),
            selection.keep,
            selection.weight,
        )
        remedy = "Pass True or 1 for an attempt that passed, and else False or 0."
        selection.refuse(
            ~FLAGS.holds(passed), "y_true", "values other than 0 and 1", passed, remedy
        )
        tried = np.full(len(passed), passed.shape[1]) if keep is None else keep.sum(axis=1)
        selection.keep, selection.weight = (
            None,
            None if weight is None else weight.sum(axis=1) / tried,
        )
        remedy = f"pass@{self.k} needs {self.k} or more for every problem. Sample more, or lower k."
        selection.refuse(tried < self.k, "y_true", "problems with too few attempts", tried, remedy)
        failed, all_fail = tried - passed.sum(axis=1), np.ones(len(passed))
        for drawn in range(self.k):
            all_fail *= np.maximum(failed - drawn, 0) / (tried - drawn)
        return _loss_rows(1 - all_fail, selection, schema)

    def value_ranges(self, form: Form, schema: Schema) -> None:
        return None


class FiniteReader(ValueReader):
    """Leaves out the values that are infinite or NaN."""

    def dropped(self, truth: Any) -> list[Any]:
        return [*super().dropped(truth), _is_nonfinite(truth)]


class NonfiniteReader(ValueReader):
    """Keeps only those, to be counted."""

    counts_omitted = True

    def dropped(self, truth: Any) -> list[Any]:
        return [*super().dropped(truth), ~_is_nonfinite(truth)]

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        return _loss_rows(np.zeros(selection.n_samples), selection, schema)


def _is_nonfinite(column: Column) -> Array:
    return ~np.isfinite(column.filled())


@attrs.frozen(kw_only=True)
class LossReader(ValueReader):
    """Calls the user's function while the batch can still be refused."""

    fn: Callable[[Any, Any], ArrayLike] | None = attrs.field(eq=False)
    # Sharing must not depend on the function, which saved state does not hold.
    _unshared: object = attrs.field(init=False, factory=object)

    is_thread_safe = False

    def form(self, batch: Batch) -> Form:
        if self.fn is None:
            raise InputError(
                "This MeanLoss was loaded without its function. Merge it into a MeanLoss(fn)."
            )
        argument, truth = self.argument(batch), batch.column("y_true").shape
        leading = squeezed(truth) if self.flatten else truth[: 1 + self.n_item_axes(batch)]
        if batch.column(argument).shape[: len(leading)] != leading:
            raise shape_mismatch(batch, argument)
        return Form(argument, leading, False)

    def select(self, batch: Batch, form: Form) -> Selection:
        """The function sees whole samples, so one dropped element drops its sample."""
        dropped = [batch.column(form.argument).masked, *self.dropped(batch.column("y_true"))]
        by_sample = [_by_sample(marks, form) for marks in dropped if marks is not None]
        return Selection(batch, form).drop(by_sample)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        assert self.fn is not None
        truth = selection.batch.column("y_true")
        y_true, y_pred = _samples(selection, "y_true"), _samples(selection, selection.form.argument)
        if y_pred.ndim > y_true.ndim and np.can_cast(truth.values.dtype, np.int64):
            y_true = y_true.astype(np.int64) if truth.names is None else y_true  # To pick columns.
        losses = to_column(self.fn(y_true, y_pred), "The result of fn")
        if squeezed(losses.shape) != (selection.n_samples,) or losses.names is not None:
            raise InputError(
                f"fn returned shape {losses.shape} for {selection.n_samples} samples. "
                "It must return one number for each sample, not their mean."
            )
        values = np.ascontiguousarray(losses.filled().reshape(-1), np.float64)
        bad, problem = ~NUMBERS.holds(values), "NaN or huge values"
        selection.refuse(bad, "The result of fn", problem, values, Remedy.MEND_OR_MASK)
        return _loss_rows(values, selection, schema)

    def value_ranges(self, form: Form, schema: Schema) -> None:
        return None


def _by_sample(marks: Array, form: Form) -> Any:
    return marks.any(axis=tuple(range(len(form.shape), marks.ndim))).reshape(-1)


def _samples(selection: Selection, argument: str) -> Array:
    """A copy of the kept samples, in float64 so that the function's arithmetic cannot wrap."""
    column, form = selection.batch.column(argument), selection.form
    if (missing := column.missing()) is not None:
        selection.refuse_missing(selection.take(_by_sample(missing, form)), argument)
    values = column.values.astype(np.float64) if column.names is None else column.objects()
    values = values.reshape(squeezed((-1, *values.shape[len(form.shape) :])))
    return values if selection.source is None else values[selection.source]


def _loss_rows(losses: Array, selection: Selection, schema: Schema | None) -> Rows:
    return Rows.of(selection, schema or Schema(Layout.VALUES), losses, losses)
