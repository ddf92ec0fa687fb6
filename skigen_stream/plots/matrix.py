"""The confusion matrix as a heat map."""

import math

import numpy as np
from matplotlib.axes import Axes

from ..metrics.labels.matrices import ConfusionMatrix
from .style import finish, short

_MAX_TICKS = 40
_MAX_WITH_NUMBERS = 12


def draw_confusion_matrix(metric: ConfusionMatrix, ax: Axes) -> None:
    matrix, rows = metric.compute(), list(map(short, metric.classes))
    columns, axis_names = rows, ("predicted class", "true class")
    if matrix.ndim == 3:
        matrix, columns, axis_names = (
            matrix.reshape(-1, 4),
            ["TN", "FP", "FN", "TP"],
            ("outcome", "label"),
        )
    image = ax.imshow(matrix, cmap="Blues", vmin=0, aspect="equal" if columns is rows else "auto")
    every = math.ceil(len(rows) / _MAX_TICKS)
    size = "medium" if len(rows) <= _MAX_WITH_NUMBERS else "small"
    ax.set_yticks(range(0, len(rows), every), rows[::every], fontsize=size, parse_math=False)
    every = math.ceil(len(columns) / _MAX_TICKS)
    rotation = 90 if len(columns) * max(map(len, columns)) > 36 else 0
    ax.set_xticks(
        range(0, len(columns), every),
        columns[::every],
        fontsize=size,
        rotation=rotation,
        parse_math=False,
    )
    if len(rows) <= _MAX_WITH_NUMBERS:
        for (row, column), count in np.ndenumerate(matrix):
            text = (
                f"{count:.2g}"
                if 0 < count < 1
                else f"{count:,.0f}"
                if count < 1e5 or len(columns) < 5
                else f"{count:.1e}"
            )
            colour = "white" if count > matrix.max() / 2 else "black"
            ax.text(
                column,
                row,
                text,
                ha="center",
                va="center",
                color=colour,
                fontsize="medium" if len(columns) < 6 else "x-small",
            )
    else:
        ax.figure.colorbar(image, ax=ax, shrink=0.8)
    finish(ax, "Confusion matrix", *axis_names)
