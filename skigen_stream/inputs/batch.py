"""The converted arguments of one update, which all readers share."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, Ints
from .arguments import Columns, Converted, SplitTable, leaves_of
from .class_scores import ClassScores, ReducedScoresColumn
from .column import Column, Shape, TypedColumn, side_by_side
from .constraints import CheckLog
from .pending_columns import LargeColumn, Unreadable
from .times import Times


class BlockPosition(NamedTuple):
    """Where a batch lies within the update that it was cut from."""

    first_row: int = 0
    n_update_rows: int | None = None  # None if the batch is the whole update.
    is_last: bool = True


class JoinedUpdates(NamedTuple):
    """The updates that a queue has joined into one batch."""

    ends: Sequence[int]  # The row of the queue at which the first starts, and at which each ends.
    steps: Ints | Times | None  # The step or time of each, if each was given a single one.


_WHOLE_UPDATE = BlockPosition()


class Batch:
    """The typed columns of an update, a block of one, or several that were queued.

    It keeps what one reader has worked out for the others, and a `log` of their checks.
    """

    def __init__(
        self,
        arguments: Columns,
        position: BlockPosition = _WHOLE_UPDATE,
        joined: JoinedUpdates | None = None,
        log: CheckLog | None = None,
    ) -> None:
        self.arguments, self.position, self.joined = arguments, position, joined
        self.log = log or CheckLog()
        self._columns: dict[str, Column] = {}
        self._class_scores: dict[tuple[str, int], ClassScores] = {}
        self.parts: dict[Hashable, Batch | None] = {}  # By head or model.
        self.baseline_rows: dict[Hashable, Sequence[int | Array | None]] = {}  # For `pairing`.
        self.shared: dict[Hashable, object] = {}  # What one formula has worked out for others.
        self.checked_headers: set[str] = set()  # The arguments whose column order was looked at.

    def has(self, argument: str) -> bool:
        return self.arguments.get(argument) is not None

    def typed(self, argument: str, called: str | None = None) -> TypedColumn:
        """Return an argument as it was converted. `called` is its name in errors."""
        return typed_column(self.arguments.get(argument), called or argument)

    def column(self, argument: str, called: str | None = None) -> Column:
        """Return an argument as a rectangular column. `called` is its name in errors."""
        column = self._columns.get(argument)
        if column is None:
            name = called or argument
            column = typed_column(self.arguments.get(argument), name).dense(name)
            self._columns[argument] = column
        return column

    def peek(self, argument: str, called: str | None = None) -> TypedColumn:
        """Return the same to look at its shape, type, mask or headers. It may be on a device."""
        if argument in self._columns:
            return self._columns[argument]
        column = self.arguments.get(argument)
        if isinstance(column, TypedColumn) and column.is_on_device:
            return column
        return self.column(argument, called)

    def class_scores(self, argument: str, axis: int) -> ClassScores:
        """Return an argument as scores for each class along this axis."""
        if (argument, axis) not in self._class_scores:
            column = self.arguments.get(argument)
            if isinstance(column, ReducedScoresColumn):
                scores = column.scores()
            else:
                scores = ClassScores.of(self.column(argument), axis, argument)
            self._class_scores[argument, axis] = scores
        return self._class_scores[argument, axis]

    def with_arguments(self, replaced: Mapping[str, Converted]) -> "Batch":
        """Return the same rows with some other arguments, such as one head's."""
        return Batch({**self.arguments, **replaced}, self.position, self.joined, self.log)

    def with_columns(self, derived: Mapping[str, Column]) -> "Batch":
        """Return the same batch, whose `column` gives these in place of the arguments' own."""
        twin = self.with_arguments({})
        twin._columns = {**self._columns, **derived}
        return twin

    def shown(self, shape: Shape) -> Shape:
        """Return a shape as the caller knows it, who passed the whole update and not this block."""
        n_update_rows = self.position.n_update_rows
        if n_update_rows is None or shape[:1] != self.typed("y_true").shape[:1]:
            return shape
        return n_update_rows, *shape[1:]

    def n_rows(self) -> int:
        """Return the length of the first axis, or raise unless all arguments share it."""
        truth = next(filter(None, _shapes_in(self.arguments["y_true"])), (1,))
        n_rows = truth[0]
        for name, argument in self.arguments.items():
            for shape in _shapes_in(argument):
                if shape and shape[0] != n_rows:
                    raise InputError(
                        f"y_true has shape {truth} and {name} has shape {shape}. Give {name} "
                        f"{n_rows} rows too, along the first axis, as in {(n_rows,)}."
                    )
        return n_rows

    def block(self, start: int, stop: int, n_rows: int) -> "Batch":
        """Return these of its `n_rows` rows as a batch."""
        arguments = {name: _sliced(a, start, stop) for name, a in self.arguments.items()}
        return Batch(arguments, BlockPosition(start, n_rows, is_last=stop == n_rows))


def typed_column(converted: Converted, argument: str) -> TypedColumn:
    """Return a converted argument as one column, or raise if it is missing or is none."""
    if isinstance(converted, np.ndarray):
        return Column(converted)
    if isinstance(converted, LargeColumn):
        converted = converted.whole()
    if isinstance(converted, Unreadable):
        raise converted.refusal(argument)
    if isinstance(converted, TypedColumn):
        return converted
    if isinstance(converted, SplitTable):
        columns = [typed_column(part, argument).dense(argument) for part in converted.values()]
        return side_by_side(columns, list(converted))
    if isinstance(converted, dict):
        raise InputError(
            f"{argument} is a dict. Pass one array; for a model with several heads, use MultiTask."
        )
    raise InputError(f"{argument} is missing. Pass it to update().")


def _shapes_in(argument: Converted) -> list[Shape]:
    return [leaf.shape for leaf in leaves_of(argument) if not isinstance(leaf, int)]


def _sliced(argument: Converted, start: int, stop: int) -> Converted:
    if isinstance(argument, dict):
        return type(argument)({key: _sliced(part, start, stop) for key, part in argument.items()})
    if isinstance(argument, np.ndarray):
        return argument[start:stop]
    if isinstance(argument, TypedColumn):
        return argument.slice_rows(start, stop)
    return argument
