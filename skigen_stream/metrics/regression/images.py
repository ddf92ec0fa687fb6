"""How close images are to their originals."""

import math

import numpy as np

from ...kernels.arrays import Floats
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.sums import Errors
from .base import RegressionMetric


@with_settings
class PeakSignalNoiseRatio(RegressionMetric):
    """`10 * log10(data_range ** 2 / MSE)` over all pixels, in decibels; infinite without an error.

    Papers usually report the mean of each image's value, which `Averaged` gives.

    data_range: the distance from the lowest possible value to the highest, such as 1 or 255.

    >>> PeakSignalNoiseRatio(100).update([[50, 60]], [[51, 59]]).compute()
    40.0
    """

    data_range: float = setting(
        check=checks.number("a number above 0", lambda width: 0 < width < math.inf), kw_only=False
    )
    flatten: bool = setting(default=True, check=checks.flag)

    needs = (Errors(),)
    _undefined_when = "the images are equal, or an output has no rows"

    @property
    def higher_is_better(self) -> bool | None:
        return True

    def formula(self, errors: Errors) -> Floats:
        log_error: Floats = np.log10(errors.squared / errors.weight)
        return 20 * math.log10(self.data_range) - 10 * log_error
