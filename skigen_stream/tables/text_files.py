"""CSV and JSON Lines files, through DuckDB. Every value is read as text: no type is inferred."""

import codecs
import csv
import io
import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .chunk import CHUNK_ROWS
from .columns import Name, TextOptions, folded
from .paths import COMPRESSIONS
from .table_file import TableFile

MAX_LINE_BYTES = 2**21
MAX_LINES_ABOVE_HEADER = 100
_MAX_ROWS_TO_RECOUNT = 5_000_000
_CHUNK_VALUES = 2**21
_DUCKDB = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,
}


class TextFile(TableFile):
    is_text = True

    def __init__(self, path: Path, wanted: Sequence[Name], options: TextOptions) -> None:
        super().__init__(path)
        self.path, self.options = path, options
        self.compression = COMPRESSIONS.get(path.suffix.lower())
        self.is_utf8 = codecs.lookup(options.encoding).name in ("utf-8", "utf-8-sig")
        self.origin.line_of = self._line_of
        with self.text() as text:
            self.read_header(iter(lambda: text.readline(MAX_LINE_BYTES), ""), wanted)

    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        raise NotImplementedError

    def data_lines(self, text: TextIO) -> Iterator[int]:
        """The line on which each row ends."""
        raise NotImplementedError

    def _line_of(self, row: int) -> int | None:
        if row > _MAX_ROWS_TO_RECOUNT:
            return None
        try:
            with self.text() as text:
                return next(islice(self.data_lines(text), row, None), None)
        except (InputError, csv.Error):
            return None

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self.is_utf8 else self.options.encoding
        try:
            with io.TextIOWrapper(pa.input_stream(self.path, self.compression), encoding) as text:
                yield text
        except UnicodeError:
            raise self._not_text() from None

    def _not_text(self) -> InputError:
        return InputError(
            f"It is not {self.options.encoding} text. Pass its encoding, such as "
            'encoding="cp1252" or encoding="utf-16". Save a workbook as CSV first.'
        )

    def query(self, sql: str, **parameters: Any) -> Iterator[tuple[Any, float]]:
        """Batches of a query on `$path`, with the share read. Users' text goes in as parameters."""
        n_yielded = 0
        for rewritten in (True,) if self.needs_rewriting() else (False, True):
            own = parameters | self._location(rewritten)
            try:
                for batch, share in self._run(f"{sql} OFFSET {n_yielded}", own):
                    n_yielded += batch.num_rows
                    yield batch, share
                return
            except (duckdb.Error, OSError, pa.ArrowException, UnicodeError) as error:
                # DuckDB stops so at mixed line endings, which the rewritten copy does not have.
                if rewritten or "invalid state" not in str(error):
                    raise self._malformed(str(error)) from None

    def _run(self, sql: str, parameters: dict[str, Any]) -> Iterator[tuple[Any, float]]:
        connection = self.resources.enter_context(duckdb.connect(config=_DUCKDB))
        connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
        size = max(min(CHUNK_ROWS, _CHUNK_VALUES // len(self.header)), 1)
        for batch in connection.sql(sql, params=parameters).to_arrow_reader(size):
            yield batch, max(connection.query_progress(), 0) / 100

    def _malformed(self, report: str) -> InputError:
        if re.search("(?i)invalid unicode|utf-?8.? (codec|encoded)|invalid utf", report):
            return self._not_text()
        cause = re.split(r"Possible [fFS]|Try |\n\n", report.partition("Error: ")[2] or report)[0]
        return InputError(f"It is malformed. {' '.join(cause.split()):.400}")

    def _location(self, rewritten: bool) -> dict[str, str]:
        path, compression = self.path.absolute(), self.compression
        if rewritten:
            path = Path(self.resources.enter_context(tempfile.TemporaryDirectory()), "utf-8")
            with self.text() as text, open(path, "w", encoding="utf-8") as copy:
                shutil.copyfileobj(text, copy)
            compression = None
        # DuckDB takes every path as a pattern.
        pattern = re.sub(r"([*?[])", r"[\1]", str(path))
        return {"path": pattern, "compression": compression or "uncompressed"}

    def needs_rewriting(self) -> bool:
        return not self.is_utf8


class CsvFile(TextFile):
    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        """The header is the row that holds the named columns; its delimiter is what parts them."""
        names, best = set(map(folded, wanted)), (-1, 0)
        usual = "\t,;|" if ".tsv" in self.path.suffixes else ",;\t|"
        for number, line in enumerate(islice(lines, MAX_LINES_ABOVE_HEADER + 1)):
            if "\0" in line:
                raise self._not_text()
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
        for cells in records:
            if any(map(str.strip, cells)) and cells != self.header:
                yield self._header_line + records.line_num

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        # One spare column shows rows that are too long. A cell is NULL only if its row lacks it,
        # or if it opens a quotation that swallows the rest of the file.
        cells, last = [f"c{at}" for at in range(len(self.header) + 1)], len(self.header) - 1
        sql = f"""
            SELECT {", ".join(cells[at] for at in positions)},
                c{last} IS NULL OR coalesce(trim(c{last + 1}), '') <> ''
            FROM read_csv($path, columns = $columns, delim = $delimiter, skip = $skip,
                compression = $compression, auto_detect = false, header = false, quote = '"',
                escape = '"', nullstr = chr(1), null_padding = true, parallel = false,
                hive_partitioning = false, strict_mode = true, max_line_size = {MAX_LINE_BYTES},
                buffer_size = {4 * MAX_LINE_BYTES})
            WHERE CASE WHEN c0 IS NULL OR c{positions[0]} >= '!' AND c{positions[0]} <> $first THEN true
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
                    f"{len(self.header)} cells. Remove notes and totals, close open quotes, and quote values that "
                    f"contain {self.origin.delimiter!r}."
                )
            n_rows += batch.num_rows
            yield arrays, share


def _records(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    except csv.Error:
        return


class JsonFile(TextFile):
    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        """The keys of the first records. A record may leave out a key whose value is missing."""
        names, keys = set(map(folded, wanted)), dict[str, None]()
        for number, line in enumerate(islice(lines, 10_000), 1):
            try:
                keys |= dict.fromkeys(json.loads(line).keys() if line.strip() else ())
            except (ValueError, AttributeError, RecursionError):
                raise InputError(
                    f"Line {number} is not a JSON object ({line.strip()!r:.60}). "
                    "JSON Lines has one whole object on each line."
                ) from None
            if names <= set(map(folded, keys)):
                break
        self.header = list(keys)

    def needs_rewriting(self) -> bool:
        with pa.input_stream(self.path, self.compression) as stream:
            return not self.is_utf8 or stream.read(3) == codecs.BOM_UTF8

    def data_lines(self, text: TextIO) -> Iterator[int]:
        return (number for number, line in enumerate(text, 1) if line.strip())

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        sql = """
            SELECT json_extract_string(json, $keys) FROM read_json_objects($path,
                format = 'newline_delimited', compression = $compression, hive_partitioning = false)
        """
        pointers = ["/" + self.header[at].replace("~", "~0").replace("/", "~1") for at in positions]
        for batch, share in self.query(sql, keys=pointers):
            yield [pc.list_element(batch[0], at) for at in range(len(positions))], share
