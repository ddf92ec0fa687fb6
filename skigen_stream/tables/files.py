"""Reads chunks from files, one step ahead of their use."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pyarrow as pa

from ..errors import InputError, led_by
from .chunk import Chunk, Span
from .columns import Name, Wanted
from .formats.arrow import IpcFile, ParquetFile
from .formats.base import BadRowError, TableFile
from .source_file import SourceFile
from .text_options import TextOptions


def file_chunks(
    files: Sequence[SourceFile], wanted: Wanted, options: TextOptions
) -> Generator[Chunk, None, None]:
    """Yield the chunks of the files in order, while a second thread reads the next one."""
    with closing(_read_files(files, wanted, options)) as chunks, ThreadPoolExecutor(1) as thread:
        upcoming = thread.submit(next, chunks, None)
        while (chunk := upcoming.result()) is not None:
            upcoming = thread.submit(next, chunks, None)
            yield chunk


def header_of_file(
    file: SourceFile, options: TextOptions, wanted: Sequence[Name] = ()
) -> list[str]:
    """Return a file's column names. In a text file, `wanted` helps to find the header's line."""
    with _naming_in_errors(file), closing(_open_table(file, wanted, options)) as table:
        return table.header


def _read_files(
    files: Sequence[SourceFile], wanted: Wanted, options: TextOptions
) -> Generator[Chunk, None, None]:
    """Yield the chunks of every file, with progress measured over the bytes of all of them."""
    sizes = [file.size for file in files]
    total_size = sum(sizes)
    if not total_size:
        raise InputError(f"{files[0]} is empty.")
    size_read = 0
    for file, size in zip(files, sizes, strict=True):
        if not size:
            continue
        with _naming_in_errors(file):
            for chunk in _read_file(file, wanted, options):
                chunk.share_read = (size_read + size * (chunk.share_read or 0)) / total_size
                yield chunk
        size_read += size


def _read_file(file: SourceFile, wanted: Wanted, options: TextOptions) -> Iterator[Chunk]:
    """Yield one file's chunks. The `key=value` folders above it count as constant columns."""
    with closing(_open_table(file, wanted.required, options)) as table:
        header = table.header
        partitions = {key: value for key, value in file.partitions.items() if key not in header}
        full_header = [*header, *partitions]
        positions = wanted.positions(full_header)
        stored: dict[Name, int] = {}
        constants: dict[Name, str] = {}
        for name, position in positions.items():
            if position < len(header):
                stored[name] = position
            else:
                constants[name] = partitions[full_header[position]]
        if not stored:
            raise InputError(f"None of {list(positions)} is among its columns, {header[:60]}.")

        text_columns = set(positions if table.is_text else constants)
        selected = sorted(set(stored.values()))
        first_row = 0
        for arrays, share_read in table.batches(selected):
            n_rows = len(arrays[0])
            columns = {name: arrays[selected.index(position)] for name, position in stored.items()}
            columns |= {name: pa.repeat(value, n_rows) for name, value in constants.items()}
            span = Span.consecutive(table.origin, first_row, text_columns)
            yield Chunk(span, columns, n_rows, share_read, positions=positions)
            first_row += n_rows


def _open_table(file: SourceFile, wanted: Sequence[Name], options: TextOptions) -> TableFile:
    """Open a file with the reader for its format. A file of unknown format is tried as CSV."""
    file_format = file.format
    if file_format == "parquet":
        return ParquetFile(file)
    if file_format == "ipc":
        return IpcFile(file)

    # Imported here so that Parquet and Arrow files do not wait for DuckDB to load.
    from .formats.delimited import CsvFile
    from .formats.delta import DeltaTable
    from .formats.json_records import JsonFile
    from .formats.lines import LinesFile
    from .formats.npy import NpyFile, NpzFile
    from .formats.workbook import Workbook

    if file_format == "npy":
        return NpyFile(file)
    if file_format == "npz":
        return NpzFile(file)
    if file_format == "delta":
        return DeltaTable(file)
    if file_format == "workbook":
        return Workbook(file, wanted, options)
    file.refuse_if_binary()
    if file_format == "json":
        return JsonFile(file, wanted, options)
    if options.reads_txt_by_line and file.suffix == ".txt":
        return LinesFile(file, wanted, options)
    return CsvFile(file, wanted, options)


@contextmanager
def _naming_in_errors(file: SourceFile) -> Iterator[None]:
    """Turn any failure to read the file into an `InputError` that starts with its name."""
    try:
        yield
    except BadRowError as error:
        raise InputError(f"{error.location} {error.problem}") from None
    except InputError as error:
        raise led_by(f"{file}:", error) from None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} cannot be read: {error!s:.300}") from None
