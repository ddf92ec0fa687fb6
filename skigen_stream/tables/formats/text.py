"""Reads text files through DuckDB. Every value is read as text: no type is inferred."""

import codecs
import io
import re
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import duckdb
import pyarrow as pa

from ...errors import InputError, Remedy, Sentence
from ..columns import Name, normalized
from ..source_file import COMPRESSIONS, SourceFile, TemporaryFolder
from ..temporary import temporary_folder
from ..text_options import TextOptions
from .base import BadRowError, TableFile, rows_per_batch

MAX_LINE_BYTES = 2**21
LONG_ROW = "It has a row of more than 2 MB. Shorten that, or save the file as Parquet."
_MAX_ROWS_TO_RECOUNT = 5_000_000
DUCKDB_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,
}


def escape_glob(path: Path) -> str:
    """Return a pattern that matches just this path, since DuckDB takes every path as a glob."""
    return re.sub(r"([*?[])", r"[\1]", str(path))


def _blocks_of(path: Path, compression: str | None) -> Iterator[bytes]:
    """Yield a file's decompressed bytes, `MAX_LINE_BYTES` at a time."""
    with pa.input_stream(path, compression) as stream:
        while block := stream.read(MAX_LINE_BYTES):
            yield block


class LocalText(NamedTuple):
    """A local file of text. If it is a copy, it lasts while anything refers to its folder."""

    path: Path
    folder: TemporaryFolder | None = None


class TextFile(TableFile):
    """The base of the text formats: Python reads the header, and DuckDB reads the rows.

    Where DuckDB cannot read the file as it is, it gets a clean copy: uncompressed UTF-8 with one
    kind of line ending, and without the first `n_lines_to_cut` lines.
    """

    is_text = True

    def __init__(self, file: SourceFile, wanted: Sequence[Name], options: TextOptions) -> None:
        super().__init__(file)
        self.file = file
        self.options = options
        self.has_multiline_cells = False
        self.n_lines_to_cut = 0
        self.origin.line_of = self.line_of
        self._clean_copy: Path | None = None
        self._local: LocalText | None = None
        try:
            self._local = self.make_local_text()
            self.path = self._local.path
            self.compression = COMPRESSIONS.get(self.path.suffix.lower())
            self.is_utf8 = codecs.lookup(self.options.encoding).name in ("utf-8", "utf-8-sig")
            with self.open_text() as text:
                lines = iter(lambda: text.readline(MAX_LINE_BYTES), "")
                self.read_header(lines, wanted)
        except BaseException:
            self.close()
            raise

    def make_local_text(self) -> LocalText:
        """Return the file itself if it is local, or else a copy."""
        if self.file.filesystem is None:
            return LocalText(Path(self.file.path))
        folder = TemporaryFolder()
        return LocalText(self.file.copy_into(folder.path), folder)

    def close(self) -> None:
        super().close()
        self._local = None

    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        """Set `header` from the first lines of the file."""
        raise NotImplementedError

    def data_lines(self, text: TextIO) -> Iterator[int]:
        """Yield the number of the line on which each row ends."""
        raise NotImplementedError

    def is_free_text(self, position: int) -> bool:
        """Return whether this column's cells are text, whatever they look like."""
        return normalized(self.header[position]) in self.options.free_text_columns

    def needs_clean_copy(self) -> bool:
        """Return whether it is known in advance that DuckDB cannot read the file as it is."""
        return not self.is_utf8 or self.n_lines_to_cut > 0

    def line_of(self, row: int, max_rows: float = _MAX_ROWS_TO_RECOUNT) -> int | None:
        """Reread the file to find a row's line. Return None if it is absent or too far down."""
        if row > max_rows:
            return None
        try:
            with self.open_text() as text:
                return next(islice(self.data_lines(text), row, None), None)
        except InputError:
            return None
        except OSError as error:  # If the file is cut short, that is why its last row is faulty.
            raise BadRowError(self.origin.name, f"cannot be read: {error!s:.300}") from None

    @contextmanager
    def open_text(self) -> Iterator[TextIO]:
        """Open the file from its start, decompressed and decoded.

        The last rows are used after the thread that reads ahead has closed the file. If they raise
        a question, such as on which line a bad value is, a copy that is gone is made again.
        """
        local = self._local or self.make_local_text()
        encoding = "utf-8-sig" if self.is_utf8 else self.options.encoding
        try:
            with io.TextIOWrapper(pa.input_stream(local.path, self.compression), encoding) as text:
                yield text
        except UnicodeError:
            raise self.encoding_error() from None

    def encoding_error(self) -> InputError:
        return InputError(f"It is not {self.options.encoding} text.", Remedy.ENCODING)

    def query(self, sql: str, **parameters: object) -> Iterator[tuple[pa.RecordBatch, float]]:
        """Yield the batches of a query, each with the fraction of the file read so far.

        This fills in `$path`, `$compression` and `$parallel`. Any text of a user's must be among
        the `parameters`, and never in `sql`. If the file turns out to need a slower way of
        reading, the query starts again and skips the rows that it has already yielded.
        """
        n_yielded = 0
        use_copy = self.needs_clean_copy()
        while True:
            path = self._make_clean_copy() if use_copy else self.path.absolute()
            compression = None if use_copy else self.compression
            all_parameters = parameters | {
                "path": escape_glob(path),
                "compression": compression or "uncompressed",
            }
            attempt = sql.replace("$parallel", str(not self.has_multiline_cells))
            try:
                for batch, share_read in self._run(f"{attempt} OFFSET {n_yielded}", all_parameters):
                    n_yielded += batch.num_rows
                    yield batch, share_read
                self.refuse_if_ended_early(_blocks_of(path, compression))
                return
            except (duckdb.Error, OSError, pa.ArrowException, UnicodeError) as error:
                if "quoted new lines" in str(error) and not self.has_multiline_cells:
                    self.has_multiline_cells = True
                    # DuckDB drops an overlong last row unless a line ending follows, as in a copy.
                    use_copy = use_copy or not self._has_final_line_ending()
                elif "invalid state" in str(error) and not use_copy:
                    use_copy = True  # It has mixed line endings, which the copy will not have.
                else:
                    raise self._explain_failure(str(error)) from None

    def _has_final_line_ending(self) -> bool:
        last_blocks = deque(_blocks_of(self.path, self.compression), maxlen=1)
        return any(block.endswith((b"\n", b"\r")) for block in last_blocks)

    def _make_clean_copy(self) -> Path:
        if self._clean_copy is None:
            path = self.resources.enter_context(temporary_folder()) / "utf-8"
            with self.open_text() as text, open(path, "w", encoding="utf-8") as copy:
                for _ in range(self.n_lines_to_cut):
                    text.readline()
                shutil.copyfileobj(text, copy)
                copy.write("\n")
            self._clean_copy = path
        return self._clean_copy

    @property
    def n_columns(self) -> int:
        """Return the width of a row, by which batches are sized."""
        return len(self.header)

    def _run(
        self, sql: str, parameters: dict[str, object]
    ) -> Iterator[tuple[pa.RecordBatch, float]]:
        connection = self.resources.enter_context(duckdb.connect(config=DUCKDB_CONFIG))
        # DuckDB tracks progress only while its bar is enabled.
        connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
        batch_size = rows_per_batch(max(self.n_columns, 1))
        for batch in connection.sql(sql, params=parameters).to_arrow_reader(batch_size):
            yield batch, max(connection.query_progress(), 0) / 100

    def refuse_if_ended_early(self, blocks: Iterator[bytes]) -> None:
        """Look in the file's bytes for a fault at which DuckDB ends silently."""
        self.refuse_if_cut_short()

    def refuse_if_cut_short(self) -> None:
        """Decompress the whole file with Arrow, which raises if it is cut short.

        DuckDB ends silently there with zstd, and before version 2.0 with gzip too.
        """
        if self.compression:
            deque(_blocks_of(self.path, self.compression), maxlen=0)

    def _explain_failure(self, message: str) -> InputError:
        """Turn a message of DuckDB's or Arrow's into an error, without advice on their options."""
        if re.search("(?i)invalid unicode|utf-?8.? (codec|encoded)|invalid utf", message):
            return self.encoding_error()
        if re.search("Maximum line size|does not support a full read", message):
            return InputError(LONG_ROW, "A quote that is never closed can make such a row.")
        detail = message.partition("Error: ")[2] or message
        cause = re.split(r"Possible [fFS]|Try |\n\n", detail)[0]
        if "Malformed JSON" in message:
            cause = re.sub(r' in file ".*", at byte \d+ in line (\d+)', r" near line \1", cause)
        hints: list[Sentence] = []
        if "unterminated quote" in message:
            hints = ["It has an unterminated quote.", Remedy.BACKSLASH_QUOTING, Remedy.NO_QUOTING]
        return InputError("It is malformed.", *hints, " ".join(cause.split())[:400])
