"""Metrics of forecasts."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from ...inputs.forecast_readers import BandReader, QuantileReader, ScaledReader, pinball_loss
from ...inputs.reader import Reader
from ...inputs.rows import Schema
from ...kernels.arrays import Floats
from ...results.summary import Summary
from ...results.values import Values
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.base import Statistic
from ...statistics.moments import Moments
from ...statistics.sums import Errors, MeanOf, target
from ..base import Metric
from .base import ErrorMetric, MeanOfTerm, RegressionMetric


class MeanError(RegressionMetric):
    """The bias: the mean of `y_pred - y_true`.

    >>> MeanError().update([1, 2], [0, 5]).compute()
    1.0
    """

    needs = (Moments("error"),)
    higher_is_better = None
    _undefined_when = ErrorMetric._undefined_when

    def formula(self, error: Moments) -> Floats:
        return np.where(error.weight > 0, 0.0 - error.mean, np.nan)


def _size_of_truth(truth: Floats, pred: Floats) -> Floats:
    return np.abs(truth)


class WeightedAbsolutePercentageError(ErrorMetric):
    """The sum of `|y_true - y_pred|` over that of `|y_true|`, as a fraction.

    >>> WeightedAbsolutePercentageError().update([0, 10], [0, 30]).compute()
    2.0
    """

    needs = (Errors(), MeanOf(_size_of_truth))
    _undefined_when = "the truth is all 0"

    def formula(self, errors: Errors, truth: MeanOf) -> Floats:
        return np.where(truth.total > 0, errors.absolute / truth.total, np.nan)


def _symmetric_error(truth: Floats, pred: Floats) -> Floats:
    return np.where(truth == pred, 0.0, 2 * np.abs(truth - pred) / (np.abs(truth) + np.abs(pred)))


class SymmetricMeanAbsolutePercentageError(MeanOfTerm):
    """The mean of `2 |y_true - y_pred| / (|y_true| + |y_pred|)`, from 0 to 2. 0 / 0 counts as 0.

    >>> SymmetricMeanAbsolutePercentageError().update([0, 10], [0, 30]).compute()
    0.5
    """

    needs = (MeanOf(_symmetric_error),)
    _limits = (0.0, 2.0)


class MeanAbsoluteScaledError(ErrorMetric):
    """The mean of `|y_true - y_pred| / scale`, from `update(..., scale=)`.

    A row's scale is usually the mean absolute error of a naive forecast over its series' history.

    >>> MeanAbsoluteScaledError().update([10, 10], [12, 16], scale=[4, 4]).compute()
    1.0
    """

    needs = (MeanOf(target), MeanOf())
    _undefined_when = "a scale is 0, as a constant history gives. Drop such rows with mask"

    def _reader(self) -> Reader:
        return self._reader_of(ScaledReader)

    def formula(self, errors: MeanOf, unscaled: MeanOf) -> Floats:
        return np.where(unscaled.total > 0, np.nan, errors.mean)


class IntervalCoverage(Metric):
    """The share of truths that lie between the two columns of `y_pred`, low and high, or on one.

    >>> IntervalCoverage().update([1, 5], [[0, 1], [2, 4]]).compute()
    0.5
    """

    _result: ClassVar[float]

    needs = (MeanOf(by_output=False),)
    higher_is_better = None  # It should be near the level that the intervals claim.
    _limits = (0.0, 1.0)

    def _reader(self) -> Reader:
        return self._reader_of(BandReader)

    def _evaluate(self, summary: Summary) -> Values:
        return Values(summary.statistics[0].mean)


def _quantiles(value: Any) -> float | tuple[float, ...]:
    if isinstance(value, int | float):
        return float(checks.fraction(value))
    listed = tuple(map(checks.fraction, checks.items(value)))
    checks.require(0 < len(listed) == len(set(listed)), "a number, or a list of distinct ones")
    return listed


@with_settings
class MeanPinballLoss(MeanOfTerm):
    """The loss of a forecast of a quantile.

    alpha: the quantile. With a list, `y_pred` has a column for each, and they count as outputs.

    >>> MeanPinballLoss(alpha=0.75).update([4, 0], [0, 4]).compute()
    2.0
    """

    alpha: float | Sequence[float] = setting(default=0.5, check=_quantiles)

    _limits = (0.0, math.inf)

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (MeanOf() if isinstance(self.alpha, tuple) else MeanOf(pinball_loss, (self.alpha,)),)

    def _reader(self) -> Reader:
        return (
            self._reader_of(QuantileReader) if isinstance(self.alpha, tuple) else super()._reader()
        )

    def _value_names(self, schema: Schema) -> list[Any] | None:
        names = super()._value_names(schema)
        return list(self.alpha) if names and isinstance(self.alpha, tuple) else names
