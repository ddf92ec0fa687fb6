"""ROC, precision-recall and calibration curves, and the distribution of scores."""

import math
from collections.abc import Callable
from itertools import permutations
from typing import TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..inputs.vocabulary import Label
from ..kernels.arrays import Floats
from ..metrics.curves import precision_recall_points, roc_points
from ..metrics.ranking.areas import AveragePrecision, RocAuc
from ..metrics.ranking.base import RankingMetric
from ..results.summary import Summary
from ..statistics.histogram import Bins, ScoreHistogram
from ..statistics.sums import CalibrationBins
from .style import MAX_NAMED, finish, legend, name_rows, short

# Each histogram under the name that a legend gives it. That of binary scores has the name None.
Histograms: TypeAlias = dict[Label | None, Bins]

MAX_ROWS = 60
_N_WORST = 5
_UNIT_RANGE = (-0.02, 1.02)


def draw_roc(histograms: Histograms, ax: Axes) -> None:
    """Draw an ROC curve for each histogram, and the diagonal of chance."""

    def points(bins: Bins) -> tuple[Floats, Floats]:
        fpr, tpr, _ = roc_points(bins, drop_intermediate=True)
        return fpr, tpr

    ax.plot([0, 1], [0, 1], ":", color="grey")
    _draw_curves(ax, histograms, "AUC", RocAuc(), points)
    finish(ax, "ROC curve", "false positive rate", "true positive rate")


def draw_precision_recall(histograms: Histograms, ax: Axes) -> None:
    """Draw a precision-recall curve for each histogram."""

    def points(bins: Bins) -> tuple[Floats, Floats]:
        precision, recall, _ = precision_recall_points(bins, drop_intermediate=True)
        return recall, precision

    _draw_curves(ax, histograms, "AP", AveragePrecision(), points, "steps-post")
    finish(ax, "Precision-recall curve", "recall", "precision")


def draw_calibration(summary: Summary, ax: Axes) -> None:
    """Draw the observed frequency against the mean probability, for each bin that has rows."""
    bins = summary.statistic(CalibrationBins)
    has_rows = bins.weight[0] > 0
    weight = bins.weight[0][has_rows]
    expected = bins.expected[0][has_rows] / weight
    observed = bins.observed[0][has_rows] / weight
    ax.plot([0, 1], [0, 1], ":", color="grey")
    (line,) = ax.plot(expected, observed)
    ax.scatter(
        expected, observed, 8 + 150 * weight / weight.max(), color=line.get_color(), zorder=3
    )
    ax.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
    if summary.schema.positive is None:
        x_label = "mean probability of the best class"
    else:
        x_label = "mean predicted probability"
    finish(ax, "Calibration (dots sized by rows)", x_label, "share that came true")


def draw_scores(metric: RankingMetric, summary: Summary, ax: Axes) -> None:
    """Draw how the scores are distributed: as two histograms, or as ranges for each class."""
    histograms = histograms_of(metric)
    scale = "logit" if metric.from_logits else "score"
    if len(histograms) > 1:
        _draw_score_ranges(ax, histograms, scale)
        return
    (bins,) = histograms.values()
    schema = summary.schema
    names = ["others", "own class"] if schema.positive is None else schema.classes
    middles = bins.low / 2 + bins.high / 2
    edges = np.histogram_bin_edges(middles, 40)
    entries: dict[Artist, str] = {}
    for name, weight in zip(names, (bins.negative, bins.positive), strict=True):
        if weight.any():
            shares = np.histogram(middles, edges, weights=weight / weight.sum())[0]
            entries[ax.stairs(shares, edges, fill=True, alpha=0.55)] = short(name)
    legend(ax, entries, title="true class")
    finish(ax, "Scores by class", scale, "share of the class")


def _draw_score_ranges(ax: Axes, histograms: Histograms, scale: str) -> None:
    """Draw two box plots of each class's scores: on its true rows, and on all other rows."""
    names = list(histograms)[:MAX_ROWS]
    shown = [histograms[name] for name in names]

    def draw_boxes(quantiles: list[Floats], offset: float, colour: str) -> Artist:
        low, lower_quartile, median, upper_quartile, high = np.array(quantiles).T
        rows = np.arange(len(names)) + offset
        ax.hlines(rows, low, high, colour, linewidth=1)
        boxes = ax.hlines(rows, lower_quartile, upper_quartile, colour, linewidth=4)
        ax.plot(median, rows, "|", color="black", markersize=5)
        return boxes

    positives = draw_boxes([_quantiles(bins.low, bins.positive) for bins in shown], -0.17, "C1")
    negatives = draw_boxes([_quantiles(bins.low, bins.negative) for bins in shown], 0.17, "C0")
    name_rows(ax, names)
    entries = {positives: "its own rows", negatives: "other rows"}
    legend(ax, entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    y_label = "class"
    if len(names) < len(histograms):
        y_label += f" (the first {len(names)} of {len(histograms):,})"
    finish(ax, "", f"{scale} for the class: 5%, 25%, 50%, 75% and 95%", y_label)
    ax.set_title("Scores by class", pad=24)


def _quantiles(scores: Floats, weights: Floats) -> Floats:
    """Return the five quantiles of a box plot, from scores in ascending order."""
    cumulative = np.cumsum(weights)
    if not cumulative.any():
        return np.full(5, np.nan)
    ranks = cumulative[-1] * np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    return np.asarray(scores[np.searchsorted(cumulative, ranks)])


def histograms_of(metric: RankingMetric) -> Histograms:
    """Return the histograms of a metric that has rows."""
    summary = metric._summary()
    assert summary is not None
    schema = summary.schema
    histogram = summary.statistic(ScoreHistogram)
    if histogram.width == 1:
        (bins,) = histogram
        return {"all classes" if schema.positive is None else None: bins}
    if histogram.width > schema.width:  # One-vs-one.
        pairs = (f"{a} against {b}" for a, b in permutations(schema.classes, 2))
        return dict(zip(pairs, histogram, strict=True))
    named = zip(schema.classes, histogram, strict=True)
    return {name: bins for name, bins in named if metric._is_class(name, schema)}


def _draw_curves(
    ax: Axes,
    histograms: Histograms,
    area_name: str,
    metric: RocAuc | AveragePrecision,
    points: Callable[[Bins], tuple[Floats, Floats]],
    drawstyle: str = "default",
) -> None:
    """Draw a line for each histogram. Among many, only the worst few get a colour and a name."""
    with np.errstate(all="ignore"):
        areas = {name: metric._area_of_one(bins).value.item() for name, bins in histograms.items()}
    defined = [name for name, area in areas.items() if not math.isnan(area)]
    named, title = defined, None
    if len(defined) > MAX_NAMED:
        named = sorted(defined, key=lambda name: areas[name])[:_N_WORST]
        title = f"the worst {_N_WORST} of {len(defined):,}"

    if defined and len(defined) < len(areas):
        undefined = f"{len(areas) - len(defined):,} undefined, not drawn"
        title = f"{title}\n{undefined}" if title else undefined

    for name in defined:
        if name not in named:
            ax.plot(*points(histograms[name]), color="0.8", linewidth=0.7, drawstyle=drawstyle)
    entries: dict[Artist, str] = {}
    for name in named:
        (line,) = ax.plot(*points(histograms[name]), drawstyle=drawstyle)
        prefix = "" if name is None else f"{short(name)}: "
        entries[line] = f"{prefix}{area_name} {areas[name]:.3f}"
    if entries:
        corner = "lower right" if isinstance(metric, RocAuc) else "lower left"
        legend(ax, entries, title=title, title_fontsize="small", loc=corner)
    else:
        ax.text(0.5, 0.7, "undefined: only one class occurs", ha="center")
    ax.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
