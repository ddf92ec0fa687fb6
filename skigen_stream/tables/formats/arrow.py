"""Reads Parquet and Arrow IPC files."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import InputError
from ...kernels.backend import backend
from ..source_file import SourceFile
from .base import Batch, TableFile, rows_per_batch
from .nested import FieldPath, arrow_column, arrow_fields, dotted, extension_name, without_shadowed

_MAX_BATCH_VALUES = 2**20
_LONG_JOB_ROWS = 2**23


class _Column(NamedTuple):
    """A column of the header: one of the file's, or a field of one that holds structs."""

    path: FieldPath
    field: pa.Field
    stored_at: int  # The position of the file's column.


class ParquetFile(TableFile):
    """A Parquet file, of which only the wanted columns are read."""

    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        self._stream = self.resources.enter_context(_open_stream(file))
        self._metadata = pq.read_metadata(self._stream)
        self._columns = _columns_of(self._metadata.schema.to_arrow_schema())
        self.header = [dotted(column.path) for column in self._columns]

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        fields = {column.path: column.field for column in _select(self._columns, positions)}
        names = [dotted(path) for path in fields]
        for name in names:
            if self.header.count(name) > 1:
                raise InputError(f"Several columns are named {name!r}. Rename all but one.")
        n_rows = self._metadata.num_rows
        if n_rows > _LONG_JOB_ROWS:
            backend.expect_long_job()

        text_types = pa.string(), pa.large_string()
        text_names = [dotted(path) for path, field in fields.items() if field.type in text_types]
        # With a buffer and no read-ahead, even one enormous row group is streamed.
        reader = pq.ParquetFile(
            self._stream,
            metadata=self._metadata,
            read_dictionary=text_names,
            buffer_size=2**20,
            pre_buffer=False,
        )
        batch_size = rows_per_batch(self._values_per_row(names), _MAX_BATCH_VALUES)
        use_threads = pa.cpu_count() > 2  # Two cores are busy already: one reads, and one adds.
        n_read = 0
        for row_group in range(reader.num_row_groups):
            for batch in reader.iter_batches(batch_size, [row_group], names, use_threads):
                n_read += batch.num_rows
                arrays = [arrow_column(batch[path[0]], path) for path in fields]
                yield Batch(arrays, n_read / n_rows)

    def _values_per_row(self, names: list[str]) -> int:
        """Estimate from the first row group how many values these columns hold in a row."""
        if not self._metadata.num_row_groups:
            return 1
        row_group = self._metadata.row_group(0)
        wanted = set(names)
        n_values = 0
        for index in range(row_group.num_columns):
            column = row_group.column(index)
            # A list's items are stored under name.list.*, a Spark vector's name.values.list.*.
            outer_name = column.path_in_schema.partition(".list.")[0].removesuffix(".values")
            if column.path_in_schema in wanted or outer_name in wanted:
                n_values += column.num_values
        return int(max(n_values // max(row_group.num_rows, 1), 1))


class IpcFile(TableFile):
    """An Arrow IPC file, in either the file format (Feather) or the stream format."""

    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        self._stream = self.resources.enter_context(_open_stream(file))
        self._has_footer = self._stream.read(6) == b"ARROW1"
        self._columns = _columns_of(self._open_reader().schema)
        self.header = [dotted(column.path) for column in self._columns]

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        columns = _select(self._columns, positions)
        stored = sorted({column.stored_at for column in columns})
        index_of = {position: index for index, position in enumerate(stored)}

        def arrays_of(batch: pa.RecordBatch) -> list[pa.Array]:
            return [
                arrow_column(batch[index_of[column.stored_at]], column.path) for column in columns
            ]

        reader = self._open_reader(stored)
        if self._has_footer:
            n_batches = reader.num_record_batches
            for index in range(n_batches):
                yield Batch(arrays_of(reader.get_batch(index)), (index + 1) / n_batches)
        else:
            for batch in reader:
                yield Batch(arrays_of(batch), self._stream.tell() / self._stream.size())

    def _open_reader(
        self, positions: list[int] | None = None
    ) -> "pa.RecordBatchFileReader | pa.RecordBatchStreamReader":
        """Return a reader of these columns, or of all, from the start of the file."""
        self._stream.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=positions)
        if self._has_footer:
            return pa.ipc.open_file(self._stream, options=options)
        return pa.ipc.open_stream(self._stream, options=options)


def _open_stream(file: SourceFile) -> pa.NativeFile:
    if file.filesystem is None:
        return pa.OSFile(str(file.path))
    return pa.PythonFile(file.open(), "r")


def _columns_of(schema: pa.Schema) -> list[_Column]:
    columns = [
        _Column(path, field, position)
        for position, stored in enumerate(schema)
        for path, field in arrow_fields([stored])
    ]
    visible = set(without_shadowed([column.path for column in columns]))
    return [column for column in columns if column.path in visible]


def _select(columns: list[_Column], positions: list[int]) -> list[_Column]:
    """Return the columns at these positions, unless one has a type that would be misread."""
    selected = [columns[position] for position in positions]
    for column in selected:
        if extension_name(column.field).startswith("pandas."):  # A period passes for an integer.
            raise InputError(
                f"Column {dotted(column.path)!r} holds pandas' periods or intervals. "
                "Save it as text."
            )
    return selected
