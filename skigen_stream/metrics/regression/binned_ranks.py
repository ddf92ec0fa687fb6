"""Rank correlations from a joint histogram and a sample of its pairs.

The grid settles the order of any two rows in different bins, and that gives the bounds. Only the
order within a bin is taken from the sample, scaled to the weight that the grid has there.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Bools, Floats, Ints
from ...kernels.runs import cells_of_runs, run_starts, totals_by
from ...statistics.pair_grid import Grid
from ...statistics.pairs import Pairs, highest_hash, in_order
from .ranks import centred_ranks, concordance, correlation

_STANDARD_ERRORS = 3.0  # How many of them a value is taken to be off by, at the worst.


class Estimate(NamedTuple):
    """A value, bounds that certainly hold the exact one, and how far off it may plausibly be."""

    value: float
    low: float
    high: float
    doubt: float


class _Variable:
    """The grid and the sample, as one variable sees them. Weights are shares of all the rows."""

    def __init__(self, grid: Grid, sample: Pairs, sampled_share: float) -> None:
        """The variable is the grid's x and the sample's."""
        total = grid.weights.sum()
        self.joint: Floats = grid.weights / total
        self.shares: Floats = self.joint.sum(axis=1)
        self.is_mixed: Bools = grid.x.low < grid.x.high  # Whether a bin has several values.
        self.mixed_shares: Floats = self.shares * self.is_mixed
        self.ranks = (_before(self.shares) - _after(self.shares)) / 2  # From -0.5 to 0.5.

        # The sample twice: with each bin as a cell, and with each square of the grid as one.
        bins, self.other_bins = grid.x.bins_of(sample.x), grid.y.bins_of(sample.y)
        squares = bins * len(grid.y.low) + self.other_bins
        self.by_bin = _scaled(sample, bins, self.shares)
        self.by_square = _scaled(sample, squares, self.joint.ravel())

        # The sample may misrepresent a share of each bin: where it has few pairs, or has not its
        # due weight, as when it lacks a pair that many rows repeat.
        n_bins = len(self.shares)
        shares_of_bin = self.by_bin.weights / self.shares[bins]
        noise = np.sqrt(totals_by(bins, shares_of_bin**2, n_bins))
        sampled = totals_by(bins, sample.weights / total, n_bins)
        imbalance = np.abs(1 - sampled / (sampled_share * self.shares))
        self.misrepresented: Floats = np.fmin(np.maximum(noise, imbalance), 1.0)

    def offsets(self) -> Floats:
        """Return the rank of each sampled pair less that of its bin."""
        return centred_ranks(self.by_bin.cells, self.by_bin.x, self.by_bin.weights)

    def variances_of(self, other: "_Variable") -> Floats:
        """Return, for each bin, the variance of the other variable's bin ranks among its rows."""
        means = self.joint @ other.ranks / self.shares
        squares = self.joint * (other.ranks - means[:, None]) ** 2
        return np.asarray(squares.sum(axis=1) / self.shares)

    def unordered_weights(self, other: "_Variable") -> Floats:
        """Return, for each bin, the weight of two of its rows that may or may not be concordant."""
        in_two_squares = (self.joint * _before(self.joint)).sum(axis=1)
        in_one_square = self.joint**2 @ other.is_mixed / 2
        return np.asarray(self.is_mixed * (in_two_squares + in_one_square))

    def errors_of_ties(self) -> Floats:
        """Return, for each bin, the weight of two rows that are tied unknown to the sample."""
        return (self.misrepresented * self.mixed_shares) ** 2 / 2


def spearman_of_bins(grid: Grid, sample: Pairs) -> Estimate:
    """Estimate Spearman's correlation. A row's rank is that of its bin plus an offset within it."""
    x, y = _variables(grid, sample)
    covariance_of_bins = x.ranks @ x.joint @ y.ranks
    least_variances = np.array([x.shares @ x.ranks**2, y.shares @ y.ranks**2])

    x_offsets, y_offsets = x.offsets(), y.offsets()
    by_y = np.argsort(sample.y, kind="stable")
    covariance = (
        covariance_of_bins
        + (x.by_bin.weights * x_offsets * y.ranks[x.other_bins]).sum()
        + (y.by_bin.weights * y_offsets * x.ranks[y.other_bins]).sum()
        + ((x.by_square.weights * x_offsets)[by_y] * y_offsets).sum()
    )
    within = [(x.by_bin.weights * x_offsets**2).sum(), (y.by_bin.weights * y_offsets**2).sum()]
    value = correlation(covariance, *(least_variances + within))

    # In a bin of weight w, offsets have a mean of 0 and a variance of at most w^2 / 12, which it is
    # without ties. The Cauchy-Schwarz inequality then bounds each of the three sampled terms.
    most_within = np.array([(x.mixed_shares**3).sum(), (y.mixed_shares**3).sum()]) / 12
    most_variances = least_variances + most_within
    slack, errors = np.sqrt(most_within.prod()), []
    for variable, other, variance in (x, y, most_variances[0]), (y, x, most_variances[1]):
        mixed = variable.mixed_shares
        across_bins = variable.variances_of(other)
        slack += mixed**2 @ np.sqrt(across_bins / 12)

        within_bins = variable.joint @ other.mixed_shares**2 / 12 / variable.shares
        worst_order = mixed**2 * np.sqrt((across_bins + within_bins) / 12 / most_variances.prod())
        of_ties = variable.errors_of_ties() * mixed / 12 / variance
        errors.append(variable.misrepresented * worst_order + of_ties)
    bounds = _bounds(covariance_of_bins, slack, least_variances, most_variances)
    return _estimate(value, *bounds, np.concatenate(errors))


def kendall_of_bins(grid: Grid, sample: Pairs) -> Estimate:
    """Estimate tau-b. Only rows that share a bin of x, or of y, are left to the sample."""
    x, y = _variables(grid, sample)
    in_lower_x = _before(x.joint.T).T
    net_of_bins = (x.joint * (_before(in_lower_x) - _after(in_lower_x))).sum()
    least_apart = np.array([x.shares @ _before(x.shares), y.shares @ _before(y.shares)])

    # Rows that share both bins are counted with x and with y, so they are taken off once.
    in_x, in_y = concordance(x.by_bin, len(x.shares)), concordance(y.by_bin, len(y.shares))
    by_square = in_order(x.by_square, x.joint.size)
    starts = run_starts(by_square.cells)
    in_both = concordance(by_square._replace(cells=cells_of_runs(starts)), len(starts) - 1)
    net = net_of_bins + in_x.net.sum() + in_y.net.sum() - in_both.net.sum()
    apart_within = [in_x.apart_in_x.sum(), in_y.apart_in_x.sum()]  # Each sees itself as x.
    value = correlation(net, *(least_apart + apart_within))

    most_within = np.array([(x.mixed_shares**2).sum(), (y.mixed_shares**2).sum()]) / 2
    most_apart = least_apart + most_within
    counted_twice = x.is_mixed @ x.joint**2 @ y.is_mixed / 2
    slack, errors = -counted_twice, []
    for variable, other, apart in (x, y, most_apart[0]), (y, x, most_apart[1]):
        unordered = variable.unordered_weights(other)
        slack += unordered.sum()

        worst_order = variable.mixed_shares * np.sqrt(unordered / most_apart.prod()) / 2
        of_ties = variable.errors_of_ties() / 2 / apart
        errors.append(variable.misrepresented * worst_order + of_ties)
    bounds = _bounds(net_of_bins, slack, least_apart, most_apart)
    return _estimate(value, *bounds, np.concatenate(errors))


def _bounds(joint: Floats, slack: Floats, least: Floats, most: Floats) -> tuple[float, float]:
    """Return the lowest and the highest that a `correlation` can be.

    Its first argument is within `slack` of `joint`, and the two others are from `least` to `most`.
    """
    ends = np.array([joint - slack, joint + slack])
    corners = np.array([correlation(ends, *least), correlation(ends, *most)])
    return float(corners.min()), float(corners.max())


def _estimate(value: Floats, low: float, high: float, errors: Floats) -> Estimate:
    """Keep the value within its bounds, and combine the standard errors that its bins add."""
    bounded = float(np.clip(value, low, high))
    plausible = _STANDARD_ERRORS * float(np.linalg.norm(errors))
    possible = max(bounded - low, high - bounded)
    return Estimate(bounded, low, high, float(np.minimum(plausible, possible)))


def _variables(grid: Grid, sample: Pairs) -> tuple[_Variable, _Variable]:
    """Return x and y."""
    sampled_share = float(highest_hash(sample)) / 2.0**64
    swapped_grid = Grid(grid.y, grid.x, grid.weights.T)
    swapped_sample = in_order(sample._replace(x=sample.y, y=sample.x), 1)
    return (
        _Variable(grid, sample, sampled_share),
        _Variable(swapped_grid, swapped_sample, sampled_share),
    )


def _scaled(sample: Pairs, cells: Ints, totals: Floats) -> Pairs:
    """Return the sample in these cells, with the weights of each scaled to add up to its total."""
    shares = sample.weights / totals_by(cells, sample.weights, len(totals))[cells]
    return Pairs(cells, sample.x, sample.y, shares * totals[cells])


def _before(weights: Floats) -> Floats:
    """Return the sum of the earlier weights along the last axis."""
    sums = np.zeros(weights.shape)
    np.cumsum(weights[..., :-1], axis=-1, out=sums[..., 1:])
    return sums


def _after(weights: Floats) -> Floats:
    """Return the sum of the later weights along the last axis."""
    return _before(weights[..., ::-1])[..., ::-1]
