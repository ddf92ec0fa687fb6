"""One input as a NumPy array, whatever library it came from."""

import decimal
import itertools
import numbers
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ..kernels.arrays import Array, Bools


@attrs.define(eq=False)
class Column:
    """Numbers; or, when there are `names`, each element's position among them."""

    values: Array
    names: Sequence[Any] | None = None
    null: Bools | None = None
    masked: Bools | None = None  # By a NumPy masked array: dropped, where a null is an error.
    headers: Sequence[Any] | None = None  # If it was a table.

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def is_float(self) -> bool:
        return self.values.dtype.kind == "f"

    def missing(self) -> Bools | None:
        """Where it is null or NaN; None if it is nowhere."""
        missing = self.null
        if self.is_float:
            nan = np.isnan(self.values)
            missing = nan if missing is None else missing | nan
        return missing if missing is not None and missing.any() else None

    def equals(self, value: Any) -> Bools:
        equal: Bools
        if self.names is not None:
            equal = np.array([name == value for name in self.names], bool)[self.values]
        elif isinstance(value, str):
            equal = np.zeros(self.shape, bool)
        else:
            equal = self.values == np.asarray([value])
        return equal if self.null is None else equal & ~self.null

    def filled(self) -> Array:
        """The numbers, with NaN for nulls."""
        return self.values if self.null is None else np.where(self.null, np.nan, self.values)

    def plain(self) -> Array | None:
        """The numbers, or the objects; None if there is more to it."""
        if self.null is not None or self.masked is not None:
            return None
        return self.values if self.names is None else self.objects()

    def objects(self) -> Array:
        """The elements as Python objects, with None for nulls."""
        values = self.values
        values = values.astype(object) if self.names is None else object_array(self.names)[values]
        if self.null is not None:
            values[self.null] = None
        return values


def object_array(items: Sequence[Any]) -> Array:
    """A 1-D array of the items, even if they are tuples."""
    return np.fromiter(items, object, len(items))


def from_objects(items: Sequence[Any], shape: tuple[int, ...]) -> Column:
    positions: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(positions.__getitem__, items), np.int64, len(items))
    return from_codes(codes.reshape(shape), list(positions))


def from_codes(codes: Array, names: Sequence[Any]) -> Column:
    """A column from positions among `names`, where -1 is a null."""
    null = codes < 0
    if set(map(type, names)) != {str}:
        names = list(map(_plain_name, names))
        is_null = np.array([*map(_is_null, names), True])
        null = is_null[codes]
        filler = next((name for name, no in zip(names, is_null, strict=False) if not no), 0)
        names = [filler if no else name for name, no in zip([*names, None], is_null, strict=True)]
        if all(isinstance(name, numbers.Real | decimal.Decimal) for name in names):
            table = np.array(names)
            table = table.astype(np.float64) if table.dtype == object else table
            # Integers that a shared type would round stay as they are: they may be keys.
            held = zip(names, table.tolist(), strict=True)
            if all(name == value for name, value in held if isinstance(name, int)):
                return Column(table[codes], None, null if null.any() else None)
    return Column(np.maximum(codes, 0), names, null) if null.any() else Column(codes, names)


def side_by_side(columns: Sequence[Column], headers: Sequence[Any] | None = None) -> Column:
    """The columns of a table as one 2-D column."""
    return attrs.evolve(_stacked(columns), headers=headers)


def _stacked(columns: Sequence[Column]) -> Column:
    if any(column.names is not None for column in columns):
        cells = np.column_stack([column.objects() for column in columns])
        return from_objects(cells.ravel().tolist(), cells.shape)
    values = np.column_stack([column.values for column in columns])
    if all(column.null is None for column in columns):
        return Column(values)
    nulls = [np.zeros(c.shape, bool) if c.null is None else c.null for c in columns]
    return Column(values, None, np.column_stack(nulls))


def _plain_name(name: Any) -> Any:
    if isinstance(name, decimal.Decimal) and name.is_finite() and name == name.to_integral():
        return int(name)
    return name.item() if isinstance(name, np.generic) else name


def _is_null(name: Any) -> bool:
    # pandas' NA refuses to be a truth value, so it is known by its type.
    return name is None or type(name).__name__ == "NAType" or bool(name != name)
