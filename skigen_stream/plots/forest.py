"""Draws forest plots: a dot and an interval for each of several values."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..results.long_table import LongTable, Row
from ..results.summary import ALL
from ..results.verdicts import Verdict
from .style import WORSE_COLOUR, WORSE_MARKER, Panel, finish, name_rows, short

_MAX_ROWS = 100
_COLOURS: dict[Verdict | None, str] = {"worse": WORSE_COLOUR, "unclear": "0.6"}


def panel(table: LongTable) -> Panel:
    """Return the picture of each metric's difference from the baseline, for a comparison."""
    order = {name: at for at, name in enumerate(dict.fromkeys(row.metric for row in table.rows))}
    rows = sorted(table.rows, key=lambda row: order[row.metric])
    has_groups = bool(table.groups)
    verdicts = [row.verdict if has_groups else row.own_verdict for row in rows]
    shown = first_by([(verdict != "worse",) for verdict in verdicts], _MAX_ROWS)
    y_label = ""
    if len(shown) < len(rows):
        y_label = f"{len(shown)} of {len(rows):,} differences, with those clearly worse first"
    draw = partial(_draw, [rows[at] for at in shown], [verdicts[at] for at in shown], y_label)
    return Panel(draw, 8.0, max(2.4, 0.25 * len(shown) + 1.2))


def _draw(rows: list[Row], verdicts: list[Verdict | None], y_label: str, ax: Axes) -> None:
    pairing = rows[0].pairing
    assert pairing is not None
    has_one_candidate = all(row.model == pairing.model for row in rows)
    draw_dots(ax, rows, verdicts)
    labels = []
    for row in rows:
        parts = [row.metric] if has_one_candidate else [row.model, row.metric]
        parts += [] if row.group is ALL else [row.group]
        labels.append(" / ".join(map(short, parts)))
    name_rows(ax, labels, max_length=90)

    # The metrics may differ in which way is better, so each says it beside its own rows.
    starts = [at for at, row in enumerate(rows) if not at or row.metric != rows[at - 1].metric]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        if start and end - start > 1:
            ax.axhline(start - 0.5, color="0.7", linewidth=0.8)
        text = better_side(rows[start].direction)
        middle = (start + end - 1) / 2
        ax.text(1.02, middle, text, transform=ax.get_yaxis_transform(), va="center", size="small")

    candidate = short(pairing.model) if has_one_candidate else "each model"
    x_label = f"difference, with its {pairing.level * 100:g}% interval"
    if "worse" in verdicts:
        x_label += "\n\N{MULTIPLICATION SIGN} clearly worse"
    finish(ax, f"{candidate} minus {short(pairing.baseline)}", x_label, y_label)


def better_side(direction: bool | None) -> str:
    """Return which way is better along a horizontal axis; nothing if nobody has stated it."""
    if direction is None:
        return ""
    return "higher is better →" if direction else "← lower is better"


def first_by(priorities: Sequence[tuple[int, ...]], limit: int) -> list[int]:
    """Return the positions of the `limit` items whose priorities sort first, in their order."""
    ranked = sorted(range(len(priorities)), key=priorities.__getitem__)
    return sorted(ranked[:limit])


def draw_dots(ax: Axes, rows: Sequence[Row], verdicts: Sequence[Verdict | None]) -> None:
    """Draw each row's estimate and interval: grey if unclear, and a red cross if clearly worse."""
    estimate, low, high = np.array([row.estimate for row in rows]).T
    positions = np.arange(len(rows))
    ax.plot(estimate, positions, "o", color="C0", markersize=5)
    ax.hlines(positions, low, high, [_COLOURS.get(verdict, "C0") for verdict in verdicts])
    if rows[0].pairing is not None:
        is_unclear = np.array([verdict == "unclear" for verdict in verdicts])
        ax.plot(estimate[is_unclear], positions[is_unclear], "o", color="0.6", markersize=5)
        is_worse = np.array([verdict == "worse" for verdict in verdicts])
        if is_worse.any():
            ax.plot(estimate[is_worse], positions[is_worse], **WORSE_MARKER)
        ax.axvline(0, color="black", linewidth=0.8)
    for position in positions[~np.isfinite(estimate)]:
        text = "undefined" if np.isnan(estimate[position]) else "infinite"
        ax.text(0.02, position, text, transform=ax.get_yaxis_transform(), va="center", size="small")
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    ax.xaxis.set_major_locator(MaxNLocator(5))
