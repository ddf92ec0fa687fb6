"""The typed columns that arguments become, and the commonest of them: a rectangular array."""

import datetime as dt
import decimal
import itertools
import math
import numbers
from collections import defaultdict
from collections.abc import Collection, Sequence, Sized
from typing import TypeAlias

import attrs
import numpy as np

from ..kernels.arrays import Array, Bools, Ints

Shape: TypeAlias = tuple[int, ...]

_FLOATS = float, np.floating


class TypedColumn:
    """One converted argument, which no longer depends on the library that it came from."""

    masked: Bools | None = None  # Elements that a NumPy masked array hides. They are dropped.
    headers: Sequence[object] | None = None  # The names of its columns, if it was a table.

    @property
    def shape(self) -> Shape:
        raise NotImplementedError

    @property
    def size(self) -> int:
        """Return how many values the host holds of it, or will hold."""
        return math.prod(self.shape)

    @property
    def is_float(self) -> bool:
        return False

    @property
    def is_on_device(self) -> bool:
        """Return whether its values are on a GPU, so that only its shape and type are at hand."""
        return False

    def slice_rows(self, start: int, stop: int) -> "TypedColumn":
        """Return a column with just these rows."""
        raise NotImplementedError

    def dense(self, argument: str) -> "Column":
        """Return it as a rectangular column, or raise an `InputError` that names the argument."""
        raise NotImplementedError

    def plain(self) -> Array | None:
        """Return one array that says all there is to it, or None if no array does."""
        return None


@attrs.define(eq=False, slots=False)
class Column(TypedColumn):
    """A rectangular array of numbers, or of labels or keys.

    If there are `names`, each of the `values` is a position among them.
    """

    values: Array
    names: Sequence[object] | None = None
    null: Bools | None = None  # Elements that are missing. Readers refuse them, or omit them.
    masked: Bools | None = None
    headers: Sequence[object] | None = None

    @property
    def shape(self) -> Shape:
        return self.values.shape

    @property
    def is_float(self) -> bool:
        return self.values.dtype.kind == "f"

    def slice_rows(self, start: int, stop: int) -> "Column":
        return self.take(slice(start, stop))

    def dense(self, argument: str) -> "Column":
        return self

    def plain(self) -> Array | None:
        if self.null is not None or self.masked is not None:
            return None
        return self.values if self.names is None else self.objects()

    def take(self, index: slice | Array | tuple[Array, ...]) -> "Column":
        """Return the elements at any index of NumPy's."""
        null = None if self.null is None else self.null[index]
        masked = None if self.masked is None else self.masked[index]
        return Column(self.values[index], self.names, null, masked, self.headers)

    def reshape(self, shape: Shape) -> "Column":
        null = None if self.null is None else self.null.reshape(shape)
        masked = None if self.masked is None else self.masked.reshape(shape)
        return Column(self.values.reshape(shape), self.names, null, masked)

    def with_axis_last(self, axis: int) -> "Column":
        null = None if self.null is None else np.moveaxis(self.null, axis, -1)
        masked = None if self.masked is None else np.moveaxis(self.masked, axis, -1)
        return Column(np.moveaxis(self.values, axis, -1), self.names, null, masked)

    def broadcast_to(self, shape: Shape) -> "Column":
        null = None if self.null is None else np.broadcast_to(self.null, shape)
        masked = None if self.masked is None else np.broadcast_to(self.masked, shape)
        return Column(np.broadcast_to(self.values, shape), self.names, null, masked)

    def missing(self) -> Bools | None:
        """Mark the elements that are null or NaN. Return None if there are none."""
        missing = self.null
        if self.is_float:
            is_nan = np.isnan(self.values)
            missing = is_nan if missing is None else missing | is_nan
        return missing if missing is not None and missing.any() else None

    def equals(self, value: object) -> Bools:
        """Mark the elements that equal the value."""
        is_equal: Bools
        if self.names is not None:
            is_equal = np.array([name == value for name in self.names], bool)[self.values]
        elif isinstance(value, str):
            is_equal = np.zeros(self.shape, bool)
        else:
            is_equal = self.values == np.asarray([value])
        return is_equal if self.null is None else is_equal & ~self.null

    def filled(self) -> Array:
        """Return the numbers, with NaN for nulls."""
        return self.values if self.null is None else np.where(self.null, np.nan, self.values)

    def objects(self) -> Array:
        """Return the elements as Python objects, with None for nulls."""
        if self.names is None:
            objects = self.values.astype(object)
        else:
            objects = object_array(self.names)[self.values]
        if self.null is not None:
            objects[self.null] = None
        return objects


def object_array(items: Sequence[object]) -> Array:
    """Return a vector of the items, even if they are tuples."""
    return np.fromiter(items, object, len(items))


def lengths_of(items: Collection[Sized]) -> Ints:
    """Return the length of each string or list."""
    return np.fromiter(map(len, items), np.int64, len(items))


def from_objects(items: Sequence[object], shape: Shape) -> Column:
    """Make a column from Python objects, by numbering the distinct ones."""
    codes, names = _numbered(items)
    if _has_times(names):
        codes, _ = _numbered([*map(_with_fold, items)])
        _, firsts = np.unique(codes, return_index=True)
        names = [items[first] for first in firsts.tolist()]
    return from_codes(codes.reshape(shape), names)


def _numbered(items: Sequence[object]) -> tuple[Ints, list[object]]:
    """Return each item's position among the distinct ones, and those."""
    positions: dict[object, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(positions.__getitem__, items), np.int64, len(items))
    return codes, list(positions)


def _has_times(items: Sequence[object]) -> bool:
    """Return whether any is a `datetime`, or a tuple that holds one."""
    classes = set(map(type, items))
    if any(issubclass(item_class, dt.datetime) for item_class in classes):
        return True
    if not any(issubclass(item_class, tuple) for item_class in classes):
        return False
    return _has_times([part for item in items if isinstance(item, tuple) for part in item])


def _with_fold(item: object) -> object:
    """Tell apart the two times with one reading when clocks go back, which Python calls equal."""
    if isinstance(item, tuple):
        return tuple(map(_with_fold, item))
    return (dt.datetime, item) if isinstance(item, dt.datetime) and item.fold == 1 else item


def from_codes(codes: Array, names: Sequence[object]) -> Column:
    """Make a column from positions among `names`, where -1 is a null.

    Names that are all numbers give a column of those numbers.
    """
    null = codes < 0
    if set(map(type, names)) != {str}:
        # The None at the end is the name of the code -1.
        names = [*map(_plain_name, names), None]
        name_is_null = np.array([is_null(name) for name in names])
        null = name_is_null[codes]
        filler = next((name for name in names if not is_null(name)), 0)
        names = [filler if is_null(name) else name for name in names]
        table = _as_numbers(names)
        if table is not None:
            return Column(table[codes], None, null if null.any() else None)
    if null.any():
        return Column(np.maximum(codes, 0), names, null)
    return Column(codes, names)


def _as_numbers(names: Sequence[object]) -> Array | None:
    """Return the names as an array of numbers, or None if that would change any of them."""
    if not all(isinstance(name, numbers.Real | decimal.Decimal) for name in names):
        return None
    table = np.array(names)
    if table.dtype == object:
        table = table.astype(np.float64)
    # Integers that a shared type would round stay as they are: they may be keys.
    for name, number in zip(names, table.tolist(), strict=True):
        if isinstance(name, int) and name != number:
            return None
    return table


def side_by_side(columns: Sequence[Column], headers: Sequence[object] | None = None) -> Column:
    """Join the columns of a table into one two-dimensional column."""
    if any(column.names is not None for column in columns):
        cells = np.column_stack([column.objects() for column in columns])
        table = from_objects(cells.ravel().tolist(), cells.shape)
    else:
        table = Column(np.column_stack([column.values for column in columns]))
        if any(column.null is not None for column in columns):
            table.null = np.column_stack([_marks(column, column.null) for column in columns])
    table.headers = headers
    return table


def end_to_end(columns: Sequence[Column]) -> Column:
    """Join columns along their first axis."""
    if any(column.names is not None for column in columns):
        cells = np.concatenate([column.objects() for column in columns])
        joined = from_objects(cells.ravel().tolist(), cells.shape)
    else:
        joined = Column(np.concatenate([column.values for column in columns]))
        if any(column.null is not None for column in columns):
            joined.null = np.concatenate([_marks(column, column.null) for column in columns])
    if any(column.masked is not None for column in columns):
        joined.masked = np.concatenate([_marks(column, column.masked) for column in columns])
    return joined


def _marks(column: Column, marks: Bools | None) -> Bools:
    return np.zeros(column.shape, bool) if marks is None else marks


def _plain_name(name: object) -> object:
    if isinstance(name, decimal.Decimal) and name.is_finite() and name == name.to_integral():
        return int(name)
    if isinstance(name, np.datetime64 | np.timedelta64):
        return python_times(np.array([name]))[0]
    return name.item() if isinstance(name, np.generic) else name


def python_times(times: Array) -> list[object]:
    """Return NumPy's times or durations as Python's. NumPy would give nanoseconds as integers."""
    if times.dtype.kind == "M" and np.datetime_data(times.dtype)[0] in ("Y", "M", "W", "D"):
        return list(times.tolist())
    microseconds = times.astype(f"{times.dtype.kind}8[us]")
    if ((times != microseconds) & ~np.isnat(times)).any():
        raise ValueError("it has times finer than a microsecond")
    return list(microseconds.tolist())


def is_null(name: object) -> bool:
    """Return whether a Python object stands for a missing value."""
    # pandas' NA refuses to be a truth value, so it is known by its type.
    return name is None or type(name).__name__ == "NAType" or bool(name != name)


def is_missing_row(row: object) -> bool:
    """Do as `is_null` does, for an object that may also be a list, an array or a tensor."""
    may_be_null = row is None or isinstance(row, _FLOATS) or type(row).__name__ == "NAType"
    return may_be_null and is_null(row)
