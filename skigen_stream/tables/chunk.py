"""Some rows of a source, and what is needed to say where they came from."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import attrs

from ..errors import InputError
from ..inputs.containers import take_rows
from .columns import Name

CHUNK_ROWS = 2**17


@attrs.define(eq=False)
class Origin:
    """A file, or a batch in memory."""

    name: str
    delimiter: str | None = None
    is_na_null: Callable[[], bool] = lambda: False  # For keys, where NA may be a place.
    line_of: Callable[[int], int | None] = lambda row: None
    n_skipped: int = 0  # Lines above the header, and repeats of it.

    def place(self, row: int) -> str:
        """`row` counts from 0 here, and from 1 in the message."""
        line = self.line_of(row)
        return f"{self.name}, row {row + 1}" + (f" (line {line})" if line else "")


class Span(NamedTuple):
    """Where some columns of a chunk came from."""

    origin: Origin
    place: Callable[[int], str]  # Of a row of the chunk.
    text_columns: Collection[Name] = ()  # Those that are still to be parsed.
    first_row: int = 0

    @classmethod
    def of(cls, origin: Origin, first_row: int, text_columns: Collection[Name] = ()) -> "Span":
        return cls(origin, lambda row: origin.place(first_row + row), text_columns, first_row)


@attrs.define(eq=False)
class Chunk:
    span: Span
    columns: dict[Name, Any]
    n_rows: int
    share_read: float | None = None  # Of its file, or of the whole source.
    other_spans: dict[Name, Span] = attrs.Factory(dict)  # For columns of a second source.
    positions: Mapping[Name, int] = attrs.Factory(dict)  # In the header, if there is one source.

    @property
    def origin(self) -> Origin:
        return self.span.origin

    def span_of(self, name: Name) -> Span:
        return self.other_spans.get(name, self.span)

    def is_text(self, name: Name) -> bool:
        return name in self.span_of(name).text_columns

    def part(self, start: int, stop: int) -> "Chunk":
        span = Span.of(self.origin, self.span.first_row + start, self.span.text_columns)
        return Chunk(span, take_rows(self.columns, start, stop), stop - start, self.share_read)

    def renamed(self, old_names: Mapping[Name, Name]) -> "Chunk":
        if lacking := [old for old in old_names.values() if old not in self.columns]:
            raise InputError(
                f"{self.origin.name} has no column {lacking[0]!r}. Give all files alike."
            )
        texts = [new for new, old in old_names.items() if self.is_text(old)]
        columns = {new: self.columns[old] for new, old in old_names.items()}
        return Chunk(self.span._replace(text_columns=texts), columns, self.n_rows, self.share_read)

    def beside(self, other: "Chunk") -> "Chunk":
        spans = dict.fromkeys(other.columns, other.span)
        return attrs.evolve(self, columns=self.columns | other.columns, other_spans=spans)
