"""Gives numbers as many digits as their intervals warrant."""

import math

_WIDTH_DIGITS = 2  # The significant digits that half an interval's width keeps.
_PLAIN_DIGITS = 4  # Those of a number without an interval.
_MAX_DECIMALS = 8  # Smaller numbers get an exponent,
_LARGEST_IN_FULL = 1e12  # and so do larger ones.


def rounded(value: float, low: float = math.nan, high: float = math.nan) -> str:
    """Return a number to the decimal place that suits the interval from `low` to `high`.

    >>> rounded(0.0084085, 0.000807, 0.01601), rounded(12345.678), rounded(2 / 3)
    ('0.0084', '12346', '0.6667')
    """
    if math.isnan(value):
        return "undefined"
    if math.isinf(value):
        return str(value)
    half_width = high / 2 - low / 2
    if 0 < half_width < math.inf:
        decimals = _decimals_for(half_width, _WIDTH_DIGITS)
    else:
        decimals = _decimals_for(value or 1.0, _PLAIN_DIGITS)
    if value == 0:
        return f"{0:.{min(max(decimals, 0), _MAX_DECIMALS)}f}"
    # Rounding to 0 would hide on which side of 0 an interval ends.
    if round(value, max(decimals, 0)) == 0:
        return f"{value:.1g}"
    if decimals > _MAX_DECIMALS or abs(value) >= _LARGEST_IN_FULL:
        n_digits = min(max(decimals - _decimals_for(value, 1), 0), 15)
        return f"{value:.{n_digits}e}"
    return f"{value:.{max(decimals, 0)}f}"


def rounded_interval(low: float, high: float) -> str:
    """Return "[low, high]", or an empty string if there is no interval.

    >>> rounded_interval(0.000807, 0.01601)
    '[0.0008, 0.0160]'
    """
    return "" if math.isnan(low) else f"[{rounded(low, low, high)}, {rounded(high, low, high)}]"


def rounded_p_value(p_value: float) -> str:
    """Return a p-value to two significant digits."""
    return "undefined" if math.isnan(p_value) else f"{p_value:.2g}"


def _decimals_for(value: float, n_digits: int) -> int:
    """Return how many decimals show this many significant digits; below 0 for large numbers."""
    return n_digits - 1 - math.floor(math.log10(abs(value)))
