"""Readers of forecasts that are more than one number, or that come with a scale."""

import attrs
import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, Floats
from .batch import Batch
from .number_readers import NumberReader
from .ranges import NUMBERS, Range
from .reader import require_layout, squeezed
from .rows import Layout, Rows, Schema
from .selection import Form, Selection


def pinball_loss(truth: Floats, pred: Floats, alpha: float | Array) -> Floats:
    return np.maximum(alpha * (truth - pred), (1 - alpha) * (pred - truth))


class _ColumnsReader(NumberReader):
    """The predictions have one more axis than the truth, the last."""

    @property
    def columns(self) -> tuple[object, ...]:
        raise NotImplementedError

    def form(self, batch: Batch) -> Form:
        truth, pred = batch.column("y_true").shape, batch.column("y_pred").shape
        pred += (1,) * (len(self.columns) == 1 and squeezed(truth) == pred)
        if truth[0] and (
            pred[-1] != len(self.columns) or pred[:-1] not in (truth, squeezed(truth))
        ):
            wanted = (*batch.shown(squeezed(truth)), len(self.columns))
            raise InputError(
                f"y_pred has shape {batch.shown(pred)}. Give it the shape {wanted}: "
                f"a column for each of {', '.join(map(str, self.columns)):.200}."
            )
        return Form("y_pred", pred[:-1] if truth[0] else truth, False, len(pred) - 1)

    def read_columns(self, selection: Selection) -> tuple[Floats, Floats]:
        truth = selection.numbers("y_true", NUMBERS.highest)
        pred = selection.class_scores().floats.reshape(len(truth), -1)
        selection.refuse_missing(np.isnan(pred), "y_pred")
        return truth, pred

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, 1)


class BandReader(_ColumnsReader):
    """Whether the truth lies between a low and a high end, either of which may be infinite."""

    columns = ("low", "high")

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        truth, (low, high) = (found := self.read_columns(selection))[0], found[1].T
        remedy = "The order is (low, high). If quantiles cross, sort each row."
        selection.refuse(low > high, "y_pred", "low ends above the high ones", low, remedy)
        is_covered = ((low <= truth) & (truth <= high)) * 1.0
        return Rows.of(selection, schema or Schema(Layout.VALUES), truth, is_covered)

    def value_ranges(self, form: Form, schema: Schema) -> list[tuple[str, Range]] | None:
        return [("y_true", NUMBERS), ("y_pred", NUMBERS._replace(test=_is_in_order))]


def _is_in_order(ends: Array) -> bool:
    return bool((ends[..., 0] <= ends[..., 1]).all())


@attrs.frozen(kw_only=True)
class QuantileReader(_ColumnsReader):
    """The pinball loss of each quantile, as if those were outputs."""

    alpha: tuple[float, ...]

    @property
    def columns(self) -> tuple[object, ...]:
        return self.alpha

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        (truth, pred), width = self.read_columns(selection), len(self.alpha)
        selection.require_within(pred, "y_pred", NUMBERS.highest)
        losses, weight = pinball_loss(truth[:, None], pred, np.array(self.alpha)), selection.weight
        if width == 1:
            losses = losses[:, 0]
        elif weight is not None:
            weight = weight[:, None].repeat(width, axis=1)
        return Rows(schema or Schema(Layout.VALUES, width), losses, losses, selection, weight)

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, len(self.alpha))


class ScaledReader(NumberReader):
    """For a truth, the absolute error over `scale`; for a prediction, whether that scale is 0."""

    reads_scale = True

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        selection.defers_range_check = False
        rows = super().rows(selection, schema)
        column = selection.spread(selection.batch.column("scale"), "scale")
        scale = selection.numbers("scale", NUMBERS.highest, column)
        remedy = "It is the mean absolute error of a naive forecast, so 0 or more."
        selection.refuse(scale < 0, "scale", "negative values", scale, remedy)
        errors = np.where(scale > 0, np.abs(rows.truth - rows.pred) / scale, 0.0)
        return Rows.of(selection, rows.schema, errors, (scale == 0) * 1.0)

    def value_ranges(self, form: Form, schema: Schema) -> list[tuple[str, Range]] | None:
        return [("y_true", NUMBERS), ("y_pred", NUMBERS), ("scale", NUMBERS._replace(lowest=0))]
