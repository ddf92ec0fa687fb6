"""CSV and TSV files."""

import csv
import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import Any, TextIO

import pyarrow.compute as pc

from ...errors import InputError, Remedy, warn
from ..columns import Name, folded, is_of_numbers, known_names
from .text import MAX_LINE_BYTES, TextFile

MAX_LINES_ABOVE_HEADER = 100
_SAY_WHICH = Remedy.HEADER, Remedy.NO_HEADER
_BYTE_ORDER_MARK = "\ufeff"  # It comes with each header in files that were joined.

# For each kind of quoting: DuckDB's quote and escape, and the same for the csv module.
_QUOTING: dict[str, tuple[str, str, dict[str, Any]]] = {
    "double": ('"', '"', {}),
    "backslash": ('"', "\\", {"escapechar": "\\"}),
    "none": ("", "", {"quoting": csv.QUOTE_NONE}),
}


class CsvFile(TextFile):
    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        self.origin.is_na_null = functools.cache(self._writes_null_as_na)
        self._header_line, self._is_header_quoted, self._skips_repeats = 0, False, False
        lines, again = tee(lines)
        # Beside a file without a header, one whose columns were named does have one.
        if self.options.header is False and (not wanted or any(str(n).isdigit() for n in wanted)):
            self._number_columns(lines)
            return
        self._find_header(lines, wanted)
        if len(self.header) == 1:
            self.origin.delimiter = self._delimiters(self.origin.delimiter or ",")[-1]
        above = list(islice(again, max(self._header_line - 1, 0)))
        self.origin.n_skipped = len(above)
        is_numeric = is_of_numbers(self.header)
        # In a single column, a row that equals the header may well be a label.
        self._skips_repeats = not is_numeric and len(self.header) > 1
        rows = (cells for cells, _ in self._records(above, self.origin.delimiter or ","))
        if is_numeric and any(map(self._is_data, rows)):
            raise InputError(
                f"Line {self._header_line} has the names that were asked for, but it is a row of "
                "numbers below other rows of data.",
                Remedy.NO_HEADER,
            )
        if is_numeric and not self.options.header:
            warn(
                f"{self.origin.name}: line {self._header_line} holds only numbers,",
                "and is read as the header.",
                *_SAY_WHICH,
            )
        elif len(self.header) == 1 and self.options.header is None:
            self._doubt_lone_header(islice(again, 1, 10_000), is_named=bool(wanted))

    def _doubt_lone_header(self, lines: Iterable[str], is_named: bool) -> None:
        below = [cells for cells, _ in self._records(lines, ",")]
        start, remedies = f"only column starts with {self.header[0]!r:.60}", _SAY_WHICH
        if self.header in below:
            doubt = "It may be a label, or it may be the header."
            raise InputError(f"Its {start}, which recurs below.", doubt, *remedies)
        if not is_named and below and not any(map(is_of_numbers, below)):
            warn(f"{self.origin.name}: its {start}, which is read as the header.", *remedies)

    def _delimiters(self, likely: str) -> str:
        """For unquoted cells, which a comma cannot part if it is the decimal mark."""
        is_mark = self.options.decimal == ","
        return self.options.delimiter or (likely.replace(",", ";") if is_mark else likely)

    def _is_data(self, cells: list[str]) -> bool:
        is_full = all(cells) and (len(cells) > 1 or is_of_numbers(cells))
        return len(cells) == len(self.header) and (is_full or is_of_numbers(cells))

    def _number_columns(self, lines: Iterator[str]) -> None:
        for line in (line for line in islice(lines, MAX_LINES_ABOVE_HEADER) if line.strip()):
            if "\0" in line:
                raise self.not_text()
            # A comma comes last, as it may be a decimal mark.
            quoted = self.options.delimiter or "\t;|,"
            for delimiter in quoted if '"' in line else self._delimiters(quoted):
                cells, _ = next(self._records([line], delimiter))
                if len(cells) > 1:
                    break
            self.origin.delimiter, self.header = delimiter, list(map(str, range(len(cells))))
            return

    def _find_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        """It is the row that holds the named columns; its delimiter is what parts them."""
        names, best, is_quoted_above = set(map(folded, wanted)), (-1, 0), False
        usual = "\t,;|" if ".tsv" in self.path.suffixes else ",;\t|"
        for number in range(MAX_LINES_ABOVE_HEADER + 1):
            delimiters = self.options.delimiter or usual
            lines, *copies = tee(lines, len(delimiters) + 1)
            if (line := next(lines, None)) is None:
                return
            if "\0" in line:
                raise self.not_text()
            for delimiter, rest in zip(delimiters, copies, strict=True):
                cells, n_lines = next(self._records(islice(rest, 100), delimiter))
                fit = len(names.intersection(known_names(cells))), sum(map(bool, cells))
                if fit > best:
                    best, self.header, self._header_line = fit, cells, number + n_lines
                    self.origin.delimiter, self._is_header_quoted = delimiter, line.startswith('"')
                    # DuckDB skips records, not lines, and quotes make the two differ.
                    self.n_lines_to_cut = self._header_line * (is_quoted_above or n_lines > 1)
            if best[0] == len(names) and best[1]:
                return
            is_quoted_above |= '"' in line

    def _records(self, lines: Iterable[str], delimiter: str) -> Iterator[tuple[list[str], int]]:
        """Each record, and the line on which it ends."""
        style = _QUOTING[self.options.quoting][2]
        records = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", **style)
        try:
            yield from ((cells, records.line_num) for cells in records)
        except csv.Error:  # A cell too long for the csv module. Counting ends with its row.
            yield ["..."], records.line_num

    def data_lines(self, text: TextIO) -> Iterator[int]:
        lines = (line.lstrip(_BYTE_ORDER_MARK) for line in islice(text, self._header_line, None))
        for cells, line in self._records(lines, self.origin.delimiter or ","):
            if any(map(str.strip, cells)) and not (self._skips_repeats and cells == self.header):
                yield self._header_line + line

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        if self.options.is_paired_by_position:
            self._refuse_empty_rows()
        # One spare column shows rows that are too long. A cell is NULL only if its row lacks it.
        cells, last = [f"c{at}" for at in range(len(self.header) + 1)], len(self.header) - 1
        first = cells[positions[0]]
        is_plain = f"{first} BETWEEN '!' AND '~' AND {first} <> $first"
        sql = f"""
            SELECT {", ".join(cells[at] for at in positions)},
                c{last} IS NULL OR coalesce(trim(c{last + 1}), '') <> '',
                CASE WHEN {is_plain} OR NOT $skips_repeats THEN false
                    ELSE [{", ".join(["ltrim(c0, $mark)", *cells[1:-1]])}]
                        IS NOT DISTINCT FROM $header END
            FROM read_csv($path, columns = $columns, delim = $delimiter, skip = $skip,
                compression = $compression, auto_detect = false, header = false, quote = $quote,
                escape = $escape, nullstr = chr(1), null_padding = true, parallel = $parallel,
                hive_partitioning = false, strict_mode = true, max_line_size = {MAX_LINE_BYTES},
                buffer_size = {4 * MAX_LINE_BYTES})
            WHERE CASE WHEN {is_plain} THEN true
                ELSE concat({", ".join(cells)}) NOT SIMILAR TO '\\s*' END
        """
        n_rows, (quote, escape, _) = 0, _QUOTING[self.options.quoting]
        for batch, share in self.query(
            sql,
            columns=dict.fromkeys(cells, "VARCHAR"),
            delimiter=self.origin.delimiter,
            quote=quote,
            escape=escape,
            skip=self._header_line - self.n_lines_to_cut,
            header=self.header,
            first=self.header[positions[0]],
            mark=_BYTE_ORDER_MARK,
            skips_repeats=self._skips_repeats,
        ):
            if n_repeats := batch.columns[-1].true_count:
                batch = batch.filter(pc.invert(batch.columns[-1]))
                self.origin.n_skipped += n_repeats
            *arrays, is_ragged, _ = batch.columns
            if (ragged := pc.index(is_ragged, True).as_py()) >= 0:
                raise self._ragged(n_rows + ragged)
            n_rows += batch.num_rows
            yield arrays, share
        if self.has_multiline_cells:
            self._check_multiline_cells(n_rows)

    def _refuse_empty_rows(self) -> None:
        """Missing values are written so, and so is spacing. Below the last row they are spacing."""
        delimiter, empty = self.origin.delimiter or ",", None
        filler = f'{delimiter}" \n'
        with self.text() as text:
            for number, line in islice(enumerate(text, 1), self._header_line, None):
                if not line.strip(filler):
                    empty = empty or number * (len(self.header) == 1 or delimiter in line)
                elif empty:
                    raise InputError(
                        f"Line {empty} is empty, and rows are paired by position. Write NA if a "
                        "value is missing there, or else remove the empty lines."
                    )

    def _ragged(self, row: int) -> InputError:
        of_r = " From R's write.table, pass row.names=FALSE." * (self._is_header_quoted and not row)
        return InputError(
            f"{self.origin.place(row)} does not have the header's {len(self.header)} cells. Remove "
            f"notes and totals, and quote values that contain {self.origin.delimiter!r}.{of_r}"
        )

    def _check_multiline_cells(self, n_rows: int) -> None:
        # DuckDB's serial reader, which such cells need, ends silently at an open quote.
        may_be_open = self.options.quoting != "double" or self._count('"') % 2
        if may_be_open and self.line_of(n_rows, math.inf):
            raise InputError(f"{self.origin.place(n_rows)} opens a quote that is never closed.")
        if self.origin.delimiter == "\t" and not self._is_header_quoted:
            warn(
                f"{self.origin.name} has quotes that join several lines into one row.",
                Remedy.NO_QUOTING,
            )

    def _writes_null_as_na(self) -> bool:
        """As R does, which quotes its header, and would quote NA where that is text."""
        return self._is_header_quoted and not self._count('"NA"')

    def _count(self, part: str) -> int:
        """How often it occurs below the header."""
        with self.text() as text:
            return sum(line.count(part) for line in islice(text, self._header_line, None))
