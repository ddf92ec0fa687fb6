"""Decides which pictures an accumulator has, and lays them out."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes

from ..accumulator import Accumulator
from ..composition.comparison import Comparison
from ..composition.unwrap import plain_metrics
from ..errors import InputError, warn
from ..metrics.base import Metric
from ..metrics.calibration import CalibrationMetric
from ..metrics.curves import RocCurve
from ..metrics.detection import DetectionAveragePrecision
from ..metrics.distributions import DistributionMetric
from ..metrics.labels.matrices import ConfusionMatrix
from ..metrics.ranking.areas import RocAuc
from ..metrics.ranking.base import RankingMetric
from ..results.long_table import to_long_table
from . import curves, distributions, forest, slices
from .detection import draw_detection_curves
from .matrix import draw_confusion_matrix
from .style import MAX_NAMED, STYLE, Panel, short

_CURVES = {"roc": curves.draw_roc, "precision_recall": curves.draw_precision_recall}
_RANKING_KINDS = *_CURVES, "scores"
_WIDTH, _HEIGHT = 5.0, 4.2  # Of a usual panel, in inches.
_LETTERS_PER_INCH = 14  # In a note.


class _Picture(NamedTuple):
    """The panel of one plain metric."""

    key: Hashable  # It is equal for metrics that would draw the same, given the same rows.
    panel: Panel


def draw(accumulator: Accumulator, ax: Axes | None, kind: str | None) -> Axes:
    """Draw every panel of the accumulator, and return the axes of the first."""
    if kind not in (None, *_RANKING_KINDS):
        raise InputError(f"kind is {kind!r}. It must be one of {list(_RANKING_KINDS)}, or None.")
    if not isinstance(accumulator, Accumulator) or not accumulator.n_samples:
        raise InputError("There is nothing to plot. Pass an accumulator that has rows.")
    panels, not_drawn = _panels_and_rest(accumulator, kind)
    if not panels:
        raise InputError(
            f"This {type(accumulator).__name__} has no such picture. Plot a ranking metric, a "
            "calibration metric, a ConfusionMatrix, a Histogram, ValueCounts, or numbers in "
            "Grouped or Windowed."
        )
    if ax is not None and len(panels) > 1:
        raise InputError(
            f"There are {len(panels)} pictures and one ax. Leave out ax, or plot a single metric."
        )
    with matplotlib.rc_context(STYLE):
        axes = _new_axes(panels) if ax is None else [ax]
        for panel, panel_ax in zip(panels, axes, strict=True):
            panel.draw(panel_ax)
        notes = [panel.note for panel in panels if panel.note]
        for note in notes:
            warn(note)
        if not_drawn:
            notes.append(_not_drawn_note(not_drawn))
        if notes:
            _write_below(axes[0], " ".join(notes), is_our_figure=ax is None)
    return axes[0]


def _not_drawn_note(names: list[str]) -> str:
    listed = ", ".join(map(short, names[:MAX_NAMED]))
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return f"Not drawn: {listed}{more}."


def _write_below(ax: Axes, text: str, is_our_figure: bool) -> None:
    """Write a note at the foot of the figure; in the caller's own figure, below the axes."""
    if is_our_figure:
        width = round(ax.figure.bbox.width / ax.figure.dpi * _LETTERS_PER_INCH)
        ax.figure.supxlabel(textwrap.fill(text, width), size="small")
    else:
        ax.set_xlabel(f"{ax.get_xlabel()}\n{textwrap.fill(text, 50)}")


def panels_of(accumulator: Accumulator, kind: str | None = None) -> list[Panel]:
    """Return the accumulator's pictures of this kind; without one, those that suit it best."""
    return _panels_and_rest(accumulator, kind)[0]


def _panels_and_rest(accumulator: Accumulator, kind: str | None) -> tuple[list[Panel], list[str]]:
    """Return the accumulator's pictures, and the names of the metrics that are in none."""
    accumulator = accumulator._plain()
    by_step = all(plan.axes.window is not None for plan in accumulator._plans)
    by_group = all(plan.axes.max_groups is not None for plan in accumulator._plans)
    if kind is None and (by_step or by_group):
        table = to_long_table(accumulator, by_step)
        if table.rows:
            return slices.panels(table), table.left_out
    if isinstance(accumulator, Comparison):
        if kind is None:
            table = accumulator._long_table()
            return [forest.panel(table)] if table.rows else [], table.left_out
        return _overlaid(accumulator, kind)
    return _of_plain_metrics(accumulator, kind)


def _of_plain_metrics(accumulator: Accumulator, kind: str | None) -> tuple[list[Panel], list[str]]:
    """Return each distinct picture once, and the names of the metrics that have none."""
    alike: dict[Hashable, dict[Hashable, tuple[str, Panel]]] = defaultdict(dict)
    not_drawn = []
    for name, metric in plain_metrics(accumulator):
        picture = _picture_of(metric, kind)
        if picture is None:
            not_drawn.append(name)
        else:
            alike[picture.key].setdefault(_contents(metric), (name, picture.panel))
    panels = []
    for by_contents in alike.values():  # Several, for heads that have the same metric.
        for name, panel in by_contents.values():
            if len(by_contents) > 1:
                panel = panel._replace(draw=partial(_draw_titled, name, panel.draw))
            panels.append(panel)
    return panels, not_drawn


def _contents(metric: Metric) -> Hashable:
    """Return what is equal for metrics whose statistics hold the same numbers."""
    summary = metric._summary()
    assert summary is not None
    saved = (statistic.to_arrays(len(summary.counts)) for statistic in summary.statistics)
    numbers = tuple(array.tobytes() for arrays in saved for array in arrays.values())
    return numbers, tuple(summary.schema.classes)


def _overlaid(comparison: Comparison, kind: str) -> tuple[list[Panel], list[str]]:
    """Return the models' curves in one panel if each has a single one, and else side by side.

    They are those of the first ranking metric. The names of the metrics that it does not stand for
    are returned too.
    """
    not_drawn: dict[str, None] = {}
    panels: dict[str, Panel] = {}
    histograms: dict[str, curves.Histograms] = {}
    for model in comparison:
        drawn_key = None
        for name, metric in plain_metrics(comparison[model]):
            picture = _picture_of(metric, kind)
            if picture is None or drawn_key not in (None, (picture.key, _contents(metric))):
                not_drawn[name] = None
            elif drawn_key is None:
                drawn_key = picture.key, _contents(metric)
                panels[model] = picture.panel
                histograms[model] = (
                    curves.histograms_of(metric) if isinstance(metric, RankingMetric) else {}
                )
    has_single_curves = all(len(by_class) == 1 for by_class in histograms.values())
    if kind != "scores" and panels and has_single_curves:
        by_model: curves.Histograms = {
            model: next(iter(by_class.values())) for model, by_class in histograms.items()
        }
        return [Panel(partial(_CURVES[kind], by_model), _WIDTH, _HEIGHT)], list(not_drawn)
    side_by_side = [
        panel._replace(draw=partial(_draw_titled, model, panel.draw))
        for model, panel in panels.items()
    ]
    return side_by_side, list(not_drawn)


def _draw_titled(name: str, draw: Callable[[Axes], None], ax: Axes) -> None:
    """Draw a panel, and put the model's or head's name before its title."""
    draw(ax)
    ax.title.set_text(f"{short(name)}: {ax.get_title()}")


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
    if isinstance(metric, DetectionAveragePrecision) and kind in (None, "precision_recall"):
        panel = Panel(partial(draw_detection_curves, summary), _WIDTH, _HEIGHT)
        return _Picture(metric.needs, panel)
    if isinstance(metric, CalibrationMetric) and kind is None:
        panel = Panel(partial(curves.draw_calibration, summary), _WIDTH, _HEIGHT)
        return _Picture(metric.needs, panel)
    if isinstance(metric, DistributionMetric) and kind is None:
        (distribution,) = metric._distributions(summary)
        return _Picture(metric.needs, distributions.panel({"": distribution}))
    if isinstance(metric, ConfusionMatrix) and kind is None:
        side = min(max(_HEIGHT, 0.25 * n_classes + 1), 9)
        panel = Panel(partial(draw_confusion_matrix, metric), side + 0.8, side)
        return _Picture(metric.name, panel)
    return None


def _new_axes(panels: list[Panel]) -> list[Axes]:
    """Return axes for each panel, in a grid on a new figure."""
    from matplotlib import pyplot

    n_columns = min(len(panels), max(3, math.isqrt(len(panels))))
    if 1 < panels[0].n_alike <= 6:
        n_columns = panels[0].n_alike
    elif len(panels) == 4:
        n_columns = 2
    n_rows = math.ceil(len(panels) / n_columns)
    width = n_columns * max(panel.width for panel in panels)
    height = n_rows * max(panel.height for panel in panels)
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    return [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(len(panels))]
