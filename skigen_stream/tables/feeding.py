"""Feeds chunks to an accumulator."""

from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

import attrs

from ..accumulator import Accumulator, blank_copy
from ..errors import BadValueError, InputError, Remedy, led_by
from ..kernels.arrays import ArrayLike
from .chunk import Chunk, Origin
from .column_types import counts_missing_values, free_text_columns
from .columns import ArgumentColumns, ColumnNames, Name
from .paths import is_paths, warn_of_duplicates
from .progress import ReportProgress, ignore_progress
from .refusals import Arguments, locate_refusal, locate_value
from .run_columns import ranks_scores, run_columns
from .sanity_checks import run_sanity_checks
from .sources import Sources
from .spelling import LabelSpelling

if TYPE_CHECKING:
    from .parsing import Parser

A = TypeVar("A", bound=Accumulator)


class ReadCounts(NamedTuple):
    """How many rows were read, and how many lines of text files were skipped."""

    n_rows: int
    n_skipped_lines: int
    n_queries_left_out: int = 0  # Of a retrieval run, as they have no judgement.


def feed(
    metric: A,
    sources: Sources,
    names: ColumnNames,
    report_progress: ReportProgress = ignore_progress,
) -> tuple[A, ReadCounts]:
    """Return a new accumulator with the settings of `metric` and the rows of the sources."""
    (filled,), counts = feed_each([metric], sources, names, report_progress)
    return filled, counts


def feed_each(
    metrics: Sequence[A],
    sources: Sources,
    names: ColumnNames,
    report_progress: ReportProgress = ignore_progress,
    group_each: bool = False,
) -> tuple[list[A], ReadCounts]:
    """Like `feed`, in one pass, for accumulators that read their columns alike.

    With `group_each`, `names.groups` is a list with one column for each accumulator.
    """
    all_filled = [cast(A, blank_copy(metric)._plain()._blank()) for metric in metrics]
    filled = all_filled[0]
    if is_paths(sources.predictions) or sources.truth is not None:
        require_step(filled, names)
    for source in (sources.predictions, sources.truth):
        if is_paths(source):
            warn_of_duplicates(source)

    # A window without a step column counts calls to `update`, so each batch must be one call.
    keeps_batches = filled._empty.uses("step") and names.step is None
    names = sources.qualify(names)
    sources = _with_options_for(filled, sources, names)
    names_of_each = [names] * len(metrics)
    if group_each and isinstance(names.groups, list):
        names_of_each = [names._replace(groups=column) for column in names.groups]
    spelling = LabelSpelling(filled)
    parser = None
    text_origins: set[Origin] = set()
    n_rows = 0
    run = run_columns(filled, names, sources.keys)
    advice = [Remedy.QUERY_IN_KEYS] if ranks_scores(filled) else []
    with closing(sources.chunks(names, keeps_batches, run, advice)) as chunks:
        for chunk in chunks:
            spans = [chunk.span, *chunk.other_spans.values()]
            text_origins.update(span.origin for span in spans if span.text_columns)
            if text_origins and parser is None:
                from .parsing import Parser  # It needs pyarrow, which tables in memory do not.

                parser = Parser(filled, names, sources.options)
            if chunk.n_rows or keeps_batches:
                for each, its_names in zip(all_filled, names_of_each, strict=True):
                    arguments = _feed_chunk(each, chunk, its_names, parser, spelling)
                if chunk.n_rows and not n_rows:
                    run_sanity_checks(filled, names, chunk, arguments)
            n_rows += chunk.n_rows
            report_progress(n_rows, chunk.share_read)
    n_skipped_lines = sum(origin.n_skipped for origin in text_origins)
    return all_filled, ReadCounts(n_rows, n_skipped_lines, run.n_queries_left_out if run else 0)


def _with_options_for(metric: Accumulator, sources: Sources, names: ColumnNames) -> Sources:
    """Return the sources, with what their readers must know of how the metric takes its cells."""
    options = attrs.evolve(
        sources.options,
        free_text_columns=free_text_columns(metric, names),
        counts_missing=counts_missing_values(metric),
    )
    return sources if options == sources.options else attrs.evolve(sources, options=options)


def require_step(metric: Accumulator, names: ColumnNames) -> None:
    """Refuse a window without a step column, where the user does not choose the batches."""
    if metric._empty.uses("step") and names.step is None:
        raise InputError("Windowed needs step= here, since the batches are not of your making.")


def _feed_chunk(
    metric: Accumulator,
    chunk: Chunk,
    names: ColumnNames,
    parser: "Parser | None",
    spelling: LabelSpelling,
) -> Arguments:
    """Update the metric with one chunk, and return the arguments that it was passed."""
    arguments: Arguments = {}
    reached_update = False
    try:
        if parser is not None:
            parser.start(chunk)
        for entry in names.entries():
            columns = _read_columns(chunk, entry, parser, spelling)
            _store(arguments, entry, names.combine(entry.argument, columns))
        reached_update = True
        metric.update(**arguments)
    except BadValueError as error:
        raise locate_value(error, metric, chunk, names, arguments) from None
    except InputError as error:
        if reached_update:
            raise locate_refusal(error, metric, chunk, names, arguments) from None
        raise led_by(f"{chunk.origin.name}:", error) from None
    return arguments


def _read_columns(
    chunk: Chunk, entry: ArgumentColumns, parser: "Parser | None", spelling: LabelSpelling
) -> dict[Name, ArrayLike]:
    """Return an entry's columns, with text parsed and labels spelled as in the settings."""
    columns = {name: chunk.columns[name] for name in entry.names}
    if len(columns) < len(entry.names):
        raise InputError(f"{entry.argument} names a column twice: {entry.names}.")
    try:
        for index, name in enumerate(entry.names):
            if parser is not None and chunk.is_text(name):
                columns[name] = parser.parse(entry.argument, name, index)
            elif entry.argument in ("y_true", "y_pred"):
                columns[name] = spelling.respell_column(columns[name], entry.argument)
    except BadValueError as error:
        error.keys = error.keys or entry.keys
        raise
    return columns


def _store(arguments: Arguments, entry: ArgumentColumns, value: ArrayLike) -> None:
    """Put the value in its place among the arguments, creating nested dicts on the way."""
    *outer_keys, last_key = entry.argument, *entry.keys
    target = arguments
    for key in outer_keys:
        target = target.setdefault(key, {})
    target[last_key] = value
