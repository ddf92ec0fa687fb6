"""What all readers share: dropping elements, and holding a stream to its first layout."""

from typing import ClassVar, NamedTuple

import attrs

from ..arrays import Bools
from ..errors import InputError
from .batch import Batch
from .column import Column
from .rows import Layout, Rows, Schema
from .selection import Selection
from .vocabulary import Label


class Range(NamedTuple):
    lowest: float
    highest: float
    is_whole: bool = False


@attrs.frozen(kw_only=True)
class Reader:
    """Turns a batch into rows. Metrics with equal readers share one reading."""

    flatten: bool = False
    ignore_index: Label | float | None = None
    nan_policy: str = "raise"

    is_thread_safe: ClassVar[bool] = True

    @property
    def has_fixed_labels(self) -> bool:
        return False

    def read(self, batch: Batch, schema: Schema | None) -> Rows | None:
        """The batch's rows, or None if none are kept. Their schema is new only if it has grown."""
        raise NotImplementedError

    def check_schema(self, schema: Schema) -> None:
        """Raise if this reader could not have produced the schema."""

    def safe_ranges(self, schema: Schema) -> tuple[Range, Range] | None:
        """Ranges of two plain vectors, truth and prediction, within which nothing is refused."""
        return None

    def passes_through(self, schema: Schema) -> bool:
        """Whether vectors within the safe ranges are its rows already, if none is ignored."""
        return False

    def sits_out(self, schema: Schema) -> bool:
        """Whether such rows are only counted, as they hold nothing for this reader's metrics."""
        return False

    def select(
        self, batch: Batch, shape: tuple[int, ...], has_columns: bool, masked: Bools | None
    ) -> Selection:
        """Drop elements, before any check of values. `masked` is the prediction's own mask."""
        selection = Selection(batch, shape, has_columns)
        dropped = [masked, *self.dropped_truth(batch.column("y_true"))]
        selection.drop([marks for marks in dropped if marks is not None])
        return selection

    def dropped_truth(self, truth: Column) -> tuple[Bools | None, ...]:
        ignored = None if self.ignore_index is None else truth.equals(self.ignore_index)
        return truth.masked, ignored, truth.missing() if self.nan_policy == "omit" else None

    def select_same_shape(self, batch: Batch, argument: str) -> Selection:
        truth, pred = batch.column("y_true"), batch.column(argument)
        shape = squeezed(truth.shape)
        if shape != squeezed(pred.shape) and (shape[0] or pred.shape[0]):
            raise shape_mismatch(truth.shape, argument, pred.shape)
        if len(shape) > 2 and not self.flatten:
            raise InputError(
                f"y_true and {argument} have shape {truth.shape}. "
                "To make every element a sample, pass flatten=True."
            )
        return self.select(batch, shape, len(shape) == 2 and not self.flatten, pred.masked)


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A single column is a vector."""
    return shape[:-1] if len(shape) > 1 and shape[-1] == 1 else shape


def shape_mismatch(truth: tuple[int, ...], argument: str, pred: tuple[int, ...]) -> InputError:
    return InputError(
        f"y_true has shape {truth} and {argument} has shape {pred}. Shapes never broadcast: give "
        "them the same shape, or give class scores one more axis (the last, or class_axis). "
        "The order is (y_true, y_pred)."
    )


def require_layout(schema: Schema, layout: Layout, width: int) -> None:
    if schema.layout is not layout or schema.width != width:
        raise InputError(
            f"These rows have {Schema(layout, width)}, but earlier rows had {schema}. "
            "Keep one form throughout, or use another accumulator."
        )
