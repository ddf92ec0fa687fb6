"""Readers of numbers: regression targets, ready-made losses, and a user's loss function."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from ..arrays import Array, ArrayLike
from ..errors import InputError
from .batch import Batch
from .column import Column
from .convert import to_column
from .reader import Range, Reader, require_layout, shape_mismatch, squeezed
from .rows import Layout, Rows, Schema
from .selection import MAX_MAGNITUDE, Selection


class NumberReader(Reader):
    def read(self, batch: Batch, schema: Schema | None) -> Rows | None:
        selection = self.select_same_shape(batch, "y_pred")
        if not selection.n_samples:
            return None
        width = selection.shape[1] if selection.has_columns else 1
        if schema is not None:
            require_layout(schema, Layout.VALUES, width)
        schema = schema or Schema(Layout.VALUES, width)
        truth = selection.numbers(batch.column("y_true"), "y_true")
        pred = selection.numbers(batch.column("y_pred"), "y_pred")
        return Rows(schema, truth, pred, selection.weight, selection.keep, selection)

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, schema.width)

    def passes_through(self, schema: Schema) -> bool:
        return True

    def safe_ranges(self, schema: Schema) -> tuple[Range, Range] | None:
        return (Range(-MAX_MAGNITUDE, MAX_MAGNITUDE),) * 2 if schema.width == 1 else None


class ValueReader(Reader):
    """Reads one array, of any shape."""

    def read(self, batch: Batch, schema: Schema | None) -> Rows | None:
        if batch.y_pred is not None or batch.y_score is not None:
            raise InputError(
                "Mean takes one array of values, so it cannot be updated with predictions. "
                "To average a loss of (y_true, y_pred), use MeanLoss."
            )
        values = batch.column("y_true")
        selection = self.select(batch, values.shape, False, None)
        if not selection.n_samples:
            return None
        return _loss_rows(selection.numbers(values, "y_true"), selection, schema)

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, 1)


@attrs.frozen(kw_only=True)
class LossReader(ValueReader):
    """Calls the user's function while the batch can still be refused."""

    fn: Callable[[Any, Any], ArrayLike] | None = attrs.field(eq=False)
    # Sharing must not depend on the function, which saved state does not hold.
    _unshared: object = attrs.field(init=False, factory=object)

    is_thread_safe = False

    def read(self, batch: Batch, schema: Schema | None) -> Rows | None:
        if self.fn is None:
            raise InputError(
                "This MeanLoss was loaded without its function. Merge it into a MeanLoss(fn)."
            )
        argument = "y_score" if batch.y_pred is None and batch.y_score is not None else "y_pred"
        truth, pred = batch.column("y_true"), batch.column(argument)
        leading = squeezed(truth.shape) if self.flatten else truth.shape[:1]
        if pred.shape[: len(leading)] != leading:
            raise shape_mismatch(truth.shape, argument, pred.shape)
        selection = self._select_samples(batch, leading, truth, pred)
        if not selection.n_samples:
            return None
        y_true, y_pred = _samples(truth, selection, "y_true"), _samples(pred, selection, argument)
        if y_pred.ndim > y_true.ndim and np.can_cast(truth.values.dtype, np.int64):
            y_true = y_true.astype(np.int64) if truth.names is None else y_true  # To pick columns.
        losses = to_column(self.fn(y_true, y_pred), "The result of fn")
        if squeezed(losses.shape) != (selection.n_samples,) or losses.names is not None:
            raise InputError(
                f"fn returned shape {losses.shape} for {selection.n_samples} samples. "
                "It must return one number for each sample, not their mean."
            )
        values = np.ascontiguousarray(losses.filled().reshape(-1), np.float64)
        bad, remedy = ~(np.abs(values) <= MAX_MAGNITUDE), "Mend fn, or drop those rows with mask."
        selection.refuse(bad, "The result of fn", "NaN or huge values", values, remedy)
        return _loss_rows(values, selection, schema)

    def _select_samples(
        self, batch: Batch, shape: tuple[int, ...], truth: Column, pred: Column
    ) -> Selection:
        """The function sees whole samples, so one dropped element drops its sample."""
        selection = Selection(batch, shape, False)
        dropped = [pred.masked, *self.dropped_truth(truth)]
        selection.drop([_by_sample(marks, selection) for marks in dropped if marks is not None])
        return selection


def _by_sample(marks: Array, selection: Selection) -> Any:
    return marks.any(axis=tuple(range(len(selection.shape), marks.ndim))).reshape(-1)


def _samples(column: Column, selection: Selection, argument: str) -> Array:
    """A copy of the kept samples, in float64 so that the function's arithmetic cannot wrap."""
    if (missing := column.missing()) is not None:
        selection.refuse_missing(selection.take(_by_sample(missing, selection)), argument)
    values = column.values.astype(np.float64) if column.names is None else column.objects()
    values = values.reshape(squeezed((-1, *values.shape[len(selection.shape) :])))
    return values if selection.source is None else values[selection.source]


def _loss_rows(losses: Array, selection: Selection, schema: Schema | None) -> Rows:
    return Rows(schema or Schema(Layout.VALUES), losses, losses, selection.weight, None, selection)
