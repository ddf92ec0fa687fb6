"""Areas under curves with each fold left out, from the histogram of all folds together.

Each fold's bins lie inside bins of that histogram, so leaving the fold out only takes weight away.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Bools, Floats, Ints
from ..kernels.bins import HIGH, LOW, NEGATIVE, POSITIVE
from ..kernels.positive_bins import search_runs, sums_above
from ..kernels.runs import cells_of_runs, rows_of_runs, run_starts, starts_of_sizes, totals_by
from ..metrics.ranking.areas import RocAuc
from ..metrics.ranking.base import AreaMetric
from ..results.summary import Summary
from ..statistics.bin_store import Histograms
from ..statistics.histogram import ScoreHistogram
from ..statistics.positive_bins import PositiveBins

_BINS_AT_ONCE = 2**15

# Subtracting a fold loses too many digits if less than this share of the pairs is left.
_MIN_SHARE_LEFT = 1e-3


class _FoldBins(NamedTuple):
    """The bins of all folds, by fold and then by cell, placed among the pooled positive bins.

    A cell is one site and column. Each pair of a fold and a cell is a run of bins.
    """

    n_folds: int
    starts: Ints  # Of the runs.
    runs: Ints  # The run of each bin.
    positive: Floats
    negative: Floats
    n_at_or_below: Ints  # How many pooled positive bins it is not below, with earlier cells' too.
    is_inside: Bools  # Whether it lies in the last of those.


def areas_without_each_fold(
    metric: AreaMetric, folds: Summary, whole: Summary, n_folds: int
) -> Floats:
    """Return the metric's replicates, as (site, fold) or (site, fold, class)."""
    pooled = whole.statistic(ScoreHistogram)
    histograms = pooled.histograms()
    positives = PositiveBins.of(histograms.starts, histograms.bins, not pooled.weighted)
    fold_bins = _place_folds(folds.statistic(ScoreHistogram), n_folds, histograms, positives)

    positive_left = _totals_of_other_folds(fold_bins, fold_bins.positive)
    areas = None
    if isinstance(metric, RocAuc) and metric.max_fpr in (None, 1):
        areas = _whole_roc_areas(fold_bins, positives, positive_left)
    if areas is None:
        replicates = _without_each_fold(fold_bins, positives)
        areas = np.concatenate([metric._area(bins).value for bins in replicates])

    def by_slot(by_fold_and_cell: Floats) -> Floats:
        by_site = by_fold_and_cell.reshape(n_folds, -1, pooled.width).swapaxes(0, 1)
        return by_site.reshape(-1, pooled.width)

    estimates = np.broadcast_to(by_slot(areas), (3, len(folds.counts), pooled.width))
    data = metric._from_areas(whole.schema, estimates, by_slot(positive_left)).data
    return data.reshape(-1, n_folds, *data.shape[1:])


def _place_folds(
    folds: ScoreHistogram, n_folds: int, pooled: Histograms, positives: PositiveBins
) -> _FoldBins:
    starts, bins, levels = folds.histograms()
    by_fold = np.arange(len(levels)).reshape(-1, n_folds, folds.width).swapaxes(0, 1).ravel()
    if len(pooled.levels) > 1:
        rows, sizes = rows_of_runs(starts, by_fold)
        starts, bins = starts_of_sizes(sizes), bins.take(rows, axis=0)
    runs = cells_of_runs(starts)
    cells = runs % len(pooled.levels)

    pooled_bins = pooled.bins.compress(pooled.bins[:, POSITIVE] > 0, axis=0)
    lows, highs = pooled_bins[:, LOW].copy(), pooled_bins[:, HIGH]
    n_at_or_below = search_runs.run(lows, positives.starts, cells, bins[:, LOW].copy())
    high_of_last = np.append(-np.inf, highs).take(n_at_or_below)
    is_inside = (bins[:, LOW] <= high_of_last) & (n_at_or_below > positives.starts.take(cells))
    positive, negative = bins[:, POSITIVE].copy(), bins[:, NEGATIVE].copy()
    return _FoldBins(n_folds, starts, runs, positive, negative, n_at_or_below, is_inside)


def _totals_of_other_folds(folds: _FoldBins, weights: Floats) -> Floats:
    """Return, by (fold, cell), the weight in all other folds. It is exactly 0 if they have none."""
    totals = totals_by(folds.runs, weights, len(folds.starts) - 1).reshape(folds.n_folds, -1)
    others = np.zeros_like(totals)
    others[1:] = totals[:-1].cumsum(axis=0)
    others[:-1] += totals[:0:-1].cumsum(axis=0)[::-1]
    return others


def _whole_roc_areas(
    folds: _FoldBins, pooled: PositiveBins, positive_left: Floats
) -> Floats | None:
    """Return the AUC by (fold, cell) in one pass, or None if rounding would spoil it.

    The AUC counts pairs of a positive and a negative. Without a fold, the pairs in the wrong order
    are all of those, less those with a positive of the fold, less those with a negative of it, plus
    those with both. All weights here are shares of their cell's positives or negatives.
    """
    negative_left = _totals_of_other_folds(folds, folds.negative)
    share_left = (positive_left / pooled.total_positive) * (negative_left / pooled.total_negative)
    if ((share_left > 0) & (share_left < _MIN_SHARE_LEFT)).any():
        return None
    n_cells, n_runs = len(pooled.total_positive), len(folds.starts) - 1
    cells = folds.runs % n_cells
    positive = folds.positive / pooled.total_positive.take(cells)
    negative = folds.negative / pooled.total_negative.take(cells)

    # The pooled shares that are in the wrong order with a positive, or a negative, of each bin.
    beats = pooled.false_positive_rates()
    wrong = pooled.mean_over_positives(beats)
    beats_positive = np.append(0.0, beats).take(folds.n_at_or_below)
    pooled_positive = pooled.positive / pooled.for_each_bin(pooled.total_positive)
    reversed_starts = len(pooled_positive) - pooled.starts[::-1]
    below = sums_above.run(pooled_positive[::-1].copy(), reversed_starts)[0][::-1]
    beaten_by_negative = np.append(0.0, below + pooled_positive).take(folds.n_at_or_below)
    beaten_by_negative -= np.append(0.0, pooled_positive / 2).take(folds.n_at_or_below) * (
        folds.is_inside
    )
    beaten_by_negative *= folds.n_at_or_below > pooled.starts.take(cells)
    with_either = positive * beats_positive + negative * beaten_by_negative

    # Bins of a fold that lie in one pooled bin are tied.
    ties = run_starts(folds.runs, folds.n_at_or_below, folds.is_inside)
    tie_of_bin = cells_of_runs(ties)
    tied_negative = totals_by(tie_of_bin, negative, len(ties) - 1)
    negative_above, _ = sums_above.run(tied_negative, ties.searchsorted(folds.starts))
    with_both = positive * (negative_above + tied_negative / 2).take(tie_of_bin)

    removed = totals_by(folds.runs, with_either - with_both, n_runs).reshape(-1, n_cells)
    areas = np.clip(1 - (wrong - removed) / share_left, 0.0, 1.0)
    return np.where(share_left > 0, areas, np.nan)


def _without_each_fold(folds: _FoldBins, pooled: PositiveBins) -> Iterator[PositiveBins]:
    """Yield the pooled positive bins with each fold left out in turn, some folds at a time."""
    n_cells, n_bins = len(pooled.total_positive), len(pooled.positive)
    negative_left = _totals_of_other_folds(folds, folds.negative)
    # Each bin of a fold is counted in the pooled bin that it is in, or else in the next one down.
    places = np.maximum(folds.n_at_or_below - 1, 0)
    is_counted = folds.n_at_or_below > pooled.starts.take(folds.runs % n_cells)
    negative_inside = folds.negative * folds.is_inside
    negative_counted = folds.negative * is_counted
    # Summed from the same terms, a total less its only fold's part is exactly 0.
    weights = folds.positive, negative_inside, negative_counted
    totals = [totals_by(places, weight, n_bins)[:n_bins] for weight in weights]

    folds_at_once = max(_BINS_AT_ONCE // max(n_bins, 1), 1)
    for first in range(0, folds.n_folds, folds_at_once):
        count = min(folds_at_once, folds.n_folds - first)
        rows = slice(folds.starts[first * n_cells], folds.starts[(first + count) * n_cells])
        targets = places[rows] + (folds.runs[rows] // n_cells - first) * n_bins
        positive, negative, negative_from_here_up = (
            _less(total, count, targets, weight[rows])
            for total, weight in zip(totals, weights, strict=True)
        )
        starts = starts_of_sizes(np.tile(np.diff(pooled.starts), count))
        positive_above, total_positive = sums_above.run(positive, starts)
        negative_above, _ = sums_above.run(negative_from_here_up, starts)
        negative_above += negative_from_here_up
        negative_above -= negative
        yield PositiveBins(
            starts,
            positive,
            negative,
            positive_above,
            negative_above,
            np.tile(pooled.is_mixed, count),
            total_positive,
            negative_left[first : first + count].ravel(),
            pooled.are_counts,
        )


def _less(total: Floats, count: int, places: Ints, weights: Floats) -> Floats:
    """Return `count` copies of the total end to end, less these weights at their places."""
    if not len(total):
        return total
    taken = totals_by(places, weights, count * len(total)).reshape(count, -1)
    return np.subtract(total, taken, out=taken).ravel()
