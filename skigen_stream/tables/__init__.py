"""Streams the named columns of files and data frames through an accumulator."""

from typing import Any, Literal, TypeVar

from ..accumulator import Accumulator
from .columns import ColumnNames, Columns, Name, Names, TextOptions

A = TypeVar("A", bound=Accumulator)


def evaluate(
    metric: A,
    source: Any,
    *,
    y_true: Columns,
    y_pred: Columns | None = None,
    y_score: Columns | None = None,
    sample_weight: Columns | None = None,
    groups: Names | None = None,
    step: Name | None = None,
    units: Name | None = None,
    per: Name | None = None,
    scale: Names | None = None,
    progress: bool = False,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    decimal: str | None = None,
    text_labels: bool = False,
    quoting: Literal["double", "backslash", "none"] = "double",
) -> A:
    """A new accumulator with the settings of `metric` and the rows of `source`.

    `source` is a path, glob or folder, or a list of them; a pandas, Polars or Arrow table or
    stream, or a dict of columns; or an iterable of such batches. The keywords up to `scale` name
    its columns. A list of names, or a column of lists, gives class scores or several outputs.
    A dict of those gives each model of a `Comparison` its own, or each head of a `MultiTask`.

    The last five are for text files. `text_labels` keeps labels such as 1 and 1.0 as text.
    `quoting` says how a quoted cell holds a quotation mark, or that no cell is quoted.

    >>> from skigen_stream import MeanAbsoluteError
    >>> evaluate(MeanAbsoluteError(), {"y": [1, 2], "p": [1, 5]}, y_true="y", y_pred="p").compute()
    1.5
    """
    from .feeding import feed
    from .progress import progress_bar

    names = ColumnNames(y_true, y_pred, y_score, sample_weight, groups, step, units, per, scale)
    options = TextOptions(encoding, delimiter, decimal, text_labels, quoting)
    with progress_bar(progress) as report:
        return feed(metric, source, names, options, report)[0]
