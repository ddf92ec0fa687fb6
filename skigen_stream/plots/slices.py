"""Values by group and by step, with their intervals."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..kernels.arrays import Floats
from ..results.summary import Key
from ..results.table import Table
from .forest import draw_dots
from .style import MAX_NAMED, Panel, finish, legend, short

_MAX_GROUPS = 40
_MAX_PANELS = 12


def panels(table: Table, is_difference: bool) -> list[Panel]:
    """Return a panel for each of the first few values: lines over steps, or dots for groups."""
    if table.groups:
        groups = list(zip(*table.groups.values(), strict=True))
    else:
        groups = [()] * len(table.rows)
    if table.steps is not None:
        draw = partial(_draw_steps, table.steps, groups)
        width, height = 5.5, 3.2
    else:
        draw = partial(_draw_groups, is_difference, groups, table.rows)
        width, height = 4.6, max(2.4, 0.22 * min(len(groups), _MAX_GROUPS) + 1.1)
    series = list(table.series().items())[:_MAX_PANELS]
    return [Panel(partial(draw, name, values), width, height) for name, values in series]


def _draw_groups(
    is_difference: bool, groups: list[Key], n_rows: list[int], name: str, values: Floats, ax: Axes
) -> None:
    """Draw a dot and an interval for each of the largest groups."""
    largest_first = np.argsort(-np.array(n_rows), kind="stable")
    shown = np.sort(largest_first[:_MAX_GROUPS])
    draw_dots(ax, [groups[index] for index in shown], values[:, shown], is_difference)
    x_label = "difference from the baseline" if is_difference else ""
    y_label = ""
    if len(shown) < len(groups):
        y_label = f"the {len(shown)} largest of {len(groups):,} groups"
    finish(ax, short(name), x_label, y_label)


def _draw_steps(steps: list[int], groups: list[Key], name: str, values: Floats, ax: Axes) -> None:
    """Draw a line over the steps, in a band for its interval, for each of the first groups."""
    distinct = list(dict.fromkeys(groups))
    entries: dict[Artist, str] = {}
    for group in distinct[:MAX_NAMED]:
        rows = [row for row, key in enumerate(groups) if key == group]
        x = [steps[row] for row in rows]
        estimate, low, high = values[:, rows]
        (line,) = ax.plot(x, estimate, marker="." if len(rows) <= 100 else "")
        ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        entries[line] = short(group)
    has_groups = distinct != [()]
    if has_groups:
        title = None if len(entries) == len(distinct) else f"{MAX_NAMED} of {len(distinct):,}"
        legend(ax, entries, title=title)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    finish(ax, short(name), "step", "")
