"""The median absolute error, from the score histogram."""

import numpy as np

from ...errors import ApproximationWarning, Remedy
from ...inputs.vocabulary import Label
from ...kernels.arrays import Floats
from ...results.summary import Summary
from ...results.values import Note, Values
from ...saving.settings import setting, with_settings
from ...statistics.base import Statistic
from ...statistics.histogram import Bins, MaxBins, ScoreHistogram
from ..base import LOOSE_BOUND, Bounded, any_in_slot
from ..ranking.base import check_max_bins
from .base import ErrorMetric

# A cumulative weight this close to the quantile, as a share of all weight, is a tie.
TIE = 1e-12
_ROUNDING = 1e-14  # The share of themselves by which the bounds are widened.


@with_settings
class MedianAbsoluteError(ErrorMetric, Bounded):
    """The median of `|y_true - y_pred|`: exact up to `max_bins` distinct errors, then bounded.

    max_bins: how many distinct errors to keep before neighbours merge; None keeps them all.

    >>> MedianAbsoluteError().update([0, 0, 0], [1, 2, 90]).compute()
    2.0
    """

    max_bins: MaxBins = setting(default="auto", check=check_max_bins)

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (ScoreHistogram(self.max_bins, "errors"),)

    def _evaluate(self, summary: Summary) -> Values:
        histogram = summary.statistic(ScoreHistogram)
        by_output = np.array([quantile(bins, 0.5) for bins in histogram]).T
        value, low, high = self._over_outputs(by_output.reshape(3, -1, histogram.width), summary)
        names = self._value_names(summary.schema)
        return self._noting_undefined(bounded_quantiles(value, low, high, names))


def bounded_quantiles(
    value: Floats, low: Floats, high: Floats, names: list[Label] | None = None
) -> Values:
    """Return each slot's quantiles with their bounds, and a note where those are far apart."""
    is_loose = any_in_slot(np.maximum(value - low, high - value) > LOOSE_BOUND * np.abs(value))
    text = f"may be off by more than {LOOSE_BOUND:.1%}"
    notes = [Note(is_loose, text, ApproximationWarning, (Remedy.MAX_BINS,))]
    padded = low - _ROUNDING * np.abs(low), high + _ROUNDING * np.abs(high)
    return Values(value, names, notes=notes, bounds=lambda: padded)


def quantile(bins: Bins, share: float) -> tuple[float, float, float]:
    """Return an estimate of the quantile at `share`, and its low and high bounds.

    Each is the mean for the two ranks on either side of `share`, which differ only at a tie.
    """
    if not len(bins.low):
        return np.nan, np.nan, np.nan
    if share in (0, 1):  # An extreme is no tie, however little it weighs.
        extreme = bins.high[-1] if share else bins.low[0]
        return extreme, extreme, extreme
    cumulative = np.cumsum(bins.positive)
    rank = share * cumulative[-1]
    # Whole weights add up exactly, so their ties are found just as NumPy finds them.
    are_whole = bins.are_counts or (cumulative[-1] < 2**53 and not (bins.positive % 1).any())
    slack = 0.0 if are_whole else TIE * cumulative[-1]
    ranks = cumulative.searchsorted(rank - slack), cumulative.searchsorted(rank + slack, "right")
    two_bins = np.minimum(ranks, len(cumulative) - 1)
    low, high = bins.low[two_bins], bins.high[two_bins]
    fraction = np.clip(1 - (cumulative[two_bins] - rank) / bins.positive[two_bins], 0.0, 1.0)
    return (low + fraction * (high - low)).mean(), low.mean(), high.mean()
