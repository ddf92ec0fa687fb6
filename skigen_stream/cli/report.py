"""Renders findings as one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from html import escape

import matplotlib
from matplotlib.figure import Figure

from ..composition.comparison import Comparison
from ..plots import forest, slices
from ..plots.panels import panels_of
from ..plots.style import STYLE, Panel
from ..results.table import Table
from ..results.text import html_table, printable
from .findings import Findings
from .verdicts import Cells, verdict_sentences

_MAX_GROUPS = 1000
_MAX_SOURCES_NAMED = 5
_TABLE_WIDTH = 110  # In characters.
_MEANING_OF_CLEAR = (
    "A difference is clear if its whole {:.0%} interval lies on one side of 0. Each is judged "
    "alone, so among many, some will be clear by chance."
)
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Evaluation report</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: #1c2530; background: white;
  max-width: 76em; margin: 2em auto; padding: 0 1em }}
h2 {{ margin-top: 1.6em; border-bottom: 1px solid #d5dbe1 }}
p {{ color: #55616e; overflow-wrap: anywhere }}
.verdict {{ color: inherit; font-size: 1.15em; margin: .4em 0 }}
.table {{ overflow-x: auto; margin-bottom: 1em }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: .25em .8em; text-align: right; white-space: nowrap }}
th:first-child, td:first-child {{ text-align: left }}
tbody tr:nth-child(odd) {{ background: #f2f5f8 }}
img {{ max-width: 100%; vertical-align: top; margin: .6em .6em 0 0 }}
</style>
<h1>Evaluation report</h1>
{body}
</html>
"""


def render(findings: Findings, sources: Sequence[str]) -> str:
    """Return the whole page, which names the files or states in `sources` at its top."""
    named = ", ".join(sources[:_MAX_SOURCES_NAMED])
    if len(sources) > _MAX_SOURCES_NAMED:
        named += f" and {len(sources) - _MAX_SOURCES_NAMED:,} more"
    body = [_paragraph(f"{named}: {findings.row_counts()}")]
    if findings.comparison is not None and findings.comparison.n_samples:
        body += _comparison_section(findings, findings.comparison)
    body += ["<h2>Metrics</h2>", _table(findings.overall_cells())]
    body += _curves_section(findings)
    if findings.breakdown is not None:
        body += _breakdown_section(findings, findings.breakdown)
    return _PAGE.format(body="\n".join(body))


def _comparison_section(findings: Findings, comparison: Comparison) -> list[str]:
    sentences = verdict_sentences(findings.verdicts, comparison.models[0])
    return [
        "<h2>Which is better?</h2>",
        *(_paragraph(sentence, css_class="verdict") for sentence in sentences),
        _picture(forest.panel(comparison._long_table())),
        _paragraph(_MEANING_OF_CLEAR.format(comparison.level)),
    ]


def _curves_section(findings: Findings) -> list[str]:
    panels = []
    for plot in ("roc", "precision_recall", "scores"):
        panels += panels_of(findings.pooled, plot)
    for metric in findings.metrics.values():
        if not panels_of(metric, "roc"):  # One that has a ROC curve is drawn above.
            panels += panels_of(metric)
    if not panels:
        return []
    return ["<h2>Curves and confusion</h2>", *map(_picture, panels)]


def _breakdown_section(findings: Findings, breakdown: Table) -> list[str]:
    section = ["<h2>By group</h2>" if breakdown.steps is None else "<h2>By step</h2>"]
    section += map(_table, findings.breakdown_tables(_TABLE_WIDTH, _MAX_GROUPS))
    n_groups = len(breakdown.rows)
    if n_groups > _MAX_GROUPS:
        note = f"These are the first {_MAX_GROUPS:,} of {n_groups:,}; --format csv gives all."
        section.append(_paragraph(note))
    panels = slices.panels(findings.accumulator._long_table())
    section += map(_picture, panels)
    section += [_paragraph(panel.note) for panel in panels if panel.note]
    return section


def _paragraph(text: str, css_class: str = "") -> str:
    opening_tag = f'<p class="{css_class}">' if css_class else "<p>"
    return f"{opening_tag}{escape(printable(text))}</p>"


def _table(cells: Cells) -> str:
    return f'<div class="table">{html_table(cells)}</div>'


def _picture(panel: Panel) -> str:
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
