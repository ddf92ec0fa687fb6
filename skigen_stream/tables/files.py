"""Chunks from files, read one step ahead of their use."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from ..errors import InputError, led_by
from .arrow_files import IpcFile, ParquetFile
from .chunk import Chunk
from .columns import Name, TextOptions, find_columns
from .paths import format_of, partitions_of
from .table_file import TableFile


def file_chunks(
    paths: Sequence[Path], wanted: Sequence[Name], options: TextOptions
) -> Generator[Chunk, None, None]:
    with closing(_all_chunks(paths, wanted, options)) as chunks, ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(next, chunks, None)
        while (chunk := ahead.result()) is not None:
            ahead = reader.submit(next, chunks, None)
            yield chunk


def _all_chunks(
    paths: Sequence[Path], wanted: Sequence[Name], options: TextOptions
) -> Generator[Chunk, None, None]:
    sizes, done = [path.stat().st_size for path in paths], 0
    total = sum(sizes)
    if not total:
        raise InputError(f"{paths[0]} is empty.")
    for path, size in zip(paths, sizes, strict=True):
        try:
            for chunk in _chunks(path, wanted, options) if size else ():
                chunk.share_read = (done + size * (chunk.share_read or 0)) / total
                yield chunk
        except InputError as error:
            raise error if str(error).startswith(str(path)) else led_by(f"{path}:", error) from None
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} cannot be read: {error!s:.300}") from None
        done += size


def _chunks(path: Path, wanted: Sequence[Name], options: TextOptions) -> Iterator[Chunk]:
    with closing(_opened(path, wanted, options)) as file:
        partitions = {k: v for k, v in partitions_of(path).items() if k not in file.header}
        found = find_columns(wanted, [*file.header, *partitions])
        stored = {name: at for name, at in found.items() if at < len(file.header)}
        if not stored:
            raise InputError(f"None of {list(wanted)} is among its columns, {file.header[:60]}.")
        texts = {
            n: [*partitions.values()][at - len(file.header)]
            for n, at in found.items()
            if n not in stored
        }
        file.origin.text_columns = set(wanted if file.is_text else texts)
        positions, first_row = sorted(set(stored.values())), 0
        for arrays, share in file.batches(positions):
            n_rows = len(arrays[0])
            columns = {name: arrays[positions.index(at)] for name, at in stored.items()}
            columns |= {name: pa.repeat(text, n_rows) for name, text in texts.items()}
            yield Chunk(file.origin, columns, first_row, n_rows, share)
            first_row += n_rows


def _opened(path: Path, wanted: Sequence[Name], options: TextOptions) -> TableFile:
    kind = format_of(path)
    if kind in ("parquet", "ipc"):
        return ParquetFile(path) if kind == "parquet" else IpcFile(path)
    from .csv_file import CsvFile
    from .json_file import JsonFile

    return (JsonFile if kind == "json" else CsvFile)(path, wanted, options)
