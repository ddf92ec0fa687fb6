"""Student's t distribution."""

import math
from functools import lru_cache


def two_tails(t: float, freedom: float) -> float:
    """Return the probability that `|T|` is at least `|t|`, or NaN without a degree of freedom."""
    if not freedom >= 1 or math.isnan(t):
        return math.nan
    if not 1e-150 < abs(t) < 1e150:  # Its square would underflow or overflow.
        return float(abs(t) < 1)
    x = freedom / (freedom + t * t)
    one_minus_x = t * t / (freedom + t * t)
    half = freedom / 2
    # Of the two equal forms, take the one whose series converges faster.
    if x < (half + 1) / (half + 2.5):
        return _incomplete_beta(half, 0.5, x, one_minus_x)
    return 1 - _incomplete_beta(0.5, half, one_minus_x, x)


@lru_cache(maxsize=4096)
def critical_value(level: float, freedom: float) -> float:
    """Return the t for which `|T| <= t` has probability `level`, or NaN without any freedom."""
    if not freedom >= 1:
        return math.nan
    # Newton's method. The tails are convex, so from the left of the answer it never overshoots.
    from statistics import NormalDist  # It would add a tenth to the package's import time.

    t = -NormalDist().inv_cdf((1 - level) / 2)
    for _ in range(200):
        step = (two_tails(t, freedom) - (1 - level)) / (2 * _density(t, freedom))
        t += step
        if step <= 1e-9 * t:  # The error that is left is about the square of that.
            break
    return t


def _density(t: float, freedom: float) -> float:
    log_height = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    log_decay = (freedom + 1) / 2 * math.log1p(t * t / freedom)
    return math.exp(log_height - log_decay) / math.sqrt(freedom * math.pi)


def _incomplete_beta(a: float, b: float, x: float, one_minus_x: float) -> float:
    """Return the regularised incomplete beta function, by its hypergeometric series.

    All the terms are positive, so none cancel. The caller works out `one_minus_x`, as subtracting
    would lose digits.
    """
    term = total = 1.0
    step = 0
    while term > 1e-17 * total:
        term *= (a + b + step) / (a + 1 + step) * x
        total += term
        step += 1
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return total * math.exp(a * math.log(x) + b * math.log(one_minus_x) - log_beta) / a
