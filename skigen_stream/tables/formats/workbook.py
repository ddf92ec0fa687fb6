"""Reads a sheet of an Excel workbook."""

import csv
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, TextIO
from xml.etree.ElementTree import ParseError

import attrs
import pyarrow.compute as pc

from ...errors import InputError, Remedy, needing_extra, warn
from ..columns import Name
from ..source_file import SourceFile, TemporaryFolder
from ..temporary import temporary_folder
from ..text_options import TextOptions
from .base import Batch
from .delimited import MAX_LINES_ABOVE_HEADER, CsvFile
from .text import LocalText

if TYPE_CHECKING:
    from .sheet_cells import SheetCells


class Workbook(CsvFile):
    """A sheet, which is copied to a CSV file so that the same rules apply to both."""

    def __init__(self, file: SourceFile, wanted: Sequence[Name], options: TextOptions) -> None:
        of_copy = attrs.evolve(options, encoding="utf-8", delimiter=",", quoting="double")
        super().__init__(file, wanted, of_copy)

    def make_local_text(self) -> LocalText:
        with needing_extra("files"):
            import openpyxl

            from .sheet_cells import SheetCells
        with ExitStack() as resources:
            stream = resources.enter_context(self.file.local_path(resources).open("rb"))
            scratch_path = resources.enter_context(temporary_folder()) / "rows"
            scratch = resources.enter_context(scratch_path.open("w+b"))
            try:
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
                sheet = _choose_sheet(book, self.options.sheet, self.file)
                cells = SheetCells(sheet, scratch)
            except (zipfile.BadZipFile, KeyError, ParseError):
                raise InputError(
                    "It is not an .xlsx workbook. Save it as one, or as CSV."
                ) from None
            self.options = attrs.evolve(self.options, sheet=sheet.title)
            folder = TemporaryFolder()
            path = folder.path / "sheet.csv"
            with open(path, "w", encoding="utf-8", newline="") as copy:
                csv.writer(copy).writerows(self._records_of(cells))
        return LocalText(path, folder)

    def _records_of(self, cells: "SheetCells") -> Iterator[Sequence[object]]:
        """Yield a record for each row of the sheet, down to the last that has a value."""
        columns = self._columns_to_copy(cells.first_rows)
        blank = [""] * min(len(columns), 2)
        n_records = 0
        for row in cells.rows():
            for _ in range(n_records + 1, row.number):
                yield blank
            record = [row.values.get(column) for column in columns]
            if self.options.decimal == ",":  # That describes its text cells, so numbers must match.
                record = [_with_decimal_comma(cell) for cell in record]
            yield record
            n_records = row.number

    def _columns_to_copy(self, first_rows: dict[int, int]) -> list[int]:
        """Return the columns as far right as the rows reach among which the header lies."""
        in_top_rows = [
            column for column, row in first_rows.items() if row <= MAX_LINES_ABOVE_HEADER + 1
        ]
        columns = range(1, max(in_top_rows, default=0) + 1)
        if self.options.header is False:  # They go by their numbers.
            return list(columns)
        # A gap shrinks to one empty column, as a note far to the right would pad every row.
        return [column for column in columns if column in first_rows or column + 1 in first_rows]

    def data_lines(self, text: TextIO) -> Iterator[int]:
        """Yield the sheet's own number for each row, however many lines its cells have."""
        for number, (cells, line) in enumerate(self._records(text, ","), 1):
            if line > self._header_line and self._is_data(cells):
                yield number

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        from .sheet_cells import NOT_COMPUTED

        for batch in super().batches(positions):
            for column in batch.arrays:
                formulas = column.filter(pc.starts_with(column, NOT_COMPUTED))
                if len(formulas):
                    address = formulas[0].as_py().removeprefix(NOT_COMPUTED)
                    raise InputError(
                        f"Cell {address:.10} has a formula, but the program that wrote it saved no "
                        "result. Recalculate it in Excel or LibreOffice, and save it again."
                    )
            yield batch


def _with_decimal_comma(cell: object) -> object:
    return repr(cell).replace(".", ",") if isinstance(cell, float) else cell


def _choose_sheet(book: Any, name: str | None, file: SourceFile) -> Any:
    """Return the named sheet of an openpyxl workbook, or else its first visible one."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None and name not in sheets:
        raise InputError(f"It has no sheet {name!r}. Its sheets are {list(sheets)!r:.300}.")
    visible = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
    if name is None and len(visible) > 1:
        warn(f"{file} has the sheets {visible!r:.300}, and the first is read.", Remedy.SHEET)
    return sheets[name or visible[0]]
