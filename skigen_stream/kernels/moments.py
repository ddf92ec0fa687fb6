"""Centred moments of a pair of variables x and y; a variance is the case where y is x.

A cell is ten floats: the weight, the mean of x, the mean of y and the sum of products of
deviations, each followed by its rounding error, then the lowest and the highest x.
"""

from typing import Any

import numpy as np

from .arrays import Floats, Ints
from .backend import Kernel
from .runs import run_dots, run_sums, spread
from .sums import two_sum

WEIGHT, MEAN_X, MEAN_Y, PRODUCT, LOWEST, HIGHEST = 0, 2, 4, 6, 8, 9
EMPTY_CELL = np.array([0.0] * 8 + [np.inf, -np.inf])
N_FOR_A_GUESS = 32  # The rows whose mean is tried as the centre of a long run.


def is_near_mean(weight: float, distance: float, squared_deviations: float) -> bool:
    """Return whether a centre is within a standard deviation of the mean, and so loses no digit."""
    return weight * distance * distance <= squared_deviations


def combine(cell: Floats, part: tuple[Any, ...]) -> None:
    """Chan's formula: fold a part of positive weight into a cell, or columns of parts into cells.

    The part is (weight, mean of x, its error, mean of y, its error, product, lowest, highest).
    """
    weight, x, x_error, y, y_error, product, lowest, highest = part
    cell_weight = cell[WEIGHT] + cell[WEIGHT + 1]
    total = cell_weight + weight
    # The mean moves from the heavier side, where the step, and so its error, is the smaller.
    # `stay` and `leave` are 1 and 0, or 0 and 1, so that arrays need no branch.
    stay = (cell_weight >= weight) * 1.0
    leave = 1.0 - stay
    step = (stay * weight - leave * cell_weight) / total
    between = (stay * cell_weight + leave * weight) / total * (stay * weight + leave * cell_weight)
    for field, mean, error in ((MEAN_X, x, x_error), (MEAN_Y, y, y_error)):
        gap = (mean - cell[field]) + (error - cell[field + 1])
        between = between * gap
        moved, dropped = two_sum(stay * cell[field] + leave * mean, gap * step)
        dropped += stay * cell[field + 1] + leave * error
        cell[field], cell[field + 1] = two_sum(moved, dropped)
    for field, value in ((WEIGHT, weight), (PRODUCT, product + between)):
        cell[field], dropped = two_sum(cell[field], value)
        cell[field + 1] += dropped
    cell[LOWEST] = np.minimum(cell[LOWEST], lowest)
    cell[HIGHEST] = np.maximum(cell[HIGHEST], highest)


@Kernel
def add_moments(
    state: Floats, x: Floats, y: Floats, weight: Floats, starts: Ints, cells: Ints
) -> None:
    """Fold each run of rows into its cell."""
    total = run_sums(weight, starts) if len(weight) else (starts[1:] - starts[:-1]) * 1.0

    def mean_of(values: Floats) -> Floats:
        sums = run_dots(values, weight, starts) if len(weight) else run_sums(values, starts)
        return sums / total

    def around(mean_x: Floats, mean_y: Floats) -> tuple[Floats, ...]:
        """Return each centre and how far the mean is from it, and the sum of products."""
        dx = x - spread(mean_x, starts)
        dy = dx if y is x else y - spread(mean_y, starts)
        error_x = mean_of(dx)
        error_y = error_x if y is x else mean_of(dy)
        weighted_dx = dx * weight if len(weight) else dx
        product = run_dots(weighted_dx, dy, starts) - total * error_x * error_y
        return mean_x, error_x, mean_y, error_y, product

    moments = None
    if y is x and len(cells) == 1 and len(x) > 100 * N_FOR_A_GUESS:  # A guess saves a pass.
        guess = x[:N_FOR_A_GUESS].sum(keepdims=True) / N_FOR_A_GUESS
        moments = around(guess, guess)
    if moments is None or not is_near_mean(total[0], moments[1][0], moments[4][0]):
        mean_x = mean_of(x)
        moments = around(mean_x, mean_x if y is x else mean_of(y))
    lowest = np.minimum.reduceat(x, starts[:-1])
    highest = np.maximum.reduceat(x, starts[:-1])
    _combine_at(state, cells, (total, *moments, lowest, highest))


def add_cells(state: Floats, parts: Floats, starts: Ints, cells: Ints) -> None:
    """Fold each run of other, non-empty cells into its cell."""
    weight = parts[:, WEIGHT] + parts[:, WEIGHT + 1]
    total = run_sums(weight, starts)
    is_heaviest = weight == spread(np.maximum.reduceat(weight, starts[:-1]), starts)
    heaviest = np.maximum.reduceat(np.arange(len(parts)) * is_heaviest, starts[:-1])
    # Means are taken as gaps from that of the heaviest part, which keeps them accurate.
    means = []
    between = weight
    for field in (MEAN_X, MEAN_Y):
        pivot, error = parts[heaviest, field], parts[heaviest, field + 1]
        gap = parts[:, field] - spread(pivot, starts)
        gap += parts[:, field + 1] - spread(error, starts)
        shift = run_sums(weight * gap, starts) / total
        means += [pivot, error + shift]
        between = between * (gap - spread(shift, starts))
    product = run_sums(parts[:, PRODUCT] + parts[:, PRODUCT + 1] + between, starts)
    lowest = np.minimum.reduceat(parts[:, LOWEST], starts[:-1])
    highest = np.maximum.reduceat(parts[:, HIGHEST], starts[:-1])
    _combine_at(state, cells, (total, *means, product, lowest, highest))


def _combine_at(state: Floats, cells: Ints, parts: tuple[Floats, ...]) -> None:
    """Fold each of the parts, which are given as columns, into its cell."""
    if len(cells) == 1:  # Scalar arithmetic is ten times quicker than one-element arrays.
        cell = state[cells[0]].tolist()
        combine(cell, tuple(part.item() for part in parts))
        state[cells[0]] = cell
    else:
        columns = state[cells].T.copy()
        combine(columns, parts)
        state[cells] = columns.T
