"""A joint histogram of two variables. Each axis is binned as `kernels.bins` bins scores."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import NO_FLOATS, Floats, Ints
from ..kernels.bins import MAX_LEVEL, fitting_level, parting_levels
from ..kernels.runs import totals_by
from ..kernels.value_pairs import find_bins


class Axis(NamedTuple):
    """The lowest and the highest value in each occupied bin of one variable, in ascending order.

    The lowest value of all and the highest have bins of their own, beyond `max_bins`. Values that
    were clipped pile up there, and only a bin of one value is known to be a tie.
    """

    low: Floats
    high: Floats
    level: int

    def bins_of(self, values: Floats) -> Ints:
        """Return the bin of each value, or -1 where no bin's values reach that far."""
        if not len(self.low):
            return np.full(len(values), -1)
        return find_bins.run(values, self.low, self.high)

    def joined(self, other: "Axis", max_bins: int) -> "Axis":
        """Return the axis of the values of both, at the lowest level that fits."""
        low, high = np.concatenate([self.low, other.low]), np.concatenate([self.high, other.high])
        order = np.argsort(low, kind="stable")
        low, high = low[order], high[order]
        partings = parting_levels(low)
        level = fitting_level(partings, max(self.level, other.level), max_bins)
        is_apart = partings >= level
        for is_extreme in low == low[0], low == low[-1]:
            is_apart |= is_extreme[1:] != is_extreme[:-1]
        firsts = np.flatnonzero(np.append(True, is_apart))
        return Axis(low[firsts], np.maximum.reduceat(high, firsts), level)

    def extended(self, values: Floats, max_bins: int) -> "Axis":
        """Return the axis that has these values too."""
        new_values = np.sort(values.compress(self.bins_of(values) < 0))
        return self.joined(Axis(new_values, new_values, 0), max_bins)

    def is_sound(self, max_bins: int) -> bool:
        """Return whether the bins are just those that their own ends make at our level."""
        ends = np.column_stack([self.low, self.high]).ravel()
        if not (0 <= self.level <= MAX_LEVEL and np.isfinite(ends).all()):
            return False
        rebuilt = EMPTY_AXIS.joined(Axis(ends, ends, self.level), max_bins)
        has_same_ends = np.array_equal([rebuilt.low, rebuilt.high], [self.low, self.high])
        return has_same_ends and rebuilt.level == self.level


EMPTY_AXIS = Axis(NO_FLOATS, NO_FLOATS, 0)


class Grid(NamedTuple):
    """The weight in each square, which is a bin of `x` and one of `y`. It is never changed."""

    x: Axis
    y: Axis
    weights: Floats

    @property
    def nbytes(self) -> int:
        return self.weights.nbytes + 2 * (self.x.low.nbytes + self.y.low.nbytes)

    def with_rows(self, x: Floats, y: Floats, weights: Floats | None, max_bins: int) -> "Grid":
        """Return the grid with these rows added, and axes at the levels that fit `max_bins`."""
        grid, outside = self._with_rows_inside(x, y, weights)
        if len(outside):
            x, y = x.take(outside), y.take(outside)
            x_axis, y_axis = self.x.extended(x, max_bins), self.y.extended(y, max_bins)
            grid = Grid(x_axis, y_axis, grid._weights_on(x_axis, y_axis))
            grid, _ = grid._with_rows_inside(x, y, None if weights is None else weights[outside])
        return grid

    def _with_rows_inside(
        self, x: Floats, y: Floats, weights: Floats | None
    ) -> tuple["Grid", Ints]:
        """Return the grid with the rows added that change neither axis, and which rows are left."""
        squares, y_bins = self.x.bins_of(x), self.y.bins_of(y)
        outside = np.flatnonzero((squares < 0) | (y_bins < 0))
        squares *= len(self.y.low)
        squares += y_bins
        squares[outside] = self.weights.size  # A spare total, which is dropped.
        added = np.bincount(squares, weights, self.weights.size + 1)[:-1]
        return Grid(self.x, self.y, self.weights + added.reshape(self.weights.shape)), outside

    def joined(self, other: "Grid", max_bins: int) -> "Grid":
        """Return the grid of the rows of both, with axes at the levels that fit `max_bins`."""
        x, y = self.x.joined(other.x, max_bins), self.y.joined(other.y, max_bins)
        return Grid(x, y, self._weights_on(x, y) + other._weights_on(x, y))

    def _weights_on(self, x: Axis, y: Axis) -> Floats:
        """Return our weights in the bins of axes that have all our values."""
        shape = len(x.low), len(y.low)
        x_bins, y_bins = x.bins_of(self.x.low), y.bins_of(self.y.low)
        squares = x_bins[:, None] * shape[1] + y_bins
        return totals_by(squares.ravel(), self.weights.ravel(), shape[0] * shape[1]).reshape(shape)


EMPTY_GRID = Grid(EMPTY_AXIS, EMPTY_AXIS, np.empty((0, 0)))
