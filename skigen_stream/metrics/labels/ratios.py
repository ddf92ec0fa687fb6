"""Ratios of one class against the rest."""

import math

from ...kernels.arrays import Floats
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.counts import Outcomes
from ..class_base import ZeroDivision
from .base import ClassRatio


class Precision(ClassRatio):
    """`TP / (TP + FP)`: the share of alarms that were right.

    >>> Precision().update([1, 0, 1], [1, 1, 0]).compute()
    0.5
    """

    _undefined_when = "a class with no predicted positives"

    def formula(self, counts: Outcomes) -> Floats:
        return counts.tp / counts.predicted

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.predicted


class Recall(ClassRatio):
    """`TP / (TP + FN)`: the share of positives that were found.

    >>> Recall(threshold=0.5).update([1, 1, 0], [0.9, 0.4, 0.1]).compute()
    0.5
    """

    _undefined_when = "a class with no true positives or false negatives"

    def formula(self, counts: Outcomes) -> Floats:
        return counts.tp / counts.support

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.support


class Specificity(ClassRatio):
    """`TN / (TN + FP)`: the share of negatives that were left alone.

    >>> Specificity().update([0, 0, 1], [0, 1, 1]).compute()
    0.5
    """

    _undefined_when = "a class with no negatives"

    def formula(self, counts: Outcomes) -> Floats:
        return counts.tn / (counts.tn + counts.fp)

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.tn + counts.fp


def f_beta(counts: Outcomes, beta: float) -> Floats:
    """Return the F-score in which recall counts `beta` times as much as precision."""
    if beta == math.inf:
        return counts.tp / counts.support
    return (1 + beta**2) * counts.tp / (beta**2 * counts.support + counts.predicted)


check_beta = checks.number("a number, 0 or more", lambda beta: 0 <= beta < 1e50 or beta == math.inf)


class F1Score(ClassRatio):
    """`2 TP / (2 TP + FP + FN)`: the harmonic mean of precision and recall.

    >>> F1Score(average="macro").update([0, 1, 2, 2], [0, 2, 2, 1]).compute()
    0.5
    """

    _undefined_when = "a class that is neither true nor predicted anywhere"

    def formula(self, counts: Outcomes) -> Floats:
        return f_beta(counts, 1.0)


@with_settings
class FBetaScore(ClassRatio):
    """The harmonic mean of precision and recall.

    beta: how many times as much recall counts as precision.

    >>> FBetaScore(beta=2).update([1, 1, 1], [1, 1, 0]).compute() == 5 / 7
    True
    """

    beta: float = setting(check=check_beta, kw_only=False)

    _undefined_when = F1Score._undefined_when

    def formula(self, counts: Outcomes) -> Floats:
        return f_beta(counts, self.beta)


class JaccardScore(ClassRatio):
    """`TP / (TP + FP + FN)`: intersection over union.

    >>> JaccardScore(flatten=True).update([[1, 1], [0, 0]], [[1, 0], [0, 0]]).compute()
    0.5
    """

    _undefined_when = F1Score._undefined_when

    def formula(self, counts: Outcomes) -> Floats:
        return counts.tp / (counts.support + counts.fp)


@with_settings
class DiceScore(F1Score):
    """F1 for segmentation: every element is a sample, and a class that is nowhere is undefined.

    >>> DiceScore().update([[1, 1], [0, 0]], [[1, 0], [1, 0]]).compute()
    0.5
    """

    flatten: bool = setting(default=True, check=checks.flag)
    zero_division: ZeroDivision = setting(default=math.nan, check=checks.zero_division)
