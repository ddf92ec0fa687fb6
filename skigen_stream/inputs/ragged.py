"""Columns with a list in each row, held as values and offsets. They are never padded."""

from collections.abc import Set as AbstractSet
from itertools import chain

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, ArrayLike, Bools, Ints
from ..kernels.runs import starts_of_sizes
from .column import Column, Shape, TypedColumn, end_to_end, is_missing_row, lengths_of
from .containers import is_sliceable, length_of, library_of, read_container, unreadable


class Ragged(TypedColumn):
    """Row i is `values[offsets[i]:offsets[i + 1]]`. A `null` row is missing, and has no values."""

    def __init__(self, values: Column, lengths: Ints, null: Bools) -> None:
        self.values, self.lengths, self.null = values, lengths, null
        self.offsets: Ints = starts_of_sizes(lengths)

    @staticmethod
    def of_missing_rows(n_rows: int) -> "Ragged":
        return Ragged(Column(np.empty(0)), np.zeros(n_rows, np.int64), np.ones(n_rows, bool))

    @property
    def shape(self) -> Shape:
        return (len(self.lengths),)

    @property
    def size(self) -> int:
        return self.values.size

    @property
    def is_rectangular(self) -> bool:
        """Return whether all its lists have one length, other than 0."""
        return bool(0 < self.lengths.min() == self.lengths.max())

    def slice_rows(self, start: int, stop: int) -> "Ragged":
        values = self.values.slice_rows(self.offsets[start], self.offsets[stop])
        return Ragged(values, self.lengths[start:stop], self.null[start:stop])

    def dense(self, argument: str) -> Column:
        if not self.is_rectangular:
            lengths = np.unique(self.lengths)[:5].tolist()
            raise unreadable(argument, "lists", f"its lists have lengths {lengths}")
        return self.values.reshape((len(self.lengths), -1, *self.values.shape[1:]))

    def plain(self) -> Array | None:
        return self.dense("").plain() if self.is_rectangular else None


class Sets(TypedColumn):
    """A set in each row. It is no `Ragged`, so that a reader to which order matters refuses it."""

    def __init__(self, lists: Ragged) -> None:
        self.lists = lists

    @property
    def shape(self) -> Shape:
        return self.lists.shape

    @property
    def size(self) -> int:
        return self.lists.size

    def slice_rows(self, start: int, stop: int) -> "Sets":
        return Sets(self.lists.slice_rows(start, stop))

    def dense(self, argument: str) -> Column:
        raise InputError(f"{argument} has sets, which have no order. Give each row a list.")


def read_lists(data: ArrayLike) -> Ragged | Sets | None:
    """Read a container that has a list in each row. Return None for any other, such as a matrix."""
    if not is_sliceable(data) or not length_of(data):
        return None
    library = library_of(data)
    if library == "pyarrow":
        return _from_arrow(data)
    if len(getattr(data, "shape", (0,))) != 1:
        return None
    if library == "polars" and data.dtype.base_type().__name__ != "Object":
        return _from_polars(data)
    dtype = getattr(data, "dtype", None)
    if library != "polars" and dtype is not None and getattr(dtype, "kind", None) != "O":
        return None
    rows = list(data)
    if any(issubclass(row_class, AbstractSet) for row_class in set(map(type, rows))):
        lists = _from_rows([list(row) if isinstance(row, AbstractSet) else row for row in rows])
        return None if lists is None else Sets(lists)
    return _from_rows(rows)


def _from_arrow(data: ArrayLike) -> Ragged | None:
    if not hasattr(getattr(data, "type", None), "value_field"):
        return None
    lists = data.combine_chunks() if hasattr(data, "chunks") else data
    lengths = np.asarray(lists.value_lengths().fill_null(0), np.int64)
    return Ragged(read_container(lists.flatten()), lengths, np.asarray(lists.is_null()))


def _from_polars(data: ArrayLike) -> Ragged | None:
    if data.dtype.base_type().__name__ != "List":
        return None
    lengths = np.asarray(data.list.len().fill_null(0), np.int64)
    values = data.filter(lengths > 0).explode()  # An empty list would become a null.
    return Ragged(read_container(values), lengths, np.asarray(data.is_null()))


def _from_rows(rows: list[ArrayLike]) -> Ragged | None:
    """Read rows that are Python lists, or containers of any library."""
    if set(map(type, rows)) <= {list, tuple}:
        lengths = lengths_of(rows)
        values = read_container(list(chain.from_iterable(rows)))
        return Ragged(values, lengths, np.zeros(len(rows), bool))
    first = next((row for row in rows if not is_missing_row(row)), None)
    if not is_sliceable(first):
        return None
    null = np.array([is_missing_row(row) for row in rows])
    lengths, columns = np.zeros(len(rows), np.int64), []
    for number in np.flatnonzero(~null).tolist():
        if not is_sliceable(rows[number]):
            raise ValueError(f"row {number} is {rows[number]!r:.80}, where the others are lists")
        lengths[number] = length_of(rows[number])
        if lengths[number]:  # An empty one has the type float, to which it would widen the others.
            columns.append(read_container(rows[number]))
    return Ragged(end_to_end(columns or [Column(np.empty(0))]), lengths, null)
