"""The confusion matrix as a heat map."""

import math

import numpy as np
from matplotlib.axes import Axes

from ..kernels.arrays import Array
from ..metrics.labels.matrices import ConfusionMatrix
from .style import finish, short

_MAX_TICKS = 40
_MAX_WITH_NUMBERS = 12  # With more rows than this, a colour bar replaces the cells' numbers.


def draw_confusion_matrix(metric: ConfusionMatrix, ax: Axes) -> None:
    """Draw the matrix; for multilabel data, a row of the four outcomes for each label."""
    matrix = metric.compute()
    rows = [short(label) for label in metric.classes]
    is_multilabel = matrix.ndim == 3
    if is_multilabel:
        matrix = matrix.reshape(-1, 4)
        columns = ["TN", "FP", "FN", "TP"]
        x_label, y_label = "outcome", "label"
    else:
        columns = rows
        x_label, y_label = "predicted class", "true class"
    image = ax.imshow(matrix, cmap="Blues", vmin=0, aspect="auto" if is_multilabel else "equal")
    _label_ticks(ax, rows, columns)
    if len(rows) <= _MAX_WITH_NUMBERS:
        _write_cells(ax, matrix)
    else:
        ax.figure.colorbar(image, ax=ax, shrink=0.8)
    finish(ax, "Confusion matrix", x_label, y_label)


def _label_ticks(ax: Axes, rows: list[str], columns: list[str]) -> None:
    """Name the rows and columns; of too many, every second, third and so on."""
    size = "medium" if len(rows) <= _MAX_WITH_NUMBERS else "small"
    stride = math.ceil(len(rows) / _MAX_TICKS)
    ax.set_yticks(range(0, len(rows), stride), rows[::stride], fontsize=size, parse_math=False)
    stride = math.ceil(len(columns) / _MAX_TICKS)
    is_crowded = len(columns) * max(map(len, columns)) > 36
    ax.set_xticks(
        range(0, len(columns), stride),
        columns[::stride],
        fontsize=size,
        rotation=90 if is_crowded else 0,
        parse_math=False,
    )


def _write_cells(ax: Axes, matrix: Array) -> None:
    """Write each cell's number on it, short enough to fit."""
    n_columns = matrix.shape[1]
    size = "medium" if n_columns < 6 else "x-small"
    for (row, column), count in np.ndenumerate(matrix):
        if 0 < count < 1:
            text = f"{count:.2g}"
        elif count < 1e5 or n_columns < 5:
            text = f"{count:,.0f}"
        else:
            text = f"{count:.1e}"
        colour = "white" if count > matrix.max() / 2 else "black"
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)
