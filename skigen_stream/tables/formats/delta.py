"""Reads Delta Lake tables."""

from collections.abc import Iterator

from ...errors import InputError
from ..source_file import SourceFile
from .base import Batch, TableFile


class DeltaTable(TableFile):
    """The latest version of a Delta table, as the package deltalake reads it."""

    def __init__(self, file: SourceFile) -> None:
        import deltalake

        super().__init__(file)
        try:
            self._dataset = deltalake.DeltaTable(str(file)).to_pyarrow_dataset()
        except deltalake.exceptions.DeltaError as error:
            raise InputError(
                f"It is a Delta table that deltalake cannot read: {error!s:.300}"
            ) from None
        self.header = self._dataset.schema.names

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        names = [self.header[position] for position in positions]
        batches = self._dataset.to_batches(columns=names, batch_readahead=1, fragment_readahead=1)
        for batch in batches:
            yield Batch(batch.columns, share_read=0.0)
