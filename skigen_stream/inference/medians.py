"""Woodruff's interval for a median, for which the jackknife itself fails.

It jackknifes the share of the weight that lies below the median, and reads the interval's ends off
the quantiles at the ends of that share's interval.
"""

import math

import numpy as np

from ..kernels.arrays import Floats
from ..metrics.regression.median import MedianAbsoluteError, quantile
from ..results.summary import Summary
from ..results.values import Values
from ..statistics.histogram import ScoreHistogram
from .confidence import Confidence
from .jackknife import Replicates, pool_consecutive


def woodruff(
    metric: MedianAbsoluteError, folds: Summary, n_folds: int, confidence: Confidence
) -> tuple[Replicates, Floats, Floats]:
    """Return replicates that follow the slope of the quantiles, and the low and high ends."""
    n_outputs = folds.schema.width
    whole = pool_consecutive(folds, n_folds)
    histograms = list(whole.statistic(ScoreHistogram))
    values = metric._evaluate(whole)

    def quantiles(shares: Floats) -> Floats:
        """Return, for each (site, output), its quantile at its own share."""
        clipped = np.clip(shares, 0.0, 1.0).ravel().tolist()
        estimates = [
            math.nan if math.isnan(share) else quantile(bins, share)[0]
            for bins, share in zip(histograms, clipped, strict=True)
        ]
        return np.reshape(estimates, (-1, n_outputs))

    medians = quantiles(np.full(len(histograms), 0.5))
    occupied = folds.counts.reshape(-1, n_folds) > 0
    ranks = Replicates(Values(medians), whole, _shares_below(medians, folds, n_folds), occupied)
    margins = confidence.critical_values(ranks.n_folds - 1, ranks.n_rows) * ranks.standard_error()
    low = quantiles(0.5 - margins)
    high = quantiles(0.5 + margins)

    slopes = np.where(margins == 0, 0.0, (high - low) / (2 * margins))
    by_output = medians[:, None] - slopes[:, None] * ranks.deviations()
    replicates = Replicates(values, whole, metric._over_outputs(by_output, whole), occupied)
    return replicates, metric._over_outputs(low, whole), metric._over_outputs(high, whole)


def _shares_below(medians: Floats, folds: Summary, n_folds: int) -> Floats:
    """Return, by (site, fold, output), the other folds' share of weight up to the site's median."""
    histograms = folds.statistic(ScoreHistogram)
    weights = [
        (bins.positive[bins.low <= median].sum(), bins.positive.sum())
        for bins, median in zip(histograms, medians.repeat(n_folds, axis=0).ravel(), strict=True)
    ]
    by_fold = np.array(weights).T.reshape(2, -1, n_folds, folds.schema.width)
    below, total = by_fold.sum(axis=2, keepdims=True) - by_fold
    return np.asarray(below / total)
