"""Reads a hypothesis a row, and its reference or references, for the text metrics."""

from collections.abc import Mapping
from itertools import pairwise

import attrs
import numpy as np

from ..errors import InputError, Remedy, warn
from ..kernels.arrays import Array, Bools, Ints
from .batch import Batch
from .column import Column, TypedColumn, is_missing_row, lengths_of, object_array
from .containers import is_sliceable, read_container
from .convert import ColumnType
from .form import Form
from .ragged import Ragged, Sets
from .reader import require_layout
from .row_reader import RowReader, RowType, read_strings, require_one_value_a_row
from .rows import Layout, Rows, Schema
from .selection import Selection
from .text import Text

# Comparing two texts takes time by the product of their lengths.
MAX_CHARACTERS = 500_000

_MAX_ROWS_LOOKED_AT = 256  # For signs of a misreading.
_MASKED = object()  # Stands for an element of a masked array.


@attrs.frozen(kw_only=True)
class TextReader(RowReader):
    """Gives a string a row as `pred`. As `truth`, every row has a string, or every row a list."""

    row_types: tuple[RowType, RowType] = ("text", "text")
    takes_several: bool  # References in a row.
    width: int  # How many numbers the metric's formula makes of a row.

    @property
    def column_types(self) -> Mapping[str, ColumnType]:
        return {"y_true": ColumnType.TEXT_OR_LISTS, "y_pred": ColumnType.TEXT}

    def form(self, batch: Batch) -> Form:
        truth, pred = batch.typed("y_true").shape[:1], batch.typed("y_pred").shape[:1]
        require_one_value_a_row(batch, "y_pred")
        if truth != pred:
            raise InputError(
                f"y_true has {truth[0]} rows and y_pred has {pred[0]}. Give y_true an entry for "
                "each hypothesis: its reference, or a list of its references."
            )
        return Form("y_pred", truth, False)

    def select(self, batch: Batch) -> Selection:
        batch.log.forbid_queueing()  # The queue does not look at the lengths of texts.
        form = self.form(batch)
        truth = batch.typed("y_true")
        masks = truth.masked, batch.typed("y_pred").masked
        dropped = [_in_whole_row(mask) for mask in masks if mask is not None]
        if self.nan_policy == "omit":
            dropped.append(_are_missing(_rows_of(truth)))
        if ignored := self.ignored_values:
            dropped.append(np.array([_is_ignored(row, ignored) for row in _rows_of(truth)], bool))
        return Selection(batch, form).drop(dropped)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        references = selection.take(_rows_of(selection.batch.typed("y_true")))
        if set(map(type, references)) == {str}:
            _require_short(selection, "y_true", lengths_of(references))
        else:
            references = self._checked_lists(selection, references)
        hypotheses = read_strings(selection, "y_pred")
        _require_short(selection, "y_pred", lengths_of(hypotheses))
        schema = schema or Schema(Layout.VALUES, self.width)
        return Rows.of(selection, schema, references, hypotheses)

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, self.width)

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        rows = selection.take(_rows_of(selection.batch.typed("y_true")))
        lists = [[*map(str, _as_list(row))] for row in rows[:_MAX_ROWS_LOOKED_AT]]
        if any(len(text.split()) > 1 for texts in lists for text in texts):
            return
        n_in_a_row = sum(map(_has_two_in_a_row, lists, read_strings(selection, "y_pred")))
        if 2 * n_in_a_row >= len(lists):
            warn(
                "y_true seems to have a list of tokens in each row, but each string in a list is "
                'read as a whole reference. Join them, as in " ".join(tokens).'
            )

    def _checked_lists(self, selection: Selection, rows: Array) -> Array:
        """Return each row as a list of its references."""
        selection.refuse_missing(_are_missing(rows), "y_true")
        lists = object_array([_as_list(row) for row in rows])
        counts = lengths_of(lists)
        selection.refuse(
            counts == 0, "y_true", "rows with no reference", lists, Remedy.TEXT_OR_MASK
        )

        others = [[text for text in texts if not isinstance(text, str)] for texts in lists]
        if any(others):
            shown = object_array([found[0] if found else "" for found in others])
            remedy = "Take them out of the list."
            selection.refuse(_are_missing(shown), "y_true", "missing references", shown, remedy)
            is_other = np.array([bool(found) for found in others])
            selection.refuse(is_other, "y_true", "values that are not text", shown, "Pass strings.")
        if not self.takes_several:
            problem = "several references in a row"
            remedies = "An error rate takes one string a row.", Remedy.ONE_REFERENCE
            selection.refuse(counts > 1, "y_true", problem, counts, *remedies)
        _require_short(selection, "y_true", np.array([max(map(len, texts)) for texts in lists]))
        return lists


def _rows_of(column: TypedColumn) -> Array:
    """Return a vector with each row's value or list, unchecked."""
    if isinstance(column, Sets):
        column = column.lists
    if isinstance(column, Ragged):
        elements = _objects(column.values).tolist()
        offsets = pairwise(column.offsets.tolist())
        rows = object_array([elements[start:stop] for start, stop in offsets])
        rows[column.null] = None
        return rows
    if isinstance(column, Text):
        values = column.strings.astype(object, copy=False)
    else:
        values = _objects(column.dense("y_true"))
    if values.shape[1:] in ((), (1,)):
        return values.reshape(-1)
    return object_array(values.tolist())


def _objects(column: Column) -> Array:
    values = np.array(column.objects(), object)
    if (missing := column.missing()) is not None:
        values[missing] = None
    if column.masked is not None:
        values[column.masked] = _MASKED
    return values


def _as_list(row: object) -> list[object]:
    if isinstance(row, list | tuple | set | frozenset):
        return [text for text in row if text is not _MASKED]
    if isinstance(row, str | bytes | Mapping) or not is_sliceable(row):
        return [row]
    return _as_list(_objects(read_container(row)).tolist())


def _has_two_in_a_row(words: list[str], hypothesis: str) -> bool:
    """Return whether two neighbours among the words are so in the hypothesis, as tokens may be."""
    neighbours = {(first, second) for first, second in pairwise(words) if first != second}
    return not neighbours.isdisjoint(pairwise(hypothesis.split()))


def _is_ignored(row: object, ignored: tuple[object, ...]) -> bool:
    texts = _as_list(row)
    return bool(texts) and all(isinstance(t, str | int | float) and t in ignored for t in texts)


def _are_missing(values: Array) -> Bools:
    return np.array([is_missing_row(value) for value in values], bool)


def _in_whole_row(marks: Bools) -> Bools:
    return np.asarray(marks.all(axis=tuple(range(1, marks.ndim))))


def _require_short(selection: Selection, argument: str, lengths: Ints) -> None:
    problem = f"texts of more than {MAX_CHARACTERS:,} characters"
    remedy = "Cut both texts into matching parts, such as chapters, and pass a row for each."
    selection.refuse(lengths > MAX_CHARACTERS, argument, problem, lengths, remedy)
