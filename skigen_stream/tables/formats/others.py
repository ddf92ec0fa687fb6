"""NumPy arrays, workbooks and Delta tables."""

import csv
import tempfile
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ...errors import InputError, Remedy, needing_extra, warn
from ..chunk import CHUNK_ROWS
from ..source_file import SourceFile
from .base import TableFile
from .delimited import MAX_LINES_ABOVE_HEADER, CsvFile

_CHUNK_VALUES = 2**21


class NpyFile(TableFile):
    """Its columns are numbered from 0, or are the fields of its records."""

    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        self._path = file.on_disk(self.resources)
        array = self._mapped()
        if array.ndim not in (1, 2):
            raise InputError(
                f"It has shape {array.shape}. Save a row for each sample, in 1-D or 2-D."
            )
        width = array.shape[1] if array.ndim == 2 else 1
        self.header = list(array.dtype.names or map(str, range(width)))

    def _mapped(self) -> Any:
        try:
            return np.lib.format.open_memmap(self._path, "r")
        except ValueError as error:
            raise InputError(f"It is not a .npy file of plain numbers or text: {error}") from None

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        n_rows, size = (
            len(self._mapped()),
            max(min(CHUNK_ROWS, _CHUNK_VALUES // len(self.header)), 1),
        )
        for start in range(0, n_rows, size):
            rows = np.array(self._mapped()[start : start + size])  # Mapped anew, to let pages go.
            columns = (
                [rows[name] for name in self.header]
                if rows.dtype.names
                else rows.reshape(len(rows), -1).T
            )
            yield [columns[at] for at in positions], min(start + size, n_rows) / n_rows


class Workbook(CsvFile):
    """A sheet is read as the CSV file that it would save as, so it has the same rules."""

    def _text_path(self, file: SourceFile) -> Path:
        with needing_extra("files"):
            import openpyxl
        stream = self.resources.enter_context(open(file.on_disk(self.resources), "rb"))  # noqa: SIM115
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except (zipfile.BadZipFile, KeyError):
            raise InputError("It is not an .xlsx workbook. Save it as one, or as CSV.") from None
        sheet = _sheet(book, self.options.sheet, file)
        sheet.reset_dimensions()  # Some writers state them wrongly.
        rows = sheet.iter_rows(values_only=True)
        if self.options.decimal == ",":  # That is said of its text. Its numbers must follow.
            rows = ([_with_comma(cell) for cell in row] for row in rows)
        top = list(islice(rows, MAX_LINES_ABOVE_HEADER + 1))
        padding = ("",) * max(map(len, top), default=0)
        path = Path(self.resources.enter_context(tempfile.TemporaryDirectory()), "sheet.csv")
        with open(path, "w", encoding="utf-8", newline="") as copy:
            csv.writer(copy).writerows((*row, *padding)[: len(padding)] for row in chain(top, rows))
        self.options = attrs.evolve(self.options, encoding="utf-8", delimiter=",", quoting="double")
        return path


def _with_comma(cell: Any) -> Any:
    return repr(cell).replace(".", ",") if isinstance(cell, float) else cell


def _sheet(book: Any, name: str | None, file: SourceFile) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None and name not in sheets:
        raise InputError(f"It has no sheet {name!r}. Its sheets are {list(sheets)!r:.300}.")
    shown = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
    if name is None and len(shown) > 1:
        warn(f"{file} has the sheets {shown!r:.300}, and the first is read.", Remedy.SHEET)
    return sheets[name or shown[0]]


class DeltaTable(TableFile):
    def __init__(self, file: SourceFile) -> None:
        import deltalake

        super().__init__(file)
        try:
            self._data = deltalake.DeltaTable(str(file)).to_pyarrow_dataset()
        except deltalake.exceptions.DeltaError as error:
            raise InputError(
                f"It is a Delta table that deltalake cannot read: {error!s:.300}"
            ) from None
        self.header = self._data.schema.names

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        names = [self.header[at] for at in positions]
        for batch in self._data.to_batches(columns=names, batch_readahead=1, fragment_readahead=1):
            yield batch.columns, 0.0
