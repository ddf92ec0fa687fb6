"""Reads Delta Lake tables."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from ...errors import InputError
from ..source_file import SourceFile
from .base import Batch, TableFile

# With several partitions, as in `scan`, the engine interleaves the rows of even a single file.
_ENGINE_SETTINGS = {"datafusion.execution.target_partitions": "1"}


class DeltaTable(TableFile):
    """The latest version of a Delta table, read by the query engine of the package deltalake.

    Unlike that package's Arrow data sets, it knows deletion vectors and renamed columns.
    """

    def __init__(self, file: SourceFile) -> None:
        import deltalake

        super().__init__(file)
        location = str(file) if file.filesystem else str(Path(file.path).resolve())
        with _explaining_errors():
            self._table = deltalake.DeltaTable(location)
            self.header = [field.name for field in self._table.schema().fields]

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        with _explaining_errors():
            for batch in self._read([self.header[position] for position in positions]):
                yield Batch(batch.columns, share_read=0.0)

    def _read(self, names: list[str]) -> pa.RecordBatchReader:
        from deltalake import QueryBuilder

        if "session_config" not in inspect.signature(QueryBuilder).parameters:
            # An older engine cannot be kept in order. A data set refuses deletion vectors.
            dataset = self._table.to_pyarrow_dataset()
            return dataset.scanner(names, batch_readahead=1, fragment_readahead=1).to_reader()
        engine = QueryBuilder(_ENGINE_SETTINGS).register("source", self._table)
        rows = engine.execute(f"SELECT {', '.join(map(_quoted, names))} FROM source")
        return pa.RecordBatchReader.from_stream(rows)


def _quoted(name: str) -> str:
    """Return a column's name as an identifier of SQL."""
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def _explaining_errors() -> Iterator[None]:
    from deltalake.exceptions import DeltaError

    try:
        yield
    except DeltaError as error:
        raise InputError(
            f"It is a Delta table that deltalake cannot read: {error!s:.300}"
        ) from None
