"""How far predicted labels agree with true ones, over all classes at once."""

import math
from itertools import islice, pairwise
from typing import ClassVar, Literal

import numpy as np

from ...errors import Notice, Remedy
from ...inputs.rows import Schema
from ...kernels.arrays import Array, Floats
from ...results.summary import Summary
from ...results.values import Note, Values
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.base import Statistic
from ...statistics.counts import ClassCounts, ConfusionCounts, Matches, Outcomes, sum_of_others
from ..base import averaged
from ..class_base import deciding_share
from .base import LabelMetric

_WRONG, _RIGHT = 0, 1  # The columns of `Matches`.


@with_settings
class Accuracy(LabelMetric):
    """The share of samples that are right; for multilabel data, right in every label.

    normalize: give the share; if False, the total.

    >>> Accuracy().update(["cat", "dog"], ["cat", "cat"]).compute()
    0.5
    """

    _result: ClassVar[float]

    normalize: bool = setting(default=True, check=checks.flag)

    needs = (Matches(),)
    _counted_column = _RIGHT

    def _evaluate(self, summary: Summary) -> Values:
        totals = summary.statistic(Matches).totals
        counted = totals[:, self._counted_column].astype(np.float64)
        if not self.normalize:
            return Values(counted)
        return Values(counted / (totals[:, _WRONG] + totals[:, _RIGHT]))


class ZeroOneLoss(Accuracy):
    """The share of samples that are wrong; for multilabel data, wrong in any label.

    >>> ZeroOneLoss(normalize=False).update([0, 1, 2], [0, 2, 1]).compute()
    2.0
    """

    higher_is_better = False
    _counted_column = _WRONG


class HammingLoss(LabelMetric):
    """The share of labels that are wrong.

    >>> HammingLoss().update([[0, 1], [1, 1]], [[0, 1], [0, 1]]).compute()
    0.25
    """

    _result: ClassVar[float]

    needs = (ClassCounts(),)
    higher_is_better = False
    _undefined_when = "there are no labels"

    def _evaluate(self, summary: Summary) -> Values:
        statistic = summary.statistic(ClassCounts)
        counts = self._classes(statistic).pooled().outcomes if self.tags else statistic.outcomes()
        wrong, right = counts.fn, counts.tp
        if summary.schema.is_multilabel:
            wrong, right = wrong + counts.fp, right + counts.tn
        return self._noting_undefined(Values(wrong.sum(axis=1) / (wrong + right).sum(axis=1)))


class _OneLabelMetric(LabelMetric):
    """A metric for samples that have exactly one label."""

    _result: ClassVar[float]

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        self._refuse_multilabel(schema)

    @property
    def _is_share(self) -> bool:
        return True

    def _share_of_rows(self, summary: Summary) -> Floats:
        counts = summary.statistics[0]
        if isinstance(counts, ConfusionCounts):
            support = counts.totals.sum(axis=2)
        else:
            support = summary.statistic(ClassCounts).outcomes().support
        shares = support / support.sum(axis=1, keepdims=True)
        return deciding_share(shares, support, support > 0, "macro")


@with_settings
class BalancedAccuracy(_OneLabelMetric):
    """The mean recall of the classes that occur.

    adjusted: rescale it so that chance is 0.

    >>> BalancedAccuracy().update([0, 0, 0, 1], [0, 0, 0, 0]).compute()
    0.5
    """

    adjusted: bool = setting(default=False, check=checks.flag)

    needs = (ClassCounts(),)
    _undefined_when = "adjusting needs two true classes"

    @property
    def _limits(self) -> tuple[float, float]:  # type: ignore[override]
        return (-1.0, 1.0) if self.adjusted else (0.0, 1.0)

    def _evaluate(self, summary: Summary) -> Values:
        counts = summary.statistic(ClassCounts).outcomes()
        occurs = counts.support > 0
        mean = averaged(counts.tp / counts.support, occurs, occurs)
        chance = 1 / occurs.sum(axis=1) if self.adjusted else 0.0
        return self._noting_undefined(Values((mean - chance) / (1 - chance)))


def _shares(counts: Outcomes) -> Outcomes:
    """Return the counts as shares of all rows, whose products neither overflow nor underflow."""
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
        shares = _shares(summary.statistic(ClassCounts).outcomes())
        covariance = (shares.tp * shares.tn - shares.fp * shares.fn).sum(axis=1)
        truth, pred = shares.support, shares.predicted
        truth_variance = (truth * sum_of_others(truth)).sum(axis=1)
        pred_variance = (pred * sum_of_others(pred)).sum(axis=1)
        spread = np.sqrt(truth_variance * pred_variance)
        return Values(np.where(spread > 0, np.clip(covariance / spread, -1.0, 1.0), 0.0))


@with_settings
class CohenKappa(_OneLabelMetric):
    """Agreement beyond chance.

    weights: "linear" or "quadratic" makes classes that are far apart in order count more.
    replace_undefined_by: the value where chance alone would agree on every row.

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
        # Kappa is one minus the observed disagreement over that expected by chance.
        gaps = []
        if self.weights is None:
            shares = _shares(summary.statistic(ClassCounts).outcomes())
            observed = shares.fn.sum(axis=1)
            expected = (shares.support * sum_of_others(shares.predicted)).sum(axis=1)
        else:
            matrices = summary.statistic(ConfusionCounts).totals
            observed, expected = self._weighted_disagreement(matrices)
            if self.labels is None and not summary.schema.vocabulary.is_text:
                gaps = _gaps_in_ratings(np.array(summary.schema.classes), matrices)
        kappa = np.where(expected > 0, 1 - observed / expected, self.replace_undefined_by)
        undefined = Note(expected == 0, "is undefined, as only one class occurs")
        return Values(kappa, notes=[undefined, *gaps])

    def _weighted_disagreement(self, matrices: Floats) -> tuple[Floats, Floats]:
        """Return each slot's mean cost of disagreeing: as observed, and as expected by chance."""
        shares = matrices / matrices.sum(axis=(1, 2), keepdims=True)
        truth, pred = shares.sum(axis=2), shares.sum(axis=1)
        # Without `labels`, a class that does not occur in a slot adds no distance there.
        rank = np.cumsum((truth + pred > 0) | (self.labels is not None), axis=1)
        power = 1 if self.weights == "linear" else 2
        cost = np.abs(rank[:, :, None] - rank[:, None, :]) ** power
        return (cost * shares).sum(axis=(1, 2)), np.einsum("sij,si,sj->s", cost, truth, pred)


def _gaps_in_ratings(ratings: Array, matrices: Floats) -> list[Note]:
    """Return a warning if some slot skips a rating between its lowest and its highest."""
    occurs = matrices.sum(axis=1) + matrices.sum(axis=2) > 0
    n_occurring = occurs.sum(axis=1)
    lowest = np.where(occurs, ratings, np.inf).min(axis=1)
    highest = np.where(occurs, ratings, -np.inf).max(axis=1)
    has_gap = (highest - lowest + 1 > n_occurring) & (n_occurring > 2)
    if not has_gap.any():
        return []
    first_slot = has_gap.argmax()
    seen = np.sort(ratings[occurs[first_slot]]).tolist()
    absent = (rating for low, high in pairwise(seen) for rating in range(low + 1, high))
    listed = ", ".join(map(str, islice(absent, 6)))
    text = f"counts distance among the ratings that occur, and some are absent ({listed})"
    return [Note(has_gap, text, Notice, (Remedy.ALL_RATINGS,))]
