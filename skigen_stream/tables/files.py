"""Chunks from files, read one step ahead of their use."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pyarrow as pa

from ..errors import InputError, led_by
from .chunk import Chunk, Span
from .columns import Name, TextOptions, Wanted
from .formats.arrow import IpcFile, ParquetFile
from .formats.base import TableFile
from .source_file import SourceFile


def file_chunks(
    paths: Sequence[SourceFile], wanted: Wanted, options: TextOptions
) -> Generator[Chunk, None, None]:
    with closing(_all_chunks(paths, wanted, options)) as chunks, ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(next, chunks, None)
        while (chunk := ahead.result()) is not None:
            ahead = reader.submit(next, chunks, None)
            yield chunk


def _all_chunks(
    paths: Sequence[SourceFile], wanted: Wanted, options: TextOptions
) -> Generator[Chunk, None, None]:
    sizes, done = [path.size for path in paths], 0
    total = sum(sizes)
    if not total:
        raise InputError(f"{paths[0]} is empty.")
    for path, size in zip(paths, sizes, strict=True):
        with _naming(path):
            for chunk in _chunks(path, wanted, options) if size else ():
                chunk.share_read = (done + size * (chunk.share_read or 0)) / total
                yield chunk
        done += size


def _chunks(path: SourceFile, wanted: Wanted, options: TextOptions) -> Iterator[Chunk]:
    with closing(_opened(path, wanted.required, options)) as file:
        partitions = {k: v for k, v in path.partitions.items() if k not in file.header}
        found = wanted.positions([*file.header, *partitions])
        stored = {name: at for name, at in found.items() if at < len(file.header)}
        if not stored:
            raise InputError(f"None of {list(found)} is among its columns, {file.header[:60]}.")
        texts = {
            n: [*partitions.values()][at - len(file.header)]
            for n, at in found.items()
            if n not in stored
        }
        text_columns = set(found if file.is_text else texts)
        positions, first_row = sorted(set(stored.values())), 0
        for arrays, share in file.batches(positions):
            n_rows = len(arrays[0])
            columns = {name: arrays[positions.index(at)] for name, at in stored.items()}
            columns |= {name: pa.repeat(text, n_rows) for name, text in texts.items()}
            span = Span.of(file.origin, first_row, text_columns)
            yield Chunk(span, columns, n_rows, share, positions=found)
            first_row += n_rows


def header_of_file(
    path: SourceFile, options: TextOptions, wanted: Sequence[Name] = ()
) -> list[str]:
    with _naming(path), closing(_opened(path, wanted, options)) as file:
        return file.header


def _opened(path: SourceFile, wanted: Sequence[Name], options: TextOptions) -> TableFile:
    kind = path.format
    if kind in ("parquet", "ipc"):
        return ParquetFile(path) if kind == "parquet" else IpcFile(path)
    from .formats.delimited import CsvFile
    from .formats.json_lines import JsonFile
    from .formats.others import DeltaTable, NpyFile, Workbook

    if kind in ("npy", "delta"):
        return NpyFile(path) if kind == "npy" else DeltaTable(path)
    if kind == "workbook":
        return Workbook(path, wanted, options)
    path.refuse_if_binary()
    return (JsonFile if kind == "json" else CsvFile)(path, wanted, options)


@contextmanager
def _naming(path: SourceFile) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error if str(error).startswith(str(path)) else led_by(f"{path}:", error) from None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read: {error!s:.300}") from None
