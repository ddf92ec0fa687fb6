"""What all readers share: which argument is read, and what is dropped."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

import attrs

from ..errors import InputError
from .batch import Batch
from .column_order import warn_of_order
from .ranges import FLAGS, WEIGHTS, Range
from .rows import Layout, Rows, Schema
from .selection import Form, Selection
from .vocabulary import Label

Ignored: TypeAlias = Label | float | Sequence[Label | float] | None


def each_ignored(ignore_index: Any) -> tuple[Any, ...]:
    if isinstance(ignore_index, tuple):
        return ignore_index
    return () if ignore_index is None else (ignore_index,)


@attrs.frozen(kw_only=True)
class Reader:
    """Turns a batch into rows. Metrics with equal readers share one reading."""

    flatten: bool = False
    ignore_index: Ignored = None
    nan_policy: str = "raise"
    by_item: bool = False  # Without `per`, the first axis then runs over items, and not samples.

    # Where it looks for predictions: the first of these that was given.
    prefers: ClassVar[tuple[str, ...]] = ("y_pred", "y_score")
    is_thread_safe: ClassVar[bool] = True
    reads_scale: ClassVar[bool] = False
    counts_omitted: ClassVar[bool] = False  # Its rows are those that another reader leaves out.

    def read(
        self, batch: Batch, schema: Schema | None, defer_range_check: bool = False
    ) -> Rows | None:
        """The batch's rows, or None if none are kept. Their schema is new only if it has grown.

        With `defer_range_check`, the caller may have to check their range, as `Rows.limit`.
        """
        batch = batch if self.reads_as_given else self.prepared(batch)
        selection = self.select(batch, self.form(batch))
        selection.defers_range_check = defer_range_check
        if not selection.n_samples:
            return None
        rows = self.rows(selection, schema)
        if schema is None:
            self.warn_of_misreading(selection, rows.schema)
        pred = batch.converted.get(selection.form.argument)
        if pred is not None and pred.headers and not batch.first_row:
            _warn_of_column_order(selection, pred.headers, rows.schema)
        return rows

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        """For a stream's first rows: warn if they were likely meant to be read otherwise."""

    @property
    def settings(self) -> tuple[Any, ...]:
        """What decides which rows it keeps."""
        fields = (own for own in attrs.fields(type(self)) if own.init and own.eq)
        return type(self), *(getattr(self, own.name) for own in fields)

    @property
    def reads_as_given(self) -> bool:
        return True

    def prepared(self, batch: Batch) -> Batch:
        """Unless it `reads_as_given`: the batch in the form that the other methods expect."""
        return batch

    def argument(self, batch: Batch) -> str:
        for argument in self.prefers:
            if getattr(batch, argument) is not None:
                return argument
        return "y_pred"

    def form(self, batch: Batch) -> Form:
        """How the batch is read, from its shapes alone."""
        argument = self.argument(batch)
        truth, pred = batch.column("y_true").shape, batch.column(argument).shape
        return self.same_shape_form(batch, argument, truth, pred)

    def same_shape_form(
        self, batch: Batch, argument: str, truth: tuple[int, ...], pred: tuple[int, ...]
    ) -> Form:
        shape = squeezed(truth)
        if truth != pred and shape != squeezed(pred) and (shape[0] or pred[0]):
            raise shape_mismatch(batch, argument)
        n_axes = len(shape) - self.n_item_axes(batch)
        if n_axes > 2 and not self.flatten:
            raise InputError(
                f"y_true and {argument} have shape {batch.shown(truth)}. "
                "To make every element a sample, pass flatten=True."
            )
        return Form(argument, shape, n_axes == 2 and not self.flatten)

    def n_item_axes(self, batch: Batch) -> int:
        return int(self.by_item and batch.per is None)

    def samples_come_first(self, batch: Batch) -> bool:
        """Whether the batch can be cut, or joined to others, along its first axis."""
        return True

    def select(self, batch: Batch, form: Form) -> Selection:
        """Drop elements, before any check of values."""
        masked = batch.column(form.argument).masked
        dropped = self.dropped(batch.column("y_true"))
        if masked is not None:
            dropped.append(masked if form.class_axis is None else masked.any(form.class_axis))
        return Selection(batch, form).drop(dropped)

    def dropped(self, truth: Any) -> list[Any]:
        """Marks of the elements that their truth drops. It is a `Column`, or a device's like."""
        marks = [] if truth.masked is None else [truth.masked]
        if self.ignore_index is not None:
            marks += map(truth.equals, each_ignored(self.ignore_index))
        if self.nan_policy == "omit" and (missing := truth.missing()) is not None:
            marks.append(missing)
        return marks

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        raise NotImplementedError

    def safe_ranges(self, batch: Batch, schema: Schema) -> list[tuple[str, Range]] | None:
        """Given a batch that was accepted: ranges within which any of its form would be too, and
        would leave the schema as it is. None if it takes a reading to know.
        """
        ranges = self.value_ranges(self.form(self.prepared(batch)), schema)
        if ranges is None or not self.samples_come_first(batch):
            return None
        exempt = next(iter(each_ignored(self.ignore_index)), None) if self.reads_as_given else None
        ranges = [
            (argument, own._replace(exempt=exempt) if argument == "y_true" else own)
            for argument, own in ranges
        ]
        return [*ranges, ("sample_weight", WEIGHTS), ("mask", FLAGS)]

    def value_ranges(self, form: Form, schema: Schema) -> list[tuple[str, Range]] | None:
        return None

    @property
    def has_fixed_labels(self) -> bool:
        return False

    def check_schema(self, schema: Schema) -> None:
        """Raise if this reader could not have produced the schema."""

    def is_skipped(self, schema: Schema) -> bool:
        """Whether such rows are only counted, as they hold nothing for this reader's metrics."""
        return False


def _warn_of_column_order(selection: Selection, headers: Sequence[Any], schema: Schema) -> None:
    form, truth = selection.form, selection.batch.column("y_true").headers
    wanted = schema.vocabulary.labels.tolist() if form.n_classes else truth
    if (
        wanted
        and selection.batch.converted.setdefault((form.argument, "order"), selection) is selection
    ):
        warn_of_order(form.argument, headers, wanted, bool(form.n_classes))


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A single column is a vector."""
    return shape[:-1] if len(shape) > 1 and shape[-1] == 1 else shape


def shape_mismatch(batch: Batch, argument: str) -> InputError:
    truth, pred = (batch.shown(batch.column(name).shape) for name in ("y_true", argument))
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
