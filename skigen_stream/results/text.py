"""Users' text on its way to a terminal, a page or a picture."""

import math
import re
from typing import Any

MAX_SHOWN = 30  # Rows or columns, in a notebook.

# Controls, line breaks, lone surrogates, and the marks that reorder the text around them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: Any) -> str:
    """The value as text, with control characters spelled out so that they do nothing."""
    return _ACTIVE.sub(lambda found: repr(found[0])[1:-1], str(value))


def html_table(cells: list[list[str]]) -> str:
    """The first row is the header."""
    import html

    head, *body = (
        "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for row, tag in zip(cells, ["th"] + ["td"] * (len(cells) - 1), strict=True)
    )
    return f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"


def number_text(value: Any, digits: int = 6) -> str:
    return "undefined" if math.isnan(value) else f"{value:#.{digits}g}".rstrip(".")


def interval_text(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"[{number_text(low, 4)}, {number_text(high, 4)}]"


def html_summary(caption: str, columns: dict[str, list[Any]]) -> str:
    """A single row is turned on its side. What is too long or too wide is cut short."""
    import html

    def shown(value: Any) -> str:
        return number_text(value) if isinstance(value, float) else printable(value)[:100]

    rows: list[Any] = [[*columns], *zip(*columns.values(), strict=True)] if columns else []
    if len(rows) == 2:
        rows = [["", "value"], *(pair for pair in zip(*rows, strict=True) if pair[0] != "rows")]
    cells = [
        [*map(shown, row[:MAX_SHOWN]), *["…"] * (len(row) > MAX_SHOWN)]
        for row in rows[: MAX_SHOWN + 1]
    ]
    cells += [["…"] * len(cells[0])] if len(rows) > len(cells) else []
    return (
        f"<p><code>{html.escape(printable(caption))}</code></p>{html_table(cells) if cells else ''}"
    )
