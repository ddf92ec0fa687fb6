"""How much of the truth's variation the predictions explain."""

import numpy as np

from ...kernels.arrays import Floats
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.moments import Moments
from ...statistics.sums import Errors
from .base import SMALLEST_SPREAD, ExplainedShare, RegressionMetric


class R2Score(ExplainedShare):
    """One minus the squared error over the squared deviation of the truth from its mean.

    >>> R2Score().update([1, 2, 3], [1, 2, 4]).compute()
    0.5
    """

    needs = (Moments(), Errors())
    _undefined_when = "it needs two or more rows, and a truth that varies by more than 1e-140"

    def formula(self, truth: Moments, errors: Errors) -> Floats:
        return np.where(errors.count < 2, np.nan, self._explained(errors.squared, truth))


@with_settings
class AdjustedR2Score(R2Score):
    """`1 - (1 - R2) (n - 1) / (n - n_features - 1)`, where n counts rows, not weight.

    n_features: how many predictors the model has, without its intercept.

    >>> round(AdjustedR2Score(1).update([1, 2, 3, 4], [1, 2, 3, 5]).compute(), 12)
    0.7
    """

    n_features: int = setting(check=checks.whole_number(0), kw_only=False)

    _undefined_when = "it needs more than n_features + 1 rows, and a truth that varies"

    def formula(self, truth: Moments, errors: Errors) -> Floats:
        freedom = errors.count - self.n_features - 1
        adjusted = 1 - (1 - super().formula(truth, errors)) * (errors.count - 1) / freedom
        return np.where(freedom > 0, adjusted, np.nan)


class ExplainedVariance(ExplainedShare):
    """One minus the variance of the errors over that of the truth: R2, forgiving a constant bias.

    >>> ExplainedVariance().update([1, 2, 3], [11, 12, 13]).compute()
    1.0
    """

    needs = (Moments(), Moments("error"))
    _undefined_when = "it needs a truth that varies by more than 1e-140"

    def formula(self, truth: Moments, error: Moments) -> Floats:
        return self._explained(error.spread, truth)


class PearsonCorrelation(RegressionMetric):
    """The linear correlation of truth and prediction.

    >>> PearsonCorrelation().update([1, 2, 3], [30, 10, 20]).compute()
    -0.5
    """

    needs = (Moments(), Moments("pred"), Moments("truth", "pred"))
    higher_is_better = True
    _limits = (-1.0, 1.0)
    _scale = "fisher"
    _undefined_when = "both the truth and the prediction must vary, by more than 1e-140"

    def formula(self, truth: Moments, pred: Moments, both: Moments) -> Floats:
        correlation = both.spread / truth.spread * np.sqrt(truth.spread) / np.sqrt(pred.spread)
        varies = np.minimum(truth.spread, pred.spread) >= SMALLEST_SPREAD
        return np.where(varies, np.clip(correlation, -1.0, 1.0), np.nan)
