"""Streams the named columns of files and data frames through an accumulator."""

from typing import Any, Literal, TypeVar

import attrs

from ..accumulator import Accumulator, blank_copy
from ..errors import Remedy
from .columns import ColumnNames, Columns, Name, Names
from .temporary import cleaning_up_on_sigterm
from .text_options import TextOptions

A = TypeVar("A", bound=Accumulator)


@cleaning_up_on_sigterm()
def evaluate(
    metric: A,
    source: Any,
    *,
    y_true: Columns | None = None,
    y_pred: Columns | None = None,
    y_score: Columns | None = None,
    sample_weight: Columns | None = None,
    groups: Names | None = None,
    step: Name | None = None,
    units: Name | None = None,
    per: Name | None = None,
    scale: Names | None = None,
    truth: Any = None,
    on: Names | None = None,
    file_order: Literal["natural", "text"] | None = None,
    progress: bool = False,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    decimal: str | None = None,
    text_labels: bool = False,
    quoting: Literal["double", "backslash", "none"] = "double",
    header: bool | None = None,
    sheet: str | None = None,
) -> A:
    """Return a new accumulator with the settings of `metric` and the rows of `source`.

    The keywords from `y_true` to `scale` name columns. A list of names, or a column of lists, gives
    class scores or several outputs. A dict of those names the columns of each model of a
    `Comparison`, or of each head of a `MultiTask`. The keywords from `encoding` on are for files.

    Args:
        metric: only its settings are used.
        source: a path, URI, glob or folder, or a list of them; a pandas, Polars or Arrow table or
            stream, or a dict of columns; or an iterable of such batches.
        y_true: the truth.
        y_pred: the predictions.
        y_score: scores, for the metrics that read them.
        sample_weight: each row's weight.
        groups: each row's group, for `Grouped`.
        step: each row's step or time, for `Windowed`.
        units: each row's cluster, for an interval or a comparison.
        per: each row's query, user or series.
        scale: each series' scale, for scaled errors.
        truth: a second source, with the columns of `y_true`. Then a lone column needs no name. For
            text metrics, a .txt file in either source then has a row a line.
        on: the key columns that pair its rows with those of `source`. Without, position does. For
            retrieval metrics, the rows need not match if the keys include the query.
        file_order: "natural" sorts each source's files so that part2 comes before part10. "text"
            keeps the usual order, with no warning: a list as given, and found names sorted as text.
        progress: show a bar.
        encoding: that of a text file.
        delimiter: the character between cells; None finds it.
        decimal: the decimal mark; None finds it.
        text_labels: keep labels such as 1 and 1.0 as text.
        quoting: how a quoted cell holds a quotation mark, or that no cell is quoted.
        header: False numbers the columns from 0, and True accepts a header of numbers.
        sheet: the name of a workbook's sheet.

    >>> from skigen_stream import MeanAbsoluteError
    >>> evaluate(MeanAbsoluteError(), {"y": [1, 2], "p": [1, 5]}, y_true="y", y_pred="p").compute()
    1.5
    """
    from .column_types import text_arguments
    from .feeding import feed
    from .progress import progress_bar
    from .sources import Sources

    options = TextOptions(encoding, delimiter, decimal, text_labels, quoting, header, sheet)
    if truth is not None and text_arguments(blank_copy(metric)._plain()):
        options = attrs.evolve(options, pairs_texts=True)
    sources = Sources(source, truth, on, options, file_order)
    if y_true is None:
        y_true = sources.only_columns(sources.truth, Remedy.NAME_TRUTH)
    if y_pred is None and y_score is None and truth is not None:
        y_pred = sources.only_columns(sources.predictions, Remedy.NAME_PREDICTIONS)
    names = ColumnNames(y_true, y_pred, y_score, sample_weight, groups, step, units, per, scale)
    with progress_bar(progress) as report_progress:
        filled, _ = feed(metric, sources, names, report_progress)
    return filled
