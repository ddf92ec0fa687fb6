"""Reads a sheet of an Excel workbook."""

import csv
import tempfile
import zipfile
from itertools import chain, islice
from pathlib import Path
from typing import Any

import attrs

from ...errors import InputError, Remedy, needing_extra, warn
from ..source_file import SourceFile
from .delimited import MAX_LINES_ABOVE_HEADER, CsvFile


class Workbook(CsvFile):
    """A sheet, which is copied to a CSV file so that the same rules apply to both."""

    def prepare_text_file(self, file: SourceFile) -> Path:
        with needing_extra("files"):
            import openpyxl
        local_path = file.local_path(self.resources)
        stream = self.resources.enter_context(local_path.open("rb"))
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except (zipfile.BadZipFile, KeyError):
            raise InputError("It is not an .xlsx workbook. Save it as one, or as CSV.") from None
        sheet = _choose_sheet(book, self.options.sheet, file)
        sheet.reset_dimensions()  # Some writers state them wrongly.
        rows = sheet.iter_rows(values_only=True)
        if self.options.decimal == ",":  # That describes its text cells, so numbers must match.
            rows = ([_with_decimal_comma(cell) for cell in row] for row in rows)

        # Every row is padded or cut to the width of the rows among which the header lies.
        top_rows = list(islice(rows, MAX_LINES_ABOVE_HEADER + 1))
        width = max(map(len, top_rows), default=0)
        padding = ("",) * width
        path = Path(self.resources.enter_context(tempfile.TemporaryDirectory()), "sheet.csv")
        with open(path, "w", encoding="utf-8", newline="") as copy:
            csv.writer(copy).writerows((*row, *padding)[:width] for row in chain(top_rows, rows))
        self.options = attrs.evolve(self.options, encoding="utf-8", delimiter=",", quoting="double")
        return path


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
