"""Reads the filled cells of a workbook's sheet, in time and space that grow only with those."""

import datetime
import pickle
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element

from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

# It stands for a formula's value that the workbook lacks, and the cell's address follows it.
NOT_COMPUTED = "#NOT COMPUTED: "


class SheetRow(NamedTuple):
    """A row that has some values. Rows and columns count from 1."""

    number: int
    values: dict[int, object]  # By column.
    formula_columns: list[int]


class _CellParser(WorkSheetParser):  # type: ignore[misc]
    """The parser behind openpyxl's `iter_rows`, which would hide merged cells and formulas."""

    def parse_cell(self, element: Element) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        is_text_result = element.get("t") == "str" and element.find(VALUE_TAG) is not None
        is_computed_blank = is_text_result and cell["value"] is None
        cell["is_formula"] = element.find(FORMULA_TAG) is not None and not is_computed_blank
        return cell


class SheetCells:
    """The values of one of openpyxl's read-only sheets.

    A sheet lists its merged cells after its rows, so the rows wait in `scratch`, an empty file.
    """

    def __init__(self, sheet: Any, scratch: IO[bytes]) -> None:
        self.first_rows: dict[int, int] = {}  # The first row with a value, in each column with one.
        self._scratch = scratch
        self._n_rows = 0
        book = sheet.parent
        # XlsxWriter saves 0 for each formula, and asks that they be computed on opening.
        self._has_placeholders = _asks_to_be_computed(book)
        with sheet._get_source() as source:
            parser = _CellParser(
                source,
                sheet._shared_strings,
                data_only=True,
                epoch=book.epoch,
                date_formats=book._date_formats,
                timedelta_formats=book._timedelta_formats,
            )
            for number, cells in parser.parse():
                self._store(number, cells)
        # The column and the last row of each merged range, by its first row.
        self._merges: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
            self._merges[merged.min_row].append((merged.min_col, merged.max_row))

    def _store(self, number: int, cells: list[dict[str, Any]]) -> None:
        row = SheetRow(number, {}, [])
        for cell in cells:
            column, value = cell["column"], cell["value"]
            if cell["is_formula"]:
                row.formula_columns.append(column)
                self._has_placeholders &= not value
            elif value is None or value == "":
                continue
            if type(value) is datetime.date:  # Most writers store a date as its midnight.
                value = datetime.datetime.combine(value, datetime.time())
            row.values[column] = value
            self.first_rows.setdefault(column, number)
        if row.values:
            pickle.dump(row, self._scratch)
            self._n_rows += 1

    def rows(self) -> Iterator[SheetRow]:
        """Yield the rows that have a value. A merged cell's is in each of its rows."""
        self._scratch.seek(0)
        merged: dict[int, tuple[object, int]] = {}  # A value and its last row, by column.
        for _ in range(self._n_rows):
            row: SheetRow = pickle.load(self._scratch)
            for column in row.formula_columns:
                if row.values[column] is None or self._has_placeholders:
                    row.values[column] = f"{NOT_COMPUTED}{get_column_letter(column)}{row.number}"
            for column, (value, last_row) in merged.items():
                if row.number <= last_row:
                    row.values.setdefault(column, value)
            for column, last_row in self._merges.get(row.number, ()):
                merged[column] = row.values.get(column), last_row
            yield row


def _asks_to_be_computed(book: Any) -> bool:
    """Return whether the workbook sets fullCalcOnLoad, which openpyxl reports even if not."""
    part = "xl/workbook.xml"
    return part in book._archive.namelist() and b'fullCalcOnLoad="1"' in book._archive.read(part)
