"""Result types. Pickles name this module, so they stay here."""

from typing import Any, NamedTuple

import numpy as np


class Interval(NamedTuple):
    """An estimate and its confidence interval: floats, or arrays with one for each class.

    >>> f"{Interval(0.5, 0.25, 0.75):.2f}"
    '0.50 [0.25, 0.75]'
    """

    estimate: Any
    low: Any
    high: Any

    def __format__(self, spec: str) -> str:
        return _with_ends(spec, *self) if spec else str(self)


class Difference(NamedTuple):
    """Two models' values, and a paired test of `difference`, which is candidate minus baseline.

    `low` and `high` are its confidence interval. Each is a float, or an array for the classes.
    """

    baseline: Any
    candidate: Any
    difference: Any
    low: Any
    high: Any
    p_value: Any
    standard_error: Any

    def __format__(self, spec: str) -> str:
        return _with_ends(spec, self.difference, self.low, self.high) if spec else str(self)


class Disparity(NamedTuple):
    """Between the groups with the lowest and the highest value: highest minus lowest, and lowest
    over highest.
    """

    difference: float
    ratio: float
    lowest_group: Any
    highest_group: Any


class LikelihoodRatios(NamedTuple):
    positive: float
    negative: float


class PrecisionRecallFscore(NamedTuple):
    precision: Any
    recall: Any
    fscore: Any
    support: Any = None


class HomogeneityCompletenessV(NamedTuple):
    homogeneity: float
    completeness: float
    v_measure: float


def _with_ends(spec: str, *parts: Any) -> str:
    rows = np.column_stack(parts).tolist()
    return ", ".join(f"{value:{spec}} [{low:{spec}}, {high:{spec}}]" for value, low, high in rows)
