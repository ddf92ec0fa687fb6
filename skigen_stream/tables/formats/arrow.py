"""Parquet and Arrow IPC files."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import InputError
from ...inputs.arrow_columns import is_spark_vector
from ...kernels.backend import backend
from ..chunk import CHUNK_ROWS
from ..source_file import SourceFile
from .base import TableFile

_CHUNK_VALUES = 2**20
_LONG_JOB_ROWS = 2**23


class ParquetFile(TableFile):
    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        self._file = self.resources.enter_context(_opened(file))
        self._metadata = pq.read_metadata(self._file)
        self._schema = self._metadata.schema.to_arrow_schema()
        self.header = self._schema.names

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        names, total, done = [self.header[at] for at in positions], self._metadata.num_rows, 0
        _require_plain(self._schema, positions)
        if repeated := [name for name in names if self.header.count(name) > 1]:
            raise InputError(f"Several columns are named {repeated[0]!r}. Rename all but one.")
        if total > _LONG_JOB_ROWS:
            backend.expect_long_job()
        text = [n for n in names if self._schema.field(n).type in (pa.string(), pa.large_string())]
        # With a buffer and no read-ahead, even one enormous row group is streamed.
        file = pq.ParquetFile(
            self._file,
            metadata=self._metadata,
            read_dictionary=text,
            buffer_size=2**20,
            pre_buffer=False,
        )
        size = min(max(_CHUNK_VALUES // self._values_per_row(names), 1), CHUNK_ROWS)
        use_threads = pa.cpu_count() > 2  # Two cores are busy already: one reads, and one adds.
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(size, [group], names, use_threads):
                done += batch.num_rows
                yield [batch[name] for name in names], done / total

    def _values_per_row(self, names: list[str]) -> int:
        if not self._metadata.num_row_groups:
            return 1
        group, wanted = self._metadata.row_group(0), set(names)
        columns = (group.column(at) for at in range(group.num_columns))
        values = sum(
            c.num_values
            for c in columns
            if wanted
            & {c.path_in_schema, c.path_in_schema.partition(".list.")[0].removesuffix(".values")}
        )
        return int(max(values // max(group.num_rows, 1), 1))


class IpcFile(TableFile):
    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        self._file = self.resources.enter_context(_opened(file))
        self._has_footer = self._file.read(6) == b"ARROW1"
        self.header = self._reader([]).schema.names

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        _require_plain(self._reader([]).schema, positions)
        reader = self._reader(positions)
        if self._has_footer:
            count = reader.num_record_batches
            yield from ((reader.get_batch(at).columns, (at + 1) / count) for at in range(count))
        else:
            yield from ((batch.columns, self._file.tell() / self._file.size()) for batch in reader)

    def _reader(self, positions: list[int]) -> Any:
        self._file.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=positions or None)
        return (pa.ipc.open_file if self._has_footer else pa.ipc.open_stream)(
            self._file, options=options
        )


def _opened(file: SourceFile) -> Any:
    return pa.OSFile(str(file.path)) if file.system is None else pa.PythonFile(file.open(), "r")


def _require_plain(schema: Any, positions: list[int]) -> None:
    for field in map(schema.field, positions):
        saved_as = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
        # A period would pass for an integer.
        if getattr(field.type, "extension_name", saved_as).startswith("pandas."):
            raise InputError(
                f"Column {field.name!r} holds pandas' periods or intervals. Save it as text."
            )
        if pa.types.is_struct(field.type) and not is_spark_vector(field.type):
            raise InputError(f"Column {field.name!r} holds structs. Save their fields as columns.")
