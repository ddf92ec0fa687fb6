"""Some rows of a source, and what is needed to say where they came from."""

from collections.abc import Callable, Collection
from typing import Any

import attrs

from .columns import Name

CHUNK_ROWS = 2**17


@attrs.define(eq=False)
class Origin:
    """A file, or a batch in memory."""

    name: str
    text_columns: Collection[Name] = ()  # Those that are still to be parsed.
    delimiter: str | None = None
    is_na_null: Callable[[], bool] = lambda: False  # For keys, where NA may be a place.
    line_of: Callable[[int], int | None] = lambda row: None

    def place(self, row: int) -> str:
        """`row` counts from 0 here, and from 1 in the message."""
        line = self.line_of(row)
        return f"{self.name}, row {row + 1}" + (f" (line {line})" if line else "")


@attrs.define(eq=False)
class Chunk:
    origin: Origin
    columns: dict[Name, Any]
    first_row: int
    n_rows: int
    share_read: float | None = None  # Of its file, or of the whole source.
