"""The share of a loss that the predictions explain, beside the best constant."""

import numpy as np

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
from .forecasts import pinball_loss


def _potential(truth: Floats, pred: Floats, power: float) -> Floats:
    """Return the convex function of the truth of which the deviance is the Bregman divergence.

    Its mean, less its value at the mean truth, is the deviance of always predicting that mean. So
    one pass gives that deviance, though the mean is only known at the end.
    """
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
    _limits = (-np.inf, 1.0)
    _scale = "linear"
    _undefined_when = "it needs a truth that varies, and whose mean has a deviance"

    @property
    def needs(self) -> tuple[Statistic, ...]:
        if self.power == 0:
            return (*super().needs, Moments())
        return (*super().needs, Moments(), MeanOf(_potential, (self.power,)))

    def formula(self, deviance: MeanOf, truth: Moments, potential: MeanOf | None = None) -> Floats:
        if potential is None:
            null_deviance = truth.spread / truth.weight
        else:
            null_deviance = potential.mean - _potential(truth.mean, truth.mean, self.power)
        mean_has_deviance = (truth.mean > 0) | (self.power == 0)
        is_defined = ~truth.constant & (null_deviance > 0) & mean_has_deviance
        return np.where(is_defined, 1 - deviance.mean / null_deviance, np.nan)


@with_settings
class _D2OfQuantile(RegressionMetric, Bounded):
    """One minus the pinball loss over the null loss: that of always predicting a quantile.

    max_bins: results are exact up to this many distinct truths, and then bounded.
    """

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

    def _null_loss(self, bins: Bins) -> tuple[Floats, Floats]:
        """Return the null loss with each bin's rows at its middle, and the most it can be off."""
        alpha, weights = self._alpha, bins.positive
        half_widths = (bins.high - bins.low) / 2
        middles = bins.low + half_widths
        cumulative = weights.cumsum(axis=-1)
        # The quantile lies in this bin, wherever the rows are within their bins.
        quantile_bin = (cumulative >= alpha * cumulative[..., -1:]).argmax(axis=-1)[..., None]
        losses = pinball_loss(middles, np.take_along_axis(middles, quantile_bin, -1), alpha)
        # The loss has the slope alpha above the quantile, and 1 - alpha below it.
        offsets = np.arange(middles.shape[-1]) - quantile_bin
        slopes = np.maximum((offsets >= 0) * alpha, (offsets <= 0) * (1 - alpha))
        return (losses * weights).sum(axis=-1), (half_widths * slopes * weights).sum(axis=-1)

    def _evaluate(self, summary: Summary) -> Values:
        loss = summary.statistic(MeanOf)
        null, slack = summary.statistic(ScoreHistogram, 1).map(self._null_loss, 2)
        null_low, null_high = np.maximum(null - slack, 0.0), null + slack
        scores = 1 - loss.total / np.array([null, null_low, null_high])
        scores = np.where(loss.total == 0, 1.0, scores)
        scores = np.where((null_high == 0) & (loss.total > 0), 0.0, scores)
        is_defined = (summary.counts[:, None] > 1) & (loss.weight > 0)
        value, low, high = self._over_outputs(np.where(is_defined, scores, np.nan), summary)
        notes = [loose_note(np.maximum(value - low, high - value) > LOOSE_BOUND)]
        margin = 1e-13 * np.maximum(np.abs(value), 1.0)
        values = Values(value, self._value_names(summary.schema), notes=notes)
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
