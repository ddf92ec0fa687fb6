"""Turns a long table into rounded cells of text, and those into Markdown or aligned lines."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ..values import Difference
from .long_table import LongTable, Row
from .rounding import rounded, rounded_interval, rounded_p_value
from .summary import ALL
from .text import printable
from .values import key_texts

# A table of text: its header, and then its rows.
Cells: TypeAlias = list[list[str]]

_NUMBER = r"(-?(\d[\d,.]*(e[-+]\d+)?|inf)|undefined)"
_NUMERIC_CELL = re.compile(rf"{_NUMBER}?|\[{_NUMBER}, {_NUMBER}\]")
# What could start markup, a formula or a link. An underscore inside a word cannot.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def long_cells(table: LongTable) -> Cells:
    """Return the table for reading: the columns that apply, with numbers rounded."""
    rows = table.rows
    columns = [[name, *_group_texts(keys)] for name, keys in table.groups.items()]
    by_row = [_cells_of(row) for row in rows]
    is_adjusted = any(row.adjusted_p_value > getattr(row.value, "p_value", 1) for row in rows)
    for name in _cells_of(rows[0]) if rows else ("metric", "rows"):
        cells = [of_row[name] for of_row in by_row]
        if (any(cells) or not rows) and (is_adjusted or name != "adjusted_p_value"):
            columns.append([name, *cells])
    return [list(map(printable, row)) for row in zip(*columns, strict=True)]


def _group_texts(keys: list[object]) -> list[str]:
    distinct = [key for key in dict.fromkeys(keys) if key is not ALL]
    texts = dict(zip(distinct, key_texts(distinct, "/"), strict=True))
    return [texts.get(key, "(all)") for key in keys]


def _cells_of(row: Row) -> dict[str, str]:
    """Return a cell for every column that a table may have, empty where it does not apply."""
    estimate, low, high = row.estimate
    value = row.value
    is_difference = isinstance(value, Difference)
    cells = {
        "step": "" if row.step is None else str(row.step),
        "model": row.model or "",
        "metric": row.metric,
        "rows": f"{row.rows:,}",
        "value": "",
        "estimate": "",
        "baseline": "",
        "candidate": "",
        "difference": "",
        "interval": rounded_interval(low, high),
        "p_value": "",
        "adjusted_p_value": rounded_p_value(row.adjusted_p_value) if is_difference else "",
        "verdict": row.verdict or "",
    }
    if isinstance(value, Difference):
        cells["baseline"] = rounded(value.baseline, low, high)
        cells["candidate"] = rounded(value.candidate, low, high)
        cells["difference"] = rounded(estimate, low, high)
        cells["p_value"] = rounded_p_value(value.p_value)
    else:
        cells["estimate" if isinstance(value, tuple) else "value"] = rounded(estimate, low, high)
    return cells


def column_cells(columns: Mapping[str, Sequence[object]]) -> Cells:
    """Return any columns as text, such as a curve's points."""
    body = [
        [rounded(value) if isinstance(value, float) else printable(value) for value in row]
        for row in zip(*columns.values(), strict=True)
    ]
    return [list(map(printable, columns)), *body]


def first_rows(table: LongTable, limit: int) -> tuple[Cells, list[str]]:
    """Return the cells of the first rows, and sentences that say what they leave out."""
    hidden = table.rows[limit:]
    notes = []
    if hidden:
        n_worse = sum(row.verdict == "worse" for row in hidden)
        worse = f", {n_worse:,} of them worse" if n_worse else ""
        notes.append(f"{len(hidden):,} more rows{worse}: to_markdown() gives all.")
    if table.left_out:
        notes.append(printable(f"Not shown: {', '.join(table.left_out)}. compute() gives all."))
    return long_cells(table.select(range(len(table.rows) - len(hidden)))), notes


def markdown(cells: Cells) -> str:
    """Return the cells as a Markdown table, in which users' text stays text."""
    escaped = [list(map(markdown_text, row)) for row in cells]
    header, *body = _padded(escaped, min_width=3)
    rule = [
        "-" * (display_width(name) - 1) + (":" if is_numeric else "-")
        for name, is_numeric in zip(header, _numeric_columns(cells), strict=True)
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))


def markdown_text(text: str) -> str:
    """Return printable text, escaped so that Markdown shows it as it is."""
    import html

    if _NUMERIC_CELL.fullmatch(text):
        return text
    return html.escape(_MARKUP.sub(r"\\\g<0>", text), quote=False)


def aligned(cells: Cells) -> str:
    """Return the cells as lines for a terminal, with words to the left and numbers to the right."""
    return "\n".join("  ".join(row).rstrip() for row in _padded(cells))


def _numeric_columns(cells: Cells) -> list[bool]:
    return [all(map(_NUMERIC_CELL.fullmatch, column[1:])) for column in zip(*cells, strict=True)]


def _padded(cells: Cells, min_width: int = 0) -> Cells:
    columns = []
    for column, is_numeric in zip(zip(*cells, strict=True), _numeric_columns(cells), strict=True):
        width = max(min_width, *map(display_width, column))
        padded = []
        for cell in column:
            spaces = " " * (width - display_width(cell))
            padded.append(spaces + cell if is_numeric else cell + spaces)
        columns.append(padded)
    return [list(row) for row in zip(*columns, strict=True)]


def display_width(text: str) -> int:
    """Return how many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
