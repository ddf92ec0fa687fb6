"""Quantiles of Student's t distribution, for whole degrees of freedom."""

import math
from functools import lru_cache


@lru_cache(maxsize=1024)
def critical_value(level: float, freedom: int) -> float:
    """The t for which `|T| <= t` has probability `level`; NaN without any freedom."""
    if freedom < 1:
        return math.nan
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if _central_mass(middle, freedom) < level else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def _central_mass(angle: float, freedom: int) -> float:
    """The probability that `|T| <= sqrt(freedom) tan(angle)`, which is a finite series."""
    cosine, is_odd = math.cos(angle), freedom % 2
    term, series = cosine**is_odd, 0.0
    for power in range(is_odd, freedom - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return (angle + series) * 2 / math.pi if is_odd else series
