"""Small batches wait here, unread, so that they share the fixed cost of one reading.

A queue is for one form of batch, and takes only values that pass every check which such a batch
has been through. So no batch that waits can be refused when its turn comes.
"""

import math
from typing import TypeAlias

import numpy as np

from ..inputs.arguments import Columns, Converted, leaves_of
from ..inputs.batch import Batch, JoinedUpdates
from ..inputs.column import TypedColumn
from ..inputs.constraints import Check
from ..inputs.convert import MAX_SHORT_ROWS
from ..inputs.times import Times
from .buffers import Buffer, ColumnForm, DictBuffer, StepBuffer, buffer_for, form_of_column

MAX_VALUES = 2**17
# A batch that would fill more than an eighth of a queue is not small.
MAX_BATCH_ROWS, MAX_BATCH_VALUES = MAX_SHORT_ROWS, MAX_VALUES // 8
MAX_ROWS = 2**16

# The dtype and row shape of a column; the class of a single `step=`; or a dict of these.
BatchForm: TypeAlias = ColumnForm | type[int] | dict[str, "BatchForm"]

_ARRAY = np.ndarray


class Queue:
    """Holds copies of small batches of one form."""

    def __init__(self, batch: Batch, form: BatchForm) -> None:
        """Make a queue for batches like this one, which has this form and has just been read."""
        n_values = _values_a_row(form)
        self.capacity = MAX_ROWS if n_values <= 2 else min(MAX_ROWS // 2, MAX_VALUES // n_values)
        self.limit = self.capacity  # `Intake` lowers it when the state is near one of its limits.
        # 0, and the row at which each batch ends. Appending is the one step that takes a batch in.
        self.ends = [0]
        assert isinstance(form, dict)
        self._buffers = [
            (argument, self._buffer_for(column, form[argument], batch.log.checks))
            for argument, column in batch.arguments.items()
        ]
        self._has_single_steps = isinstance(batch.arguments.get("step"), int)

    def _buffer_for(self, column: Converted, form: BatchForm, checks: list[Check]) -> Buffer:
        if isinstance(form, ColumnForm):
            its_checks = [check for check in checks if check.column is column]
            return buffer_for(form, self.capacity, its_checks)
        if isinstance(form, dict) and isinstance(column, dict):
            buffers = {key: self._buffer_for(column[key], form[key], checks) for key in column}
            return DictBuffer(type(column), buffers)
        assert isinstance(form, type)
        return StepBuffer(form, self.capacity)

    @property
    def is_empty(self) -> bool:
        return len(self.ends) == 1

    def try_append(self, columns: Columns) -> bool:
        """Take a batch that has our form, passes our checks and fits. Return whether it did."""
        truth = columns["y_true"]
        n_rows = len(truth) if type(truth) is _ARRAY and truth.ndim else _count_rows(truth)
        start = self.ends[-1]
        if not 0 < n_rows <= MAX_BATCH_ROWS or start + n_rows > self.limit:
            return False
        if len(columns) != len(self._buffers):
            return False
        for argument, buffer in self._buffers:
            if not buffer.write(columns.get(argument), start, n_rows):
                return False
        self.ends.append(start + n_rows)
        return True

    def joined(self, only_last: bool = False) -> Batch:
        """Return the batches that wait, or only the last, as one batch that shares our buffers."""
        ends = self.ends[-2:] if only_last else self.ends
        columns = {argument: buffer.read(ends) for argument, buffer in self._buffers}
        steps = columns.pop("step") if self._has_single_steps else None
        assert isinstance(steps, np.ndarray | Times | None)
        return Batch(columns, joined=JoinedUpdates(ends, steps))


def queueable_form(batch: Batch) -> BatchForm | None:
    """Return the form of a batch that has just been read, or None if its like cannot wait."""
    n_rows = _count_rows(batch.arguments["y_true"])
    if not batch.log.is_complete or not 0 < n_rows <= MAX_BATCH_ROWS:
        return None
    if sum(getattr(leaf, "size", 0) for leaf in leaves_of(batch.arguments)) > MAX_BATCH_VALUES:
        return None
    # A table that one metric splits by head and another reads whole has no buffer as a whole.
    if any(isinstance(check.column, dict) for check in batch.log.checks):
        return None
    return _form_of(batch.arguments)


def _form_of(column: Converted) -> BatchForm | None:
    if column is None:
        return None
    if isinstance(column, int):
        return type(column)
    if not isinstance(column, dict):
        return form_of_column(column)
    forms: dict[str, BatchForm] = {}
    for key, part in column.items():
        form = _form_of(part)
        if form is None:
            return None
        forms[key] = form
    return forms


def _count_rows(column: Converted) -> int:
    """Return the rows of a column, or of the first in a dict; 0 if there is none."""
    while isinstance(column, dict):
        column = next(iter(column.values()), None)
    shape = column.shape if isinstance(column, np.ndarray | TypedColumn) else ()
    return shape[0] if shape else 0


def _values_a_row(form: BatchForm) -> int:
    if isinstance(form, ColumnForm):
        return math.prod(form.row_shape)
    if isinstance(form, dict):
        return sum(map(_values_a_row, form.values()))
    return 0
