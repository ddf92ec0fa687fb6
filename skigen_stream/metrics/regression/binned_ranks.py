"""Rank correlations from a joint histogram and a sample of its pairs.

The grid settles the order of any two rows in different bins, and that gives the bounds. Only the
order within a bin is taken from the sample, scaled to the weight that the grid has there.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Bools, Floats, Ints
from ...kernels.runs import totals_by
from ...statistics.pair_grid import Grid
from ...statistics.pair_store import Pairs, highest_hash, in_order
from .ranks import centred_ranks, concordance, correlation

_STANDARD_ERRORS = 3.0  # How many of them a value is taken to be off by, at the worst.


class Estimate(NamedTuple):
    """A value, bounds that certainly hold the exact one, and how far off it may plausibly be."""

    value: float
    low: float
    high: float
    doubt: float


class _Side:
    """The grid and the sample, as one variable sees them. Weights are shares of all the rows."""

    def __init__(self, grid: Grid, sample: Pairs, sampled_share: float) -> None:
        """The variable is the grid's x and the sample's."""
        total = grid.weights.sum()
        self.joint: Floats = grid.weights / total
        self.shares: Floats = self.joint.sum(axis=1)
        self.is_mixed: Bools = grid.x.low < grid.x.high  # Whether a bin has several values.
        self.mixed: Floats = self.shares * self.is_mixed
        self.ranks = (_before(self.shares) - _after(self.shares)) / 2  # From -0.5 to 0.5.

        bins, self.other_bins = grid.x.bins_of(sample.x), grid.y.bins_of(sample.y)
        self.by_bin = _scaled(sample, bins, self.shares)
        self.by_square = _scaled(
            sample, bins * len(grid.y.low) + self.other_bins, self.joint.ravel()
        )

        # The sample may misrepresent a share of each bin: where it has few pairs, or has not its
        # due weight, as when it lacks a pair that many rows repeat.
        n_bins = len(self.shares)
        noise = np.sqrt(totals_by(bins, (self.by_bin.weights / self.shares[bins]) ** 2, n_bins))
        of_due = totals_by(bins, sample.weights / total, n_bins) / (sampled_share * self.shares)
        self.unknown: Floats = np.fmin(np.maximum(noise, np.abs(1 - of_due)), 1.0)

    def offsets(self) -> Floats:
        """Return the rank of each sampled pair less that of its bin."""
        return centred_ranks(self.by_bin.cells, self.by_bin.x, self.by_bin.weights)

    def variances_of(self, other: "_Side") -> Floats:
        """Return, for each bin, the variance of the other variable's bin ranks among its rows."""
        means = self.joint @ other.ranks / self.shares
        squares = self.joint * (other.ranks - means[:, None]) ** 2
        return np.asarray(squares.sum(axis=1) / self.shares)

    def open_order(self, other: "_Side") -> Floats:
        """Return, for each bin, the weight of two of its rows that may be in either order."""
        in_other_bins = (self.joint * _before(self.joint)).sum(axis=1)
        in_one_square = self.joint**2 @ other.is_mixed / 2
        return np.asarray(self.is_mixed * (in_other_bins + in_one_square))


def spearman_of_bins(grid: Grid, sample: Pairs) -> Estimate:
    """Estimate Spearman's correlation. A row's rank is that of its bin plus an offset within it."""
    x, y = _sides(grid, sample)
    of_bins = x.ranks @ x.joint @ y.ranks
    least_variances = np.array([side.shares @ side.ranks**2 for side in (x, y)])

    x_offsets, y_offsets = x.offsets(), y.offsets()
    by_y = np.argsort(sample.y, kind="stable")
    covariance = (
        of_bins
        + (x.by_bin.weights * x_offsets * y.ranks[x.other_bins]).sum()
        + (y.by_bin.weights * y_offsets * x.ranks[y.other_bins]).sum()
        + ((x.by_square.weights * x_offsets)[by_y] * y_offsets).sum()
    )
    within = [(x.by_bin.weights * x_offsets**2).sum(), (y.by_bin.weights * y_offsets**2).sum()]
    value = correlation(covariance, *(least_variances + within))

    # In a bin of weight w, offsets have a mean of 0 and a variance of at most w^2 / 12, which it is
    # without ties. The Cauchy-Schwarz inequality then bounds each of the three sampled terms.
    most_within = np.array([(side.mixed**3).sum() / 12 for side in (x, y)])
    most_variances = least_variances + most_within
    slack, errors = np.sqrt(most_within.prod()), []
    for side, other, own_variance in (x, y, most_variances[0]), (y, x, most_variances[1]):
        across_bins = side.variances_of(other)
        slack += side.mixed**2 @ np.sqrt(across_bins / 12)
        of_other = across_bins + side.joint @ other.mixed**2 / 12 / side.shares
        of_order = side.unknown * side.mixed**2 * np.sqrt(of_other / 12 / most_variances.prod())
        of_ties = (side.unknown * side.mixed) ** 2 * side.mixed / 24 / own_variance
        errors.append(of_order + of_ties)
    return _estimate(value, of_bins, slack, least_variances, most_variances, errors)


def kendall_of_bins(grid: Grid, sample: Pairs) -> Estimate:
    """Estimate tau-b. Only rows that share a bin of x, or of y, are left to the sample."""
    x, y = _sides(grid, sample)
    in_lower_x = _before(x.joint.T).T
    of_bins = (x.joint * (_before(in_lower_x) - _after(in_lower_x))).sum()
    least_apart = np.array([side.shares @ _before(side.shares) for side in (x, y)])

    # Rows that share both bins are counted with x and with y, so they are taken off once.
    in_x, apart_in_x, _ = np.sum(concordance(x.by_bin, len(x.shares)), axis=1)
    in_y, apart_in_y, _ = np.sum(concordance(y.by_bin, len(y.shares)), axis=1)
    in_both = concordance(in_order(x.by_square, x.joint.size), x.joint.size)[0].sum()
    apart = least_apart + np.array([apart_in_x, apart_in_y])
    value = correlation(of_bins + in_x + in_y - in_both, *apart)

    most_apart = least_apart + np.array([(side.mixed**2).sum() / 2 for side in (x, y)])
    slack, errors = -(x.is_mixed @ x.joint**2 @ y.is_mixed) / 2, []
    for side, other, own_apart in (x, y, most_apart[0]), (y, x, most_apart[1]):
        open_order = side.open_order(other)
        slack += open_order.sum()
        of_order = side.unknown * side.mixed * np.sqrt(open_order / most_apart.prod()) / 2
        of_ties = (side.unknown * side.mixed) ** 2 / 4 / own_apart
        errors.append(of_order + of_ties)
    return _estimate(value, of_bins, slack, least_apart, most_apart, errors)


def _estimate(
    value: Floats, joint: Floats, slack: Floats, least: Floats, most: Floats, errors: list[Floats]
) -> Estimate:
    """Bound a `correlation`, and combine the standard errors that the bins of each axis add to it.

    Its first argument is within `slack` of `joint`, and the two others are from `least` to `most`.
    """
    ends = np.array([joint - slack, joint + slack])
    corners = np.array([correlation(ends, *least), correlation(ends, *most)])
    low, high = corners.min(), corners.max()
    bounded = np.clip(value, low, high)
    plausible = _STANDARD_ERRORS * np.linalg.norm(np.concatenate(errors))
    doubt = np.minimum(plausible, np.maximum(bounded - low, high - bounded))
    return Estimate(float(bounded), float(low), float(high), float(doubt))


def _sides(grid: Grid, sample: Pairs) -> tuple[_Side, _Side]:
    sampled_share = float(highest_hash(sample)) / 2.0**64
    swapped_grid = Grid(grid.y, grid.x, grid.weights.T)
    swapped_sample = in_order(sample._replace(x=sample.y, y=sample.x), 1)
    return _Side(grid, sample, sampled_share), _Side(swapped_grid, swapped_sample, sampled_share)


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
