"""Reads columns whose rows hold ids: as a list, a set, one id, or a dict of id to relevance."""

import array
import functools
import operator
from collections.abc import Iterable, Mapping, Set

import numpy as np

from ..errors import InputError, Remedy
from ..kernels.arrays import Array, ArrayLike, Bools, Ints
from .column import Column, TypedColumn, is_missing_row, lengths_of
from .containers import is_sliceable, length_of, library_of, read_container
from .ragged import Ragged, Sets

_COLLECTIONS = {list, tuple, set, frozenset}


class Graded(Ragged):
    """Lists of ids, with a relevance for each id."""

    def __init__(self, ids: Column, relevance: Column, lengths: Ints, null: Bools) -> None:
        super().__init__(ids, lengths, null)
        self.relevance = relevance

    def slice_rows(self, start: int, stop: int) -> "Graded":
        ids = super().slice_rows(start, stop)
        relevance = self.relevance.slice_rows(self.offsets[start], self.offsets[stop])
        return Graded(ids.values, relevance, ids.lengths, ids.null)

    def dense(self, argument: str) -> Column:
        raise InputError(f"{argument} has a dict in each row.", Remedy.IDS)

    def plain(self) -> Array | None:
        return None


def read_id_lists(data: ArrayLike) -> TypedColumn | None:
    """Read rows of Python collections, maps or structs. Return None for any other container."""
    rows = _python_rows(data)
    if rows is None:
        return None
    classes = set(map(type, rows))
    null = np.zeros(len(rows), bool)
    has_dicts = any(issubclass(row_class, Mapping) for row_class in classes)
    is_unordered = any(issubclass(row_class, Set) for row_class in classes)
    if not classes <= _COLLECTIONS and classes != {dict}:
        if not has_dicts and not is_unordered and len(set(map(is_sliceable, rows))) == 1:
            return None  # All are single ids, or all are arrays.
        null = np.array([is_missing_row(row) for row in rows])
        is_unordered |= not all(null | np.array([is_sliceable(row) for row in rows]))
        rows = [
            () if is_null else _collection(row) for row, is_null in zip(rows, null, strict=True)
        ]
    lengths = lengths_of(rows)
    ids = _read_values(rows)
    if not has_dicts:
        lists = Ragged(ids, lengths, null)
        return Sets(lists) if is_unordered else lists
    grades = (row.values() if isinstance(row, Mapping) else [1] * len(row) for row in rows)
    return Graded(ids, _read_values(grades), lengths, null)


def _python_rows(data: ArrayLike) -> list[ArrayLike] | None:
    """Return the rows of a container of Python objects, or those of maps or structs as dicts."""
    if not is_sliceable(data) or not length_of(data):
        return None
    if isinstance(data, list | tuple):
        return list(data)
    if len(getattr(data, "shape", (0,))) != 1:
        return None
    library = library_of(data)
    if library == "polars":
        if str(data.dtype).startswith(("Map", "Struct", "List(Struct")):
            return _arrow_dicts(data.to_arrow())
        return data.to_list() if str(data.dtype) == "Object" else None
    if library == "pyarrow":
        return _arrow_dicts(data)
    if hasattr(data.dtype, "pyarrow_dtype"):
        values = data.array if hasattr(data, "array") else data
        return _arrow_dicts(values.__arrow_array__())
    return list(data) if data.dtype == object else None


def _arrow_dicts(data: ArrayLike) -> list[ArrayLike] | None:
    import pyarrow as pa

    from .arrow_columns import is_spark_vector

    if pa.types.is_map(data.type):
        return [None if pairs is None else dict(pairs) for pairs in data.to_pylist()]
    if pa.types.is_struct(data.type) and not is_spark_vector(data.type):
        # A struct has a field for every id of any row, which is null in the other rows.
        return [
            row and {key: value for key, value in row.items() if value is not None}
            for row in data.to_pylist()
        ]
    item_type = getattr(data.type, "value_type", pa.null())
    if pa.types.is_struct(item_type) and [field.name for field in item_type] == ["key", "value"]:
        return [  # Older releases of Polars hold a map so.
            None if pairs is None else {pair["key"]: pair["value"] for pair in pairs}
            for pairs in data.to_pylist()
        ]
    return None


def _collection(row: ArrayLike) -> ArrayLike:
    """Return a row as a Python collection. A single id becomes a list of one."""
    if isinstance(row, list | tuple | Set | Mapping):
        return row
    if not is_sliceable(row):
        return [row]
    ids = read_container(row)
    return (ids if ids.masked is None else ids.take(~ids.masked)).objects().tolist()


def _read_values(rows: Iterable[ArrayLike]) -> Column:
    """Read the values of Python collections, end to end."""
    values: list[ArrayLike] = functools.reduce(operator.iadd, rows, [])
    if values and type(values[0]) is str and set(map(type, values)) == {str}:
        return Column(np.arange(len(values)), values)  # Finding the distinct ones is slow.
    if not values or type(values[0]) is int:
        try:  # Twice as fast as NumPy, which must first find the type.
            return Column(np.frombuffer(array.array("q", values), np.int64))
        except (TypeError, OverflowError):
            pass
    return read_container(values)
