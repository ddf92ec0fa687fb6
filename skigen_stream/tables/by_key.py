"""Pairs the rows of two sources by a key, on disk, so that neither needs to fit in memory.

Each source is copied to a temporary Parquet file, and DuckDB joins the two. In those files the key
columns are named k0, k1... and the others c0, c1..., so that no name of a user's appears in SQL.
"""

import bisect
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import InputError, Sentence
from ..inputs.arrow_columns import is_uuid, uuids_as_text
from ..inputs.containers import library_of
from ..kernels.arrays import ArrayLike, Ints
from .chunk import Chunk, Origin, Span
from .columns import Name
from .formats.base import rows_per_batch
from .formats.text import DUCKDB_CONFIG, escape_glob
from .key_text import key_as_text
from .packing import Packing
from .temporary import temporary_folder

_MEMORY_LIMIT = "400MB"
_MAX_BATCH_VALUES = 2**20
_N_EXAMPLES = 3


def pair_by_key(
    truth: Iterable[Chunk],
    predictions: Iterable[Chunk],
    truth_keys: Sequence[Name],
    prediction_keys: Sequence[Name],
    wanted: Sequence[Name],
    advice: Sequence[Sentence] = (),
    in_truth_order: bool = False,
) -> Generator[Chunk, None, None]:
    """Yield chunks with the wanted columns of both sources, whose keys must match one to one.

    If they do not, the error ends with `advice`.
    """
    with joining(truth, predictions, truth_keys, prediction_keys, wanted) as join:
        if join is not None:
            yield from _join(join, advice, in_truth_order)


class Join(NamedTuple):
    """A database with the views `truth` and `predictions`, and the names of their keys."""

    database: duckdb.DuckDBPyConnection
    truth: "JoinSide"
    predictions: "JoinSide"
    key_names: list[str]

    @property
    def batch_size(self) -> int:
        """Return how many joined rows to read at a time."""
        values_per_row = self.truth.values_per_row + self.predictions.values_per_row
        return rows_per_batch(values_per_row, _MAX_BATCH_VALUES)


@contextmanager
def joining(
    truth: Iterable[Chunk],
    predictions: Iterable[Chunk],
    truth_keys: Sequence[Name],
    prediction_keys: Sequence[Name],
    wanted: Sequence[Name],
    packs: bool = True,
) -> Iterator[Join | None]:
    """Copy both sources to disk, ready to be joined. Give None if neither has rows.

    Unless it `packs` them, each wanted column is a column in SQL too.
    """
    with temporary_folder() as folder:
        true_side = JoinSide("truth", truth, truth_keys, wanted, folder, packs)
        predicted_side = JoinSide(
            "predictions", predictions, prediction_keys, wanted, folder, packs
        )
        if not true_side.n_rows and not predicted_side.n_rows:
            yield None
            return
        for side in (true_side, predicted_side):
            if not side.n_rows:
                raise InputError(f"There are no rows in the {side.name}.")
        config = dict(DUCKDB_CONFIG)
        config["temp_directory"] = str(Path(folder, "spilled"))
        config["memory_limit"] = _MEMORY_LIMIT
        config["preserve_insertion_order"] = False
        key_names = [f"k{index}" for index in range(len(truth_keys))]
        with duckdb.connect(config=config) as database:
            _create_views(database, true_side, predicted_side, key_names)
            yield Join(database, true_side, predicted_side, key_names)


class JoinSide:
    """One source's keys and wanted columns, copied to a temporary Parquet file."""

    def __init__(
        self,
        name: str,
        chunks: Iterable[Chunk],
        keys: Sequence[Name],
        wanted: Sequence[Name],
        folder: Path,
        packs: bool,
    ) -> None:
        self._packs = packs
        self.name = name  # In messages, and as a view in SQL.
        self.n_rows = 0
        self.values_per_row = 1  # The most in any chunk, with 8 bytes counted as a value.
        self._path = Path(folder, name)
        self.column_names: list[Name] = []
        self._text_columns: Collection[Name] = ()
        self._origins: list[Origin] = []
        self._first_rows: list[int] = []  # Where each origin starts in the temporary file.
        self._types: list[pa.DataType] = []  # Those of the first chunk's keys and columns.
        self._packing = Packing([])
        self._writer: pq.ParquetWriter = None
        try:
            for chunk in chunks:
                self._append(chunk, keys, wanted)
        finally:
            if self._writer is not None:
                self._writer.close()
        self._is_paired = np.zeros(self.n_rows, bool)

    def _append(self, chunk: Chunk, keys: Sequence[Name], wanted: Sequence[Name]) -> None:
        if not self._origins or self._origins[-1] is not chunk.origin:
            self._origins.append(chunk.origin)
            self._first_rows.append(self.n_rows)
        if not self._types:
            self._text_columns = chunk.span.text_columns
            self.column_names = [name for name in chunk.columns if name in wanted]
        batch_size = rows_per_batch(len(chunk.columns), _MAX_BATCH_VALUES)
        for start in range(0, chunk.n_rows, batch_size):
            self._write(chunk.sliced(start, min(start + batch_size, chunk.n_rows)), keys)
        self.n_rows += chunk.n_rows

    def _write(self, chunk: Chunk, keys: Sequence[Name]) -> None:
        """Add some rows to the file, in the types of its first rows."""
        try:
            arrays = [_key_column(chunk, name) for name in keys]
            arrays += [_to_arrow(chunk.columns[name]) for name in self.column_names]
            if not self._types:
                self._types = [array.type for array in arrays]
                self._packing = Packing(self._types[len(keys) :], self._packs)
            stored = [
                array if array.type == data_type else array.cast(data_type)
                for array, data_type in zip(arrays, self._types, strict=True)
            ]
        except pa.ArrowException as error:
            raise InputError(
                f"{chunk.origin.name} has other types than the rows before: {error!s:.200}"
            ) from None
        for name, key, stored_key in zip(keys, arrays, stored, strict=False):
            if key is not stored_key and not stored_key.cast(key.type).equals(key):
                raise InputError(
                    f"{chunk.origin.name}, column {name!r} has keys such as 007, where the rows "
                    "before have integers. Make it text in all the files."
                )

        values = [
            array.cast(pa.string()) if _is_wide_decimal(array.type) else array
            for array in stored[len(keys) :]
        ]
        columns = {f"k{index}": key for index, key in enumerate(stored[: len(keys)])}
        for index, column in enumerate(self._packing.pack(values)):
            columns[f"c{index}"] = column
        table = pa.table(columns)
        if self._writer is None:
            self._writer = pq.ParquetWriter(self._path, table.schema, use_dictionary=False)
        self._writer.write_table(table)
        self.values_per_row = max(self.values_per_row, table.nbytes // (8 * chunk.n_rows))

    def is_text_key(self, key_name: str) -> bool:
        return bool(self._writer.schema.field(key_name).type == pa.string())

    def create_view(self, database: duckdb.DuckDBPyConnection, key_casts: str) -> None:
        """Show the file to DuckDB, with its rows numbered and its keys replaced by `key_casts`."""
        rows = database.read_parquet(
            escape_glob(self._path), file_row_number=True, hive_partitioning=False
        )
        rows.project(f"* REPLACE ({key_casts})").create_view(self.name)

    def selected_columns(self) -> list[str]:
        """Return the SQL names of the row number, and then of the wanted columns."""
        values = [f"{self.name}.c{index}" for index in range(len(self._packing.groups))]
        return [f"{self.name}.file_row_number", *values]

    def mark_paired(self, row_numbers: pa.Array) -> bool:
        """Mark these rows as paired. Return False if any is absent, or is paired a second time."""
        if row_numbers.null_count:
            return False
        rows = np.sort(row_numbers.to_numpy())
        are_new = not self._is_paired[rows].any() and (rows[1:] > rows[:-1]).all()
        self._is_paired[rows] = True
        return bool(are_new)

    def to_chunk(self, row_numbers: Ints, arrays: list[pa.Array], n_joined: int) -> Chunk:
        """Return joined rows as a chunk that can trace each row back to its origin."""

        def locate(row: int) -> str:
            row_number = int(row_numbers[row])
            if row_number < 0:
                return f"A key that is not in the {self.name}"
            index = bisect.bisect(self._first_rows, row_number) - 1
            return self._origins[index].locate(row_number - self._first_rows[index])

        span = Span(self._origins[0], locate, self._text_columns)
        values = self._packing.unpack(arrays)
        types = self._types[len(self._types) - len(values) :]
        columns = {
            name: array.cast(data_type) if _is_wide_decimal(data_type) else array
            for name, array, data_type in zip(self.column_names, values, types, strict=True)
        }
        return Chunk(span, columns, len(row_numbers), n_joined / self.n_rows)


def _is_wide_decimal(data_type: pa.DataType) -> bool:
    """Return whether DuckDB would round it to a float, so that it must go through as text."""
    return bool(pa.types.is_decimal256(data_type))


def _to_arrow(column: ArrayLike) -> pa.Array:
    """Convert a column to an Arrow array, without dictionary encoding or string views."""
    if isinstance(column, np.ndarray) and column.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(column.ravel(), column.shape[1])
    library = library_of(column)
    if library == "pyarrow":
        array = column
    elif library == "polars":
        array = column.to_arrow()
    elif isinstance(next(iter(column), None), Mapping):  # A struct would have a field for each id.
        pairs = [row and [(str(key), value) for key, value in row.items()] for row in column]
        array = pa.array(pairs, pa.map_(pa.string(), pa.float64()))
    elif isinstance(next(iter(column), None), UUID):  # Only recent versions of Arrow take them.
        texts = [str(key) if isinstance(key, UUID) else key for key in column]
        array = pa.array(texts, from_pandas=True)
    else:
        array = pa.array(column)
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if is_uuid(array.type):
        return uuids_as_text(array)
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_string_view(array.type):
        array = array.cast(pa.string())
    return array


def _key_column(chunk: Chunk, name: Name) -> pa.Array:
    """Return a key column as integers if it holds those, and otherwise as text."""
    try:
        key = _to_arrow(chunk.columns[name])
        if not pa.types.is_integer(key.type):
            key = key_as_text(key)
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"{chunk.origin.name}, column {name!r} cannot be a key ({error!s:.200}). "
            "Make it text, or integers of up to 64 bits."
        ) from None
    if key.null_count:
        location = chunk.span.locate(pc.index(key.is_null(), True).as_py())
        raise InputError(f"{location}, column {name!r}: the key is missing. Give every row one.")
    return key


def _create_views(
    database: duckdb.DuckDBPyConnection,
    truth: JoinSide,
    predictions: JoinSide,
    key_names: list[str],
) -> None:
    """Show both sides to DuckDB. A key that is text on either side is text on both."""
    key_casts = []
    for key in key_names:
        is_text = truth.is_text_key(key) or predictions.is_text_key(key)
        key_casts.append(f"{key}::VARCHAR AS {key}" if is_text else f"{key} AS {key}")
    for side in (truth, predictions):
        side.create_view(database, ", ".join(key_casts))
    database.execute("SET enable_progress_bar = false")


def _join(
    join: Join, advice: Sequence[Sentence], in_truth_order: bool
) -> Generator[Chunk, None, None]:
    """Yield the joined rows, and stop with an error at the first sign of an unmatched key."""
    database, truth, predictions, key_names = join
    keys = ", ".join(key_names)
    selected = ", ".join(truth.selected_columns() + predictions.selected_columns())
    sql = f"SELECT {selected} FROM {truth.name} FULL JOIN {predictions.name} USING ({keys})"
    if in_truth_order:
        sql += f" ORDER BY {truth.name}.file_row_number NULLS FIRST"
    n_truth_columns = len(truth.selected_columns())
    n_joined = 0
    for batch in database.sql(sql).to_arrow_reader(join.batch_size):
        true_rows, *true_arrays = batch.columns[:n_truth_columns]
        predicted_rows, *predicted_arrays = batch.columns[n_truth_columns:]
        if not (truth.mark_paired(true_rows) and predictions.mark_paired(predicted_rows)):
            raise InputError(
                "The keys do not match one to one.",
                *key_faults(database.cursor(), keys),
                "Give each key one row on each side, written alike.",
                *advice,
            )
        n_joined += batch.num_rows
        true_chunk = truth.to_chunk(true_rows.to_numpy(), true_arrays, n_joined)
        chunk = predictions.to_chunk(predicted_rows.to_numpy(), predicted_arrays, n_joined)
        yield chunk.with_columns_of(true_chunk)


def key_faults(
    database: duckdb.DuckDBPyConnection, keys: str, may_be_unmatched: bool = False
) -> list[str]:
    """Return sentences that count each side's repeated and unmatched keys, with examples."""
    faults = []
    for view, other in (("truth", "predictions"), ("predictions", "truth")):
        queries = {
            "more than once": f"SELECT {keys} FROM {view} GROUP BY ALL HAVING count(*) > 1",
            "only": f"SELECT {keys} FROM {view} ANTI JOIN {other} USING ({keys})",
        }
        if may_be_unmatched:
            del queries["only"]
        for fault, query in queries.items():
            count, listed = count_keys(database, keys, query)
            if not count:
                continue
            keys_are = "1 key is" if count == 1 else f"{count:,} keys are"
            faults.append(f"{keys_are} {fault} in the {view} ({listed}).")
    return faults


def count_keys(database: duckdb.DuckDBPyConnection, keys: str, query: str) -> tuple[int, str]:
    """Return how many rows the query has, and a list of the first few keys, for a message."""
    sql = f"SELECT count(*), min(concat_ws(', ', {keys}), {_N_EXAMPLES}) FROM ({query})"
    ((count, examples),) = database.sql(sql).fetchall()
    shown = [f"{example!r:.60}" for example in examples or ()]
    return count, ", ".join([*shown, "..."] if count > len(shown) else shown)
