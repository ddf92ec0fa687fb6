"""Decides which pictures an accumulator has, and lays them out."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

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
from ..results.table import to_table
from . import curves, forest, slices
from .matrix import draw_confusion_matrix
from .style import STYLE, Panel, short

_CURVES = {"roc": curves.draw_roc, "precision_recall": curves.draw_precision_recall}
_RANKING_KINDS = *_CURVES, "scores"
_WIDTH, _HEIGHT = 5.0, 4.2  # Of a usual panel, in inches.


class _Picture(NamedTuple):
    """The panel of one plain metric."""

    key: Hashable  # It is equal for metrics that would draw the same.
    panel: Panel


def draw(accumulator: Accumulator, ax: Axes | None, kind: str | None) -> Axes:
    """Draw every panel of the accumulator, and return the axes of the first."""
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
        for panel, panel_ax in zip(panels, axes, strict=True):
            panel.draw(panel_ax)
    return axes[0]


def panels_of(accumulator: Accumulator, kind: str | None = None) -> list[Panel]:
    """Return the accumulator's pictures of this kind; without one, those that suit it best."""
    accumulator = accumulator._plain()
    by_step = all(plan.axes.window is not None for plan in accumulator._plans)
    by_group = all(plan.axes.max_groups is not None for plan in accumulator._plans)
    if kind is None and (by_step or by_group):
        panels = slices.panels(
            to_table(accumulator, by_step), accumulator._plans[0].axes.is_compared
        )
        if panels:
            return panels
    if isinstance(accumulator, Comparison):
        if kind is None:
            return [forest.panel(accumulator, accumulator.compute_flat())]
        return _overlaid(accumulator, kind)
    pictures = [_picture_of(metric, kind) for _, metric in plain_metrics(accumulator)]
    distinct = {picture.key: picture.panel for picture in pictures if picture is not None}
    return list(distinct.values())


def _overlaid(comparison: Comparison, kind: str) -> list[Panel]:
    """Return the models' curves in one panel if each has a single one, and else side by side."""
    panels: dict[str, Panel] = {}
    histograms: dict[str, curves.Histograms] = {}
    for model in comparison:
        for _, metric in plain_metrics(comparison[model]):
            picture = _picture_of(metric, kind)
            if picture is not None and isinstance(metric, RankingMetric):
                panels[model] = picture.panel
                histograms[model] = curves.histograms_of(metric)
                break
    has_single_curves = all(len(by_class) == 1 for by_class in histograms.values())
    if kind != "scores" and panels and has_single_curves:
        by_model: curves.Histograms = {
            model: next(iter(by_class.values())) for model, by_class in histograms.items()
        }
        return [Panel(partial(_CURVES[kind], by_model), _WIDTH, _HEIGHT)]
    return [
        panel._replace(draw=partial(_draw_titled, model, panel.draw))
        for model, panel in panels.items()
    ]


def _draw_titled(model: str, draw: Callable[[Axes], None], ax: Axes) -> None:
    """Draw a panel, and put the model's name before its title."""
    draw(ax)
    ax.title.set_text(f"{short(model)}: {ax.get_title()}")


def _picture_of(metric: Metric, kind: str | None) -> _Picture | None:
    """Return a plain metric's picture, or None if it has no rows or no picture of this kind."""
    summary = metric._summary()
    if summary is None:
        return None
    n_classes = summary.schema.n_classes
    if isinstance(metric, RankingMetric) and getattr(metric, "average", None) != "samples":
        if kind is None:
            kind = "roc" if isinstance(metric, RocAuc | RocCurve) else "precision_recall"
        if kind == "scores":
            height = max(_HEIGHT, 0.2 * min(n_classes, curves.MAX_ROWS) + 1)
            panel = Panel(partial(curves.draw_scores, metric, summary), _WIDTH, height)
        else:
            panel = Panel(partial(_CURVES[kind], curves.histograms_of(metric)), _WIDTH, _HEIGHT)
        return _Picture((kind, metric._reader(), metric.needs), panel)
    if isinstance(metric, CalibrationMetric) and kind is None:
        panel = Panel(partial(curves.draw_calibration, summary), _WIDTH, _HEIGHT)
        return _Picture(metric.needs, panel)
    if isinstance(metric, ConfusionMatrix) and kind is None:
        side = min(max(_HEIGHT, 0.25 * n_classes + 1), 9)
        panel = Panel(partial(draw_confusion_matrix, metric), side + 0.8, side)
        return _Picture(metric.name, panel)
    return None


def _new_axes(panels: list[Panel]) -> list[Axes]:
    """Return axes for each panel, in a grid on a new figure."""
    from matplotlib import pyplot

    n_columns = 2 if len(panels) == 4 else min(len(panels), 3)
    n_rows = math.ceil(len(panels) / n_columns)
    width = n_columns * max(panel.width for panel in panels)
    height = n_rows * max(panel.height for panel in panels)
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    return [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(len(panels))]
