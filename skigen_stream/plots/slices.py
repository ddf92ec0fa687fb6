"""Values by group and by step, with their intervals."""

import datetime as dt
from collections import defaultdict
from functools import partial
from operator import attrgetter

import attrs
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from ..results.long_table import LongTable, Row
from ..results.summary import ALL, Key
from .forest import better_side, draw_dots, first_by
from .style import MAX_NAMED, WORSE_MARKER, Panel, finish, legend, name_rows, short

_MAX_GROUPS = 40
_MAX_LINES = 100
_MAX_PANELS = 36
_WORSE_LABEL = "clearly worse, by the adjusted p-value"


def panels(table: LongTable) -> list[Panel]:
    """Return a panel for each metric and model: lines over steps or dates, or else dots.

    Of too many, those with a clearly worse row are kept first, and the last has a note.
    """
    by_metric: dict[tuple[str, ...], dict[str | None, list[Row]]] = defaultdict(dict)
    for row in _with_dates_as_steps(table):
        by_metric[row.path].setdefault(row.model, []).append(row)
    series = [rows for by_model in by_metric.values() for rows in by_model.values()]
    shown = first_by([(not _has_worse(rows),) for rows in series], _MAX_PANELS)

    drawn = []
    for rows in (series[at] for at in shown):
        by_model = by_metric[rows[0].path]
        if rows[0].step is not None:
            drawn.append(Panel(partial(_draw_steps, rows), 5.5, 3.2, len(by_model)))
        else:
            of_all_models = [row for of_model in by_model.values() for row in of_model]
            height = max(2.4, 0.22 * min(len(rows), _MAX_GROUPS) + 1.3)
            draw = partial(_draw_groups, rows, of_all_models)
            drawn.append(Panel(draw, 4.6, height, len(by_model)))
    if len(shown) < len(series):
        note = f"These are {len(shown)} of {len(series):,} panels"
        if any(map(_has_worse, series)):
            note += ", with those that have something clearly worse first"
        drawn[-1] = drawn[-1]._replace(note=f"{note}. The long table has all values.")
    return drawn


def _with_dates_as_steps(table: LongTable) -> list[Row]:
    """Return the rows. Where a column of groups holds dates, those take the place of steps."""
    if any(row.step is not None for row in table.rows):
        return table.rows
    columns = list(table.groups.values())
    dates = next(filter(_is_time_axis, columns), None)
    if dates is None:
        return table.rows
    others = [column for column in columns if column is not dates]
    groups = list(zip(*others, strict=True)) if others else [ALL] * len(dates)
    return [
        attrs.evolve(row, step=date, group=group)
        for row, date, group in zip(table.rows, dates, groups, strict=True)
    ]


def _is_time_axis(keys: list[Key]) -> bool:
    """Return whether the keys are all dates, or all times that either have a zone or lack one."""
    kinds = {(type(key), getattr(key, "tzinfo", None)) for key in keys}
    return len(kinds) == 1 and isinstance(keys[0], dt.date)


def _has_worse(rows: list[Row]) -> bool:
    return any(row.verdict == "worse" for row in rows)


def _title(row: Row) -> str:
    title = short(row.metric, 44)
    if row.pairing is not None:
        title += f"\n{short(row.pairing.model, 20)} minus {short(row.pairing.baseline, 20)}"
    return title


def _draw_groups(rows: list[Row], of_all_models: list[Row], ax: Axes) -> None:
    """Draw a dot and an interval for each group. Of too many, the worse and the largest stay."""
    priorities = [(row.verdict != "worse", -row.rows) for row in rows]
    shown = [rows[at] for at in first_by(priorities, _MAX_GROUPS)]
    draw_dots(ax, shown, [row.verdict for row in shown])
    name_rows(ax, [row.group for row in shown])
    # So that the panels of one metric have one scale.
    groups = {row.group for row in shown}
    ends = [end for row in of_all_models if row.group in groups for end in row.estimate]
    ax.update_datalim([(end, 0) for end in ends], updatey=False)
    ax.autoscale_view(scaley=False)

    side = better_side(rows[0].direction)
    x_label = side if rows[0].pairing is None else f"difference    {side}".strip()
    if _has_worse(shown):
        x_label += f"\n\N{MULTIPLICATION SIGN} {_WORSE_LABEL}"
    y_label = ""
    if len(shown) < len(rows):
        y_label = f"the {len(shown)} largest of {len(rows):,} groups"
        if _has_worse(rows):
            y_label = f"{len(shown)} of {len(rows):,} groups: the clearly worse, then the largest"
    finish(ax, _title(rows[0]), x_label, y_label)


def _draw_steps(rows: list[Row], ax: Axes) -> None:
    """Draw a line over the steps for each group. The first few get a name, and their intervals."""
    by_group: dict[Key, list[Row]] = defaultdict(list)
    for row in rows:
        by_group[row.group].append(row)
    lines = list(by_group.values())
    priorities = [(not _has_worse(line), -sum(row.rows for row in line)) for line in lines]
    shown, named = first_by(priorities, _MAX_LINES), first_by(priorities, MAX_NAMED)

    entries: dict[Artist, str] = {}
    for position in shown:
        points = sorted(lines[position], key=attrgetter("step"))
        steps = np.array([row.step for row in points])
        estimate, low, high = np.array([row.estimate for row in points]).T
        marker = "." if len(points) <= 100 else ""
        if position not in named:
            ax.plot(steps, estimate, marker=marker, color="0.8", linewidth=0.7, zorder=0)
            continue
        (line,) = ax.plot(steps, estimate, marker=marker)
        ax.fill_between(steps, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        if points[0].group is not ALL:
            entries[line] = short(points[0].group)
    if entries:
        title = None
        if len(named) < len(lines):
            title = f"{len(named)} of {len(lines):,} groups,\nand {len(shown) - len(named)} in grey"
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        legend(ax, entries, title=title, title_fontsize="small", **beside)

    x_label = _label_steps(ax, rows[0].step)
    if rows[0].pairing is not None:
        ax.axhline(0, color="black", linewidth=0.8)
    worse = [(row.step, row.estimate.estimate) for row in rows if row.verdict == "worse"]
    if worse:
        ax.plot(*zip(*worse, strict=True), **WORSE_MARKER)
        x_label += f"\n\N{MULTIPLICATION SIGN} {_WORSE_LABEL}"
    # The label is turned a quarter, so that its arrow to the right points up.
    finish(ax, _title(rows[0]), x_label, better_side(rows[0].direction))


def _label_steps(ax: Axes, step: Key) -> str:
    """Set the ticks for steps like this one, and return the label of their axis."""
    if not isinstance(step, dt.date):
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        return "step"
    locator = AutoDateLocator(tz=dt.UTC, minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=dt.UTC))  # type: ignore[no-untyped-call]
    return "time" if getattr(step, "tzinfo", None) is None else "time (UTC)"
