"""Differences between models, by metric."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..composition.comparison import Comparison
from ..kernels.arrays import Floats
from ..results.table import Table
from .style import Panel, finish, name_rows, short

_MAX_ROWS = 60


def panel(comparison: Comparison) -> Panel:
    flat, (baseline, *others) = comparison.compute_flat(), comparison.models
    series = Table(None, {}, [0], {key: [own] for key, own in flat.items()}).series()
    prefix = f"{others[0]}/" if len(others) == 1 else ""
    names = [name.removeprefix(prefix) for name in series][:_MAX_ROWS]
    title = f"{short(others[0]) if prefix else 'each model'} minus {short(baseline)}"
    below = f"difference, with its {comparison.level * 100:g}% interval"
    values = np.hstack(list(series.values())[:_MAX_ROWS])
    return Panel(partial(_draw, names, values, title, below), 6.0, max(2.4, 0.3 * len(names) + 1.2))


def _draw(names: list[str], values: Floats, title: str, below: str, ax: Axes) -> None:
    draw_dots(ax, names, values, against_zero=True)
    finish(ax, title, below, "")


def draw_dots(ax: Axes, labels: list[Any], values: Floats, against_zero: bool) -> None:
    """A row for each estimate and its interval. Against zero, those that include it are grey."""
    estimate, low, high = values
    is_plain = against_zero & ~((low > 0) | (high < 0))
    ax.plot(estimate, range(len(labels)), "o", color="C0")
    ax.hlines(range(len(labels)), low, high, ["0.6" if own else "C0" for own in is_plain])
    if against_zero:
        ax.plot(estimate[is_plain], np.flatnonzero(is_plain), "o", color="0.6")
        ax.axvline(0, color="black", linewidth=0.8)
    name_rows(ax, labels)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    ax.xaxis.set_major_locator(MaxNLocator(5))
