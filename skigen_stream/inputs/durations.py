"""Lengths of time, such as "7d": how they are read, and how they are written."""

import datetime as dt
import re
from fractions import Fraction

import numpy as np

MICROSECOND = dt.timedelta(microseconds=1)

# Microseconds in each unit in which a duration is written, from the longest down.
_UNITS = {"d": 86_400 * 10**6, "h": 3_600 * 10**6, "min": 60 * 10**6, "s": 10**6, "ms": 10**3}
_UNITS |= {"us": 1}
_SPELLINGS = {
    **_UNITS,
    **dict.fromkeys(("w", "week", "weeks"), 7 * _UNITS["d"]),
    **dict.fromkeys(("day", "days"), _UNITS["d"]),
    **dict.fromkeys(("hr", "hour", "hours"), _UNITS["h"]),
    **dict.fromkeys(("mins", "minute", "minutes"), _UNITS["min"]),
    **dict.fromkeys(("sec", "second", "seconds"), _UNITS["s"]),
}
_PART = r"\s*([0-9]{1,18}(?:\.[0-9]{1,9})?)\s*([A-Za-z]+)\s*"
# In pandas, "MS" is the start of a month, and "ms" a millisecond.
_CALENDAR_UNIT = r"M|MS|ME|(?i:mo|months?|q|quarters?|y|years?)"
_LONGEST = 2**62

_A_DURATION = 'a duration, such as "7d", "1h", "15min" or a timedelta'
_OF_FIXED_LENGTH = 'of a fixed length, which months and years lack. Count days, as in "30d"'


class BadDurationError(ValueError):
    """Its message says what the value must be."""


def microseconds_in(duration: object) -> int:
    """Return the length of a `timedelta`, of NumPy's or pandas', or of text such as "1h30min"."""
    if isinstance(duration, str):
        length = _length_of_text(duration)
    elif isinstance(duration, np.timedelta64):
        length = _length_of_numpy(duration)
    elif isinstance(duration, dt.timedelta):
        nanoseconds = getattr(duration, "nanoseconds", 0)  # Only pandas has those.
        length = duration // MICROSECOND + Fraction(nanoseconds, 1000)
    else:
        raise BadDurationError(_A_DURATION)
    if length.denominator != 1 or not 0 < length < _LONGEST:
        raise BadDurationError("longer than 0, in whole microseconds, and under 100,000 years")
    return int(length)


def duration_text(microseconds: int) -> str:
    """Return the length in the longest unit that divides it, so that equal lengths read alike."""
    unit = next(unit for unit, length in _UNITS.items() if microseconds % length == 0)
    return f"{microseconds // _UNITS[unit]}{unit}"


def _length_of_text(text: str) -> Fraction:
    if len(text) > 100 or not re.fullmatch(f"(?:{_PART})+", " ".join(text.split())):
        raise BadDurationError(_A_DURATION)
    length = Fraction()
    for number, unit in re.findall(_PART, text):
        if re.fullmatch(_CALENDAR_UNIT, unit):
            raise BadDurationError(_OF_FIXED_LENGTH)
        if unit == "m":
            raise BadDurationError(f'"{number}min" for minutes. For months, count days')
        if unit.lower() not in _SPELLINGS:
            raise BadDurationError(_A_DURATION)
        length += Fraction(number) * _SPELLINGS[unit.lower()]
    return length


def _length_of_numpy(duration: np.timedelta64) -> Fraction:
    unit, _ = np.datetime_data(duration.dtype)
    if unit in ("M", "Y"):
        raise BadDurationError(_OF_FIXED_LENGTH)
    if unit == "generic" or np.isnat(duration):
        raise BadDurationError(_A_DURATION)
    microseconds, rest = divmod(duration, np.timedelta64(1, "us"))
    return int(microseconds) + Fraction(bool(rest), 2)  # Any rest is refused, whatever its size.
