"""The elements of a list a row, for readers that count them without a loop over the rows."""

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Bools, Ints
from .batch import Batch
from .column import Column, TypedColumn
from .form import Form
from .ragged import Ragged
from .selection import Selection


def lists_of(batch: Batch, argument: str, remedy: str) -> Ragged:
    """Return an argument as lists, also if it is a matrix. `remedy` is for one that is neither."""
    column = batch.typed(argument)
    if isinstance(column, Ragged):
        return column
    n_rows = column.shape[0]
    if len(column.shape) > 1:
        matrix = column.dense(argument)
        values = matrix.reshape((n_rows * matrix.shape[1], *matrix.shape[2:]))
        return Ragged(values, np.full(n_rows, matrix.shape[1]), np.zeros(n_rows, bool))
    if n_rows and not has_only_missing_rows(column.dense(argument)):
        raise InputError(f"{argument} has one value in each row.", remedy)
    return Ragged.of_missing_rows(n_rows)


def has_only_missing_rows(column: TypedColumn) -> bool:
    """Return whether it is a vector of nulls, as Python's lists are read if all are missing."""
    if not isinstance(column, Column) or len(column.shape) != 1:
        return False
    missing = column.missing()
    return missing is not None and bool(missing.all())


def any_in_element(marks: Bools) -> Bools:
    """Mark the elements of lists that have any of these marks, as on one of a token's scores."""
    return np.asarray(marks.any(axis=tuple(range(1, marks.ndim))))


def form_of_rows(batch: Batch, argument: str) -> Form:
    """Return the form in which each row of the truth and of this argument is one sample."""
    truth, pred = batch.typed("y_true").shape[:1], batch.typed(argument).shape[:1]
    if truth != pred:
        raise InputError(
            f"y_true has {truth[0]} rows and {argument} has {pred[0]}. Give both the same rows."
        )
    return Form(argument, truth, False)


class Elements(Selection):
    """The kept elements of an argument's lists. A refusal names the row that has the element."""

    def __init__(self, samples: Selection, argument: str, lists: Ragged, is_kept: Bools) -> None:
        """Take the elements that are marked, from the rows that `samples` has kept."""
        self._rows_of_kept = samples.rows_of_samples()
        sample_of_row = np.full(len(lists.lengths), -1)
        sample_of_row[self._rows_of_kept] = np.arange(samples.n_samples)
        sample_of_element = sample_of_row.repeat(lists.lengths)
        is_kept = is_kept & (sample_of_element >= 0)
        self.samples: Ints = sample_of_element[is_kept]  # The kept sample that has each.
        self.column = lists.values.take(is_kept)
        form = Form(argument, self.samples.shape, False)
        super().__init__(samples.batch.with_columns({argument: self.column}), form)

    def rows_of_samples(self) -> Ints:
        return self._rows_of_kept[self.samples]
