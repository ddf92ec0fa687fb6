"""What all readers share: which argument is read, and what is dropped."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Protocol, TypeAlias, TypeVar

import attrs
import numpy as np

from ..errors import InputError
from ..kernels.arrays import Bools
from .batch import Batch
from .column import Shape
from .column_order import warn_of_order
from .convert import ColumnType
from .form import Form, squeezed
from .rows import Layout, Rows, Schema
from .selection import Selection
from .vocabulary import Label

Ignored: TypeAlias = Label | float | Sequence[Label | float] | None

Marks = TypeVar("Marks", covariant=True)


class Truth(Protocol[Marks]):
    """`y_true` in main memory or on a GPU. `Marks` are its bool arrays, or its bool tensors."""

    def equals(self, value: Label | float) -> Marks: ...
    def missing(self) -> Marks | None: ...


def each_ignored(ignore_index: Ignored) -> tuple[Label | float, ...]:
    """Return the values that the setting `ignore_index` lists."""
    if ignore_index is None:
        return ()
    if isinstance(ignore_index, int | float | str):
        return (ignore_index,)
    return tuple(ignore_index)


@attrs.frozen(kw_only=True)
class Reader:
    """Turns a batch into checked rows. Its fields are the settings of a metric that bear on that.

    A subclass says how shapes are read in `form`, and reads and checks the values in `rows`.
    """

    flatten: bool = False
    ignore_index: Ignored = None
    nan_policy: str = "raise"
    # Whether it scores items, such as images, which are then the first axis or named by `per=`.
    by_item: bool = False

    # Where it looks for predictions: the first of these that was given.
    prefers: ClassVar[tuple[str, ...]] = ("y_pred", "y_score")
    other_readings_of_many_axes: ClassVar[tuple[str, ...]] = ()  # Remedies besides `flatten`.
    reads_scale: ClassVar[bool] = False
    counts_omitted: ClassVar[bool] = False  # Its rows are those that another reader leaves out.
    has_older_state_without_items: ClassVar[bool] = False  # Saved before it took `per=`.

    def read(
        self, batch: Batch, schema: Schema | None, defer_range_check: bool = False
    ) -> Rows | None:
        """Return the batch's rows, or None if none are kept.

        Args:
            batch: the converted arguments.
            schema: the layout and labels of earlier rows. The result has this very object, unless
                the batch brings new labels.
            defer_range_check: lets it leave the check of the range to the caller. It then says so
                in `Rows.unchecked_limit`.
        """
        selection = self.select(batch)
        if not selection.n_samples:
            return None
        selection.defers_range_check = defer_range_check
        rows = self.rows(selection, schema)
        if schema is None:
            self.warn_of_misreading(selection, rows.schema)
        self.warn_of_column_order(selection, rows.schema)
        return rows

    @property
    def column_types(self) -> Mapping[str, ColumnType]:
        """Return the arguments that it takes as more than a rectangular array."""
        return {}

    @property
    def ignored_values(self) -> tuple[Label | float, ...]:
        """Return the values that `ignore_index` drops."""
        return each_ignored(self.ignore_index)

    @property
    def has_fixed_labels(self) -> bool:
        """Return whether the user has listed the classes, so that no others can come."""
        return False

    def argument(self, batch: Batch) -> str:
        """Return the name of the argument whose predictions it reads."""
        for argument in self.prefers:
            if batch.has(argument):
                return argument
        return "y_pred"

    def form(self, batch: Batch) -> Form:
        """Decide from its shapes alone how the batch is read."""
        argument = self.argument(batch)
        truth, pred = batch.peek("y_true").shape, batch.peek(argument).shape
        return self.same_shape_form(batch, argument, truth, pred)

    def same_shape_form(self, batch: Batch, argument: str, truth: Shape, pred: Shape) -> Form:
        """Return the form of a truth and predictions that must have the same shape."""
        shape = squeezed(truth)
        has_rows = shape[0] or pred[0]
        if has_rows and truth != pred and shape != squeezed(pred):
            raise shape_mismatch(batch, argument)
        n_axes = len(shape) - self.n_item_axes(batch)
        if n_axes > 2 and not self.flatten:
            raise InputError(
                f"y_true and {argument} have shape {batch.shown(truth)}. "
                "To make every element a sample, pass flatten=True.",
                *self.other_readings_of_many_axes,
            )
        return Form(argument, shape, has_columns=n_axes == 2 and not self.flatten)

    def n_item_axes(self, batch: Batch) -> int:
        """Return 1 if the first axis runs over whole items, and else 0."""
        return int(self.by_item and not batch.has("per"))

    def why_per_is_unused(self, batch: Batch) -> str | None:
        """Return a remedy if `per` means nothing for such a batch, though it may for others."""
        return None

    def samples_come_first(self, batch: Batch) -> bool:
        """Return whether the batch can be cut, or joined to others, along its first axis."""
        return True

    def select(self, batch: Batch) -> Selection:
        """Drop what does not count, before any value is checked."""
        return self.select_in_form(batch, self.form(batch))

    def select_in_form(self, batch: Batch, form: Form) -> Selection:
        dropped = self.dropped_by_truth(batch)
        masked = batch.peek(form.argument).masked
        if masked is not None:
            if form.class_axis is not None:
                masked = np.asarray(masked.any(form.class_axis))
            dropped.append(masked)
        return self.selection_without(dropped, batch, form)

    def selection_without(self, dropped: Sequence[Bools], batch: Batch, form: Form) -> Selection:
        selection = Selection(batch, form).drop(dropped)
        if self.ignore_index is not None:
            # The queue lets one such value through. Batches with the others are read at once.
            selection.ignored_truth = self.ignored_values[0]
        return selection

    def dropped_by_truth(self, batch: Batch) -> list[Bools]:
        """Mark the elements whose truth is masked, ignored, or missing and to be omitted."""
        truth = batch.column("y_true")
        dropped = self.dropped_by_settings(truth)
        return dropped if truth.masked is None else [truth.masked, *dropped]

    def dropped_by_settings(self, truth: Truth[Marks]) -> list[Marks]:
        """Mark the elements that `ignore_index` and `nan_policy` drop."""
        dropped = [truth.equals(value) for value in self.ignored_values]
        if self.nan_policy == "omit" and (missing := truth.missing()) is not None:
            dropped.append(missing)
        return dropped

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        """Read and check the kept samples, of which there is at least one."""
        raise NotImplementedError

    def check_schema(self, schema: Schema) -> None:
        """Raise if this reader could not have produced the schema."""
        require_layout(schema, Layout.VALUES, 1)

    def is_skipped(self, schema: Schema) -> bool:
        """Return whether such rows are only counted, as they hold nothing for its metrics."""
        return False

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        """Warn if a stream's first rows were likely meant to be read otherwise."""

    def warn_of_column_order(self, selection: Selection, schema: Schema) -> None:
        """Warn, once an update, if a table of predictions names its columns in another order."""
        batch, form = selection.batch, selection.form
        headers = batch.peek(form.argument).headers
        if not headers or batch.position.first_row or form.argument in batch.checked_headers:
            return
        are_classes = form.n_classes > 0
        wanted = schema.vocabulary.labels.tolist() if are_classes else batch.peek("y_true").headers
        if wanted:
            batch.checked_headers.add(form.argument)
            warn_of_order(form.argument, headers, wanted, are_classes)


def shape_mismatch(batch: Batch, argument: str) -> InputError:
    """Return the error for predictions whose shape does not fit the truth's."""
    truth = batch.shown(batch.peek("y_true").shape)
    pred = batch.shown(batch.peek(argument).shape)
    return InputError(
        f"y_true has shape {truth} and {argument} has shape {pred}. Shapes never broadcast: give "
        "them the same shape, or give class scores one more axis (the last, or class_axis). "
        "The order is (y_true, y_pred)."
    )


def require_layout(schema: Schema, layout: Layout, width: int) -> None:
    """Raise unless the stream so far has had this layout and width."""
    if schema.layout is not layout or schema.width != width:
        raise InputError(
            f"These rows have {Schema(layout, width)}, but earlier rows had {schema}. "
            "Keep one form throughout, or use another accumulator."
        )
