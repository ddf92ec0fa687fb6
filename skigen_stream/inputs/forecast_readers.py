"""Readers of forecasts that are more than one number, or that come with a scale."""

import attrs

from ..errors import InputError
from ..kernels.arrays import Array, Bools
from .batch import Batch
from .constraints import NOT_MISSING, NUMBERS, Constraint, Constraints, not_negative
from .form import Form, squeezed
from .number_readers import NumberReader
from .reader import require_layout
from .rows import Layout, Rows, Schema
from .selection import Selection

_SCALE = *NUMBERS, not_negative("It is the mean absolute error of a naive forecast, so 0 or more.")


def _is_low_then_high(bands: Array) -> Bools:
    return bands[..., 0] <= bands[..., 1]


_IN_ORDER = Constraint(
    "low ends above the high ones",
    ("The order is (low, high). If quantiles cross, sort each row.",),
    test=_is_low_then_high,
)


class _ColumnsReader(NumberReader):
    """Reads predictions that have one more axis than the truth, the last."""

    @property
    def columns(self) -> tuple[object, ...]:
        """Return what each position along that axis stands for."""
        raise NotImplementedError

    def form(self, batch: Batch) -> Form:
        truth, pred = batch.peek("y_true").shape, batch.peek("y_pred").shape
        n_columns = len(self.columns)
        if n_columns == 1 and pred == squeezed(truth):
            pred = (*pred, 1)
        if not truth[0]:
            return Form("y_pred", truth, False, len(pred) - 1)
        if pred[-1] != n_columns or pred[:-1] not in (truth, squeezed(truth)):
            wanted = (*batch.shown(squeezed(truth)), n_columns)
            raise InputError(
                f"y_pred has shape {batch.shown(pred)}. Give it the shape {wanted}: "
                f"a column for each of {', '.join(map(str, self.columns)):.200}."
            )
        return Form("y_pred", pred[:-1], False, len(pred) - 1)

    def read_columns(self, selection: Selection, schema: Schema, constraints: Constraints) -> Rows:
        """Return a vector of truths, and a matrix of predictions that meet the constraints."""
        truth = selection.numbers("y_true", NUMBERS)
        pred = selection.class_scores().floats.reshape(len(truth), -1)
        selection.require("y_pred", pred, constraints)
        return Rows.of(selection, schema, truth, pred)


class BandReader(_ColumnsReader):
    """Reads a low and a high end for each truth, either of which may be infinite."""

    columns = ("low", "high")

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        rows = self.read_columns(selection, schema or Schema(Layout.VALUES), (NOT_MISSING,))
        selection.require_all_to_pass(
            "y_pred", _IN_ORDER, _is_low_then_high(rows.pred), rows.pred[:, 0]
        )
        return rows

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, 1)


@attrs.frozen(kw_only=True)
class QuantileReader(_ColumnsReader):
    """Reads a forecast of each of the quantiles `alpha`, which then count as outputs."""

    alpha: tuple[float, ...]

    @property
    def columns(self) -> tuple[object, ...]:
        return self.alpha

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        schema = schema or Schema(Layout.VALUES, len(self.alpha))
        return self.read_columns(selection, schema, NUMBERS)

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, len(self.alpha))


class ScaledReader(NumberReader):
    """Reads true and predicted values, and the `scale` of each."""

    reads_scale = True

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        rows = super().rows(selection, schema)
        column = selection.spread(selection.batch.typed("scale"), "scale")
        rows.scale = selection.numbers("scale", _SCALE, column)
        return rows
