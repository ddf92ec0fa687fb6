"""Pairs the rows of two sources by a key, on disk, so that neither needs to fit in memory."""

import bisect
import tempfile
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import InputError
from ..inputs.containers import library_of
from ..kernels.arrays import Ints
from .chunk import CHUNK_ROWS, Chunk, Origin, Span
from .columns import Name
from .formats.text import DUCKDB, as_pattern

_MEMORY = "400MB"
_N_EXAMPLES = 3


class _Side:
    """One source's wanted columns, in a temporary file."""

    def __init__(
        self,
        title: str,
        chunks: Iterable[Chunk],
        keys: Sequence[Name],
        wanted: Sequence[Name],
        path: Path,
    ) -> None:
        self.title, self.path, self.n_rows = title, path, 0
        self.names: list[Name] = []
        self._origins: list[tuple[int, Origin]] = []
        self._writer: Any = None
        try:
            for chunk in chunks:
                self._append(chunk, keys, wanted)
        finally:
            if self._writer is not None:
                self._writer.close()
        self._is_paired = np.zeros(self.n_rows, bool)

    def _append(self, chunk: Chunk, keys: Sequence[Name], wanted: Sequence[Name]) -> None:
        if not self._origins or self._origins[-1][1] is not chunk.origin:
            self._origins.append((self.n_rows, chunk.origin))
        self.text_columns = chunk.span.text_columns
        self.names = [name for name in chunk.columns if name in wanted]
        columns = {f"k{at}": _key(chunk, name) for at, name in enumerate(keys)}
        columns |= {f"c{at}": _plain(chunk.columns[name]) for at, name in enumerate(self.names)}
        try:
            table = pa.table(columns)
            self._writer = self._writer or pq.ParquetWriter(
                self.path, table.schema, use_dictionary=False
            )
            self._writer.write_table(table.cast(self._writer.schema))
        except pa.ArrowException as error:
            raise InputError(
                f"{chunk.origin.name} has other types than the rows before: {error!s:.200}"
            ) from None
        self.n_rows += chunk.n_rows

    @property
    def schema(self) -> Any:
        return self._writer.schema

    def pair(self, rows: Any) -> bool:
        """Tick these rows off, and say whether each is there, and for the first time."""
        if rows.null_count:
            return False
        numbers = np.sort(rows.to_numpy())
        is_first = not self._is_paired[numbers].any() and (numbers[1:] > numbers[:-1]).all()
        self._is_paired[numbers] = True
        return bool(is_first)

    def span(self, rows: Ints) -> Span:
        def place(row: int) -> str:
            start, origin = self._origins[
                bisect.bisect(self._origins, rows[row], key=lambda own: own[0]) - 1
            ]
            return origin.place(int(rows[row]) - start)

        return Span(self._origins[0][1], place, self.text_columns)


def _plain(column: Any) -> Any:
    if isinstance(column, np.ndarray) and column.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(column.ravel(), column.shape[1])
    array = (
        column.to_arrow()
        if library_of(column) == "polars"
        else pa.array(column)
        if library_of(column) != "pyarrow"
        else column
    )
    array = array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array
    return array.cast(pa.string()) if pa.types.is_string_view(array.type) else array


def _key(chunk: Chunk, name: Name) -> Any:
    """Integers, or the text as it is written."""
    try:
        key = _plain(chunk.columns[name])
        key = key if pa.types.is_integer(key.type) else _as_text(key)
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"{chunk.origin.name}, column {name!r} cannot be a key ({error!s:.200}). "
            "Make it text, or integers of up to 64 bits."
        ) from None
    if key.null_count:
        place = chunk.span.place(pc.index(key.is_null(), True).as_py())
        raise InputError(f"{place}, column {name!r}: the key is missing. Give every row one.")
    return key


def _as_text(key: Any) -> Any:
    """The same for equal values, whatever their type's precision."""
    if getattr(key.type, "extension_name", None) == "arrow.uuid":
        return pa.array([own and str(own) for own in key.to_pylist()], pa.string())
    text = pc.utf8_trim_whitespace(key.cast(pa.string()))
    if pa.types.is_timestamp(key.type):
        text = pc.replace_substring_regex(text, r"(?:\.0+|(\.\d*[1-9])0+)($|[Z+-])", r"\1\2")
    elif pa.types.is_floating(key.type):
        whole = key.cast(pa.int64(), safe=False)
        text = pc.if_else(pc.equal(whole.cast(key.type, False), key), whole.cast(pa.string()), text)
    return pc.if_else(pc.equal(text, ""), pa.scalar(None, pa.string()), text)


def by_key(
    truth: Iterable[Chunk],
    predictions: Iterable[Chunk],
    keys: Sequence[Sequence[Name]],
    wanted: Sequence[Name],
) -> Generator[Chunk, None, None]:
    """`keys` has the key columns of the truth, and then those of the predictions."""
    with tempfile.TemporaryDirectory() as folder:
        sides = [
            _Side("the truth", truth, keys[0], wanted, Path(folder, "truth")),
            _Side("the predictions", predictions, keys[1], wanted, Path(folder, "predictions")),
        ]
        if not all(side.n_rows for side in sides):
            if any(side.n_rows for side in sides):
                raise InputError(
                    f"There are no rows in {min(sides, key=lambda s: s.n_rows).title}."
                )
            return
        settings = DUCKDB | {
            "temp_directory": str(Path(folder, "spilled")),
            "memory_limit": _MEMORY,
        }
        with duckdb.connect(config=settings | {"preserve_insertion_order": False}) as database:
            yield from _joined(database, sides, len(keys[0]))


def _joined(database: Any, sides: list[_Side], n_keys: int) -> Generator[Chunk, None, None]:
    keys = [f"k{at}" for at in range(n_keys)]
    is_text = [any(side.schema.field(key).type == pa.string() for side in sides) for key in keys]
    typed = ", ".join(
        f"{k}{'::VARCHAR' * text} AS {k}" for k, text in zip(keys, is_text, strict=True)
    )
    for view, side in zip("ab", sides, strict=True):
        rows = database.read_parquet(
            as_pattern(side.path), file_row_number=True, hive_partitioning=False
        )
        rows.project(f"* REPLACE ({typed})").create_view(view)
    database.execute("SET enable_progress_bar = false")
    columns = [
        f"{view}.{name}"
        for view, side in zip("ab", sides, strict=True)
        for name in ("file_row_number", *(f"c{at}" for at in range(len(side.names))))
    ]
    sql, done = f"SELECT {', '.join(columns)} FROM a FULL JOIN b USING ({', '.join(keys)})", 0
    for batch in database.sql(sql).to_arrow_reader(CHUNK_ROWS):
        arrays, parts, done = iter(batch.columns), [], done + batch.num_rows
        for side in sides:
            if not side.pair(rows := next(arrays)):
                raise _mismatch(database.cursor(), sides, ", ".join(keys))
            own = dict(zip(side.names, arrays, strict=False))
            parts.append(Chunk(side.span(rows.to_numpy()), own, batch.num_rows, done / side.n_rows))
        yield parts[1].beside(parts[0])


def _mismatch(database: Any, sides: list[_Side], keys: str) -> InputError:
    faults = []
    for view, other, side in zip("ab", "ba", sides, strict=True):
        for rows, words in (
            (f"SELECT {keys} FROM {view} GROUP BY ALL HAVING count(*) > 1", "more than once"),
            (f"SELECT {keys} FROM {view} ANTI JOIN {other} USING ({keys})", "only"),
        ):
            sql = f"SELECT count(*), min(concat_ws(', ', {keys}), {_N_EXAMPLES}) FROM ({rows})"
            ((count, examples),) = database.sql(sql).fetchall()
            if count:
                listed = ", ".join(f"{own!r:.60}" for own in examples) + ", ..." * (
                    count > len(examples)
                )
                keys_are = "1 key is" if count == 1 else f"{count:,} keys are"
                faults.append(f"{keys_are} {words} in {side.title} ({listed}).")
    return InputError(
        "The keys do not match one to one.",
        *faults,
        "Give each key one row on each side, written alike.",
    )
