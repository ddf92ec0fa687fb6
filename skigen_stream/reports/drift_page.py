"""Renders the drift of several columns as one self-contained HTML page."""

import math
from collections.abc import Sequence

from ..composition.drift import Pair
from ..metrics.distributions import Categories, Measurements
from ..metrics.regression.median import quantile
from ..plots import distributions
from ..plots.style import short
from ..results.rounding import rounded
from ..results.text import percent_text
from ..statistics.histogram import Bins
from . import markup
from .drift_findings import (
    LARGE_KS,
    LARGE_PSI,
    MODERATE_PSI,
    DriftFindings,
    is_defined,
    missing_share,
)
from .verdicts import listed

_MAX_LEADING = 3
_MAX_COLUMNS_DRAWN = 60
_MAX_GROUPS_DRAWN = 6
_MAX_GROUP_ROWS = 1000
_NOTABLE_SHARE = 0.01  # A change in the share of missing values that is worth a mention.
_MEANING = (
    "ks is the largest gap between the cumulative distributions, and wasserstein the area between "
    "them, in the column's units. ks and jensen_shannon run from 0 to 1, and the larger gives the "
    "order. psi is the population stability index. By a common rule of thumb, under "
    f"{MODERATE_PSI} is little change and over {LARGE_PSI} is much; with a few hundred rows or "
    "fewer, chance alone may give that."
)


def render(findings: DriftFindings, old_name: str, new_name: str) -> str:
    """Return the whole page."""
    body = [markup.paragraph(f"From {old_name} to {new_name}: {findings.row_counts()}")]
    body += _lead(findings, findings.overall, "No column")
    body += ["<h2>Columns</h2>", markup.table(findings.overall_cells()), markup.paragraph(_MEANING)]
    body += _pictures(findings, findings.overall, _MAX_COLUMNS_DRAWN)
    if findings.has_groups:
        body += ["<h2>By group</h2>", *_lead(findings, findings.by_group, "No group's column")]
        body += _pictures(findings, findings.by_group, _MAX_GROUPS_DRAWN)
        if len(findings.by_group) > _MAX_GROUP_ROWS:
            note = f"These are the first {_MAX_GROUP_ROWS:,} of {len(findings.by_group):,} rows."
            body.append(markup.paragraph(f"{note} --format csv gives all."))
        body.append(markup.table(findings.group_cells(_MAX_GROUP_ROWS)))
    return markup.page("Drift report", body)


def _lead(findings: DriftFindings, pairs: Sequence[Pair], none_of_them: str) -> list[str]:
    """Return a sentence on each of the pairs that moved most."""
    if not any(map(is_defined, pairs)):
        return [markup.paragraph("Drift is undefined, as one side lacks the rows.", "verdict")]
    moved = [pair for pair in pairs if pair.drift.psi >= MODERATE_PSI or pair.drift.ks >= LARGE_KS]
    if not moved:
        limits = f"a psi of {MODERATE_PSI} or a ks of {LARGE_KS}"
        return [markup.paragraph(f"{none_of_them} reaches {limits}.", "verdict")]
    paragraphs = [
        markup.paragraph(
            f"{findings.name_of(pair)} has moved: {_figures(pair)}. {_how(pair)}",
            "alarm" if pair.drift.psi > LARGE_PSI or pair.drift.ks >= LARGE_KS else "verdict",
        )
        for pair in moved[:_MAX_LEADING]
    ]
    if others := [findings.name_of(pair) for pair in moved[_MAX_LEADING:]]:
        paragraphs.append(markup.paragraph(f"Also moved: {listed(others)}.", "verdict"))
    return paragraphs


def _figures(pair: Pair) -> str:
    figures = {"psi": pair.drift.psi, "ks": pair.drift.ks}
    return ", ".join(f"{name} {size:.2f}" for name, size in figures.items() if not math.isnan(size))


def _how(pair: Pair) -> str:
    """Return sentences on what has changed."""
    old, new, sentences = pair.reference, pair.current, []
    if isinstance(old, Measurements) and isinstance(new, Measurements):
        if len(old.bins.low) and len(new.bins.low) and _spread(old) != _spread(new):
            sentences.append(f"Its median went from {_spread(old)} to {_spread(new)}.")
    elif isinstance(old, Categories) and isinstance(new, Categories) and (old.counts or new.counts):
        old_total, new_total = old.total, new.total
        shares = {
            value: (old.counts.get(value, 0) / old_total, new.counts.get(value, 0) / new_total)
            for value in old.counts | new.counts
        }
        value = max(shares, key=lambda value: abs(shares[value][1] - shares[value][0]))
        before, after = map(percent_text, shares[value])
        sentences.append(f'"{short(value)}" went from {before} of the rows to {after}.')
        if n_new := len(new.counts.keys() - old.counts.keys()):
            sentences.append("1 value is new." if n_new == 1 else f"{n_new:,} values are new.")
    if abs(missing_share(new) - missing_share(old)) >= _NOTABLE_SHARE:
        before, after = (percent_text(missing_share(side)) for side in (old, new))
        sentences.append(f"Missing values went from {before} to {after}.")
    return " ".join(sentences)


def _spread(side: Measurements) -> str:
    """Return the median, and the range of the middle 80%."""
    low, high, weight = side.bins
    bins = Bins(low, high, 0 * weight, weight)
    first, median, last = (quantile(bins, share)[0] for share in (0.1, 0.5, 0.9))
    first_text, median_text, last_text = (
        rounded(value, first, last) for value in (first, median, last)
    )
    return f"{median_text} (middle 80%: {first_text} to {last_text})"


def _pictures(findings: DriftFindings, pairs: Sequence[Pair], limit: int) -> list[str]:
    """Return a picture of each pair, with the two distributions laid over each other."""
    drawn = [pair for pair in pairs if pair.reference.n_rows or pair.current.n_rows]
    parts = []
    for pair in drawn[:limit]:
        title = short(findings.name_of(pair))
        if is_defined(pair):
            title += f": {_figures(pair)}"
        sides = {"old": pair.reference, "new": pair.current}
        parts.append(markup.picture(distributions.panel(sides, title)))
    if len(drawn) > limit:
        parts.append(markup.paragraph(f"Only the {limit} that moved most are drawn."))
    return parts
