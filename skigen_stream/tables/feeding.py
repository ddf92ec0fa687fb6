"""Feeds chunks to an accumulator, and says where in the source a refused value is."""

import bisect
from collections.abc import Callable
from contextlib import closing, suppress
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from ..accumulator import Accumulator, blank_copy
from ..errors import BadValueError, InputError, led_by, reworded
from ..inputs.containers import take_rows, to_column
from ..state.state import State
from .chunk import Chunk, Origin
from .columns import ColumnNames, Part
from .paths import is_paths, warn_of_doubles
from .sanity_checks import run_sanity_checks
from .sources import Sources
from .spelling import Spelling

if TYPE_CHECKING:
    from .parsing import Parser

A = TypeVar("A", bound=Accumulator)


class Tally(NamedTuple):
    n_rows: int
    n_skipped_lines: int


def feed(
    metric: A,
    sources: Sources,
    names: ColumnNames,
    report: Callable[[int, float | None], None] = lambda rows, share: None,
) -> tuple[A, Tally]:
    """A new accumulator with the sources' rows, and what was read."""
    filled, n_read, parser = cast(A, blank_copy(metric)._plain()._blank()), 0, None
    if is_paths(sources.predictions) or sources.truth is not None:
        require_step(filled, names)
    for own in filter(is_paths, (sources.predictions, sources.truth)):
        warn_of_doubles(own)
    counts_updates = filled._empty.uses("step") and names.step is None
    names, spelling, origins = sources.named(names), Spelling(filled), set[Origin]()
    with closing(sources.chunks(names, counts_updates)) as chunks:
        for chunk in chunks:
            spans = chunk.span, *chunk.other_spans.values()
            origins.update(span.origin for span in spans if span.text_columns)
            if origins and parser is None:
                from .parsing import Parser

                parser = Parser(filled, names, sources.options)
            if chunk.n_rows or counts_updates:
                arguments = _feed_chunk(filled, chunk, names, parser, spelling)
                if chunk.n_rows and not n_read:
                    run_sanity_checks(filled, names, chunk, arguments)
            n_read += chunk.n_rows
            report(n_read, chunk.share_read)
    return filled, Tally(n_read, sum(origin.n_skipped for origin in origins))


def require_step(metric: Accumulator, names: ColumnNames) -> None:
    if metric._empty.uses("step") and names.step is None:
        raise InputError("Windowed needs step= here, since the batches are not of your making.")


def _feed_chunk(
    metric: Accumulator,
    chunk: Chunk,
    names: ColumnNames,
    parser: "Parser | None",
    spelling: Spelling,
) -> dict[str, Any]:
    """It returns the arguments that it passed."""
    arguments: dict[str, Any] = {}
    keys: tuple[str, ...] = ()
    is_whole = False
    try:
        if parser is not None:
            parser.start(chunk)
        for argument, keys, own in names.parts():
            columns = {name: chunk.columns[name] for name in own}
            if len(columns) < len(own):
                raise InputError(f"{argument} names a column twice: {own}.")
            for at, name in enumerate(own):
                if parser is not None and chunk.is_text(name):
                    columns[name] = parser.parse(argument, name, at)
                elif argument in ("y_true", "y_pred"):
                    columns[name] = spelling.of_column(columns[name], argument)
            *path, last = argument, *keys
            place = reduce(lambda entries, key: entries.setdefault(key, {}), path, arguments)
            place[last] = names.joined(argument, columns)
        keys, is_whole = (), True
        metric.update(**arguments)
    except BadValueError as error:
        error.keys = error.keys or keys
        raise _located(error, chunk, names, arguments) from None
    except InputError as error:
        row = _first_refused_row(metric, arguments, chunk.n_rows) if is_whole else None
        if not row:
            raise led_by(f"{chunk.origin.name}:", error) from None
        shown = [name for a, own in names.given() if a in ("y_true", "y_pred") for name in own[:1]]
        cells = ", ".join(f"column {name!r} has {_cell(chunk, name, row)!r:.80}" for name in shown)
        raise led_by(f"{chunk.span.place(row)}, where {cells}:", error) from None
    return arguments


def _located(
    error: BadValueError, chunk: Chunk, names: ColumnNames, arguments: dict[str, Any]
) -> InputError:
    parts = (part for part in names.parts() if part.argument == error.argument)
    _, keys, own = next((p for p in parts if set(p.keys) <= set(error.keys)), Part("", (), []))
    if len(own) > 1 and error.column is not None:
        own = [own[error.column]]
    elif len(own) > 1 and error.value != error.value:
        cells = reduce(getitem, keys, arguments[error.argument])[error.row]
        own = [name for name, cell in zip(own, cells, strict=True) if cell != cell][:1] or own
    is_raw = len(own) == 1 and chunk.is_text(own[0])
    value = _cell(chunk, own[0], error.row) if is_raw else error.value
    columns = (
        f"column{'s' * (len(own) > 1)} {', '.join(map(repr, own)):.200}" if own else error.argument
    )
    span = chunk.span_of(own[0]) if own else chunk.span
    problem = f"{span.place(error.row)}, {columns}: {error.problem} ({value!r:.80})."
    located = reworded(error, problem, *error.sentences[1:])
    located.row, located.value = span.first_row + error.row, value
    return located


def _cell(chunk: Chunk, name: Any, row: int) -> Any:
    return to_column(take_rows(chunk.columns[name], row, row + 1), name).objects().tolist()[0]


def _first_refused_row(metric: Accumulator, arguments: dict[str, Any], n_rows: int) -> int | None:
    """For faults of the whole, such as one class too many: the row that first shows it."""

    def is_refused_through(row: int) -> bool:
        with suppress(InputError):
            metric._holding(metric._intake.read(State.empty_like)).update(
                **take_rows(arguments, 0, row + 1)
            )
            return False
        return True

    row = bisect.bisect_left(range(n_rows), True, key=is_refused_through)
    return row if row < n_rows else None
