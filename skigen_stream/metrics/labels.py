"""Metrics of predicted labels."""

import math
from typing import Literal

import numpy as np

from ..inputs.rows import Layout, Schema
from ..kernels.arrays import Floats
from ..results.summary import Summary
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.base import Statistic
from ..statistics.counts import ClassCounts, ConfusionCounts, Matches, Outcomes, sum_of_others
from .base import averaged
from .label_base import ClassRatio, LabelMetric


@with_settings
class Accuracy(LabelMetric):
    """The share of samples that are right; for multilabel data, right in every label.

    With `normalize=False`, their number.

    >>> Accuracy().update(["cat", "dog"], ["cat", "cat"]).compute()
    0.5
    """

    normalize: bool = setting(default=True, check=checks.flag)

    needs = (Matches(),)

    def _evaluate(self, summary: Summary) -> Values:
        wrong, right = summary.statistics[0].totals.T
        return Values(right / (wrong + right) if self.normalize else right.astype(np.float64))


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
    """The harmonic mean of precision and recall, with recall counting `beta` times as much.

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


class HammingLoss(LabelMetric):
    """The share of labels that are wrong.

    >>> HammingLoss().update([[0, 1], [1, 1]], [[0, 1], [0, 1]]).compute()
    0.25
    """

    needs = (ClassCounts(),)
    higher_is_better = False

    def _evaluate(self, summary: Summary) -> Values:
        counts = summary.statistics[0].outcomes()
        wrong, right = counts.fn, counts.tp
        if summary.schema.layout is Layout.MULTILABEL:
            wrong, right = wrong + counts.fp, right + counts.tn
        return Values(wrong.sum(axis=1) / (wrong + right).sum(axis=1))


class _OneLabelMetric(LabelMetric):
    """For samples that have exactly one label."""

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        self._refuse_multilabel(schema)


@with_settings
class BalancedAccuracy(_OneLabelMetric):
    """The mean recall of the classes that occur. `adjusted` rescales it so that chance is 0.

    >>> BalancedAccuracy().update([0, 0, 0, 1], [0, 0, 0, 0]).compute()
    0.5
    """

    adjusted: bool = setting(default=False, check=checks.flag)

    needs = (ClassCounts(),)
    _undefined_when = "adjusting needs two true classes"

    @property
    def _limits(self) -> tuple[float, float]:  # type: ignore[override]
        return -1.0 if self.adjusted else 0.0, 1.0

    def _evaluate(self, summary: Summary) -> Values:
        counts = summary.statistics[0].outcomes()
        occurs = counts.support > 0
        mean = averaged(counts.tp / counts.support, occurs, occurs)
        chance = 1 / occurs.sum(axis=1) if self.adjusted else 0.0
        return self._noting_undefined(Values((mean - chance) / (1 - chance)))


def _shares(counts: Outcomes) -> Outcomes:
    """Scaled so that products of them can neither overflow nor underflow."""
    total = counts.support.sum(axis=1, keepdims=True)
    return Outcomes(counts.tp / total, counts.fp / total, counts.fn / total, counts.tn / total)


class MatthewsCorrcoef(_OneLabelMetric):
    """The correlation of true and predicted classes; 0 if either never varies.

    >>> MatthewsCorrcoef().update([0, 0, 1, 1], [0, 1, 0, 1]).compute()
    0.0
    """

    needs = (ClassCounts(),)
    _limits = (-1.0, 1.0)

    def _evaluate(self, summary: Summary) -> Values:
        shares = _shares(summary.statistics[0].outcomes())
        covariance = (shares.tp * shares.tn - shares.fp * shares.fn).sum(axis=1)
        truth, pred = (
            (m * sum_of_others(m)).sum(axis=1) for m in (shares.support, shares.predicted)
        )
        spread = np.sqrt(truth * pred)
        return Values(np.where(spread > 0, np.clip(covariance / spread, -1.0, 1.0), 0.0))


@with_settings
class CohenKappa(_OneLabelMetric):
    """Agreement beyond chance. `weights` makes classes that are far apart in order count more.

    >>> CohenKappa().update([0, 0, 1, 1], [0, 0, 1, 0]).compute()
    0.5
    """

    weights: Literal["linear", "quadratic"] | None = setting(
        default=None, check=checks.one_of(None, "linear", "quadratic")
    )
    replace_undefined_by: float = setting(
        default=math.nan,
        check=checks.number("NaN, or from -1 to 1", lambda value: not abs(value) > 1),
    )

    _limits = (-1.0, 1.0)

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (ClassCounts() if self.weights is None else ConfusionCounts(),)

    def _evaluate(self, summary: Summary) -> Values:
        (counts,) = summary.statistics
        if self.weights is None:
            shares = _shares(counts.outcomes())
            observed = shares.fn.sum(axis=1)
            expected = (shares.support * sum_of_others(shares.predicted)).sum(axis=1)
        else:
            observed, expected = self._weighted_disagreement(counts.totals)
        kappa = np.where(expected > 0, 1 - observed / expected, self.replace_undefined_by)
        return Values(kappa, notes=[Note(expected == 0, "is undefined, as only one class occurs")])

    def _weighted_disagreement(self, matrix: Floats) -> tuple[Floats, Floats]:
        shares = matrix / matrix.sum(axis=(1, 2), keepdims=True)
        truth, pred = shares.sum(axis=2), shares.sum(axis=1)
        rank = np.cumsum((truth + pred > 0) | (self.labels is not None), axis=1)
        cost = np.abs(rank[:, :, None] - rank[:, None, :]) ** (1 if self.weights == "linear" else 2)
        return (cost * shares).sum(axis=(1, 2)), np.einsum("sij,si,sj->s", cost, truth, pred)
