"""Decides which pictures an accumulator has, and lays them out."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes

from ..accumulator import Accumulator
from ..composition.comparison import Comparison
from ..composition.unwrap import plain_metrics
from ..errors import InputError
from ..metrics.base import Metric
from ..metrics.calibration import CalibrationMetric
from ..metrics.curves import RocCurve
from ..metrics.labels.matrices import ConfusionMatrix
from ..metrics.ranking.areas import RocAuc
from ..metrics.ranking.base import RankingMetric
from . import curves, forest, slices
from .matrix import draw_confusion_matrix
from .style import STYLE, Panel, short

_CURVES = {"roc": curves.draw_roc, "precision_recall": curves.draw_precision_recall}
_RANKING_KINDS = *_CURVES, "scores"


def draw(accumulator: Accumulator, ax: Axes | None, kind: str | None) -> Axes:
    if kind not in (None, *_RANKING_KINDS):
        raise InputError(f"kind is {kind!r}. It must be one of {list(_RANKING_KINDS)}, or None.")
    if not isinstance(accumulator, Accumulator) or not accumulator.n_samples:
        raise InputError("There is nothing to plot. Pass an accumulator that has rows.")
    panels = panels_of(accumulator, kind)
    if not panels:
        raise InputError(
            f"This {type(accumulator).__name__} has no such picture. Plot a ranking metric, a "
            "calibration metric, a ConfusionMatrix, or numbers in Grouped or Windowed."
        )
    if ax is not None and len(panels) > 1:
        raise InputError(
            f"There are {len(panels)} pictures and one ax. Leave out ax, or plot a single metric."
        )
    with matplotlib.rc_context(STYLE):
        axes = _new_axes(panels) if ax is None else [ax]
        for panel, own in zip(panels, axes, strict=True):
            panel.draw(own)
    return axes[0]


def panels_of(accumulator: Accumulator, kind: str | None = None) -> list[Panel]:
    accumulator = accumulator._plain()
    placed = [own.axes for own in accumulator._plans]
    by_step = all(axes.window is not None for axes in placed)
    is_sliced = by_step or all(axes.max_groups is not None for axes in placed)
    if kind is None and is_sliced and (panels := slices.panels(accumulator, by_step)):
        return panels
    if isinstance(accumulator, Comparison):
        return [forest.panel(accumulator)] if kind is None else _overlaid(accumulator, kind)
    found = {
        name: panel
        for _, own in plain_metrics(accumulator)
        for name, panel in _of_metric(own, kind)
    }
    return list(found.values())


def _overlaid(comparison: Comparison, kind: str) -> list[Panel]:
    """The models' curves in one picture if each has one, and else side by side."""
    drawn: dict[str, Any] = {}
    for model in comparison:
        for _, own in plain_metrics(comparison[model]):
            if model not in drawn and (found := next(_of_metric(own, kind), None)):
                drawn[model] = own, found[1]
    histograms = {model: curves.histograms_of(own) for model, (own, _) in drawn.items()}
    if kind != "scores" and drawn and all(len(own) == 1 for own in histograms.values()):
        by_model = {model: next(iter(own.values())) for model, own in histograms.items()}
        return [Panel(partial(_CURVES[kind], by_model), 5.0, 4.2)]
    return [own._replace(draw=partial(_titled, m, own.draw)) for m, (_, own) in drawn.items()]


def _titled(model: str, draw: Callable[[Axes], None], ax: Axes) -> None:
    draw(ax)
    ax.title.set_text(f"{short(model)}: {ax.get_title()}")


def _of_metric(metric: Metric, kind: str | None) -> Iterator[tuple[Any, Panel]]:
    """Its picture, under a key that is equal for metrics that would draw the same."""
    summary = metric._summary()
    if summary is None:
        return
    n_classes = summary.schema.n_classes
    if isinstance(metric, RankingMetric) and getattr(metric, "average", None) != "samples":
        kind = kind or ("roc" if isinstance(metric, RocAuc | RocCurve) else "precision_recall")
        height = max(4.2, 0.2 * min(n_classes, curves.MAX_ROWS) + 1) if kind == "scores" else 4.2
        key = kind, metric._reader(), metric.needs
        if kind == "scores":
            yield key, Panel(partial(curves.draw_scores, metric, summary), 5.0, height)
        else:
            yield key, Panel(partial(_CURVES[kind], curves.histograms_of(metric)), 5.0, height)
    elif isinstance(metric, CalibrationMetric) and kind is None:
        yield metric.needs, Panel(partial(curves.draw_calibration, summary), 5.0, 4.2)
    elif isinstance(metric, ConfusionMatrix) and kind is None:
        side = min(max(4.2, 0.25 * n_classes + 1), 9)
        yield metric.name, Panel(partial(draw_confusion_matrix, metric), side + 0.8, side)


def _new_axes(panels: list[Panel]) -> list[Axes]:
    from matplotlib import pyplot

    n_columns = min(len(panels), 2 if len(panels) == 4 else 3)
    n_rows = math.ceil(len(panels) / n_columns)
    size = n_columns * max(p.width for p in panels), n_rows * max(p.height for p in panels)
    figure = pyplot.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(n_rows, n_columns, at + 1) for at in range(len(panels))]
