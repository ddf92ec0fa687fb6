"""Reads one Python value a row, a string or a list, for a metric that is a function of a row."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Literal, TypeAlias

import attrs
import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, Bools
from .batch import Batch
from .column import object_array
from .convert import ColumnType
from .form import Form, squeezed
from .ragged import Ragged
from .reader import Reader, require_layout
from .rows import Layout, Rows, Schema
from .selection import Selection
from .text import Text

RowType: TypeAlias = Literal["text", "list"]

COLUMN_TYPES: dict[RowType, ColumnType] = {"text": ColumnType.TEXT, "list": ColumnType.LISTS}
_NOUNS: dict[RowType, str] = {"text": "a string", "list": "a list"}


@attrs.frozen(kw_only=True)
class RowReader(Reader):
    """Gives vectors of objects as `truth` and `pred`. `row_types` says what each of them holds."""

    row_types: tuple[RowType, RowType]

    prefers = ("y_pred",)

    @property
    def _types(self) -> dict[str, RowType]:
        return {"y_true": self.row_types[0], "y_pred": self.row_types[1]}

    @property
    def column_types(self) -> Mapping[str, ColumnType]:
        return {argument: COLUMN_TYPES[row_type] for argument, row_type in self._types.items()}

    def form(self, batch: Batch) -> Form:
        for argument, row_type in self._types.items():
            require_row_type(batch, argument, row_type)
        truth, pred = batch.typed("y_true").shape[:1], batch.typed("y_pred").shape[:1]
        if truth != pred:
            raise InputError(
                f"y_true has {truth[0]} rows and y_pred has {pred[0]}. Give both the same rows."
            )
        return Form("y_pred", truth, False)

    def select(self, batch: Batch) -> Selection:
        form = self.form(batch)
        dropped: list[Bools] = []
        may_drop = self.ignore_index is not None or self.nan_policy == "omit"
        truth = batch.typed("y_true")
        if isinstance(truth, Ragged):
            dropped = [truth.null] if self.nan_policy == "omit" else []
        elif self.row_types[0] == "text" and may_drop:  # Numbering the strings takes time.
            dropped = self.dropped_by_settings(batch.column("y_true"))
        for argument, row_type in self._types.items():
            masked = batch.typed(argument).masked
            if row_type == "text" and masked is not None:
                dropped.append(masked)
        return Selection(batch, form).drop(dropped)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        truth = _read_rows(selection, "y_true", self.row_types[0])
        pred = _read_rows(selection, "y_pred", self.row_types[1])
        return Rows.of(selection, schema or Schema(Layout.VALUES), truth, pred)

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, schema.width)

    def warn_of_column_order(self, selection: Selection, schema: Schema) -> None:
        """Do nothing, since a row is one value."""


def require_row_type(batch: Batch, argument: str, row_type: RowType) -> None:
    column = batch.typed(argument)
    if row_type == "text":
        fits = not isinstance(column, Ragged) and len(squeezed(column.shape)) == 1
    else:
        fits = isinstance(column, Ragged) or len(column.shape) > 1
    if not fits and column.shape[0]:
        found = "a list" if row_type == "text" else "one value"
        raise InputError(f"{argument} has {found} in each row. Give each row {_NOUNS[row_type]}.")


def _read_rows(selection: Selection, argument: str, row_type: RowType) -> Array:
    if row_type == "text":
        return read_strings(selection, argument)
    return _read_lists(selection, argument)


def read_strings(selection: Selection, argument: str) -> Array:
    column = selection.batch.typed(argument)
    if isinstance(column, Text):
        strings = selection.take(column.strings).astype(object, copy=False)
        if set(map(type, strings)) == {str}:
            return strings
    dense = column.dense(argument)
    values = selection.take(dense.objects())
    if (missing := dense.missing()) is not None:
        is_missing = selection.take(missing)
        if argument == "y_true":
            selection.refuse_missing(is_missing, argument)
        remedy = 'Pass "" for no text, or drop those rows with mask.'
        selection.refuse(is_missing, argument, "missing values", values, remedy)
    is_other = np.array([not isinstance(value, str) for value in values])
    selection.refuse(is_other, argument, "values that are not text", values, "Pass strings.")
    return values


def _read_lists(selection: Selection, argument: str) -> Array:
    """Return each kept row as a Python list, without its masked elements."""
    column = selection.batch.typed(argument)
    if isinstance(column, Ragged):
        lists = column
    else:
        matrix = column.dense(argument)
        n_rows, width = matrix.shape[:2]
        values = matrix.reshape((n_rows * width, *matrix.shape[2:]))
        lists = Ragged(values, np.full(n_rows, width), np.zeros(n_rows, bool))
    selection.refuse_missing(selection.take(lists.null), argument)

    rows = np.arange(len(lists.lengths)).repeat(lists.lengths)  # Of each element.
    values = lists.values
    if values.masked is not None:
        is_shown = ~_any_in_element(values.masked)
        rows, values = rows[is_shown], values.take(is_shown)
    if (missing := values.missing()) is not None:
        has_missing = np.zeros(len(lists.lengths), bool)
        has_missing[rows[_any_in_element(missing)]] = True
        has_missing = selection.take(has_missing)
        shown = np.full(len(has_missing), np.nan)
        remedy = "Take them out of the list."
        selection.refuse(has_missing, argument, "lists with missing values", shown, remedy)

    elements = values.objects().tolist()
    offsets = np.searchsorted(rows, np.arange(len(lists.lengths) + 1)).tolist()
    return selection.take(object_array([elements[start:stop] for start, stop in pairwise(offsets)]))


def _any_in_element(marks: Bools) -> Bools:
    """Mark the elements of a list, which may be lists in turn, that have any of these marks."""
    return np.asarray(marks.any(axis=tuple(range(1, marks.ndim))))
