"""Renders findings as one self-contained HTML page."""

from collections.abc import Sequence
from html import escape

from ..composition.comparison import Comparison
from ..plots import forest, slices
from ..plots.panels import panels_of
from ..results.long_table import LongTable
from ..results.table import Table
from ..results.text import printable
from . import markup
from .breakdown import difference_cells, split_to_fit
from .classes import class_tables
from .findings import Findings
from .verdicts import group_sentences, listed, verdict_sentences

_MAX_GROUPS = 1000
_MAX_METRICS_DRAWN = 16
_MAX_SOURCES_NAMED = 5
_TABLE_WIDTH = 110  # In characters.
_DIFFERENCES_WIDTH = 220  # Their cells take two lines.
_MEANING_OF_CLEAR = (
    "A difference is clear if its whole {:.0%} interval lies on one side of 0. Each is judged "
    "alone, so among many, some will be clear by chance."
)
_MEANING_BY_GROUP = (
    "Each cell has the difference from the baseline, its interval, and a verdict. The verdict goes "
    "by Holm's adjusted p-value, over all the groups and models of one metric, so an interval may "
    "exclude 0 and still be unclear."
)


def render(findings: Findings, sources: Sequence[str]) -> str:
    """Return the whole page, which names the files or states in `sources` at its top."""
    named = ", ".join(sources[:_MAX_SOURCES_NAMED])
    if len(sources) > _MAX_SOURCES_NAMED:
        named += f" and {len(sources) - _MAX_SOURCES_NAMED:,} more"
    body = [
        markup.paragraph(f"{named}: {findings.row_counts()}" if named else findings.row_counts())
    ]
    rows = findings.long_table.rows
    body += [markup.paragraph(sentence, "alarm") for sentence in group_sentences(rows, ["worse"])]
    body += [
        markup.paragraph(text, "verdict") for text in group_sentences(rows, ["higher", "lower"])
    ]
    if findings.comparison is not None and findings.comparison.n_samples:
        body += _comparison_section(findings, findings.comparison)
    body += ["<h2>Metrics</h2>", markup.table(findings.overall_cells())]
    if len(distributions := findings.distribution_cells()) > 1:
        body.append(markup.table(distributions))
    body += _curves_section(findings)
    for key, cells in class_tables(findings.metrics).items():
        body += [
            f"<h2>Classes, from the worst up: {escape(printable(key))}</h2>",
            markup.table(cells),
        ]
    if findings.long_table.left_out:
        names = listed(findings.long_table.left_out)
        note = f"Curves and matrices are in no table: {names}. compute() gives their numbers."
        body.append(markup.paragraph(note))
    if findings.whole_window is not findings and findings.whole_window.breakdown is not None:
        body += _breakdown_section(findings.whole_window, findings.whole_window.breakdown)
    if findings.breakdown is not None:
        body += _breakdown_section(findings, findings.breakdown)
    return markup.page("Evaluation report", body)


def _comparison_section(findings: Findings, comparison: Comparison) -> list[str]:
    differences = findings.differences
    if not differences.rows:
        return []
    sentences = verdict_sentences(differences.rows, comparison.models[0])
    heading = "Which is better, over all groups?" if findings.has_groups else "Which is better?"
    return [
        f"<h2>{heading}</h2>",
        *(markup.paragraph(sentence, css_class="verdict") for sentence in sentences),
        markup.picture(forest.panel(differences)),
        markup.paragraph(_MEANING_OF_CLEAR.format(comparison.level)),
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
    return [
        "<h2>Curves and confusion</h2>",
        *map(markup.picture, panels),
        *map(markup.paragraph, notes),
    ]


def _breakdown_section(findings: Findings, breakdown: Table) -> list[str]:
    section = ["<h2>By group</h2>" if breakdown.steps is None else "<h2>By step</h2>"]
    table = findings.long_table
    n_groups = len(breakdown.rows)
    if n_groups > _MAX_GROUPS:
        order = ", with any that are clearly worse" if findings.is_compared_by_group else ""
        note = f"These are the first {_MAX_GROUPS:,} of {n_groups:,}{order}."
        section.append(markup.paragraph(f"{note} --format csv and to_pandas() give all."))
    if not findings.is_compared_by_group:
        section += map(markup.table, findings.breakdown_tables(_TABLE_WIDTH, _MAX_GROUPS))
        return section + _pictures(table)

    section.append(markup.paragraph(_MEANING_BY_GROUP))
    positions_by_metric: dict[str, list[int]] = {}
    for position, row in enumerate(table.rows):
        positions_by_metric.setdefault(row.metric, []).append(position)
    for number, (metric, positions) in enumerate(positions_by_metric.items()):
        of_metric = table.select(positions)
        header, *lines = difference_cells(of_metric, _MAX_GROUPS)
        header = [name.removesuffix(printable(f"/{metric}")) for name in header]
        n_keys = len(table.groups) + (breakdown.steps is not None)
        section.append(f"<h3>{escape(printable(metric))}</h3>")
        section += map(markup.table, split_to_fit([header, *lines], n_keys, _DIFFERENCES_WIDTH))
        if number < _MAX_METRICS_DRAWN:
            section += _pictures(of_metric)
        else:
            section.append(
                markup.paragraph(f"Only the first {_MAX_METRICS_DRAWN} metrics are drawn.")
            )
    return section


def _pictures(table: LongTable) -> list[str]:
    """Return the pictures of values by group or step, and any note on those left out."""
    panels = slices.panels(table)
    return [
        *map(markup.picture, panels),
        *(markup.paragraph(panel.note) for panel in panels if panel.note),
    ]
