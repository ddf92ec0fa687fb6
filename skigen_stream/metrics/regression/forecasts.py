"""Metrics of forecasts."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from ...inputs.forecast_readers import BandReader, QuantileReader, ScaledReader
from ...inputs.formula import SampleFormula
from ...inputs.reader import Reader
from ...inputs.rows import Rows, Schema
from ...kernels.arrays import Array, Floats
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


class _ScaledError(SampleFormula):
    """Gives the absolute error over the scale as `truth`, and whether the scale is 0 as `pred`."""

    def apply(self, rows: Rows) -> Rows:
        assert rows.scale is not None
        errors = np.where(rows.scale > 0, np.abs(rows.truth - rows.pred) / rows.scale, 0.0)
        return rows.with_values(errors, (rows.scale == 0).astype(np.float64))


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

    def _sample_formula(self) -> SampleFormula:
        return _ScaledError()

    def formula(self, errors: MeanOf, zero_scales: MeanOf) -> Floats:
        return np.where(zero_scales.total > 0, np.nan, errors.mean)


class _IsCovered(SampleFormula):
    """Gives as `pred` whether the truth lies between the low and the high end, or on one."""

    def apply(self, rows: Rows) -> Rows:
        low, high = rows.pred.T
        is_covered = (low <= rows.truth) & (rows.truth <= high)
        return rows.with_values(rows.truth, is_covered.astype(np.float64))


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

    def _sample_formula(self) -> SampleFormula:
        return _IsCovered()

    def _evaluate(self, summary: Summary) -> Values:
        return Values(summary.statistic(MeanOf).mean)


def pinball_loss(truth: Floats, pred: Floats, alpha: float | Array) -> Floats:
    """Return the loss of each forecast of the quantile `alpha`."""
    return np.maximum(alpha * (truth - pred), (1 - alpha) * (pred - truth))


@attrs.frozen
class _PinballLosses(SampleFormula):
    """Gives the loss at each of several quantiles, as if those were outputs."""

    alpha: tuple[float, ...]

    def apply(self, rows: Rows) -> Rows:
        losses = pinball_loss(rows.truth[:, None], rows.pred, np.array(self.alpha))
        return rows.with_outputs(losses, rows.schema)


def _quantiles(value: object) -> float | tuple[float, ...]:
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
        if isinstance(self.alpha, tuple):
            return (MeanOf(),)
        return (MeanOf(pinball_loss, (self.alpha,)),)

    def _reader(self) -> Reader:
        if isinstance(self.alpha, tuple):
            return self._reader_of(QuantileReader)
        return super()._reader()

    def _sample_formula(self) -> SampleFormula | None:
        return _PinballLosses(self.alpha) if isinstance(self.alpha, tuple) else None

    def _value_names(self, schema: Schema) -> list[Any] | None:
        names = super()._value_names(schema)
        return list(self.alpha) if names and isinstance(self.alpha, tuple) else names
