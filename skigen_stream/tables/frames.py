"""Reads chunks from tables and streams in memory."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sized
from typing import Any

import numpy as np

from ..errors import InputError
from ..inputs.containers import library_of, take_rows
from ..kernels.arrays import ArrayLike
from .chunk import CHUNK_ROWS, Chunk, Origin, Span
from .columns import Name, Wanted


def frame_chunks(source: Any, wanted: Wanted, keep_batches: bool) -> Iterator[Chunk]:
    """Yield the source's rows. With `keep_batches`, each table is one chunk, even if empty."""
    source = _as_table(source)
    for number, table in enumerate(_tables_in(source, wanted), 1):
        is_only_table = table is source
        origin = Origin("The table" if is_only_table else f"Batch {number}")
        header = _column_names(table)
        positions = wanted.positions(header)
        columns = {
            name: table.iloc[:, position] if hasattr(table, "iloc") else table[header[position]]
            for name, position in positions.items()
        }
        n_rows = _common_length(columns, origin)
        for start, stop in _row_ranges(n_rows, keep_batches):
            share_read = stop / max(n_rows, 1) if is_only_table else None
            span = Span.consecutive(origin, start)
            rows = take_rows(columns, start, stop)
            yield Chunk(span, rows, stop - start, share_read, positions=positions)


def header_of(source: Any) -> list[Any]:
    """Return a table's column names, or none for a stream, which can be read only once."""
    table = _as_table(source)
    if isinstance(table, Mapping) or hasattr(table, "columns"):
        return _column_names(table)
    return []


def _common_length(columns: Mapping[Name, ArrayLike], origin: Origin) -> int:
    """Return the length that all the columns must have."""
    for column in columns.values():
        if isinstance(column, str) or not isinstance(column, Sized):
            raise InputError(f"{origin.name} has single values. Make a table of the records first.")
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"{origin.name} has columns of unequal lengths: {lengths}.")
    return max(lengths.values())


def _row_ranges(n_rows: int, keep_batches: bool) -> list[tuple[int, int]]:
    """Return the start and stop of each chunk of a table."""
    if keep_batches:
        return [(0, n_rows)]
    return [(start, min(start + CHUNK_ROWS, n_rows)) for start in range(0, n_rows, CHUNK_ROWS)]


def _as_table(source: Any) -> Any:
    """Turn an array or a series into a dict of numbered columns, and leave other sources alone."""
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return dict(enumerate(source.T))
    if library_of(source) and len(getattr(source, "shape", ())) == 1:
        return {0: source}
    return source


def _tables_in(source: Any, wanted: Wanted) -> Iterator[Any]:
    """Yield the tables that make up a source. A lazy source reads only the wanted columns."""
    library = library_of(source)
    if library == "polars" and hasattr(source, "collect_batches"):  # A LazyFrame.
        names = _names_to_read(wanted, source.collect_schema().names())
        yield from source.select(names).collect_batches()
    elif library == "pyarrow" and hasattr(source, "scanner"):  # A Dataset.
        yield from source.to_batches(columns=_names_to_read(wanted, source.schema.names))
    elif isinstance(source, Mapping) or (library and hasattr(source, "columns")):
        yield source
    elif hasattr(source, "__arrow_c_stream__") and library in ("", "pyarrow"):
        import pyarrow as pa

        yield from pa.RecordBatchReader.from_stream(source)
    elif _is_stream_of_batches(source):
        for batch in source:
            yield from _tables_in(batch, wanted)
    else:
        raise InputError(
            f"A {type(source).__name__} is not a source of columns. Pass a path, a pandas, Polars "
            "or Arrow table, a dict of columns, or an iterable of tables."
        )


def _is_stream_of_batches(source: object) -> bool:
    if isinstance(source, str | bytes):
        return False
    if library_of(source):  # Arrays and series are iterable too, but over their values.
        return isinstance(source, Iterator)
    return isinstance(source, Iterable)


def _names_to_read(wanted: Wanted, header: list[str]) -> list[str]:
    """Return the wanted columns' names as the header spells them, each once."""
    return list(dict.fromkeys(header[position] for position in wanted.positions(header).values()))


def _column_names(table: Any) -> list[Hashable]:
    if isinstance(table, Mapping):
        return list(table)
    return list(table.column_names if library_of(table) == "pyarrow" else table.columns)
