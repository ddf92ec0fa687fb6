"""CSV and TSV files."""

import csv
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

import pyarrow.compute as pc

from ..errors import InputError
from .columns import Name, folded
from .text_file import MAX_LINE_BYTES, TextFile

MAX_LINES_ABOVE_HEADER = 100


class CsvFile(TextFile):
    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        """The header is the row that holds the named columns; its delimiter is what parts them."""
        names, best = set(map(folded, wanted)), (-1, 0)
        usual = "\t,;|" if ".tsv" in self.path.suffixes else ",;\t|"
        for number, line in enumerate(islice(lines, MAX_LINES_ABOVE_HEADER + 1)):
            if "\0" in line:
                raise self.not_text()
            for delimiter in self.options.delimiter or usual:
                cells = next(_records([line], delimiter), [])
                fit = len(names.intersection(map(folded, cells))), sum(map(bool, cells))
                if fit > best:
                    best, self.header, self._header_line = fit, cells, number + 1
                    self.origin.delimiter, self.origin.quotes_text = delimiter, line.startswith('"')
            if best[0] == len(names):
                return

    def data_lines(self, text: TextIO) -> Iterator[int]:
        records = csv.reader(
            islice(text, self._header_line, None),
            delimiter=self.origin.delimiter or ",",
            skipinitialspace=True,
        )
        try:
            for cells in records:
                if any(map(str.strip, cells)) and cells != self.header:
                    yield self._header_line + records.line_num
        except csv.Error:  # A cell too long for the csv module. Counting ends with its row.
            yield self._header_line + records.line_num

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        # One spare column shows rows that are too long. A cell is NULL only if its row lacks it.
        cells, last = [f"c{at}" for at in range(len(self.header) + 1)], len(self.header) - 1
        sql = f"""
            SELECT {", ".join(cells[at] for at in positions)},
                c{last} IS NULL OR coalesce(trim(c{last + 1}), '') <> ''
            FROM read_csv($path, columns = $columns, delim = $delimiter, skip = $skip,
                compression = $compression, auto_detect = false, header = false, quote = '"',
                escape = '"', nullstr = chr(1), null_padding = true, parallel = $parallel,
                hive_partitioning = false, strict_mode = true, max_line_size = {MAX_LINE_BYTES},
                buffer_size = {4 * MAX_LINE_BYTES})
            WHERE CASE WHEN c{positions[0]} >= '!' AND c{positions[0]} <> $first THEN true
                ELSE concat({", ".join(cells)}) NOT SIMILAR TO '\\s*'
                    AND [{", ".join(cells[:-1])}] IS DISTINCT FROM $header END
        """
        n_rows = 0
        for batch, share in self.query(
            sql,
            columns=dict.fromkeys(cells, "VARCHAR"),
            delimiter=self.origin.delimiter,
            skip=self._header_line,
            header=self.header,
            first=self.header[positions[0]],
        ):
            *arrays, is_ragged = batch.columns
            if (ragged := pc.index(is_ragged, True).as_py()) >= 0:
                raise InputError(
                    f"{self.origin.place(n_rows + ragged)} does not have the header's "
                    f"{len(self.header)} cells. Remove notes and totals, and quote values that "
                    f"contain {self.origin.delimiter!r}."
                )
            n_rows += batch.num_rows
            yield arrays, share
        if self.has_multiline_cells and self._has_odd_quotes() and self.line_of(n_rows, math.inf):
            # DuckDB's serial reader, which such cells need, ends silently at an open quote.
            raise InputError(f"{self.origin.place(n_rows)} opens a quote that is never closed.")

    def _has_odd_quotes(self) -> bool:
        with self.text() as text:
            return sum(part.count('"') for part in iter(lambda: text.read(2**20), "")) % 2 == 1


def _records(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    except csv.Error:
        return
