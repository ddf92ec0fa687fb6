"""Reads a file of plain text as one column, with a row for each line."""

from collections.abc import Iterator, Sequence
from typing import TextIO

import pyarrow as pa

from ...errors import InputError, Remedy
from ..columns import Name
from .base import Batch
from .text import TextFile

_BATCH_CHARACTERS = 2**22


class LinesFile(TextFile):
    """It has no header, and nothing in a line is special. Its column is named 0."""

    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        if "\0" in next(lines, ""):
            raise self.encoding_error()
        self.header = ["0"]
        self.origin.is_read_by_line = True
        if unknown := [name for name in wanted if str(name) not in self.header]:
            raise InputError(
                f"It is read as a text a line, so it has no column {unknown[0]!r}. Name none. "
                "Or it may be a table with a header.",
                Remedy.HEADER,
            )

    def data_lines(self, text: TextIO) -> Iterator[int]:
        return (line_number for line_number, _ in enumerate(text, 1))

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        size, n_characters = self.file.size, 0
        with self.open_text() as text:
            while lines := text.readlines(_BATCH_CHARACTERS):
                n_characters += sum(map(len, lines))
                column = pa.array([line.removesuffix("\n") for line in lines], pa.string())
                yield Batch([column], min(n_characters / size, 1.0))
