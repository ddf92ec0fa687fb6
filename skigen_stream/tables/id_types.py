"""Gives a column of groups or ids one type in all the files of a source.

The cell 7 of a CSV file is a number, unless a Parquet file beside it shows that the column is text.
A source whose files agree is left alone, so its keys are those in the states saved from its like.
"""

from collections.abc import Sequence

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .chunk import Chunk
from .columns import Name


def with_id_types_of(model: Chunk, chunk: Chunk, ids: Sequence[Name]) -> Chunk:
    """Return the chunk, with its columns of ids of the kind that they have in `model`."""
    columns = dict(chunk.columns)
    text_columns = set(chunk.span.text_columns)
    for name in ids:
        column = columns.get(name)
        if not isinstance(column, pa.Array) or name not in model.columns or model.is_text(name):
            continue
        target, found = _value_type(model.columns[name]), _value_type(column)
        if chunk.is_text(name):
            if _is_text(target) or _is_date(target):
                columns[name] = _cast(_cells(chunk, name), target, chunk, name)
                text_columns.discard(name)
        elif _is_text(target) and (pa.types.is_integer(found) or pa.types.is_date(found)):
            columns[name] = column.cast(pa.string())
        elif _is_text(found) and _is_date(target):
            columns[name] = _cast(column.cast(pa.string()), target, chunk, name)
        elif _is_text(found) and pa.types.is_integer(target):
            columns[name] = column.cast(pa.string())
            text_columns.add(name)  # So 7 becomes a number, and 007 stays text.
    span = chunk.span._replace(text_columns=text_columns)
    return attrs.evolve(chunk, columns=columns, span=span)


def _value_type(column: pa.Array) -> pa.DataType:
    return column.type.value_type if pa.types.is_dictionary(column.type) else column.type


def _is_text(data_type: pa.DataType) -> bool:
    return data_type in (pa.string(), pa.large_string(), pa.string_view())


def _is_date(data_type: pa.DataType) -> bool:
    return bool(pa.types.is_date(data_type) or pa.types.is_timestamp(data_type))


def _cells(chunk: Chunk, name: Name) -> pa.Array:
    """Return a column of a text file, trimmed, and with nulls for its missing cells."""
    cells = pc.utf8_trim_whitespace(chunk.columns[name])
    is_null = pc.equal(cells, "")
    is_na = pc.equal(cells, "NA")
    if is_na.true_count and chunk.origin.is_na_null():
        is_null = pc.or_(is_null, is_na)
    return pc.if_else(is_null, pa.scalar(None, cells.type), cells)


def _cast(cells: pa.Array, target: pa.DataType, chunk: Chunk, name: Name) -> pa.Array:
    """Return the cells as dates or times, or as they are if the target is text."""
    if _is_text(target):
        return cells
    try:
        if pa.types.is_date(target):  # A workbook's date comes with the time 00:00:00.
            cells = pc.replace_substring_regex(cells, " 00:00:00$", "")
        return cells.cast(target)
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{chunk.origin.name}, column {name!r} is of type {target} in another file, but not "
            f"here ({error!s:.200}). Write its values alike in all the files."
        ) from None
