"""Student's t distribution."""

import math
from functools import lru_cache


def two_tails(t: float, freedom: float) -> float:
    """The probability that `|T|` is at least `|t|`; NaN without any freedom."""
    if not freedom >= 1 or math.isnan(t):
        return math.nan
    if not 1e-150 < abs(t) < 1e150:
        return float(abs(t) < 1)
    inner, outer, half = t * t / (freedom + t * t), freedom / (freedom + t * t), freedom / 2
    if outer < (half + 1) / (half + 2.5):
        return _incomplete_beta(half, 0.5, outer, inner)
    return 1 - _incomplete_beta(0.5, half, inner, outer)


@lru_cache(maxsize=4096)
def critical_value(level: float, freedom: int) -> float:
    """The t for which `|T| <= t` has probability `level`; NaN without any freedom."""
    if freedom < 1:
        return math.nan
    low, high = 0.0, math.pi / 2
    for _ in range(52):
        middle = (low + high) / 2
        is_short = two_tails(math.tan(middle), freedom) > 1 - level
        low, high = (middle, high) if is_short else (low, middle)
    return math.tan(low)


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """Regularised, by its hypergeometric series, whose terms are all positive. `rest` is 1 - x."""
    term = total = 1.0
    step = 0
    while term > 1e-17 * total:
        term *= (a + b + step) / (a + 1 + step) * x
        total, step = total + term, step + 1
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return total * math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / a
