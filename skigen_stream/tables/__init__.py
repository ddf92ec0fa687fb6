"""Streams the named columns of files and data frames through an accumulator."""

from typing import Any, Literal, TypeVar

from ..accumulator import Accumulator
from ..errors import Remedy
from .columns import ColumnNames, Columns, Name, Names, TextOptions

A = TypeVar("A", bound=Accumulator)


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
    progress: bool = False,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    decimal: str | None = None,
    text_labels: bool = False,
    quoting: Literal["double", "backslash", "none"] = "double",
    header: bool | None = None,
    sheet: str | None = None,
) -> A:
    """A new accumulator with the settings of `metric` and the rows of `source`.

    `source` is a path, URI, glob or folder, or a list of them; a pandas, Polars or Arrow table or
    stream, or a dict of columns; or an iterable of such batches. The keywords up to `scale` name
    its columns. A list of names, or a column of lists, gives class scores or several outputs.
    A dict of those gives each model of a `Comparison` its own, or each head of a `MultiTask`.

    `truth` is a second source, with the columns of `y_true`. Its rows are paired with those of
    `source` by position, or by the key columns `on`. Then a lone column needs no name.

    The last seven are for files. `text_labels` keeps labels such as 1 and 1.0 as text.
    `quoting` says how a quoted cell holds a quotation mark, or that no cell is quoted.
    `header=False` numbers the columns from 0, and `header=True` accepts a header of numbers.

    >>> from skigen_stream import MeanAbsoluteError
    >>> evaluate(MeanAbsoluteError(), {"y": [1, 2], "p": [1, 5]}, y_true="y", y_pred="p").compute()
    1.5
    """
    from .feeding import feed
    from .progress import progress_bar
    from .sources import Sources

    options = TextOptions(encoding, delimiter, decimal, text_labels, quoting, header, sheet)
    sources = Sources(source, truth, on, options)
    if y_true is None:
        y_true = sources.only_columns(sources.truth, Remedy.NAME_TRUTH)
    if y_pred is y_score is None and truth is not None:
        y_pred = sources.only_columns(sources.predictions, Remedy.NAME_PREDICTIONS)
    names = ColumnNames(y_true, y_pred, y_score, sample_weight, groups, step, units, per, scale)
    with progress_bar(progress) as report:
        return feed(metric, sources, names, report)[0]
