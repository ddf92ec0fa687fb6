"""Users' text on its way to a terminal, a page or a picture."""

import math
import re
from typing import Any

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
