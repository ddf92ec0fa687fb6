"""Metrics of predicted probabilities that are the mean of a number a sample."""

import math
from typing import Literal

import numpy as np

from ..inputs.score_readers import DistanceReader, RankReader, SurpriseReader
from ..kernels.arrays import Array, Ints
from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.base import Statistic
from ..statistics.sums import MeanOf
from .score_base import ScoreMetric


@with_settings
class LogLoss(ScoreMetric):
    """The mean of `-log(probability of the truth)`; with `normalize=False`, the sum.

    Probabilities are clipped at float64's epsilon. Logits are never clipped.

    >>> round(LogLoss().update([1, 0], [0.5, 0.5]).compute(), 4)
    0.6931
    """

    normalize: bool = setting(default=True, check=checks.flag)

    needs = (MeanOf(by_output=False),)
    higher_is_better = False
    _reads = SurpriseReader
    _limits = (0.0, math.inf)
    _undefined_when = "a true class had a logit of minus infinity, or the loss is beyond float64"

    def _evaluate(self, summary: Summary) -> Values:
        (surprise,) = summary.statistics
        return self._noting_undefined(Values(surprise.mean if self.normalize else surprise.total))


class Perplexity(ScoreMetric):
    """`exp` of the log loss: among how many even choices the model seems to pick.

    >>> tokens, logits = [[3, 1, -100]], np.zeros((1, 3, 4))
    >>> round(Perplexity(from_logits=True, ignore_index=-100).update(tokens, logits).compute(), 9)
    4.0
    """

    needs = LogLoss.needs
    higher_is_better = False
    _reads = SurpriseReader
    _limits = (1.0, math.inf)
    _scale, _is_exponential = "log", True
    _undefined_when = LogLoss._undefined_when

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(np.exp(summary.statistics[0].mean)))


@with_settings
class BrierScore(ScoreMetric):
    """The mean squared distance from the probabilities to the truth; halved for two classes.

    >>> BrierScore().update([1, 0], [0.5, 0.0]).compute()
    0.125
    """

    scale_by_half: bool | Literal["auto"] = setting(
        default="auto", check=checks.allowing(checks.flag, "auto")
    )

    needs = (MeanOf(by_output=False),)
    higher_is_better = False
    _reads = DistanceReader
    _limits = (0.0, 2.0)

    def _evaluate(self, summary: Summary) -> Values:
        halved = summary.schema.width <= 2 if self.scale_by_half == "auto" else self.scale_by_half
        return Values(summary.statistics[0].mean / (2 if halved else 1))


def _in_top(truth: Ints, rank: Ints, k: int) -> Array:
    return rank < k


@with_settings
class TopKAccuracy(ScoreMetric):
    """The share of samples whose true class is among the `k` best scored.

    >>> TopKAccuracy(k=2).update([0, 2], [[0.3, 0.6, 0.1], [0.5, 0.4, 0.1]]).compute()
    0.5
    """

    k: int = setting(default=2, check=checks.whole_number(1), kw_only=False)
    normalize: bool = setting(default=True, check=checks.flag)

    _reads = RankReader

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (MeanOf(_in_top, (self.k,), by_output=False),)

    def _evaluate(self, summary: Summary) -> Values:
        (hits,) = summary.statistics
        return Values(hits.mean if self.normalize else hits.total)
