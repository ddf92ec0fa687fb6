"""The distribution of a column, or several laid over each other."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..inputs.vocabulary import Label
from ..kernels.arrays import Floats
from ..metrics.distributions import Categories, Distribution, Measurements
from ..results.text import percent_text
from ..values import HistogramBins
from .style import Panel, finish, legend, name_rows, short

_WIDTH, _HEIGHT = 5.0, 3.4
_N_BARS = 40
_MAX_CATEGORIES = 15
_TAIL = 0.005  # The share at each end that may be left off the axis, if it is far from the rest.


def panel(sides: Mapping[str, Distribution], title: str = "") -> Panel:
    """Return a picture of distributions of one kind, by their names. A lone one needs no name."""
    numbers = {name: side for name, side in sides.items() if isinstance(side, Measurements)}
    if numbers:
        return Panel(partial(_draw_histograms, numbers, title or "Histogram"), _WIDTH, _HEIGHT)
    counts = {name: side for name, side in sides.items() if isinstance(side, Categories)}
    return Panel(partial(_draw_counts, counts, title or "Value counts"), _WIDTH, _HEIGHT)


def _draw_histograms(sides: Mapping[str, Measurements], title: str, ax: Axes) -> None:
    filled = [side.bins for side in sides.values() if len(side.bins.low)]
    edges, is_log = _edges(filled) if filled else (np.array([0.0, 1.0]), False)
    entries: dict[Artist, str] = {}
    for name, side in sides.items():
        shares = side.bins.weight / (side.total or 1.0)
        heights = np.diff(_share_up_to(side.bins, shares, edges))
        bars = ax.stairs(heights, edges, fill=True, alpha=0.55 if len(sides) > 1 else 0.85)
        left_out = {"missing": side.missing / (side.total or 1.0)}
        left_out["off the axis"] = shares.sum() - heights.sum()
        remarks = [
            f"{percent_text(share)} {why}" for why, share in left_out.items() if share > 1e-9
        ]
        if label := ", ".join(filter(None, [name and short(name), *remarks])):
            entries[bars] = label
    if is_log:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.tick_params(axis="x", which="minor", labelbottom=False)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=edges[0] % 1 == 0.5))
    if entries:
        ax.margins(y=0.25)
        legend(ax, entries, frameon=False)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    finish(ax, title, "value (log scale)" if is_log else "value", "share of rows")


def _share_up_to(bins: HistogramBins, shares: Floats, edges: Floats) -> Floats:
    """Return the share below each edge, with each bin's spread evenly. The last edge is closed."""
    if not len(shares):
        return np.zeros(len(edges))
    cumulative = np.append(0.0, shares.cumsum())
    ends = np.column_stack([bins.low, np.nextafter(bins.high, np.inf)]).ravel()
    points = np.append(edges[:-1], np.nextafter(edges[-1], np.inf))
    return np.asarray(np.interp(points, ends, cumulative.repeat(2)[1:-1]))


def _edges(histograms: list[HistogramBins]) -> tuple[Floats, bool]:
    """Return the edges of bars that suit all the histograms, and whether the scale is a log."""
    marks = np.array([_landmarks(bins) for bins in histograms])
    lowest, low = marks[:, :2].min(axis=0)
    median, high, highest = marks[:, 2:].max(axis=0)
    reach = (high - low) / 2
    if not reach:
        low, high = lowest, highest
    values = np.concatenate([bins.low for bins in histograms])
    are_whole = not (values % 1).any() and np.abs(values).max() < 2**50
    if low > 0 and high > 30 * median and not (are_whole and low < 10):
        return np.geomspace(low, high, _N_BARS + 1), True
    # A tail is cut only if it would squeeze the rest.
    low = lowest if low - lowest <= reach else low
    high = highest if highest - high <= reach else high
    if are_whole:  # Each bar must span equally many whole numbers.
        step = np.ceil((high - low + 1) / _N_BARS)
        edges = np.arange(low - 0.5 - step, high + 2 * step, step)
        return edges, False
    if high - low <= 1e-12 * abs(high):
        margin = abs(high) / 10 or 0.5
        return np.linspace(low - margin, high + margin, _N_BARS), False
    return np.linspace(low, high, _N_BARS + 1), False


def _landmarks(bins: HistogramBins) -> list[float]:
    """Return the lowest value, the end of the low tail, the median, and their like at the top."""
    cumulative = bins.weight.cumsum()
    first, middle, last = cumulative.searchsorted(
        cumulative[-1] * np.array([_TAIL, 0.5, 1 - _TAIL])
    )
    return [bins.low[0], bins.low[first], bins.low[middle], bins.high[last], bins.high[-1]]


def _draw_counts(sides: Mapping[str, Categories], title: str, ax: Axes) -> None:
    """Draw a row of bars for each of the commonest values, for the others, and for the missing."""
    largest: Counter[Label] = Counter()
    for side in sides.values():
        largest |= Counter({value: count / side.total for value, count in side.counts.items()})
    shown = [value for value, _ in largest.most_common(_MAX_CATEGORIES)]
    if len(shown) == len(largest) and not any(isinstance(value, str) for value in shown):
        shown.sort()
    rows = [(value, [side.counts.get(value, 0) for side in sides.values()]) for value in shown]
    if others := largest.keys() - set(shown):
        rest = [sum(side.counts.get(value, 0) for value in others) for side in sides.values()]
        rows.append((f"({len(others):,} others)", rest))
    if any(side.missing for side in sides.values()):
        rows.append(("(missing)", [side.missing for side in sides.values()]))

    thickness = 0.8 / len(sides)
    entries: dict[Artist, str] = {}
    for number, (name, side) in enumerate(sides.items()):
        shares = [weights[number] / (side.total or 1.0) for _, weights in rows]
        places = np.arange(len(rows)) - 0.4 + (number + 0.5) * thickness
        bars = ax.barh(places, shares, thickness, alpha=0.85)
        if name and rows:
            entries[bars[0]] = short(name)
    if entries:
        ax.margins(x=0.25)
        legend(ax, entries, frameon=False, loc="lower right")
    name_rows(ax, [value for value, _ in rows] or [""])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    finish(ax, title, "share of rows", "")
