"""Reads CSV and TSV files."""

import csv
import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import NamedTuple, TextIO

import pyarrow.compute as pc

from ...errors import InputError, Remedy, warn
from ..columns import Name, are_numbers, known_names, normalized
from .base import BadRowError, Batch
from .text import LONG_ROW, MAX_LINE_BYTES, TextFile

MAX_LINES_ABOVE_HEADER = 100
_MAX_COLUMNS = 50_000
_MAX_LINES_IN_HEADER = 100  # A quoted name may hold line breaks.
_LINES_TO_JUDGE_HEADER = 10_000
_WORDS_FOR_TOTAL = "total", "totals", "grand total", "sum"
_HEADER_REMEDIES = Remedy.HEADER, Remedy.NO_HEADER
_BYTE_ORDER_MARK = "\ufeff"  # It comes with each header in files that were joined.


class _Quoting(NamedTuple):
    """The character that quotes a cell, and the one that escapes it there. "" means none."""

    quote: str
    escape: str


_QUOTING = {
    "double": _Quoting('"', '"'),
    "backslash": _Quoting('"', "\\"),
    "none": _Quoting("", ""),
}


class _HeaderFit(NamedTuple):
    """How well a row would serve as the header. Of two, the greater is the better."""

    n_wanted_names: int
    n_filled_cells: int


class CsvFile(TextFile):
    """A delimited file, which may have notes above its header and repeats of the header below."""

    _header_line = 0  # The line on which the header ends, counting from 1; 0 if there is none.
    _is_header_quoted = False
    _is_header_spaced = False  # Whether a space follows each of its delimiters.
    _skips_repeats = False

    @property
    def _delimiter(self) -> str:
        return self.origin.delimiter or ","

    @functools.cached_property
    def _keeps_empty_cells(self) -> bool:
        """Return whether a row of empty cells is a row, as every column is of free text."""
        return all(map(self.is_free_text, range(len(self.header))))

    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        self.origin.may_lack_header = True
        self.origin.is_na_null = functools.cache(self._writes_null_as_na)
        # Of two files, only one may lack a header: one whose columns go by name does have one.
        are_columns_numbered = not wanted or any(str(name).isdigit() for name in wanted)
        if self.options.header is False and are_columns_numbered:
            self._number_columns(lines)
            return

        lines, lines_again = tee(lines)
        self._find_header(lines, wanted)
        if len(self.header) == 1:
            self.origin.delimiter = self._unquoted_delimiters(self._delimiter)[-1]
        lines_above = list(islice(lines_again, max(self._header_line - 1, 0)))
        self.origin.n_skipped = len(lines_above)
        is_numeric = are_numbers(self.header)
        # In a single column, a row that equals the header may well be a label.
        self._skips_repeats = not is_numeric and len(self.header) > 1
        if is_numeric:
            self._check_numeric_header(lines_above)
        elif len(self.header) == 1 and self.options.header is None:
            lines_below = islice(lines_again, 1, _LINES_TO_JUDGE_HEADER)
            self._check_single_column_header(lines_below, is_named=bool(wanted))

    def _number_columns(self, lines: Iterator[str]) -> None:
        """Name the columns 0, 1..., and take the delimiter from the first line with content."""
        line = next((line for line in islice(lines, MAX_LINES_ABOVE_HEADER) if line.strip()), None)
        if line is None:
            return
        if "\0" in line:
            raise self.encoding_error()
        delimiters = self.options.delimiter or "\t;|,"  # A comma is last: it may be a decimal mark.
        if '"' not in line:
            delimiters = self._unquoted_delimiters(delimiters)
        for delimiter in delimiters:
            cells, _ = next(self._records([line], delimiter))
            if len(cells) > 1:
                break
        self.origin.delimiter = delimiter
        self.header = [str(position) for position in range(len(cells))]

    def _find_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        """Find the first row, and the delimiter, that give all the wanted names, or the most."""
        wanted_names = set(map(normalized, wanted))
        usual_delimiters = "\t,;|" if ".tsv" in self.path.suffixes else ",;\t|"
        delimiters = self.options.delimiter or usual_delimiters
        best_fit = _HeaderFit(-1, 0)
        has_quotes_above = False
        for n_lines_above in range(MAX_LINES_ABOVE_HEADER + 1):
            # A record may span lines, so each delimiter reads ahead in a copy of the iterator.
            lines, *copies = tee(lines, len(delimiters) + 1)
            line = next(lines, None)
            if line is None:
                return
            if "\0" in line:
                raise self.encoding_error()
            for delimiter, copy in zip(delimiters, copies, strict=True):
                cells, n_lines = next(self._records(islice(copy, _MAX_LINES_IN_HEADER), delimiter))
                fit = _HeaderFit(len(wanted_names & known_names(cells)), sum(map(bool, cells)))
                if fit > best_fit:
                    best_fit = fit
                    self.header = cells
                    self.origin.delimiter = delimiter
                    self._header_line = n_lines_above + n_lines
                    self._is_header_quoted = line.startswith('"')
                    self._is_header_spaced = (
                        line.count(f"{delimiter} ") == line.count(delimiter) > 0
                    )
                    # DuckDB skips records, not lines, and quotes make the two differ.
                    must_cut = has_quotes_above or n_lines > 1
                    self.n_lines_to_cut = self._header_line if must_cut else 0
            if best_fit.n_wanted_names == len(wanted_names) and best_fit.n_filled_cells:
                return
            has_quotes_above |= '"' in line

    def _unquoted_delimiters(self, candidates: str) -> str:
        """Return the delimiters to try on unquoted cells, which a decimal comma cannot separate."""
        if self.options.delimiter:
            return self.options.delimiter
        return candidates.replace(",", ";") if self.options.decimal == "," else candidates

    def _check_numeric_header(self, lines_above: list[str]) -> None:
        """Refuse a header of numbers that lies below data, and warn of one that does not."""
        records_above = self._records(lines_above, self._delimiter)
        if any(self._looks_like_data(cells) for cells, _ in records_above):
            raise InputError(
                f"Line {self._header_line} has the names that were asked for, but it is a row of "
                "numbers below other rows of data.",
                Remedy.NO_HEADER,
            )
        if not self.options.header:
            warn(
                f"{self.origin.name}: line {self._header_line} holds only numbers,",
                "and is read as the header.",
                *_HEADER_REMEDIES,
            )

    def _looks_like_data(self, cells: list[str]) -> bool:
        """Return whether a row above the header looks like data, and not like a title or a note."""
        if len(cells) != len(self.header):
            return False
        return are_numbers(cells) or (len(cells) > 1 and all(cells))

    def _check_single_column_header(self, lines_below: Iterable[str], is_named: bool) -> None:
        """Refuse or warn if the first cell of a lone column may be a label, and not a header."""
        rows = [cells for cells, _ in self._records(lines_below, ",")]
        finding = f"only column starts with {self.header[0]!r:.60}"
        if self.header in rows:
            raise InputError(
                f"Its {finding}, which recurs below.",
                "It may be a label, or it may be the header.",
                *_HEADER_REMEDIES,
            )
        if not is_named and rows and not any(map(are_numbers, rows)):
            warn(
                f"{self.origin.name}: its {finding}, which is read as the header.",
                *_HEADER_REMEDIES,
            )

    def _records(self, lines: Iterable[str], delimiter: str) -> Iterator[tuple[list[str], int]]:
        """Yield each record's cells, and the line on which it ends, using the csv module."""
        quoting = _QUOTING[self.options.quoting]
        reader = csv.reader(
            lines,
            delimiter=delimiter,
            skipinitialspace=delimiter != " ",
            quoting=csv.QUOTE_MINIMAL if quoting.quote else csv.QUOTE_NONE,
            # The csv module reads a doubled quote without being told.
            escapechar=None if quoting.escape == quoting.quote else quoting.escape,
        )
        try:
            for cells in reader:
                yield cells, reader.line_num
        except csv.Error:  # A cell too long for the csv module. Counting ends with its row.
            yield ["..."], reader.line_num

    def data_lines(self, text: TextIO) -> Iterator[int]:
        lines = (line.lstrip(_BYTE_ORDER_MARK) for line in islice(text, self._header_line, None))
        for cells, line_number in self._records(lines, self._delimiter):
            if self._is_data(cells):
                yield self._header_line + line_number

    def _is_data(self, cells: list[str]) -> bool:
        """Return whether a record below the header is neither blank nor the header again."""
        is_repeated_header = self._skips_repeats and cells == self.header
        is_empty_text = self._keeps_empty_cells and len(cells) >= len(self.header)
        return (is_empty_text or any(map(str.strip, cells))) and not is_repeated_header

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        if len(self.header) > _MAX_COLUMNS:
            raise InputError(
                f"It has {len(self.header):,} columns, and a text file may have {_MAX_COLUMNS:,}. "
                "Save it as .npy, or as Parquet with a column of lists."
            )
        if self.options.is_paired_by_position:
            self._refuse_empty_rows()
        elif self.options.counts_missing and len(self.header) == 1:
            self._warn_of_empty_rows()
        if self._is_header_spaced and any(map(self.is_free_text, positions)):
            warn(
                f"{self.origin.name} has a space after each delimiter of its header. In the rows, "
                "such a space is part of the text. If it is only padding, remove it."
            )
        # One spare column shows rows that are too long.
        columns = [f"c{position}" for position in range(len(self.header) + 1)]
        quoting = _QUOTING[self.options.quoting]
        batches = self.query(
            _select_rows(columns, positions),
            columns=dict.fromkeys(columns, "VARCHAR"),
            delimiter=self.origin.delimiter,
            quote=quoting.quote,
            escape=quoting.escape,
            skip=self._header_line - self.n_lines_to_cut,
            header=self.header,
            first_name=self.header[positions[0]],
            byte_order_mark=_BYTE_ORDER_MARK,
            skips_repeats=self._skips_repeats,
            keeps_empty_cells=self._keeps_empty_cells,
        )
        n_rows = 0
        n_empty_rows = 0
        last_row_start = None
        for batch, share_read in batches:
            n_repeats = batch["is_repeated_header"].true_count
            if n_repeats:
                batch = batch.filter(pc.invert(batch["is_repeated_header"]))
                self.origin.n_skipped += n_repeats
            first_ragged = pc.index(batch["is_ragged"], True).as_py()
            if first_ragged >= 0:
                self.refuse_if_cut_short()
                raise self._ragged_row_error(n_rows + first_ragged)
            n_rows += batch.num_rows
            if self._keeps_empty_cells and len(positions) > 1:
                are_empty = [pc.equal(column, "") for column in batch.columns[: len(positions)]]
                n_empty_rows += functools.reduce(pc.and_, are_empty).true_count
            if batch.num_rows:
                last_row_start = batch["short_first_cell"][-1].as_py()
            yield Batch(batch.columns[: len(positions)], share_read)
        if self.has_multiline_cells:
            self._check_multiline_cells(n_rows)
        if n_empty_rows:
            warn(
                f"{self.origin.name}: rows with only empty cells count as empty texts, and it has "
                f"{n_empty_rows:,}. If they are just spacing, remove them."
            )
        if last_row_start and last_row_start.strip(" :").casefold() in _WORDS_FOR_TOTAL:
            warn(
                f"{self.origin.name}: its last row starts with {last_row_start!r}, and is read as "
                "a sample. If it sums up the others, remove it."
            )

    def refuse_if_ended_early(self, blocks: Iterator[bytes]) -> None:
        """Refuse a last line that is longer than DuckDB's buffer, and so fills a whole block."""
        for block in blocks:
            if len(block) == MAX_LINE_BYTES and b"\n" not in block and b"\r" not in block:
                raise InputError(LONG_ROW)

    def _refuse_empty_rows(self) -> None:
        if line := self._first_empty_line():
            remedy = (
                'Write "" if its text is empty'
                if self.options.free_text_columns
                else "Write NA if a value is missing there"
            )
            raise InputError(
                f"Line {line} is empty, and rows are paired by position. "
                f"{remedy}, or else remove the empty lines."
            )

    def _warn_of_empty_rows(self) -> None:
        if line := self._first_empty_line():
            warn(
                f"{self.origin.name}: empty lines, such as line {line}, are skipped. If they are "
                "missing values, write null in them, so that they are counted."
            )

    def _first_empty_line(self) -> int | None:
        """Find an empty row above a filled one: it may be a missing value, or just spacing."""
        delimiter = self._delimiter
        filler = "\n" if self._keeps_empty_cells else f'{delimiter}" \n'
        first_empty_line = None
        with self.open_text() as text:
            for line_number, line in islice(enumerate(text, 1), self._header_line, None):
                if not line.strip(filler):
                    # With several columns, a line without a delimiter can only be spacing.
                    may_be_row = len(self.header) == 1 or delimiter in line
                    if may_be_row and first_empty_line is None:
                        first_empty_line = line_number
                elif first_empty_line is not None:
                    return first_empty_line
        return None

    def _ragged_row_error(self, row: int) -> BadRowError:
        problem = (
            f"does not have the header's {len(self.header)} cells. Remove notes and totals, and "
            f"quote values that contain {self.origin.delimiter!r}."
        )
        if self._is_header_quoted and row == 0:
            problem += " From R's write.table, pass row.names=FALSE."
        return BadRowError(self.origin.locate(row), problem)

    def _check_multiline_cells(self, n_rows: int) -> None:
        """Refuse a quote that is never closed, and warn of quotes that may be plain text."""
        # DuckDB's serial reader, which such cells need, ends silently at an open quote.
        may_be_open = self.options.quoting != "double" or self._count_below_header('"') % 2 == 1
        if may_be_open and self.line_of(n_rows, max_rows=math.inf):
            raise BadRowError(self.origin.locate(n_rows), "opens a quote that is never closed.")
        if self.origin.delimiter == "\t" and not self._is_header_quoted:
            warn(
                f"{self.origin.name} has quotes that join several lines into one row.",
                Remedy.NO_QUOTING,
            )

    def _writes_null_as_na(self) -> bool:
        """Return whether the file looks like R's, which quotes its header and any NA of text."""
        return self._is_header_quoted and not self._count_below_header('"NA"')

    def _count_below_header(self, substring: str) -> int:
        with self.open_text() as text:
            return sum(line.count(substring) for line in islice(text, self._header_line, None))


def _select_rows(columns: list[str], positions: list[int]) -> str:
    """Return SQL for the columns at `positions`, and for three that describe each row.

    The last of `columns` is a spare one, beyond the header's. Blank rows are left out, unless
    `$keeps_empty_cells` and they have every cell.
    """
    *named, spare = columns
    selected = [columns[position] for position in positions]
    # This cheap test spares most rows the costly ones for a blank row and for a repeated header.
    is_ordinary = f"{selected[0]} BETWEEN '!' AND '~' AND {selected[0]} <> $first_name"
    whole_row = ", ".join(["ltrim(c0, $byte_order_mark)", *named[1:]])
    # With chr(1) as the text for null, a cell is NULL only if its row is too short to have it.
    return f"""
        SELECT {", ".join(selected)},
            CASE WHEN strlen(c0) <= 12 THEN c0 END AS short_first_cell,
            {named[-1]} IS NULL OR coalesce(trim({spare}), '') <> '' AS is_ragged,
            CASE WHEN {is_ordinary} OR NOT $skips_repeats THEN false
                ELSE [{whole_row}] IS NOT DISTINCT FROM $header END AS is_repeated_header
        FROM read_csv($path, columns = $columns, delim = $delimiter, skip = $skip,
            compression = $compression, auto_detect = false, header = false, quote = $quote,
            escape = $escape, nullstr = chr(1), null_padding = true, parallel = $parallel,
            hive_partitioning = false, strict_mode = true, max_line_size = {MAX_LINE_BYTES},
            buffer_size = {4 * MAX_LINE_BYTES})
        WHERE CASE WHEN {is_ordinary} THEN true
            WHEN $keeps_empty_cells AND {named[-1]} IS NOT NULL THEN true
            ELSE concat({", ".join(columns)}) NOT SIMILAR TO '\\s*' END
    """
