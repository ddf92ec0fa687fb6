"""Rewords what a metric refused, to say where in the source it is: file, row and column."""

import bisect
import statistics
from typing import Any, TypeAlias

import numpy as np

from ..accumulator import Accumulator
from ..errors import BadValueError, InputError, Remedy, led_by, reworded
from ..inputs.column import is_missing_row
from ..inputs.containers import library_of, take_rows, to_column
from ..inputs.pending_columns import Unreadable
from ..inputs.times import MIXED_ZONES, read_instant, read_times
from ..kernels.arrays import ArrayLike
from ..state.state import State
from .chunk import Chunk
from .column_types import label_entries, steps_are_times
from .columns import ArgumentColumns, ColumnNames, Name
from .text_cells import as_written

# The keyword arguments of one call to `update`.
Arguments: TypeAlias = dict[str, ArrayLike]


def locate_refusal(
    error: InputError, metric: Accumulator, chunk: Chunk, names: ColumnNames, arguments: Arguments
) -> InputError:
    """Reword an error of `update` that names no value, to name the row that caused it."""
    bad_value = _unreadable_time(metric, arguments) or _uneven_list(metric, names, arguments)
    if bad_value is not None:
        return locate_value(bad_value, metric, chunk, names, arguments)
    row = _first_refused_row(metric, arguments, chunk.n_rows)
    # If even the first row alone is refused, the fault is unlikely to be in its values.
    location = _describe_row(chunk, names, row) if row else chunk.origin.name
    return led_by(f"{location}:", error)


def locate_value(
    error: BadValueError,
    metric: Accumulator,
    chunk: Chunk,
    names: ColumnNames,
    arguments: Arguments,
) -> InputError:
    """Reword an error about a value of an argument, to name its file, row and column."""
    columns = _columns_at_fault(error, names, arguments)
    value = error.value
    if len(columns) == 1 and chunk.is_text(columns[0]):
        value = _cell(chunk, columns[0], error.row)  # As it is written, not as it was parsed.
    if columns:
        span = chunk.span_of(columns[0])
        noun = "columns" if len(columns) > 1 else "column"
        subject = f"{noun} {', '.join(map(repr, columns)):.200}"
    else:
        span, subject = chunk.span, error.argument
    problem = f"{span.locate(error.row)}, {subject}: {error.problem} ({value!r:.80})."
    located = reworded(error, problem, *error.sentences[1:])
    located.row = span.first_row + error.row
    located.value = value
    return located


def _unreadable_time(metric: Accumulator, arguments: Arguments) -> BadValueError | None:
    """Return the error for the first cell of the steps that a window of time cannot read."""
    column = arguments.get("step")
    if column is None or not steps_are_times(metric):
        return None
    if not isinstance(read_times(column), Unreadable):
        return None
    zones = set()
    for row, cell in enumerate(_cells(column)):
        if is_missing_row(cell) or not str(cell).strip():
            continue
        instant = read_instant(cell)
        if isinstance(instant, Unreadable):
            return BadValueError("step", "not an ISO time", cell, row, None, Remedy.TIMESTAMPS)
        zones.add(instant.has_zone)
        if len(zones) > 1:
            return BadValueError("step", "a time unlike the others", cell, row, None, MIXED_ZONES)
    return None


def _uneven_list(
    metric: Accumulator, names: ColumnNames, arguments: Arguments
) -> BadValueError | None:
    """Return the error for the first list of an unusual length, where labels need one length."""
    for entry in label_entries(metric, names):
        cells = _cells(_passed_for(entry, arguments))
        lengths = {
            row: len(cell) for row, cell in enumerate(cells) if isinstance(cell, list | np.ndarray)
        }
        if len(set(lengths.values())) > 1:
            usual_length = statistics.mode(lengths.values())
            row = next(row for row, length in lengths.items() if length != usual_length)
            error = uneven_list_error(entry.argument, cells[row], row, None, usual_length)
            error.sentences += (Remedy.TAGS,)
            error.keys = entry.keys
            return error
    return None


def uneven_list_error(
    argument: str, cell: object, row: int, position: int | None, usual_length: int
) -> BadValueError:
    """Return the error for a list that does not have as many numbers as most others do."""
    numbers = "1 number" if usual_length == 1 else f"{usual_length} numbers"
    remedy = f"Give every row a list of {numbers}."
    return BadValueError(argument, "a list unlike the others", cell, row, position, remedy)


def _passed_for(entry: ArgumentColumns, arguments: Arguments) -> ArrayLike:
    """Return what `update` was passed for the entry's columns."""
    value = arguments[entry.argument]
    for key in entry.keys:
        value = value[key]
    return value


def _cells(column: ArrayLike) -> list[Any]:
    """Return a column's cells as Python objects, even if a metric could not read them."""
    if library_of(column) == "pyarrow":
        return list(column.to_pylist())
    return list(column.to_list() if library_of(column) == "polars" else column)


def _columns_at_fault(error: BadValueError, names: ColumnNames, arguments: Arguments) -> list[Name]:
    """Return the column that holds the refused value, or else all those that may hold it."""
    for entry in names.entries():
        if entry.argument == error.argument and set(entry.keys) <= set(error.keys):
            break
    else:
        return []
    if len(entry.names) == 1:
        return entry.names
    if error.column is not None:
        return [entry.names[error.column]]
    if _is_nan(error.value):
        table = _passed_for(entry, arguments)
        for name, cell in zip(entry.names, table[error.row], strict=True):
            if _is_nan(cell):
                return [name]
    return entry.names


def _is_nan(value: object) -> bool:
    """Return whether a value of any type is NaN, which alone differs from itself."""
    return value != value


def _describe_row(chunk: Chunk, names: ColumnNames, row: int) -> str:
    """Return a row's location, with its truth and its prediction."""
    shown = [entry.names[0] for entry in names.entries() if entry.argument in ("y_true", "y_pred")]
    cells = ", ".join(f"column {name!r} has {_cell(chunk, name, row)!r:.80}" for name in shown)
    return f"{chunk.span.locate(row)}, where {cells}"


def _cell(chunk: Chunk, name: Name, row: int) -> object:
    """Return one cell as a Python object."""
    one_row = take_rows(chunk.columns[name], row, row + 1)
    try:
        return as_written(to_column(one_row, str(name)).objects().tolist()[0])
    except InputError:  # It is a set or a dict of ids.
        return next(iter(one_row))


def _first_refused_row(metric: Accumulator, arguments: Arguments, n_rows: int) -> int | None:
    """Find by bisection the row that first shows a batch's fault, such as one class too many."""

    def is_refused_through(row: int) -> bool:
        try:
            trial = metric._holding(metric._intake.read(State.empty_like))
            trial.update(**take_rows(arguments, 0, row + 1))
        except InputError:
            return True
        return False

    row = bisect.bisect_left(range(n_rows), True, key=is_refused_through)
    return row if row < n_rows else None
