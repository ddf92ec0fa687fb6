"""Formats numbers and users' text for a terminal, a page or a picture."""

import math
import re
from collections.abc import Sequence

MAX_SHOWN = 30  # Rows or columns, in a notebook.

# Controls, line breaks, lone surrogates, and the marks that reorder the text around them.
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """Return the value as text, with control characters spelled out so that they do nothing."""
    return _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], str(value))


def html_table(cells: list[list[str]]) -> str:
    """Return the rows as an HTML table, with the first as its header."""
    import html

    def html_row(row: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"

    head = html_row(cells[0], "th")
    body = "".join(html_row(row, "td") for row in cells[1:])
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def number_text(value: float, digits: int = 6) -> str:
    """Return the number to this many significant digits, or "undefined" for NaN."""
    return "undefined" if math.isnan(value) else f"{value:#.{digits}g}".rstrip(".")


def percent_text(share: float) -> str:
    """Return a share as a percentage, which is 0 only if the share is."""
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def interval_text(low: float, high: float) -> str:
    """Return "[low, high]", or an empty string if there is no interval."""
    return "" if math.isnan(low) else f"[{number_text(low, 4)}, {number_text(high, 4)}]"


def html_summary(caption: str, cells: list[list[str]], notes: Sequence[str]) -> str:
    """Return a caption, a table and notes as HTML, for a notebook. A wide table is cut short."""
    import html

    parts = [f"<p><code>{html.escape(printable(caption))}</code></p>"]
    if cells:
        ellipsis = ["…"] if len(cells[0]) > MAX_SHOWN else []
        parts.append(html_table([row[:MAX_SHOWN] + ellipsis for row in cells]))
    parts += [f"<p>{html.escape(note)}</p>" for note in notes]
    return "".join(parts)
