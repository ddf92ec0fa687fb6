"""Metrics of predicted probabilities that are the mean of a number a sample."""

import math
from typing import ClassVar, Literal

import numpy as np

from ..errors import InputError
from ..inputs.formula import SampleFormula
from ..inputs.reader import Reader
from ..inputs.score_readers import DistributionReader, MarginReader, RankReader, SoftLabelReader
from ..kernels.arrays import Array, Floats, Ints
from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.base import Statistic
from ..statistics.counts import TruthCounts, sum_of_others
from ..statistics.sums import MeanOf
from .class_base import UNSTATED
from .score_base import ScoreMetric
from .score_formulas import (
    BrierFormula,
    HingeFormula,
    LogLossFormula,
    RankFormula,
    ScoreFormula,
    SoftBrierFormula,
    SoftLogLossFormula,
)


@with_settings
class _ProperScore(ScoreMetric):
    """soft_labels: the truth is a probability for each score, such as a click rate."""

    _result: ClassVar[float]

    soft_labels: bool = setting(default=False, check=checks.flag)

    needs = (MeanOf(by_output=False),)
    higher_is_better = False
    _reads = DistributionReader
    _each_soft_sample: ClassVar[type[ScoreFormula]]

    def _check_settings(self) -> None:
        if self.soft_labels and self.one_hot:
            raise InputError("soft_labels takes one-hot rows too. Leave out one_hot.")
        if self.soft_labels and self.pos_label not in (UNSTATED, None, 1):
            raise InputError(
                "With soft_labels, y_true is the probability of the class that is scored. Leave "
                "out pos_label, and pass 1 - y_true if it is that of the other class."
            )

    def _reader(self) -> Reader:
        return self._reader_of(SoftLabelReader if self.soft_labels else self._reads)

    def _sample_formula(self) -> SampleFormula | None:
        if self.soft_labels:
            return self._each_soft_sample(self.from_logits)
        return super()._sample_formula()


@with_settings
class LogLoss(_ProperScore):
    """The mean of `-log(probability of the truth)`.

    Probabilities are clipped at float64's epsilon. Logits are never clipped.

    normalize: give the mean; if False, the sum.

    >>> round(LogLoss().update([1, 0], [0.5, 0.5]).compute(), 4)
    0.6931
    """

    normalize: bool = setting(default=True, check=checks.flag)

    _each_sample = LogLossFormula
    _each_soft_sample = SoftLogLossFormula
    _limits = (0.0, math.inf)
    _undefined_when = "a true class had a logit of minus infinity, or the loss is beyond float64"

    def _evaluate(self, summary: Summary) -> Values:
        loss = summary.statistic(MeanOf)
        return self._noting_undefined(Values(loss.mean if self.normalize else loss.total))


class Perplexity(ScoreMetric):
    """`exp` of the log loss: among how many even choices the model seems to pick.

    >>> tokens, logits = [[3, 1, -100]], np.zeros((1, 3, 4))
    >>> round(Perplexity(from_logits=True, ignore_index=-100).update(tokens, logits).compute(), 9)
    4.0
    """

    _result: ClassVar[float]

    needs = LogLoss.needs
    higher_is_better = False
    _reads = DistributionReader
    _each_sample = LogLossFormula
    _limits = (1.0, math.inf)
    _scale = "log"
    _is_exponential = True
    _undefined_when = LogLoss._undefined_when

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(np.exp(summary.statistic(MeanOf).mean)))


@with_settings
class BrierScore(_ProperScore):
    """The mean squared distance from the probabilities to the truth.

    scale_by_half: halve it, so that it is at most 1; "auto" does so for two classes.

    >>> BrierScore().update([1, 0], [0.5, 0.0]).compute()
    0.125
    """

    scale_by_half: bool | Literal["auto"] = setting(
        default="auto", check=checks.allowing(checks.flag, "auto")
    )

    _each_sample = BrierFormula
    _each_soft_sample = SoftBrierFormula
    _limits = (0.0, 2.0)

    def _evaluate(self, summary: Summary) -> Values:
        halved = summary.schema.width <= 2 if self.scale_by_half == "auto" else self.scale_by_half
        return Values(summary.statistic(MeanOf).mean / (2 if halved else 1))


def _in_top(truth: Ints, rank: Ints, k: int) -> Array:
    return rank < k


@with_settings
class TopKAccuracy(ScoreMetric):
    """The share of samples whose true class is among the `k` best scored.

    k: how many of the best-scored classes count.
    normalize: give the share; if False, the total.

    >>> TopKAccuracy(k=2).update([0, 2], [[0.3, 0.6, 0.1], [0.5, 0.4, 0.1]]).compute()
    0.5
    """

    _result: ClassVar[float]

    k: int = setting(default=2, check=checks.whole_number(1), kw_only=False)
    normalize: bool = setting(default=True, check=checks.flag)

    _reads = RankReader
    _is_mean_loss = False
    _each_sample = RankFormula

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (MeanOf(_in_top, (self.k,), by_output=False),)

    def _evaluate(self, summary: Summary) -> Values:
        hits = summary.statistic(MeanOf)
        return Values(hits.mean if self.normalize else hits.total)


class HingeLoss(ScoreMetric):
    """The mean of how far the true class's decision value falls short of a margin of 1.

    >>> HingeLoss().update([1, 0], [2.0, 0.5]).compute()
    0.75
    """

    _result: ClassVar[float]

    needs = LogLoss.needs
    higher_is_better = False
    _reads = MarginReader
    _each_sample = HingeFormula
    _limits = (0.0, math.inf)
    _undefined_when = "a decision value is infinite"

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(summary.statistic(MeanOf).mean))


class _RelativeToBaseRates(ScoreMetric):
    """Compares a loss with that of predicting each class's share for every sample."""

    _result: ClassVar[float]

    needs = (MeanOf(by_output=False), TruthCounts())
    _reads = DistributionReader
    _is_mean_loss = False
    _limits = (-math.inf, 1.0)
    _undefined_when = "it needs two true classes, and a finite loss"

    def _null_loss(self, shares: Floats, others: Floats) -> Floats:
        """Return each class's part of the base rates' loss, from its share and the others'."""
        return np.where(shares > 0, shares * np.log1p(others / shares), 0.0)

    def _of_ratio(self, ratio: Floats) -> Floats:
        """Return the metric, from the model's loss over that of the base rates."""
        return 1 - ratio

    def _evaluate(self, summary: Summary) -> Values:
        loss, truth = summary.statistic(MeanOf), summary.statistic(TruthCounts, 1)
        shares = truth.totals / truth.totals.sum(axis=1, keepdims=True)
        null_loss = self._null_loss(shares, sum_of_others(shares)).sum(axis=1)
        ratio = np.where(null_loss > 0, loss.mean / null_loss, np.nan)
        return self._noting_undefined(Values(self._of_ratio(ratio)))


class NormalizedEntropy(_RelativeToBaseRates):
    """The log loss over that of the base rate. Below 1, the model has learned something.

    >>> NormalizedEntropy().update([1, 0], [0.5, 0.5]).compute()
    1.0
    """

    higher_is_better = False
    _each_sample = LogLossFormula
    _limits = (0.0, math.inf)

    def _of_ratio(self, ratio: Floats) -> Floats:
        return ratio


class D2LogLoss(_RelativeToBaseRates):
    """One minus the log loss over that of the base rates.

    >>> D2LogLoss().update([1, 0], [0.5, 0.5]).compute()
    0.0
    """

    _each_sample = LogLossFormula


class D2Brier(_RelativeToBaseRates):
    """One minus the Brier score over that of the base rates: the Brier skill score.

    >>> D2Brier().update([1, 0], [0.75, 0.25]).compute()
    0.75
    """

    _each_sample = BrierFormula

    def _null_loss(self, shares: Floats, others: Floats) -> Floats:
        return shares * others
