"""Columns with a dict in each row, such as an image's boxes. Each key becomes a ragged column."""

import sys
from collections.abc import Mapping
from functools import partial

import numpy as np

from ..errors import InputError
from ..kernels.arrays import ArrayLike, Bools
from .column import Column, Shape, TypedColumn, end_to_end, is_missing_row
from .containers import CONVERSION_ERRORS, is_sliceable, library_of, read_container, tensor_values
from .pending_columns import Unreadable
from .ragged import Ragged

# The keys that are read, and the shape of each one's elements. Others, such as masks, are not.
ELEMENT_SHAPES: dict[str, Shape] = {
    "boxes": (4,),
    "labels": (),
    "scores": (),
    "iscrowd": (),
    "area": (),
}


class Records(TypedColumn):
    """A `null` row has no dict. A field's row is null where the dict lacks that key."""

    def __init__(self, fields: dict[str, Ragged], null: Bools) -> None:
        self.fields, self.null = fields, null  # A key that no row has is not among the fields.

    @property
    def shape(self) -> Shape:
        return (len(self.null),)

    @property
    def size(self) -> int:
        return len(self.null) + sum(field.size for field in self.fields.values())

    def slice_rows(self, start: int, stop: int) -> "Records":
        fields = {key: field.slice_rows(start, stop) for key, field in self.fields.items()}
        return Records(fields, self.null[start:stop])

    def dense(self, argument: str) -> Column:
        raise InputError(f"{argument} has a dict in each row, which only detection metrics read.")


def read_records(data: ArrayLike) -> Records | Unreadable | None:
    """Read a container that has a dict in each row. Return None for any other."""
    if not is_sliceable(data) or len(getattr(data, "shape", (0,))) != 1:
        return None
    if library_of(data) == "torch" or getattr(getattr(data, "dtype", None), "kind", "O") != "O":
        return None
    rows = data.to_pylist() if hasattr(data, "to_pylist") else list(data)
    null = np.zeros(len(rows), bool)
    for number, row in enumerate(rows):
        if type(row) is not dict and not isinstance(row, Mapping):
            if not is_missing_row(row):
                return None
            null[number], rows[number] = True, {}
    fields = {}
    for key in filter(set().union(*rows).__contains__, ELEMENT_SHAPES):
        entries = [row.get(key) for row in rows]
        if any(entry is not None for entry in entries):
            field = _joined_arrays(key, entries) or _read_field(key, entries)
            if isinstance(field, Unreadable):
                return field
            fields[key] = field
    return Records(fields, null)


def _joined_arrays(key: str, entries: list[ArrayLike]) -> Ragged | None:
    """Do as `_read_field` does in one step, if all the entries are like arrays or tensors."""
    (entry_class, *others), n_rows = set(map(type, entries)), len(entries)
    if others or (entry_class is not np.ndarray and library_of(entries[0]) != "torch"):
        return None
    try:
        if entry_class is np.ndarray:
            values = np.concatenate(entries, casting="no")
        elif len({entry.dtype for entry in entries}) == 1:  # One transfer, if they are on a GPU.
            values = tensor_values(sys.modules["torch"].cat(entries))
        else:
            return None
    except CONVERSION_ERRORS:
        return None
    if values.dtype.kind not in "fiub" or values.shape[1:] != ELEMENT_SHAPES[key]:
        return None
    lengths = np.array([entry.shape[0] for entry in entries])
    return Ragged(Column(values), lengths, np.zeros(n_rows, bool))


def _read_field(key: str, entries: list[ArrayLike]) -> Ragged | Unreadable:
    """Join what each row has under one key."""
    element_shape = ELEMENT_SHAPES[key]
    lengths, parts = [0] * len(entries), []
    for row, entry in enumerate(entries):
        if entry is None:
            continue
        try:
            part = _read_entry(entry)
        except CONVERSION_ERRORS as error:
            return Unreadable(partial(_unreadable, key, row, f"cannot be read: {error!s:.200}"))
        if part.size:  # An empty one may have any shape, and a type that would widen the others.
            if part.shape[1:] != element_shape:
                return Unreadable(partial(_unreadable, key, row, f"has shape {part.shape}"))
            lengths[row] = part.shape[0]
            parts.append(part)
    if not parts:
        values = Column(np.empty((0, *element_shape), np.int64))
    elif Column in set(map(type, parts)):
        values = end_to_end([part if type(part) is Column else Column(part) for part in parts])
    else:
        values = Column(np.concatenate(parts))
    return Ragged(values, np.array(lengths), np.array([entry is None for entry in entries]))


def _read_entry(entry: ArrayLike) -> ArrayLike:
    """Return an array of numbers as it is, which saves time, and anything else as a column."""
    if type(entry) is not np.ndarray and library_of(entry) == "torch":
        entry = tensor_values(entry)
    if type(entry) is np.ndarray and entry.ndim and entry.dtype.kind in "fiub":
        return entry
    return read_container(entry)


def _unreadable(key: str, row: int, problem: str, argument: str) -> InputError:
    shape = "(n, 4)" if ELEMENT_SHAPES[key] else "(n,)"
    return InputError(
        f"In image {row} of {argument}, {key!r} {problem}. Give it the shape {shape}, for n boxes."
    )
