"""How sure an interval or a test must be: at one look, or however often it is read."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Array, Floats
from .student import critical_value, two_tails

# With this many degrees of freedom, a confidence sequence takes the standard error as known.
_ENOUGH_FREEDOM = 63


class Confidence(NamedTuple):
    """A level, and for a confidence sequence the number of rows near which it is tightest.

    The sequence is the asymptotic one of Waudby-Smith et al. (2024), "Time-uniform central limit
    theory and asymptotic confidence sequences".
    """

    level: float
    sequential: int | None = None

    def critical_values(self, freedom: Array, n_rows: Array) -> Floats:
        """Return how many standard errors an interval reaches either way; NaN without freedom."""
        if self.sequential is None:
            distinct, positions = np.unique(freedom, return_inverse=True)
            values = np.array(
                [critical_value(self.level, degrees) for degrees in distinct.tolist()]
            )
            return values[positions].reshape(freedom.shape)
        progress = self._progress(n_rows)
        squared = 2 * (1 + 1 / progress) * np.log(np.sqrt(1 + progress) / (1 - self.level))
        degrees = _freedom_of_sequence(freedom)
        widened = degrees * np.expm1(squared / (degrees - 0.5))
        return np.sqrt(np.where(np.isinf(degrees), squared, np.minimum(widened, 1e100)))

    def p_values(self, t: Floats, freedom: Array, n_rows: Array, lowest: Array) -> Floats:
        """Return the two-sided p-values of t statistics. One look may give none below `lowest`."""
        if self.sequential is None:
            p_values = np.maximum(np.vectorize(two_tails, [float])(t, freedom), lowest)
            return np.asarray(np.fmin(p_values, 1.0))
        degrees = _freedom_of_sequence(freedom)
        squared = np.where(np.isinf(degrees), t**2, (degrees - 0.5) * np.log1p(t**2 / degrees))
        squared = np.minimum(squared, np.vectorize(_normal_score, [float])(lowest) ** 2)
        progress = self._progress(n_rows)
        p_values = np.sqrt(1 + progress) * np.exp(-squared * progress / (2 * (1 + progress)))
        return np.asarray(np.fmin(p_values, 1.0))

    def _progress(self, n_rows: Array) -> Floats:
        """Return the rows so far, on the scale that makes the sequence tightest where it should."""
        surprise = -2 * math.log(1 - self.level)
        return np.asarray(
            (surprise + math.log1p(surprise)) * n_rows / (self.sequential or 1), float
        )


def _freedom_of_sequence(freedom: Array) -> Floats:
    """Return degrees of freedom that rise smoothly to infinity, as these become enough.

    Student's t with f of them is about the normal score z with z^2 = (f - 1/2) ln(1 + t^2 / f).
    """
    degrees = 1 / np.maximum(1 / freedom - 1 / _ENOUGH_FREEDOM, 0.0)
    return np.where(freedom >= 1, degrees, np.nan)


def _normal_score(p_value: float) -> float:
    """Return the z that has this two-sided p-value."""
    from statistics import NormalDist  # It would add a tenth to the package's import time.

    return math.inf if p_value < 1e-300 else -NormalDist().inv_cdf(min(p_value, 1.0) / 2)
