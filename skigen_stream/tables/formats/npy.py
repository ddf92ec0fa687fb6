"""Reads NumPy's .npy files."""

from collections.abc import Iterator

import numpy as np

from ...errors import InputError
from ...kernels.arrays import Array
from ..source_file import SourceFile
from .base import Batch, TableFile, rows_per_batch


class NpyFile(TableFile):
    """A saved array, whose columns are numbered from 0, or are the fields of its records."""

    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        self._path = file.local_path(self.resources)
        array = self._memory_map()
        if array.ndim not in (1, 2):
            raise InputError(
                f"It has shape {array.shape}. Save a row for each sample, in 1-D or 2-D."
            )
        if array.dtype.names:
            self.header = list(array.dtype.names)
        else:
            n_columns = array.shape[1] if array.ndim == 2 else 1
            self.header = [str(position) for position in range(n_columns)]

    def _memory_map(self) -> Array:
        try:
            return np.lib.format.open_memmap(self._path, "r")
        except ValueError as error:
            raise InputError(f"It is not a .npy file of plain numbers or text: {error}") from None

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        n_rows = len(self._memory_map())
        batch_size = rows_per_batch(len(self.header))
        for start in range(0, n_rows, batch_size):
            stop = min(start + batch_size, n_rows)
            # The file is mapped anew for each batch, so that the pages read so far are released.
            rows = np.array(self._memory_map()[start:stop])
            if rows.dtype.names:
                arrays = [rows[self.header[position]] for position in positions]
            else:
                table = rows.reshape(len(rows), -1)
                arrays = [table[:, position] for position in positions]
            yield Batch(arrays, stop / n_rows)
