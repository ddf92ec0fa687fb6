"""Woodruff's interval for a median or another quantile, for which the jackknife itself fails.

It jackknifes the share of the weight that lies below the estimate, and reads the interval's ends
off the quantiles at the ends of that share's interval.
"""

import math

import numpy as np

from ..kernels.arrays import Floats
from ..metrics.regression.median import MedianAbsoluteError, quantile
from ..metrics.summaries import Quantile
from ..results.summary import Summary
from ..results.values import Values
from ..statistics.histogram import ScoreHistogram
from .confidence import Confidence
from .jackknife import Replicates, pool_consecutive


def woodruff(
    metric: MedianAbsoluteError | Quantile, folds: Summary, n_folds: int, confidence: Confidence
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

    def over_outputs(by_output: Floats) -> Floats:
        if isinstance(metric, Quantile):
            return by_output[..., 0]
        return metric._over_outputs(by_output, whole)

    share = metric.q if isinstance(metric, Quantile) else 0.5
    centres = quantiles(np.full(len(histograms), share))
    occupied = folds.counts.reshape(-1, n_folds) > 0
    ranks = Replicates(Values(centres), whole, _shares_below(centres, folds, n_folds), occupied)
    critical_values = confidence.critical_values(ranks.n_folds - 1, ranks.n_rows)
    margins = critical_values * ranks.standard_error()
    if isinstance(metric, Quantile):
        # In a tail, the folds may all agree only because few rows lie beyond the estimate. And an
        # end that falls beyond the lowest or highest value is unknown.
        least_margins = critical_values * np.sqrt(share * (1 - share) / ranks.n_rows)
        has_ends = np.maximum(margins, least_margins) < min(share, 1 - share)
        margins = np.where(has_ends, margins, np.nan)
    low = quantiles(share - margins)
    high = quantiles(share + margins)

    slopes = np.where(margins == 0, 0.0, (high - low) / (2 * margins))
    by_output = centres[:, None] - slopes[:, None] * ranks.deviations()
    replicates = Replicates(values, whole, over_outputs(by_output), occupied)
    return replicates, over_outputs(low), over_outputs(high)


def _shares_below(centres: Floats, folds: Summary, n_folds: int) -> Floats:
    """Return, by (site, fold, output), the other folds' share of weight up to the site's centre."""
    histograms = folds.statistic(ScoreHistogram)
    weights = [
        (bins.positive[bins.low <= centre].sum(), bins.positive.sum())
        for bins, centre in zip(histograms, centres.repeat(n_folds, axis=0).ravel(), strict=True)
    ]
    by_fold = np.array(weights).T.reshape(2, -1, n_folds, folds.schema.width)
    below, total = by_fold.sum(axis=2, keepdims=True) - by_fold
    return np.asarray(below / total)
