"""How far apart two distributions are."""

import math
from typing import Literal, NamedTuple

import numpy as np

from ..kernels.arrays import Bools, Floats
from ..kernels.bins import parting_levels
from ..metrics.distributions import Categories, Measurements
from ..metrics.regression.median import TIE
from ..values import Drift, HistogramBins

UNDEFINED = Drift(math.nan, math.nan, math.nan, math.nan)

_LEAST_SHARE = 1e-4  # For PSI, which an empty bin would make infinite.
_DECILES = np.arange(1, 10) / 10


class _SharedBins(NamedTuple):
    """Two histograms in the same bins, in ascending order. Each bin's weights are exact."""

    reference: Floats
    current: Floats
    has_unknown_order: Bools  # Whether it has rows of both, and more than one value.


def drift_of_categories(reference: Categories, current: Categories) -> Drift:
    """Return the drift between two sets of counts, both of which have rows."""
    values = reference.counts | current.counts
    old, new = (
        np.array([*(side.counts.get(value, 0) for value in values), side.missing], np.float64)
        for side in (reference, current)
    )
    return Drift(math.nan, math.nan, *_psi_and_jensen_shannon(old, new))


def drift_of_measurements(reference: Measurements, current: Measurements) -> tuple[Drift, float]:
    """Return the drift between two histograms that have rows, and how far `ks` may be too low."""
    if not len(reference.bins.low) or not len(current.bins.low):
        ks, ks_slack, wasserstein = math.nan, 0.0, math.nan
        old, new = (side.bins.weight.sum(keepdims=True) for side in (reference, current))
    else:
        shared = _in_shared_bins(reference, current)
        ks, ks_slack = _ks(shared)
        wasserstein = _wasserstein(reference.bins, current.bins)
        old, new = _by_decile(shared)
    old, new = np.append(old, reference.missing), np.append(new, current.missing)
    return Drift(ks, wasserstein, *_psi_and_jensen_shannon(old, new)), ks_slack


def share_moved_by_float32(first: HistogramBins, second: HistogramBins) -> float:
    """Return the largest share of a value that is exact in one, and a float32 in the other.

    It is 0 unless all the values of `second` are float32.
    """
    with np.errstate(over="ignore"):
        rounded, own = (bins.low.astype(np.float32) for bins in (first, second))
    if not len(rounded) or not len(own) or (own != second.low).any():
        return 0.0
    twins = np.minimum(second.low.searchsorted(rounded), len(own) - 1)
    is_moved = (rounded != first.low) & (rounded == own[twins])
    shares = np.minimum(
        first.weight / first.weight.sum(), second.weight[twins] / second.weight.sum()
    )
    return float(shares.max(initial=0.0, where=is_moved))


def _in_shared_bins(reference: Measurements, current: Measurements) -> _SharedBins:
    """Join the bins of both at the coarser one's level, so that no bin has to be split."""
    low, high, weight = np.hstack([reference.bins, current.bins])
    order = low.argsort(kind="stable")
    low, high, weight = low[order], high[order], weight[order]
    is_current = order >= len(reference.bins.low)
    is_apart = parting_levels(low) >= max(reference.level, current.level)
    starts = np.flatnonzero(np.append(True, is_apart))
    old = np.add.reduceat(np.where(is_current, 0.0, weight), starts)
    new = np.add.reduceat(np.where(is_current, weight, 0.0), starts)
    has_several_values = np.maximum.reduceat(high, starts) > low[starts]
    return _SharedBins(old, new, has_several_values & (old > 0) & (new > 0))


def _cumulative_shares(weights: Floats) -> Floats:
    """Return the share of the weight before each bin, and then 1."""
    cumulative = np.append(0.0, weights.cumsum())
    return np.asarray(cumulative / cumulative[-1])


def _ks(shared: _SharedBins) -> tuple[float, float]:
    """Return the largest gap at the edges of the bins, and by how much one inside may exceed it."""
    old, new = _cumulative_shares(shared.reference), _cumulative_shares(shared.current)
    ks = float(np.abs(old - new).max())
    # At worst, all of one side's rows in a bin come before the other's.
    widest_inside = np.maximum(old[1:] - new[:-1], new[1:] - old[:-1])
    return ks, float(widest_inside.max(initial=ks, where=shared.has_unknown_order)) - ks


def _wasserstein(reference: HistogramBins, current: HistogramBins) -> float:
    """Return the area between the cumulative distributions, with each bin spread evenly."""
    points = np.unique(np.concatenate([reference.low, reference.high, current.low, current.high]))
    starts, ends = points[:-1], points[1:]
    # From each point to the next, the gap is a straight line from `first` to `last`.
    first = _share_below(reference, starts, "right") - _share_below(current, starts, "right")
    last = _share_below(reference, ends, "left") - _share_below(current, ends, "left")
    mean_gaps = (np.abs(first) + np.abs(last)) / 2
    crosses = first * last < 0
    mean_gaps[crosses] = (first**2 + last**2)[crosses] / (4 * mean_gaps[crosses])
    return float((mean_gaps * (ends - starts)).sum())


def _share_below(bins: HistogramBins, points: Floats, side: Literal["left", "right"]) -> Floats:
    """Return the cumulative distribution just to the left or to the right of each point."""
    cumulative = _cumulative_shares(bins.weight)
    n_started = bins.low.searchsorted(points, side)
    shares = cumulative[n_started]
    inside = np.flatnonzero((n_started > 0) & (points < bins.high[n_started - 1]))
    around = n_started[inside] - 1
    part_above = (bins.high[around] - points[inside]) / (bins.high[around] - bins.low[around])
    shares[inside] -= part_above * (cumulative[around + 1] - cumulative[around])
    return shares


def _by_decile(shared: _SharedBins) -> tuple[Floats, Floats]:
    """Return both sides' weights between cuts, each just above one of the reference's deciles."""
    ends = _cumulative_shares(shared.reference).searchsorted(_DECILES - TIE)
    starts = np.unique(np.append(0, ends[ends < len(shared.reference)]))
    return np.add.reduceat(shared.reference, starts), np.add.reduceat(shared.current, starts)


def _psi_and_jensen_shannon(old_weights: Floats, new_weights: Floats) -> tuple[float, float]:
    old, new = old_weights / old_weights.sum(), new_weights / new_weights.sum()
    floored_old, floored_new = np.maximum(old, _LEAST_SHARE), np.maximum(new, _LEAST_SHARE)
    psi = ((floored_new - floored_old) * np.log(floored_new / floored_old)).sum()
    mixture = (old + new) / 2
    divergence = (_bits_lost(old, mixture) + _bits_lost(new, mixture)) / 2
    return float(psi), math.sqrt(min(max(divergence, 0.0), 1.0))


def _bits_lost(shares: Floats, model: Floats) -> float:
    """Return the Kullback-Leibler divergence of the shares from the model's, in bits."""
    occurs = shares > 0
    return float((shares[occurs] * np.log2(shares[occurs] / model[occurs])).sum())
