"""Renders findings as one self-contained HTML page."""

import base64
import io
import re
from collections.abc import Sequence
from html import escape

import matplotlib
from matplotlib.figure import Figure

from ..composition.comparison import Comparison
from ..plots import forest, slices
from ..plots.panels import panels_of
from ..plots.style import STYLE, Panel
from ..results.cells import Cells
from ..results.long_table import LongTable
from ..results.table import Table
from ..results.text import printable
from .breakdown import difference_cells, split_to_fit
from .classes import class_tables
from .findings import Findings
from .verdicts import group_sentences, listed, verdict_sentences

_MAX_GROUPS = 1000
_MAX_METRICS_DRAWN = 16
_MAX_SOURCES_NAMED = 5
_TABLE_WIDTH = 110  # In characters.
_DIFFERENCES_WIDTH = 220  # Their cells take two lines.
_DIFFERENCE = re.compile(r"(\S+) (\[[^]]*]) +(worse|better|higher|lower|unclear)")
_MEANING_OF_CLEAR = (
    "A difference is clear if its whole {:.0%} interval lies on one side of 0. Each is judged "
    "alone, so among many, some will be clear by chance."
)
_MEANING_BY_GROUP = (
    "Each cell has the difference from the baseline, its interval, and a verdict. The verdict goes "
    "by Holm's adjusted p-value, over all the groups and models of one metric, so an interval may "
    "exclude 0 and still be unclear."
)
_VERDICT_CLASSES = {"worse": "worse", "better": "better", "higher": "clear", "lower": "clear"}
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
<h1>Evaluation report</h1>
{body}
</html>
"""


def render(findings: Findings, sources: Sequence[str]) -> str:
    """Return the whole page, which names the files or states in `sources` at its top."""
    named = ", ".join(sources[:_MAX_SOURCES_NAMED])
    if len(sources) > _MAX_SOURCES_NAMED:
        named += f" and {len(sources) - _MAX_SOURCES_NAMED:,} more"
    body = [_paragraph(f"{named}: {findings.row_counts()}" if named else findings.row_counts())]
    rows = findings.long_table.rows
    body += [_paragraph(sentence, "alarm") for sentence in group_sentences(rows, ["worse"])]
    body += [_paragraph(text, "verdict") for text in group_sentences(rows, ["higher", "lower"])]
    if findings.comparison is not None and findings.comparison.n_samples:
        body += _comparison_section(findings, findings.comparison)
    body += ["<h2>Metrics</h2>", _table(findings.overall_cells())]
    body += _curves_section(findings)
    for key, cells in class_tables(findings.metrics).items():
        body += [f"<h2>Classes, from the worst up: {escape(printable(key))}</h2>", _table(cells)]
    if findings.long_table.left_out:
        names = listed(findings.long_table.left_out)
        note = f"Curves and matrices are in no table: {names}. compute() gives their numbers."
        body.append(_paragraph(note))
    if findings.whole_window is not findings and findings.whole_window.breakdown is not None:
        body += _breakdown_section(findings.whole_window, findings.whole_window.breakdown)
    if findings.breakdown is not None:
        body += _breakdown_section(findings, findings.breakdown)
    return _PAGE.format(body="\n".join(body))


def _comparison_section(findings: Findings, comparison: Comparison) -> list[str]:
    differences = findings.differences
    if not differences.rows:
        return []
    sentences = verdict_sentences(differences.rows, comparison.models[0])
    heading = "Which is better, over all groups?" if findings.has_groups else "Which is better?"
    return [
        f"<h2>{heading}</h2>",
        *(_paragraph(sentence, css_class="verdict") for sentence in sentences),
        _picture(forest.panel(differences)),
        _paragraph(_MEANING_OF_CLEAR.format(comparison.level)),
    ]


def _curves_section(findings: Findings) -> list[str]:
    panels = []
    for plot in ("roc", "precision_recall", "scores"):
        panels += panels_of(findings.pooled, plot)
    for metric in findings.metrics.values():
        if not panels_of(metric, "precision_recall"):  # One that has such a curve is drawn above.
            panels += panels_of(metric)
    if not panels:
        return []
    notes = [panel.note for panel in panels if panel.note]
    if findings.breakdown is not None:
        notes.append("These are of all rows together.")
    if findings.comparison is not None:
        notes.append("Each model's curves are those of its first ranking metric.")
    return ["<h2>Curves and confusion</h2>", *map(_picture, panels), *map(_paragraph, notes)]


def _breakdown_section(findings: Findings, breakdown: Table) -> list[str]:
    section = ["<h2>By group</h2>" if breakdown.steps is None else "<h2>By step</h2>"]
    table = findings.long_table
    n_groups = len(breakdown.rows)
    if n_groups > _MAX_GROUPS:
        order = ", with any that are clearly worse" if findings.is_compared_by_group else ""
        note = f"These are the first {_MAX_GROUPS:,} of {n_groups:,}{order}."
        section.append(_paragraph(f"{note} --format csv and to_pandas() give all."))
    if not findings.is_compared_by_group:
        section += map(_table, findings.breakdown_tables(_TABLE_WIDTH, _MAX_GROUPS))
        return section + _pictures(table)

    section.append(_paragraph(_MEANING_BY_GROUP))
    positions_by_metric: dict[str, list[int]] = {}
    for position, row in enumerate(table.rows):
        positions_by_metric.setdefault(row.metric, []).append(position)
    for number, (metric, positions) in enumerate(positions_by_metric.items()):
        of_metric = table.select(positions)
        header, *lines = difference_cells(of_metric, _MAX_GROUPS)
        header = [name.removesuffix(printable(f"/{metric}")) for name in header]
        n_keys = len(table.groups) + (breakdown.steps is not None)
        section.append(f"<h3>{escape(printable(metric))}</h3>")
        section += map(_table, split_to_fit([header, *lines], n_keys, _DIFFERENCES_WIDTH))
        if number < _MAX_METRICS_DRAWN:
            section += _pictures(of_metric)
        else:
            section.append(_paragraph(f"Only the first {_MAX_METRICS_DRAWN} metrics are drawn."))
    return section


def _pictures(table: LongTable) -> list[str]:
    """Return the pictures of values by group or step, and any note on those left out."""
    panels = slices.panels(table)
    return [*map(_picture, panels), *(_paragraph(panel.note) for panel in panels if panel.note)]


def _paragraph(text: str, css_class: str = "") -> str:
    opening_tag = f'<p class="{css_class}">' if css_class else "<p>"
    return f"{opening_tag}{escape(printable(text))}</p>"


def _table(cells: Cells) -> str:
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
