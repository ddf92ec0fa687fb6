"""A chunk of a source's rows, with what an error needs to say where each row came from."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import attrs

from ..errors import InputError
from ..inputs.containers import take_rows
from ..kernels.arrays import ArrayLike
from .columns import Name

CHUNK_ROWS = 2**17


@attrs.define(eq=False)
class Origin:
    """The file, or the batch in memory, that some rows came from.

    Attributes:
        name: what messages call it.
        delimiter: the character between the cells of a CSV file.
        is_na_null: says whether the key NA is a missing value, and not a code such as Namibia's.
        line_of: gives the line on which a row of a text file ends, if that can be found.
        n_skipped: the number of lines above the header, and of repeats of the header.
        may_lack_header: whether its first row may be data, although it is read as the header.
        is_read_by_line: whether each line is a row, with no header and no columns.
    """

    name: str
    delimiter: str | None = None
    is_na_null: Callable[[], bool] = lambda: False
    line_of: Callable[[int], int | None] = lambda row: None
    n_skipped: int = 0
    may_lack_header: bool = False
    is_read_by_line: bool = False

    def locate(self, row: int) -> str:
        """Return a row's location for a message. `row` counts from 0, and the text from 1."""
        location = f"{self.name}, row {row + 1}"
        line = self.line_of(row)
        return f"{location} (line {line})" if line else location


@attrs.frozen
class _Shifted:
    """Locates the rows of a chunk that starts `shift` rows into another."""

    locate: Callable[[int], str]
    shift: int

    def __call__(self, row: int) -> str:
        return self.locate(self.shift + row)


class Span(NamedTuple):
    """The rows of one origin that fill some columns of a chunk."""

    origin: Origin
    locate: Callable[[int], str]  # Like `Origin.locate`, but it takes a row of the chunk.
    text_columns: Collection[Name] = ()  # The columns that are still to be parsed.
    first_row: int = 0

    @classmethod
    def consecutive(
        cls, origin: Origin, first_row: int, text_columns: Collection[Name] = ()
    ) -> "Span":
        """Return the span of the origin's rows from `first_row` on."""
        return cls(origin, lambda row: origin.locate(first_row + row), text_columns, first_row)

    def from_row(self, start: int) -> "Span":
        """Return the span of the chunk's rows from `start` on."""
        # A chunk may be sliced very many times, so the shifts are added up and not nested.
        shifted = _Shifted(self.locate, start)
        if isinstance(self.locate, _Shifted):
            shifted = _Shifted(self.locate.locate, self.locate.shift + start)
        return self._replace(locate=shifted, first_row=self.first_row + start)


@attrs.define(eq=False)
class Chunk:
    """Some rows of the wanted columns, from one source or from two that were paired.

    Attributes:
        span: where the columns came from, except for those in `other_spans`.
        columns: the values, by the name under which each column was asked for.
        n_rows: the length of each column.
        share_read: the fraction of the file or source that has been read, if it is known.
        other_spans: where each column of a second source came from.
        positions: each column's position in the header, if there is only one source.
    """

    span: Span
    columns: dict[Name, ArrayLike]
    n_rows: int
    share_read: float | None = None
    other_spans: dict[Name, Span] = attrs.Factory(dict)
    positions: Mapping[Name, int] = attrs.Factory(dict)

    @property
    def origin(self) -> Origin:
        return self.span.origin

    def span_of(self, name: Name) -> Span:
        """Return where the column came from."""
        return self.other_spans.get(name, self.span)

    def is_text(self, name: Name) -> bool:
        """Return whether the column is raw text that is still to be parsed."""
        return name in self.span_of(name).text_columns

    def sliced(self, start: int, stop: int) -> "Chunk":
        """Return a chunk of the rows from `start` up to `stop`."""
        columns = take_rows(self.columns, start, stop)
        spans = {name: span.from_row(start) for name, span in self.other_spans.items()}
        return Chunk(self.span.from_row(start), columns, stop - start, self.share_read, spans)

    def renamed(self, old_names: Mapping[Name, Name]) -> "Chunk":
        """Return a chunk of just these columns. `old_names` maps each new name to the old one."""
        for old in old_names.values():
            if old not in self.columns:
                raise InputError(f"{self.origin.name} has no column {old!r}. Give all files alike.")
        text_columns = [new for new, old in old_names.items() if self.is_text(old)]
        columns = {new: self.columns[old] for new, old in old_names.items()}
        span = self.span._replace(text_columns=text_columns)
        return Chunk(span, columns, self.n_rows, self.share_read)

    def with_columns_of(self, other: "Chunk") -> "Chunk":
        """Return this chunk with the columns of another, whose rows pair with its rows."""
        spans = self.other_spans | {name: other.span_of(name) for name in other.columns}
        return attrs.evolve(self, columns=self.columns | other.columns, other_spans=spans)
