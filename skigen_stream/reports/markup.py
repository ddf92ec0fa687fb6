"""The parts of a self-contained HTML page, in which users' text stays text."""

import base64
import io
import re
from collections.abc import Iterable
from html import escape

import matplotlib
from matplotlib.figure import Figure

from ..plots.style import STYLE, Panel
from ..results.cells import Cells
from ..results.text import printable

_DIFFERENCE = re.compile(r"(\S+) (\[[^]]*]) +(worse|better|higher|lower|unclear)")
_VERDICT_CLASSES = {"worse": "worse", "better": "better", "higher": "clear", "lower": "clear"}
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: #1c2530; background: white;
  max-width: 76em; margin: 2em auto; padding: 0 1em }}
h2 {{ margin-top: 1.6em; border-bottom: 1px solid #d5dbe1 }}
p {{ color: #55616e; overflow-wrap: anywhere }}
.verdict {{ color: inherit; font-size: 1.15em; margin: .4em 0 }}
.alarm {{ color: inherit; font-size: 1.15em; margin: .4em 0; padding: .3em .7em;
  background: #fdecec; border-left: 4px solid #c1272d }}
.worse {{ background: #fdecec; color: #a31c22; font-weight: bold }}
.better {{ color: #176b3a; font-weight: bold }}
small {{ color: #55616e; font-weight: normal }}
td {{ line-height: 1.25 }}
.clear {{ font-weight: bold }}
.table {{ overflow-x: auto; margin-bottom: 1em }}
table {{ font-size: 14px; border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: .25em .6em; text-align: right; white-space: nowrap }}
th:first-child, td:first-child {{ text-align: left }}
tbody tr:nth-child(odd) {{ background: #f2f5f8 }}
img {{ max-width: 100%; vertical-align: top; margin: .6em .6em 0 0 }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def page(title: str, body: Iterable[str]) -> str:
    """Return a whole page, with these parts under its title."""
    return _PAGE.format(title=escape(title), body="\n".join(body))


def paragraph(text: str, css_class: str = "") -> str:
    opening_tag = f'<p class="{css_class}">' if css_class else "<p>"
    return f"{opening_tag}{escape(printable(text))}</p>"


def table(cells: Cells) -> str:
    """Return the cells as a table, in which those with a clear verdict stand out."""
    head = "".join(f"<th>{escape(name)}</th>" for name in cells[0])
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in cells[1:])
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="table">{table}</div>'


def _cell(text: str) -> str:
    content, verdict = escape(text), text
    if match := _DIFFERENCE.fullmatch(text):
        difference, interval, verdict = map(escape, match.groups())
        content = f"{difference} {verdict}<br><small>{interval}</small>"
    css_class = _VERDICT_CLASSES.get(verdict)
    opening_tag = f'<td class="{css_class}">' if css_class else "<td>"
    return f"{opening_tag}{content}</td>"


def picture(panel: Panel) -> str:
    """Draw the panel as an embedded image.

    It is a PNG, which does not grow with the points of a curve, and whose labels cannot be markup.
    """
    png = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        figure = Figure((panel.width, panel.height), layout="constrained")
        axes = figure.add_subplot()
        panel.draw(axes)
        figure.savefig(png, format="png", dpi=130, metadata={"Software": None})
    data = base64.b64encode(png.getvalue()).decode()
    title = escape(axes.get_title())
    width = round(panel.width * 72)
    return f'<img alt="{title}" width="{width}" src="data:image/png;base64,{data}">'
