"""The share of a loss that the predictions explain, beside the best constant."""

import numpy as np

from ...inputs.forecast_readers import pinball_loss
from ...kernels.arrays import Floats
from ...results.summary import Summary
from ...results.values import Values
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.base import Statistic
from ...statistics.histogram import Bins, MaxBins, ScoreHistogram
from ...statistics.moments import Moments
from ...statistics.sums import MeanOf
from ..base import LOOSE_BOUND, Bounded, loose_note
from ..ranking.base import check_max_bins
from .base import RegressionMetric
from .deviances import TweedieMetric


def _potential(truth: Floats, pred: Floats, power: float) -> Floats:
    """The convex function of the truth of which the deviance is the Bregman divergence."""
    if power == 1:
        return 2 * np.where(truth > 0, truth * np.log(truth), 0.0)
    if power == 2:
        return -2 * np.log(truth)
    return 2 * np.maximum(truth, 0) ** (2 - power) / ((1 - power) * (2 - power))


class D2Tweedie(TweedieMetric):
    """One minus the Tweedie deviance over that of the mean truth. At `power` 0 it is R2.

    >>> D2Tweedie().update([1, 2, 3], [1, 2, 4]).compute()
    0.5
    """

    higher_is_better = True
    _limits, _scale = (-np.inf, 1.0), "linear"
    _undefined_when = "it needs a truth that varies, and whose mean has a deviance"

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (*super().needs, Moments(), *[MeanOf(_potential, (self.power,))] * bool(self.power))

    def formula(self, deviance: MeanOf, truth: Moments, *potential: MeanOf) -> Floats:
        null = truth.spread / truth.weight
        if potential:
            null = potential[0].mean - _potential(truth.mean, truth.mean, self.power)
        is_defined = ~truth.constant & (null > 0) & ((truth.mean > 0) | (self.power == 0))
        return np.where(is_defined, 1 - deviance.mean / null, np.nan)


@with_settings
class _D2OfQuantile(RegressionMetric, Bounded):
    """max_bins: results are exact up to this many distinct truths, and then bounded."""

    max_bins: MaxBins = setting(default="auto", check=check_max_bins)

    higher_is_better = True
    _limits = (-np.inf, 1.0)
    _undefined_when = "it needs two or more rows"

    @property
    def _alpha(self) -> float:
        return 0.5

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return MeanOf(pinball_loss, (self._alpha,)), ScoreHistogram(self.max_bins, "truth")

    def _null_loss(self, bins: Bins) -> list[Floats]:
        """With each bin's rows at its middle; and the most by which that can be off."""
        middles, reached = bins.low + (bins.high - bins.low) / 2, bins.positive.cumsum(axis=-1)
        at = (reached >= self._alpha * reached[..., -1:]).argmax(axis=-1)[..., None]
        losses = pinball_loss(middles, np.take_along_axis(middles, at, -1), self._alpha)
        side = (
            np.arange(middles.shape[-1]) - at
        )  # The quantile lies in that bin, whatever the rows.
        slack = (
            (bins.high - bins.low)
            / 2
            * np.maximum((side >= 0) * self._alpha, (side <= 0) * (1 - self._alpha))
        )
        return [(own * bins.positive).sum(axis=-1) for own in (losses, slack)]

    def _evaluate(self, summary: Summary) -> Values:
        loss, histogram = summary.statistics
        null, slack = histogram.map(self._null_loss, 2)
        nulls = np.array([null, np.maximum(null - slack, 0.0), null + slack])
        scores = np.where(loss.total == 0, 1.0, 1 - loss.total / nulls)
        scores = np.where((nulls[2] == 0) & (loss.total > 0), 0.0, scores)
        is_defined = (summary.counts[:, None] > 1) & (loss.weight > 0)
        value, low, high = self._over_outputs(np.where(is_defined, scores, np.nan), summary)
        notes = [loose_note(np.maximum(value - low, high - value) > LOOSE_BOUND)]
        margin = 1e-13 * np.maximum(np.abs(value), 1.0)
        values = Values(value, self._value_names(summary.schema), None, notes)
        values.bounds = lambda: (low - margin, high + margin)
        return self._noting_undefined(values)


class D2AbsoluteError(_D2OfQuantile):
    """One minus the absolute error over that of the median truth.

    >>> D2AbsoluteError().update([1, 2, 3], [1, 2, 4]).compute()
    0.5
    """


@with_settings
class D2Pinball(_D2OfQuantile):
    """One minus the pinball loss over that of the truth's own quantile.

    alpha: the quantile.

    >>> D2Pinball(alpha=0.75).update([1, 2, 3], [1, 2, 3]).compute()
    1.0
    """

    alpha: float = setting(default=0.5, check=checks.fraction)

    @property
    def _alpha(self) -> float:
        return self.alpha
