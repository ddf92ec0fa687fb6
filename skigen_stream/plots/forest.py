"""Draws forest plots: a dot and an interval for each of several values."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..composition.comparison import Comparison
from ..kernels.arrays import Floats
from ..results.table import Table
from .style import Panel, finish, name_rows, short

_MAX_ROWS = 60


def panel(comparison: Comparison, flat_values: dict[str, float]) -> Panel:
    """Return the picture of each metric's difference from the baseline model."""
    baseline, *candidates = comparison.models
    columns = {key: [value] for key, value in flat_values.items()}
    series = Table(steps=None, groups={}, rows=[0], values=columns).series()
    names = list(series)[:_MAX_ROWS]
    values = np.hstack([series[name] for name in names])
    if len(candidates) == 1:
        names = [name.removeprefix(f"{candidates[0]}/") for name in names]
        title = f"{short(candidates[0])} minus {short(baseline)}"
    else:
        title = f"each model minus {short(baseline)}"
    x_label = f"difference, with its {comparison.level * 100:g}% interval"
    height = max(2.4, 0.3 * len(names) + 1.2)
    return Panel(partial(_draw, names, values, title, x_label), 6.0, height)


def _draw(names: list[str], values: Floats, title: str, x_label: str, ax: Axes) -> None:
    draw_dots(ax, names, values, against_zero=True)
    finish(ax, title, x_label, "")


def draw_dots(ax: Axes, labels: Sequence[object], values: Floats, against_zero: bool) -> None:
    """Draw a row for each estimate and its interval. Against zero, those including it are grey."""
    estimate, low, high = values
    is_grey = against_zero & ~((low > 0) | (high < 0))
    ax.plot(estimate, range(len(labels)), "o", color="C0")
    ax.hlines(range(len(labels)), low, high, ["0.6" if grey else "C0" for grey in is_grey])
    if against_zero:
        ax.plot(estimate[is_grey], np.flatnonzero(is_grey), "o", color="0.6")
        ax.axvline(0, color="black", linewidth=0.8)
    name_rows(ax, labels)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    ax.xaxis.set_major_locator(MaxNLocator(5))
