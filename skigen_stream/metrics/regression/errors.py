"""The size of the errors."""

from typing import Literal

import numpy as np

from ...errors import Remedy
from ...inputs.constraints import ArgumentConstraint, Constraint, above
from ...kernels.arrays import Floats
from ...results.summary import Summary
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.moments import Moments
from ...statistics.sums import Errors, MeanOf
from .base import (
    ErrorMetric,
    MeanOfTerm,
    Multioutput,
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


@with_settings
class MaxError(ErrorMetric):
    """The largest `|y_true - y_pred|`. Weights only drop the rows where they are 0.

    multioutput: "max" for the largest of all, "uniform_average", "raw_values", or weights.

    >>> MaxError().update([1, 2], [2, -1]).compute()
    3.0
    """

    multioutput: Multioutput | Literal["max"] = setting(  # type: ignore[assignment]
        default="max", check=checks.allowing(check_multioutput, "max")
    )

    needs = (Moments("error"),)
    _has_interval, _is_number = False, True

    def formula(self, error: Moments) -> Floats:
        return np.where(error.weight > 0, np.maximum(abs(error.lowest), abs(error.highest)), np.nan)

    def _over_outputs(self, by_output: Floats, summary: Summary) -> Floats:
        if self.multioutput == "max":
            return np.asarray(np.fmax.reduce(by_output, axis=-1))
        return super()._over_outputs(by_output, summary)


def _percentage_error(truth: Floats, pred: Floats) -> Floats:
    return np.abs(truth - pred) / np.maximum(np.abs(truth), np.finfo(np.float64).eps)


class MeanAbsolutePercentageError(MeanOfTerm):
    """The mean of `|y_true - y_pred| / max(|y_true|, eps)`, as a fraction: 0.25 is 25%.

    >>> MeanAbsolutePercentageError().update([2, 4], [1, 4]).compute()
    0.25
    """

    needs = (MeanOf(_percentage_error),)


def _squared_log_error(truth: Floats, pred: Floats) -> Floats:
    gap: Floats = np.log1p(truth) - np.log1p(pred)
    return gap * gap


class MeanSquaredLogError(MeanOfTerm):
    """The mean of `(log(1 + y_true) - log(1 + y_pred)) ** 2`, for values above -1.

    >>> round(MeanSquaredLogError().update([0], [1]).compute(), 4)
    0.4805
    """

    needs = (MeanOf(_squared_log_error),)

    def _constraints(self) -> tuple[ArgumentConstraint, ...]:
        remedy = "A log error needs values above -1.", Remedy.CLIP_OR_MASK
        has_log = Constraint("values of -1 or less", remedy, lowest=above(-1))
        return ArgumentConstraint("y_true", has_log), ArgumentConstraint("y_pred", has_log)


class RootMeanSquaredLogError(MeanSquaredLogError):
    """The square root of the mean squared log error, taken for each output.

    >>> round(RootMeanSquaredLogError().update([0], [1]).compute(), 4)
    0.6931
    """

    def formula(self, terms: MeanOf) -> Floats:
        return np.sqrt(terms.mean)
