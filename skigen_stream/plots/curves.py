"""ROC, precision-recall and calibration curves, and the distribution of scores."""

import math
from collections.abc import Callable
from itertools import permutations
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..kernels.arrays import Floats
from ..metrics.curves import precision_recall_points, roc_points
from ..metrics.ranking.areas import AveragePrecision, RocAuc
from ..metrics.ranking.base import RankingMetric
from ..results.summary import Summary
from ..statistics.histogram import Bins
from .style import MAX_NAMED, finish, legend, name_rows, short

MAX_ROWS = 60
_N_WORST = 5
_UNIT = (-0.02, 1.02)


def draw_roc(histograms: dict[Any, Bins], ax: Axes) -> None:
    ax.plot([0, 1], [0, 1], ":", color="grey")
    _draw_curves(ax, histograms, "AUC", RocAuc(), lambda bins: roc_points(bins, True)[:2])
    finish(ax, "ROC curve", "false positive rate", "true positive rate")


def draw_precision_recall(histograms: dict[Any, Bins], ax: Axes) -> None:
    def points(bins: Bins) -> tuple[Floats, Floats]:
        precision, recall, _ = precision_recall_points(bins, True)
        return recall, precision

    _draw_curves(ax, histograms, "AP", AveragePrecision(), points, "steps-post")
    finish(ax, "Precision-recall curve", "recall", "precision")


def draw_calibration(summary: Summary, ax: Axes) -> None:
    (bins,) = summary.statistics
    weight = bins.weight[0][bins.weight[0] > 0]
    x, y = (totals[0][bins.weight[0] > 0] / weight for totals in (bins.expected, bins.observed))
    ax.plot([0, 1], [0, 1], ":", color="grey")
    (line,) = ax.plot(x, y)
    ax.scatter(x, y, 8 + 150 * weight / weight.max(), color=line.get_color(), zorder=3)
    ax.set(xlim=_UNIT, ylim=_UNIT)
    of = (
        "probability of the best class"
        if summary.schema.positive is None
        else "predicted probability"
    )
    finish(ax, "Calibration (dots sized by rows)", f"mean {of}", "share that came true")


def draw_scores(metric: RankingMetric, summary: Summary, ax: Axes) -> None:
    histograms = histograms_of(metric)
    scale = "logit" if metric.from_logits else "score"
    if len(histograms) > 1:
        _draw_score_ranges(ax, histograms, scale)
        return
    (bins,) = histograms.values()
    names = (
        summary.schema.classes if summary.schema.positive is not None else ["others", "own class"]
    )
    middles = bins.low / 2 + bins.high / 2
    edges, entries = np.histogram_bin_edges(middles, 40), {}
    for name, weight in zip(names, (bins.negative, bins.positive), strict=True):
        if weight.any():
            shares = np.histogram(middles, edges, weights=weight / weight.sum())[0]
            entries[ax.stairs(shares, edges, fill=True, alpha=0.55)] = short(name)
    legend(ax, entries, title="true class")
    finish(ax, "Scores by class", scale, "share of the class")


def _draw_score_ranges(ax: Axes, histograms: dict[Any, Bins], scale: str) -> None:
    names, entries = list(histograms)[:MAX_ROWS], {}
    for side, offset, colour, label in (
        ("positive", -0.17, "C1", "its own rows"),
        ("negative", 0.17, "C0", "other rows"),
    ):
        low, first, median, third, high = np.array(
            [_quantiles(histograms[n], side) for n in names]
        ).T
        rows = np.arange(len(names)) + offset
        ax.hlines(rows, low, high, colour, linewidth=1)
        entries[ax.hlines(rows, first, third, colour, linewidth=4)] = label
        ax.plot(median, rows, "|", color="black", markersize=5)
    name_rows(ax, names)
    legend(ax, entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    some = (
        "" if len(names) == len(histograms) else f" (the first {len(names)} of {len(histograms):,})"
    )
    finish(ax, "", f"{scale} for the class: 5%, 25%, 50%, 75% and 95%", f"class{some}")
    ax.set_title("Scores by class", pad=24)


def _quantiles(bins: Bins, side: str) -> Floats:
    reached = np.cumsum(getattr(bins, side))
    if not reached.any():
        return np.full(5, np.nan)
    ranks = reached[-1] * np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    return np.asarray(bins.low[np.searchsorted(reached, ranks)])


def histograms_of(metric: RankingMetric) -> dict[Any, Bins]:
    summary = metric._summary()
    assert summary is not None
    schema, (histogram,) = summary.schema, summary.statistics
    if histogram.width == 1:
        return dict(
            zip(["all classes" if schema.positive is None else None], histogram, strict=True)
        )
    if histogram.width > schema.width:
        pairs = (f"{a} against {b}" for a, b in permutations(schema.classes, 2))
        return dict(zip(pairs, histogram, strict=True))
    named = zip(schema.classes, histogram, strict=True)
    return {name: bins for name, bins in named if metric._is_class(name, schema)}


def _draw_curves(
    ax: Axes,
    histograms: dict[Any, Bins],
    area_name: str,
    area: RocAuc | AveragePrecision,
    points: Callable[[Bins], tuple[Floats, ...]],
    drawstyle: str = "default",
) -> None:
    """A line a class. Among many, only the worst few get a colour and a name."""
    with np.errstate(all="ignore"):
        areas = {name: area._area(bins).value for name, bins in histograms.items()}
    defined = [name for name, value in areas.items() if not math.isnan(value)]
    named = (
        defined if len(defined) <= MAX_NAMED else sorted(defined, key=areas.__getitem__)[:_N_WORST]
    )
    for name in (name for name in defined if name not in named):
        ax.plot(*points(histograms[name]), color="0.8", linewidth=0.7, drawstyle=drawstyle)
    entries = {}
    for name in named:
        (line,) = ax.plot(*points(histograms[name]), drawstyle=drawstyle)
        entries[line] = (
            "" if name is None else f"{short(name)}: "
        ) + f"{area_name} {areas[name]:.3f}"
    title = None if named is defined else f"the worst {_N_WORST} of {len(defined):,}"
    if entries:
        legend(
            ax,
            entries,
            title=title,
            title_fontsize="small",
            loc="lower right" if area_name == "AUC" else "lower left",
        )
    else:
        ax.text(0.5, 0.7, "undefined: only one class occurs", ha="center")
    ax.set(xlim=_UNIT, ylim=_UNIT)
