"""Chunks from tables and streams in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

import numpy as np

from ..errors import InputError
from ..inputs.containers import library_of, take_rows
from .chunk import CHUNK_ROWS, Chunk, Origin, Span
from .columns import Wanted


def frame_chunks(source: Any, wanted: Wanted, whole: bool) -> Iterator[Chunk]:
    """With `whole`, each table of the source is one chunk."""
    source = _as_table(source)
    for number, table in enumerate(_tables(source, wanted)):
        origin = Origin("The table" if table is source else f"Batch {number + 1}")
        positions = wanted.positions(header := _header(table))
        columns = {
            name: table.iloc[:, at] if hasattr(table, "iloc") else table[header[at]]
            for name, at in positions.items()
        }
        if not all(isinstance(own, Sized) and not isinstance(own, str) for own in columns.values()):
            raise InputError(f"{origin.name} has single values. Make a table of the records first.")
        lengths = {name: len(column) for name, column in columns.items()}
        if len(set(lengths.values())) > 1:
            raise InputError(f"{origin.name} has columns of unequal lengths: {lengths}.")
        n_rows = max(lengths.values())
        size = max(n_rows, 1) if whole else CHUNK_ROWS
        for start in range(0, max(n_rows, whole), size):
            stop = min(start + size, n_rows)
            share = stop / max(n_rows, 1) if table is source else None
            part = take_rows(columns, start, stop)
            yield Chunk(Span.of(origin, start), part, stop - start, share, positions=positions)


def header_of(source: Any) -> list[Any]:
    """Empty for a stream, which can be read only once."""
    table = _as_table(source)
    return _header(table) if isinstance(table, Mapping) or hasattr(table, "columns") else []


def _as_table(source: Any) -> Any:
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return dict(enumerate(source.T))
    return {0: source} if library_of(source) and len(getattr(source, "shape", ())) == 1 else source


def _tables(source: Any, wanted: Wanted) -> Iterator[Any]:
    library = library_of(source)
    if library == "polars" and hasattr(source, "collect_batches"):
        yield from source.select(_needed(wanted, source.collect_schema().names())).collect_batches()
    elif library == "pyarrow" and hasattr(source, "scanner"):
        yield from source.to_batches(columns=_needed(wanted, source.schema.names))
    elif isinstance(source, Mapping) or (library and hasattr(source, "columns")):
        yield source
    elif hasattr(source, "__arrow_c_stream__") and library in ("", "pyarrow"):
        import pyarrow as pa

        yield from pa.RecordBatchReader.from_stream(source)
    elif isinstance(source, Iterator if library else Iterable) and not isinstance(
        source, str | bytes
    ):
        for batch in source:
            yield from _tables(batch, wanted)
    else:
        raise InputError(
            f"A {type(source).__name__} is not a source of columns. Pass a path, a pandas, Polars "
            "or Arrow table, a dict of columns, or an iterable of tables."
        )


def _needed(wanted: Wanted, header: list[str]) -> list[str]:
    return list(dict.fromkeys(header[at] for at in wanted.positions(header).values()))


def _header(table: Any) -> list[Any]:
    if isinstance(table, Mapping):
        return list(table)
    return list(table.column_names if library_of(table) == "pyarrow" else table.columns)
