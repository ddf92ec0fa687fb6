"""The precision-recall curves of detected boxes."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..kernels.precisions import RECALLS
from ..results.summary import Summary
from ..statistics.box_matches import BoxMatches
from .curves import _N_WORST, _UNIT_RANGE
from .style import MAX_NAMED, finish, legend, short


def draw_detection_curves(summary: Summary, ax: Axes) -> None:
    """Draw a curve for each class that has true boxes. Among many, only the worst are named.

    Each is the mean over the thresholds, so the area under it is the class's average precision.
    """
    matches = summary.statistic(BoxMatches)
    unit = matches.weights[0] / summary.counts[0]
    curves = {
        label: matches.precisions(cell, unit).mean(axis=1)
        for cell, label in enumerate(summary.schema.classes)
        if matches.objects[cell, 0]
    }
    named, title = sorted(curves, key=lambda label: curves[label].mean()), None
    if len(named) > MAX_NAMED:
        for label in named[_N_WORST:]:
            ax.plot(RECALLS, curves[label], color="0.8", linewidth=0.7)
        named, title = named[:_N_WORST], f"the worst {_N_WORST} of {len(curves):,}"
    entries: dict[Artist, str] = {}
    for label in named:
        (line,) = ax.plot(RECALLS, curves[label])
        entries[line] = f"{short(label)}: AP {curves[label].mean():.3f}"
    if len(curves) > 1:
        mean = np.mean(list(curves.values()), axis=0)
        (line,) = ax.plot(RECALLS, mean, color="black", linewidth=2)
        entries[line] = f"all classes: mAP {mean.mean():.3f}"
    if entries:
        legend(ax, entries, title=title, title_fontsize="small", loc="upper right")
    else:
        ax.text(0.5, 0.7, "undefined: there are no true boxes", ha="center")
    ax.set(xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
    ends = dict.fromkeys([matches.thresholds[0], matches.thresholds[-1]])
    overlaps = " to ".join(f"{threshold:g}" for threshold in ends)
    finish(ax, f"Precision-recall curve, IoU {overlaps}", "recall", "precision")
