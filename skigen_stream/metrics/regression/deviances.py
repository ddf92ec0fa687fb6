"""Tweedie deviances."""

import math

import numpy as np

from ...errors import Remedy
from ...inputs.constraints import ArgumentConstraint, Constraint, above, not_negative
from ...kernels.arrays import Floats
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.base import Statistic
from ...statistics.sums import MeanOf
from .base import (
    ErrorMetric,
    MeanOfTerm,
)


def _tweedie_deviance(truth: Floats, pred: Floats, power: float) -> Floats:
    if power == 0:
        return np.square(truth - pred)
    if power == 1:
        return 2 * (np.where(truth > 0, truth * np.log(truth / pred), 0.0) - truth + pred)
    if power == 2:
        return 2 * (np.log(pred / truth) + truth / pred - 1)
    truth_term = np.maximum(truth, 0) ** (2 - power) / ((1 - power) * (2 - power))
    cross_term = truth * pred ** (1 - power) / (1 - power)
    pred_term = pred ** (2 - power) / (2 - power)
    return 2 * (truth_term - cross_term + pred_term)


@with_settings
class TweedieMetric(ErrorMetric):
    """power: 0 is the squared error, 1 is Poisson's deviance and 2 is Gamma's."""

    power: float = setting(
        default=0.0,
        check=checks.number(
            "0 or less, or 1 or more", lambda p: math.isfinite(p) and not 0 < p < 1
        ),
    )

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (MeanOf(_tweedie_deviance, (self.power,)),)

    def _constraints(self) -> tuple[ArgumentConstraint, ...]:
        if self.power == 0:
            return ()
        remedy = f"They have no deviance at power={self.power:g}.", Remedy.CLIP_OR_MASK
        positive = Constraint("values of 0 or less", remedy, lowest=above(0))
        for_pred = ArgumentConstraint("y_pred", positive)
        if self.power < 0:
            return (for_pred,)
        for_truth = not_negative(*remedy) if self.power < 2 else positive
        return for_pred, ArgumentConstraint("y_true", for_truth)


class MeanTweedieDeviance(TweedieMetric, MeanOfTerm):
    """The mean Tweedie deviance.

    >>> MeanTweedieDeviance(power=1).update([0, 2], [1, 2]).compute()
    1.0
    """


@with_settings
class MeanPoissonDeviance(MeanTweedieDeviance):
    """The Tweedie deviance at `power` 1, for counts.

    >>> MeanPoissonDeviance().update([0, 2], [1, 2]).compute()
    1.0
    """

    power: float = setting(default=1.0, check=checks.number("1", lambda power: power == 1))


@with_settings
class MeanGammaDeviance(MeanTweedieDeviance):
    """The Tweedie deviance at `power` 2, for positive amounts.

    >>> MeanGammaDeviance().update([2], [2]).compute()
    0.0
    """

    power: float = setting(default=2.0, check=checks.number("2", lambda power: power == 2))
