"""Which values an argument may hold, as data that both the checks and the intake use."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..errors import Sentence
from ..kernels.arrays import Array

LARGEST_FLOAT = float(np.finfo(np.float64).max)

# Squares and products of larger numbers would leave the range of float64.
MAX_MAGNITUDE = 1e140


class Range(NamedTuple):
    """Numbers from `lowest` to `highest`, and `exempt` too. It never holds NaN."""

    lowest: float = -math.inf
    highest: float = math.inf
    is_whole: bool = False
    exempt: Any = None
    test: Callable[[Array], bool] | None = None  # What the numbers must pass besides.
    has_word: Callable[[str], bool] | None = None  # For text; without it, it holds none.

    def holds(self, values: Any) -> Any:
        """Element by element, for floats of NumPy or PyTorch. It knows only the first three."""
        inside = (values >= self.lowest) & (values <= self.highest)
        return inside & (values == values.round()) if self.is_whole else inside

    def bounds(self, as_ints: bool) -> tuple[float, float, float] | None:
        """The lowest, highest and exempt number, for a kernel; None if any integer is inside."""
        exempt = self.exempt_number
        if not as_ints:
            return float(self.lowest), float(self.highest), exempt
        if self.lowest <= -(2**63) and self.highest >= 2**63:
            return None
        lowest, highest = math.ceil(max(self.lowest, -(2**63))), int(min(self.highest, 2**63 - 1))
        return lowest, highest, int(exempt) if exempt.is_integer() else lowest

    def holds_all(self, values: Array) -> bool:
        fine = self.holds(values.astype(float, copy=False))
        fine = fine if self.exempt is None else fine | (values == self.exempt_number)
        return bool(fine.all()) and self.passes_tests(values)

    def passes_tests(self, values: Array) -> bool:
        """`test` for numbers, and `has_word` for objects."""
        if values.dtype == object:
            try:
                words = set(values.ravel().tolist())
            except TypeError:
                return False
            has = self.has_word
            return all(type(w) is str and (w == self.exempt or (has and has(w))) for w in words)
        if self.exempt is not None:
            values = values[values != self.exempt_number]
        with np.errstate(all="ignore"):
            return self.test is None or not values.size or self.test(values)

    @property
    def exempt_number(self) -> float:
        """NaN unless it is a number that float64 tells from its neighbours."""
        is_exact = isinstance(self.exempt, int | float) and abs(self.exempt) < 2**53
        return float(self.exempt) if is_exact else math.nan


NUMBERS = Range(-MAX_MAGNITUDE, MAX_MAGNITUDE)
WEIGHTS = Range(0, MAX_MAGNITUDE)
FLAGS = Range(0, 1, is_whole=True)
SCORES = Range(-LARGEST_FLOAT, LARGEST_FLOAT)
PROBABILITIES = Range(0, 1)


class Domain(NamedTuple):
    """One metric's limits for an argument."""

    argument: str
    lowest: float
    problem: str
    remedy: tuple[Sentence, ...]
    highest: float = math.inf


def above(floor: float) -> float:
    return math.nextafter(floor, math.inf)
