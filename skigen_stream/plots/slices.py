"""Values by group and by step, with their intervals."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..accumulator import Accumulator
from ..kernels.arrays import Floats
from ..results.table import to_table
from .forest import draw_dots
from .style import MAX_NAMED, Panel, finish, legend, short

_MAX_GROUPS = 40
_MAX_PANELS = 12


def panels(accumulator: Accumulator, by_step: bool) -> list[Panel]:
    """A panel for each of the first values."""
    table = to_table(accumulator, by_step)
    groups = list(zip(*table.groups.values(), strict=True)) or [()] * len(table.rows)
    series = list(table.series().items())[:_MAX_PANELS]
    if table.steps is not None:
        return [Panel(partial(_draw_steps, table.steps, groups, *own), 5.5, 3.2) for own in series]
    height = max(2.4, 0.22 * min(len(groups), _MAX_GROUPS) + 1.1)
    is_difference = accumulator._plans[0].axes.is_compared
    return [
        Panel(partial(_draw_groups, is_difference, groups, table.rows, *own), 4.6, height)
        for own in series
    ]


def _draw_groups(
    is_difference: bool, groups: list[Any], rows: list[int], name: str, values: Floats, ax: Axes
) -> None:
    shown = np.sort(np.argsort(-np.array(rows), kind="stable")[:_MAX_GROUPS])
    draw_dots(ax, [groups[at] for at in shown], values[:, shown], is_difference)
    some = (
        "" if len(shown) == len(groups) else f"the {len(shown)} largest of {len(groups):,} groups"
    )
    finish(ax, short(name), "difference from the baseline" * is_difference, some)


def _draw_steps(steps: list[int], groups: list[Any], name: str, values: Floats, ax: Axes) -> None:
    distinct, entries = list(dict.fromkeys(groups)), {}
    for group in distinct[:MAX_NAMED]:
        own = [at for at, key in enumerate(groups) if key == group]
        x, (estimate, low, high) = [steps[at] for at in own], values[:, own]
        (line,) = ax.plot(x, estimate, marker="." if len(own) <= 100 else "")
        ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        entries[line] = short(group)
    if distinct != [()]:
        legend(
            ax,
            entries,
            title=None if len(entries) == len(distinct) else f"{MAX_NAMED} of {len(distinct):,}",
        )
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    finish(ax, short(name), "step", "")
