"""The extremes, the total and the quantiles of values that have no truth."""

import numpy as np

from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.base import Statistic
from ..statistics.histogram import MaxBins, ScoreHistogram
from ..statistics.moments import Moments
from ..statistics.sums import MeanOf
from .base import Bounded
from .ranking.base import check_max_bins
from .regression.median import bounded_quantiles, quantile
from .value_base import ValueMetric

_check_share = checks.number(
    "a share from 0 to 1, such as 0.95 for the 95th percentile", lambda value: 0 <= value <= 1
)


class _Extreme(ValueMetric):
    """A sample says nothing of the values beyond its own, so an extreme has no interval."""

    needs = (Moments(),)
    _has_interval = False
    _is_number = True


class Min(_Extreme):
    """The lowest value: `update(values)`. Weights do not change it, but 0 drops a row.

    >>> Min().update([3, -1, 2]).compute()
    -1.0
    """

    def _evaluate(self, summary: Summary) -> Values:
        return Values(summary.statistic(Moments).lowest[:, 0].copy())


class Max(_Extreme):
    """The highest value: `update(values)`. Weights do not change it, but 0 drops a row.

    >>> Max().update([3, -1, 2]).compute()
    3.0
    """

    def _evaluate(self, summary: Summary) -> Values:
        return Values(summary.statistic(Moments).highest[:, 0].copy())


class Sum(ValueMetric):
    """The total of the values, each times its weight: `update(values)`.

    >>> Sum().update([3, -1, 2], sample_weight=[1, 1, 2]).compute()
    6.0
    """

    needs = (MeanOf(by_output=False),)
    _is_sum = True

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(summary.statistic(MeanOf).total))


@with_settings
class Quantile(ValueMetric, Bounded):
    """NumPy's "averaged_inverted_cdf" quantile: exact up to `max_bins` distinct values.

    q: the share of the weight that lies below it, from 0 to 1.
    max_bins: how many distinct values to keep before neighbours merge; None keeps them all.

    >>> Quantile(0.75).update([10, 20, 30, 40]).compute_flat()
    {'quantile_0.75': 35.0}
    """

    q: float = setting(check=_check_share, kw_only=False)
    max_bins: MaxBins = setting(default="auto", check=check_max_bins)

    _is_number = True

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (ScoreHistogram(self.max_bins, "truth"),)

    @property
    def _has_interval(self) -> bool:  # type: ignore[override]
        return 0 < self.q < 1

    def _own_name(self) -> str:
        return f"{self._default_name()}_{self.q:.15g}"

    def _evaluate(self, summary: Summary) -> Values:
        histograms = summary.statistic(ScoreHistogram)
        value, low, high = np.array([quantile(bins, self.q) for bins in histograms]).T
        return bounded_quantiles(value, low, high)
