"""Decides what a difference between two models shows, alone or among many."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

Verdict: TypeAlias = Literal["better", "worse", "higher", "lower", "unclear"]


def verdict_of(difference: float, p_value: float, level: float, direction: bool | None) -> Verdict:
    """Return the verdict, which takes a side only if the p-value is below `1 - level`.

    `direction` says whether higher is better. It is None where nobody has stated that.
    """
    if not p_value < 1 - level:
        return "unclear"
    is_higher = difference > 0
    if direction is None:
        return "higher" if is_higher else "lower"
    return "better" if is_higher == direction else "worse"


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's adjusted p-values. A NaN stays NaN, and does not count as a test."""
    raw = np.array(p_values, np.float64)
    n_tests = np.count_nonzero(~np.isnan(raw))
    smallest_first = np.argsort(raw)[:n_tests]  # NaN sorts last.
    scaled = raw[smallest_first] * np.arange(n_tests, 0, -1)
    adjusted = np.full(len(raw), np.nan)
    adjusted[smallest_first] = np.minimum(np.maximum.accumulate(scaled), 1.0)
    return list(adjusted.tolist())
