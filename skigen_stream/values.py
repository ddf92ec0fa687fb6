"""The named tuples that metrics return. Pickles name this module, so they stay here.

A field that is a float or an array, as the metric's settings decide, is typed `Any`, so that
users' code type-checks with either.
"""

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
        return _format_intervals(spec, *self) if spec else str(self)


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
        return _format_intervals(spec, self.difference, self.low, self.high) if spec else str(self)


class Disparity(NamedTuple):
    """The gap between the groups with the lowest and the highest value.

    `difference` is the highest minus the lowest, and `ratio` is the lowest over the highest.
    """

    difference: float
    ratio: float
    lowest_group: Any
    highest_group: Any


class Drift(NamedTuple):
    """How far a column's distribution has moved. Each figure is 0 if it has not.

    `ks` is the largest gap between the two cumulative distributions, and `wasserstein` the area
    between them, in the column's units. Both are NaN for categories. `psi`, the population
    stability index, and `jensen_shannon`, a distance from 0 to 1, count missing values too.
    """

    ks: float
    wasserstein: float
    psi: float
    jensen_shannon: float


class HistogramBins(NamedTuple):
    """The lowest value, the highest value and the weight of each bin, in ascending order."""

    low: np.ndarray
    high: np.ndarray
    weight: np.ndarray


class LikelihoodRatios(NamedTuple):
    """By how much a positive and a negative prediction multiply the odds of the positive class."""

    positive: float
    negative: float


class PrecisionRecallFscore(NamedTuple):
    """Arrays with an entry for each class; or, with an average, three floats and no support."""

    precision: Any
    recall: Any
    fscore: Any
    support: Any = None


class HomogeneityCompletenessV(NamedTuple):
    """Two scores of a clustering, and their harmonic mean."""

    homogeneity: float
    completeness: float
    v_measure: float


def _format_intervals(spec: str, *parts: float | np.ndarray) -> str:
    """Return "estimate [low, high]" from those three parts, or several such for arrays."""
    rows = np.column_stack(parts).tolist()
    return ", ".join(f"{value:{spec}} [{low:{spec}}, {high:{spec}}]" for value, low, high in rows)
