"""Findings as one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from html import escape

import matplotlib
from matplotlib.figure import Figure

from ..plots.panels import panels_of
from ..plots.style import STYLE, Panel
from ..results.text import html_table, printable
from .findings import Findings
from .verdicts import Cells, sentences_of

_MAX_GROUPS, _LETTERS_A_LINE = 1000, 110
_CLEAR = (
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
    listed = ", ".join(sources[:5]) + f" and {len(sources) - 5:,} more" * (len(sources) > 5)
    parts = [_paragraph(f"{listed}: {findings.row_counts()}")]
    if (comparison := findings.comparison) is not None and comparison.n_samples:
        said = sentences_of(findings.verdicts, comparison.models[0])
        parts += ["<h2>Which is better?</h2>", *(_paragraph(own, "verdict") for own in said)]
        parts += [
            *map(_picture, panels_of(comparison)),
            _paragraph(_CLEAR.format(comparison.level)),
        ]
    parts += ["<h2>Metrics</h2>", _table(findings.overall_cells())]
    kinds = [
        *panels_of(findings.whole, "roc"),
        *panels_of(findings.whole, "precision_recall"),
        *panels_of(findings.whole, "scores"),
    ]
    others = [p for m in findings.metrics.values() if not panels_of(m, "roc") for p in panels_of(m)]
    if kinds or others:
        parts += ["<h2>Curves and confusion</h2>", *map(_picture, kinds + others)]
    if findings.slices is not None:
        count = len(findings.slices.rows)
        parts += [
            f"<h2>By {'group' if findings.slices.steps is None else 'step'}</h2>",
            *map(_table, findings.slice_parts(_LETTERS_A_LINE, _MAX_GROUPS)),
        ]
        if count > _MAX_GROUPS:
            parts.append(
                _paragraph(
                    f"These are the first {_MAX_GROUPS:,} of {count:,}; --format csv gives all."
                )
            )
        parts += map(_picture, panels_of(findings.accumulator))
    return _PAGE.format(body="\n".join(parts))


def _paragraph(text: str, kind: str = "") -> str:
    start = f'<p class="{kind}">' if kind else "<p>"
    return f"{start}{escape(printable(text))}</p>"


def _table(cells: Cells) -> str:
    return f'<div class="table">{html_table(cells)}</div>'


def _picture(panel: Panel) -> str:
    """A PNG does not grow with the points of a curve, and labels in it cannot be markup."""
    with matplotlib.rc_context(STYLE):
        figure = Figure((panel.width, panel.height), layout="constrained")
        panel.draw(axes := figure.add_subplot())
        figure.savefig(image := io.BytesIO(), format="png", dpi=130, metadata={"Software": None})
    data = base64.b64encode(image.getvalue()).decode()
    title, width = escape(axes.get_title()), round(panel.width * 72)
    return f'<img alt="{title}" width="{width}" src="data:image/png;base64,{data}">'
