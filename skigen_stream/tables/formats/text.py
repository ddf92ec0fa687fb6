"""Text files, through DuckDB. Every value is read as text: no type is inferred."""

import codecs
import io
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import duckdb
import pyarrow as pa

from ...errors import InputError, Remedy
from ..chunk import CHUNK_ROWS
from ..columns import Name, TextOptions
from ..source_file import COMPRESSIONS, SourceFile
from .base import TableFile

MAX_LINE_BYTES = 2**21
_MAX_ROWS_TO_RECOUNT = 5_000_000
_CHUNK_VALUES = 2**21
_OPEN_QUOTE = "It has an unterminated quote.", Remedy.BACKSLASH_QUOTING, Remedy.NO_QUOTING
DUCKDB: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,
}


def as_pattern(path: Path) -> str:
    """DuckDB takes every path as a pattern."""
    return re.sub(r"([*?[])", r"[\1]", str(path))


class TextFile(TableFile):
    is_text = True

    def __init__(self, file: SourceFile, wanted: Sequence[Name], options: TextOptions) -> None:
        super().__init__(file)
        self.options = options
        try:
            self.path = self._text_path(file)
            self._start(wanted)
        except BaseException:
            self.close()
            raise

    def _text_path(self, file: SourceFile) -> Path:
        return file.on_disk(self.resources)

    def _start(self, wanted: Sequence[Name]) -> None:
        self.compression = COMPRESSIONS.get(self.path.suffix.lower())
        self.is_utf8 = codecs.lookup(self.options.encoding).name in ("utf-8", "utf-8-sig")
        self.has_multiline_cells = False
        self.n_lines_to_cut = 0  # From the start, in the copy that DuckDB is then given.
        self.origin.line_of = self.line_of
        with self.text() as text:
            self.read_header(iter(lambda: text.readline(MAX_LINE_BYTES), ""), wanted)

    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        raise NotImplementedError

    def data_lines(self, text: TextIO) -> Iterator[int]:
        """The line on which each row ends."""
        raise NotImplementedError

    def line_of(self, row: int, patience: float = _MAX_ROWS_TO_RECOUNT) -> int | None:
        if row > patience:
            return None
        try:
            with self.text() as text:
                return next(islice(self.data_lines(text), row, None), None)
        except InputError:
            return None

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self.is_utf8 else self.options.encoding
        try:
            with io.TextIOWrapper(pa.input_stream(self.path, self.compression), encoding) as text:
                yield text
        except UnicodeError:
            raise self.not_text() from None

    def not_text(self) -> InputError:
        return InputError(
            f"It is not {self.options.encoding} text.",
            Remedy.ENCODING,
        )

    def query(self, sql: str, **parameters: Any) -> Iterator[tuple[Any, float]]:
        """Batches of a query on `$path`, with the share read. Users' text goes in as parameters."""
        n_yielded, rewritten = 0, self.needs_rewriting()
        while True:
            own = parameters | self._location(rewritten)
            try:
                resumed = sql.replace("$parallel", str(not self.has_multiline_cells))
                for batch, share in self._run(f"{resumed} OFFSET {n_yielded}", own):
                    n_yielded += batch.num_rows
                    yield batch, share
                return None if rewritten else self._require_whole()
            except (duckdb.Error, OSError, pa.ArrowException, UnicodeError) as error:
                if "quoted new lines" in str(error) and not self.has_multiline_cells:
                    self.has_multiline_cells = True
                elif "invalid state" in str(error) and not rewritten:
                    rewritten = True  # It has mixed line endings, which the copy will not have.
                else:
                    raise self._malformed(str(error)) from None

    def _require_whole(self) -> None:
        """DuckDB ends silently where zstd is cut short, and before 2.0 gzip too. Arrow raises."""
        if self.compression:
            with pa.input_stream(self.path, self.compression) as stream:
                while stream.read(2**20):
                    pass

    def _run(self, sql: str, parameters: dict[str, Any]) -> Iterator[tuple[Any, float]]:
        connection = self.resources.enter_context(duckdb.connect(config=DUCKDB))
        connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
        size = max(min(CHUNK_ROWS, _CHUNK_VALUES // len(self.header)), 1)
        for batch in connection.sql(sql, params=parameters).to_arrow_reader(size):
            yield batch, max(connection.query_progress(), 0) / 100

    def _malformed(self, report: str) -> InputError:
        if re.search("(?i)invalid unicode|utf-?8.? (codec|encoded)|invalid utf", report):
            return self.not_text()
        cause = re.split(r"Possible [fFS]|Try |\n\n", report.partition("Error: ")[2] or report)[0]
        if "Malformed JSON" in report:
            cause = re.sub(r' in file ".*", at byte \d+ in line (\d+)', r" near line \1", cause)
        quote = _OPEN_QUOTE * ("unterminated quote" in report)
        return InputError("It is malformed.", *quote, " ".join(cause.split())[:400])

    def _location(self, rewritten: bool) -> dict[str, str]:
        path, compression = self.path.absolute(), self.compression
        if rewritten:
            path = Path(self.resources.enter_context(tempfile.TemporaryDirectory()), "utf-8")
            with self.text() as text, open(path, "w", encoding="utf-8") as copy:
                copy.writelines(islice(text, self.n_lines_to_cut, None))
            compression = None
        return {"path": as_pattern(path), "compression": compression or "uncompressed"}

    def needs_rewriting(self) -> bool:
        return not self.is_utf8 or self.n_lines_to_cut > 0
