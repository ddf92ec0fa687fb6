"""Reads one Python value a row, a string or a list, for a metric that is a function of a row."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Literal, TypeAlias

import attrs
import numpy as np

from ..errors import InputError, Remedy
from ..kernels.arrays import Array, Bools
from .batch import Batch
from .column import object_array
from .convert import ColumnType
from .form import Form, squeezed
from .list_elements import any_in_element, form_of_rows, lists_of
from .ragged import Ragged
from .reader import Reader, require_layout
from .rows import Layout, Rows, Schema
from .selection import Selection
from .text import Text

RowType: TypeAlias = Literal["text", "list"]

COLUMN_TYPES: dict[RowType, ColumnType] = {"text": ColumnType.TEXT, "list": ColumnType.LISTS}
_LIST_A_ROW = "Give each row a list."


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
            if row_type == "text":
                require_one_value_a_row(batch, argument)
            else:
                lists_of(batch, argument, _LIST_A_ROW)
        return form_of_rows(batch, "y_pred")

    def select(self, batch: Batch) -> Selection:
        form = self.form(batch)
        dropped: list[Bools] = []
        may_drop = self.ignore_index is not None or self.nan_policy == "omit"
        if self.row_types[0] == "list":
            if self.nan_policy == "omit":
                dropped = [lists_of(batch, "y_true", _LIST_A_ROW).null]
        elif may_drop:  # Numbering the strings takes time.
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


def require_one_value_a_row(batch: Batch, argument: str) -> None:
    """Refuse lists where each row must be a string."""
    column = batch.typed(argument)
    has_lists = isinstance(column, Ragged) or len(squeezed(column.shape)) != 1
    if has_lists and column.shape[0]:
        raise InputError(f"{argument} has a list in each row. Give each row a string.")


def _read_rows(selection: Selection, argument: str, row_type: RowType) -> Array:
    if row_type == "text":
        return read_strings(selection, argument)
    return _read_lists(selection, argument)


def read_strings(selection: Selection, argument: str) -> Array:
    """Return the kept rows as a vector of Python strings, or refuse the first that is none."""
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
        selection.refuse(is_missing, argument, "missing values", values, Remedy.TEXT_OR_MASK)
    is_other = np.array([not isinstance(value, str) for value in values])
    selection.refuse(is_other, argument, "values that are not text", values, "Pass strings.")
    return values


def _read_lists(selection: Selection, argument: str) -> Array:
    """Return each kept row as a Python list, without its masked elements."""
    lists = lists_of(selection.batch, argument, _LIST_A_ROW)
    selection.refuse_missing(selection.take(lists.null), argument)

    rows = np.arange(len(lists.lengths)).repeat(lists.lengths)  # Of each element.
    values = lists.values
    if values.masked is not None:
        is_shown = ~any_in_element(values.masked)
        rows, values = rows[is_shown], values.take(is_shown)
    if (missing := values.missing()) is not None:
        has_missing = np.zeros(len(lists.lengths), bool)
        has_missing[rows[any_in_element(missing)]] = True
        has_missing = selection.take(has_missing)
        shown = np.full(len(has_missing), np.nan)
        remedy = "Take them out of the list."
        selection.refuse(has_missing, argument, "lists with missing values", shown, remedy)

    elements = values.objects().tolist()
    offsets = np.searchsorted(rows, np.arange(len(lists.lengths) + 1)).tolist()
    return selection.take(object_array([elements[start:stop] for start, stop in pairwise(offsets)]))
