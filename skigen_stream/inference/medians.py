"""The jackknife fails for a median. Woodruff takes it for the rank, and reads off values."""

import math

import numpy as np

from ..kernels.arrays import Floats
from ..metrics.regression.median import MedianAbsoluteError, quantile
from ..results.summary import Summary
from .jackknife import Replicates, critical_values


def woodruff(
    metric: MedianAbsoluteError, folds: Summary, n_folds: int, level: float
) -> tuple[Replicates, Floats, Floats]:
    """Replicates along the slope of the quantiles, and the interval's ends."""
    slots, width = np.arange(len(folds.counts)), folds.schema.width
    whole = folds.pooled(slots, slots // n_folds, len(slots) // n_folds)
    histograms, values = list(whole.statistics[0]), metric._evaluate(whole)

    def quantiles(shares: Floats) -> Floats:
        pairs = zip(histograms, np.clip(shares, 0.0, 1.0).ravel().tolist(), strict=True)
        found = [math.nan if math.isnan(at) else quantile(bins, at)[0] for bins, at in pairs]
        return np.reshape(found, (-1, width))

    medians = quantiles(np.full(len(histograms), 0.5))
    weights = [
        (bins.positive[bins.low <= cut].sum(), bins.positive.sum())
        for bins, cut in zip(folds.statistics[0], medians.repeat(n_folds, 0).ravel(), strict=True)
    ]
    by_fold = np.array(weights).T.reshape(2, -1, n_folds, width)
    below, total = by_fold.sum(axis=2, keepdims=True) - by_fold
    occupied = folds.counts.reshape(-1, n_folds) > 0
    ranks = Replicates(type(values)(medians), whole, below / total, occupied)
    margins = critical_values(level, ranks.n_folds - 1) * ranks.standard_error()
    low, high = quantiles(0.5 - margins), quantiles(0.5 + margins)
    slopes = np.where(margins == 0, 0.0, (high - low) / (2 * margins))
    data = metric._over_outputs(medians[:, None] - slopes[:, None] * ranks.deviations(), whole)
    ends = (metric._over_outputs(end, whole) for end in (low, high))
    return Replicates(values, whole, data, occupied), next(ends), next(ends)
