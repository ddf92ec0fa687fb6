"""Regression metrics."""

import math
from collections.abc import Sequence

import numpy as np

from ..errors import Remedy
from ..inputs.ranges import Domain, above
from ..kernels.arrays import Floats
from ..results.summary import Summary
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.base import Statistic
from ..statistics.moments import Moments
from ..statistics.sums import Errors, MeanOf
from .regression_base import (
    SMALLEST_SPREAD,
    ErrorMetric,
    ExplainedShare,
    RegressionMetric,
    check_multioutput,
)


class MeanSquaredError(ErrorMetric):
    """The mean of `(y_true - y_pred) ** 2`.

    >>> MeanSquaredError().update([1, 2], [1, 5]).compute()
    4.5
    """

    needs = (Errors(),)

    def formula(self, errors: Errors) -> Floats:
        return errors.squared / errors.weight


class RootMeanSquaredError(ErrorMetric):
    """The square root of the mean squared error, taken for each output.

    >>> RootMeanSquaredError().update([0, 0], [1, 7]).compute()
    5.0
    """

    needs = (Errors(),)

    def formula(self, errors: Errors) -> Floats:
        return np.sqrt(errors.squared / errors.weight)


class MeanAbsoluteError(ErrorMetric):
    """The mean of `|y_true - y_pred|`.

    >>> MeanAbsoluteError().update([1, 2], [1, 5]).compute()
    1.5
    """

    needs = (Errors(),)

    def formula(self, errors: Errors) -> Floats:
        return errors.absolute / errors.weight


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


@with_settings
class MaxError(ErrorMetric):
    """The largest `|y_true - y_pred|`. Weights only drop the rows where they are 0.

    With several outputs it is the largest of all, unless `multioutput` says otherwise.

    >>> MaxError().update([1, 2], [2, -1]).compute()
    3.0
    """

    multioutput: str | Sequence[float] = setting(
        default="max", check=checks.allowing(check_multioutput, "max")
    )

    needs = (Moments("error"),)
    _has_interval = False

    def formula(self, error: Moments) -> Floats:
        return np.where(error.weight > 0, np.maximum(abs(error.lowest), abs(error.highest)), np.nan)

    def _over_outputs(self, by_output: Floats, summary: Summary) -> Floats:
        if self.multioutput == "max":
            return np.asarray(np.fmax.reduce(by_output, axis=-1))
        return super()._over_outputs(by_output, summary)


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


class _MeanOfTerm(ErrorMetric):
    def formula(self, terms: MeanOf) -> Floats:
        return terms.mean


def _percentage_error(truth: Floats, pred: Floats) -> Floats:
    return np.abs(truth - pred) / np.maximum(np.abs(truth), np.finfo(np.float64).eps)


class MeanAbsolutePercentageError(_MeanOfTerm):
    """The mean of `|y_true - y_pred| / max(|y_true|, eps)`, as a fraction: 0.25 is 25%.

    >>> MeanAbsolutePercentageError().update([2, 4], [1, 4]).compute()
    0.25
    """

    needs = (MeanOf(_percentage_error),)


def _squared_log_error(truth: Floats, pred: Floats) -> Floats:
    gap: Floats = np.log1p(truth) - np.log1p(pred)
    return gap * gap


class MeanSquaredLogError(_MeanOfTerm):
    """The mean of `(log(1 + y_true) - log(1 + y_pred)) ** 2`, for values above -1.

    >>> round(MeanSquaredLogError().update([0], [1]).compute(), 4)
    0.4805
    """

    needs = (MeanOf(_squared_log_error),)

    def _domains(self) -> tuple[Domain, ...]:
        remedy = "A log error needs values above -1.", Remedy.CLIP_OR_MASK
        return tuple(
            Domain(own, above(-1), "values of -1 or less", remedy) for own in ("y_true", "y_pred")
        )


class RootMeanSquaredLogError(MeanSquaredLogError):
    """The square root of the mean squared log error, taken for each output.

    >>> round(RootMeanSquaredLogError().update([0], [1]).compute(), 4)
    0.6931
    """

    def formula(self, terms: MeanOf) -> Floats:
        return np.sqrt(terms.mean)


def _pinball_loss(truth: Floats, pred: Floats, alpha: float) -> Floats:
    return np.maximum(alpha * (truth - pred), (1 - alpha) * (pred - truth))


@with_settings
class MeanPinballLoss(_MeanOfTerm):
    """The loss of a forecast of the `alpha` quantile.

    >>> MeanPinballLoss(alpha=0.75).update([4, 0], [0, 4]).compute()
    2.0
    """

    alpha: float = setting(default=0.5, check=checks.fraction)

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (MeanOf(_pinball_loss, (self.alpha,)),)


def _tweedie_deviance(truth: Floats, pred: Floats, power: float) -> Floats:
    if power == 0:
        return np.square(truth - pred)
    if power == 1:
        return 2 * (np.where(truth > 0, truth * np.log(truth / pred), 0.0) - truth + pred)
    if power == 2:
        return 2 * (np.log(pred / truth) + truth / pred - 1)
    one, two = 1 - power, 2 - power
    return 2 * (
        np.maximum(truth, 0) ** two / (one * two) - truth * pred**one / one + pred**two / two
    )


@with_settings
class MeanTweedieDeviance(_MeanOfTerm):
    """The Tweedie deviance: `power` 0 is the squared error, 1 is Poisson's and 2 is Gamma's.

    >>> MeanTweedieDeviance(power=1).update([0, 2], [1, 2]).compute()
    1.0
    """

    power: float = setting(
        default=0.0,
        check=checks.number(
            "0 or less, or 1 or more", lambda p: math.isfinite(p) and not 0 < p < 1
        ),
    )

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (MeanOf(_tweedie_deviance, (self.power,)),)

    def _domains(self) -> tuple[Domain, ...]:
        remedy = f"They have no deviance at power={self.power:g}.", Remedy.CLIP_OR_MASK
        pred = Domain("y_pred", above(0), "values of 0 or less", remedy)
        if self.power < 1:
            return (pred,) if self.power else ()
        if self.power < 2:
            return pred, Domain("y_true", 0, "negative values", remedy)
        return pred, pred._replace(argument="y_true")
