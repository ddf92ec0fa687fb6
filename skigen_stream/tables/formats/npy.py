"""Reads NumPy's .npy and .npz files."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...kernels.arrays import Array
from ..source_file import SourceFile
from ..temporary import temporary_folder
from .base import Batch, TableFile, rows_per_batch


class NpyFile(TableFile):
    """A saved array, whose columns are numbered from 0, or are the fields of its records."""

    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        self._path = file.local_path(self.resources)
        array = _memory_map(self._path)
        if array.ndim not in (1, 2):
            raise InputError(
                f"It has shape {array.shape}. Save a row for each sample, in 1-D or 2-D."
            )
        if array.dtype.names:
            self.header = list(array.dtype.names)
        else:
            n_columns = array.shape[1] if array.ndim == 2 else 1
            self.header = [str(position) for position in range(n_columns)]

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        n_rows = len(_memory_map(self._path))
        batch_size = rows_per_batch(len(self.header))
        for start in range(0, n_rows, batch_size):
            stop = min(start + batch_size, n_rows)
            # The file is mapped anew for each batch, so that the pages read so far are released.
            rows = np.array(_memory_map(self._path)[start:stop])
            if rows.dtype.names:
                arrays = [rows[self.header[position]] for position in positions]
            else:
                table = rows.reshape(len(rows), -1)
                arrays = [table[:, position] for position in positions]
            yield Batch(arrays, stop / n_rows)


class NpzFile(TableFile):
    """Saved arrays, each of which is a column. One of two dimensions is a column of lists."""

    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        stream = self.resources.enter_context(file.open())
        try:
            self._archive = self.resources.enter_context(zipfile.ZipFile(stream))
        except zipfile.BadZipFile:
            self.close()
            raise InputError("It is not an .npz file. Save it with numpy.savez.") from None
        self._members = [name for name in self._archive.namelist() if name.endswith(".npy")]
        self.header = [name.removesuffix(".npy") for name in self._members]

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        folder = self.resources.enter_context(temporary_folder())
        paths = {self.header[position]: self._unpack(position, folder) for position in positions}
        shapes = {name: _shape_of_column(name, path) for name, path in paths.items()}
        lengths = {shape[0] for shape in shapes.values()}
        if len(lengths) > 1:
            raise InputError(f"Its arrays have the shapes {shapes}. Give each a row a sample.")
        n_rows = lengths.pop()
        width = sum(shape[1] if len(shape) == 2 else 1 for shape in shapes.values())
        batch_size = rows_per_batch(max(width, 1))
        for start in range(0, n_rows, batch_size):
            stop = min(start + batch_size, n_rows)
            arrays = [np.array(_memory_map(path)[start:stop]) for path in paths.values()]
            yield Batch(arrays, stop / n_rows)

    def _unpack(self, position: int, folder: Path) -> Path:
        """Copy an array to a file of its own, as `numpy.load` would read it into memory whole."""
        path = folder / str(position)
        try:
            with self._archive.open(self._members[position]) as member, open(path, "wb") as copy:
                shutil.copyfileobj(member, copy)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise InputError(f"It is damaged: {error!s:.200}") from None
        return path


def _shape_of_column(name: str, path: Path) -> tuple[int, ...]:
    array = _memory_map(path, f"Its array {name!r}")
    if array.ndim not in (1, 2) or array.dtype.names:
        raise InputError(
            f"Its array {name!r} has shape {array.shape} and type {array.dtype!s:.80}. "
            "Save a row of plain values for each sample, in 1-D or 2-D."
        )
    return array.shape


def _memory_map(path: Path, subject: str = "It") -> Array:
    try:
        return np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise InputError(
            f"{subject} is not a .npy file of plain numbers or text: {error}"
        ) from None
