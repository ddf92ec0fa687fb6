"""The threshold that best meets a goal, and what it achieves."""

import math
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ..errors import InputError, Remedy
from ..inputs.column import object_array
from ..inputs.label_reader import logit
from ..inputs.rows import Schema
from ..inputs.score_readers import sigmoid
from ..kernels.arrays import Bools, Floats
from ..results.summary import Summary
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.counts import Outcomes
from ..statistics.histogram import Bins
from .base import Bounded
from .labels.ratios import check_beta, f_beta
from .ranking.base import RankingMetric, with_bounds

# Ratios of weights this close are equal: else the order of summing would pick the threshold.
_WEIGHTED_TIE = 1e-12


class OperatingPoint(NamedTuple):
    """Predicting positive where `score >= threshold` gives exactly `value`."""

    value: float
    threshold: float


class _OperatingPointMetric(RankingMetric, Bounded):
    """It takes the highest of equally good thresholds: with `from_logits`, a probability."""

    _result: ClassVar[OperatingPoint]

    _has_interval = False
    _undefined_when = "there are no positives"

    def _objective(self, counts: Outcomes) -> Floats:
        """What to maximise; NaN where it is undefined."""
        raise NotImplementedError

    def _shortfall(self, counts: Outcomes) -> Floats | float:
        """The share by which a threshold misses the condition, if there is one."""
        return 0.0

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        self._require_binary_scores(schema)

    def _evaluate(self, summary: Summary) -> Values:
        (histogram,) = summary.statistics
        tie = _WEIGHTED_TIE * histogram.weighted
        value, threshold, best = np.array([self._best(bins, tie) for bins in histogram]).T
        value, best = (value, best) if self.higher_is_better else (0.0 - value, 0.0 - best)
        points = object_array(list(map(OperatingPoint, value.tolist(), threshold.tolist())))
        values = Values(
            points, notes=[Note(np.isnan(value), f"is undefined: {self._undefined_when}")]
        )
        hint = "No probability parts logits above 36.", Remedy.NOT_FROM_LOGITS
        low, high = np.minimum(value, best), np.maximum(value, best)
        return with_bounds(values, low, high, value, *hint * self.from_logits)

    def _best(self, bins: Bins, tie: float) -> tuple[float, float, float]:
        """The best value and its threshold, and the most that finer bins could have given."""

        def achieved(hits: Floats, alarms: Floats) -> Floats:
            counts = Outcomes(hits, alarms, tp[-1] - hits, fp[-1] - alarms)
            return np.where(self._shortfall(counts) > tie, np.nan, self._objective(counts))

        tp, fp = (np.append(0.0, np.cumsum(side[::-1])) for side in (bins.positive, bins.negative))
        values, (thresholds, usable) = achieved(tp, fp), self._thresholds(bins)
        if np.isnan(values[usable]).all():
            return math.nan, math.nan, math.nan
        most = np.nanmax(values[usable])
        at = np.argmax(usable & (values >= most - tie * abs(most)))
        inside = np.flatnonzero((bins.low < bins.high)[::-1])
        hoped = achieved(tp[inside + 1], fp[inside])
        return values[at], thresholds[at], np.nanmax(np.concatenate([values, hoped]))

    def _thresholds(self, bins: Bins) -> tuple[Floats, Bools]:
        """For the top 0, 1, 2... bins predicted positive: a threshold, and whether it works."""
        lowest_in = np.append(np.inf, bins.low[::-1])
        if not self.from_logits:
            return lowest_in, np.ones(len(lowest_in), bool)
        # Midway, so that it cuts the same however the sigmoid is rounded. Where the sigmoid has
        # saturated, no probability lies between two logits.
        highest_out = np.append(bins.high[::-1], -np.inf)
        middle = (sigmoid(lowest_in) + sigmoid(highest_out)) / 2
        middle[0], middle[-1] = 1.0, 0.0
        cut = np.array(list(map(logit, middle.tolist())))
        return middle, (cut <= lowest_in) & ((highest_out < cut) | (highest_out == -np.inf))

    def _without_rows(self) -> Any:
        return OperatingPoint(math.nan, math.nan)


@with_settings
class RecallAtPrecision(_OperatingPointMetric):
    """The highest recall with at least `min_precision`; 0, predicting nothing, if none has it.

    min_precision: the least that is acceptable, from 0 to 1.

    >>> RecallAtPrecision(0.9).update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    OperatingPoint(value=0.5, threshold=0.4)
    """

    min_precision: float = setting(check=checks.fraction, kw_only=False)

    def _objective(self, counts: Outcomes) -> Floats:
        return counts.tp / counts.support

    def _shortfall(self, counts: Outcomes) -> Floats:
        return (self.min_precision - counts.tp / counts.predicted) / self.min_precision


@with_settings
class PrecisionAtRecall(_OperatingPointMetric):
    """The highest precision with at least `min_recall`.

    min_recall: the least that is acceptable, from 0 to 1.

    >>> PrecisionAtRecall(1.0).update([1, 0, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    OperatingPoint(value=0.5, threshold=0.1)
    """

    min_recall: float = setting(check=checks.fraction, kw_only=False)

    def _objective(self, counts: Outcomes) -> Floats:
        return np.where(counts.support > 0, counts.tp / counts.predicted, np.nan)

    def _shortfall(self, counts: Outcomes) -> Floats:
        return (self.min_recall - counts.tp / counts.support) / self.min_recall


@with_settings
class BestThreshold(_OperatingPointMetric):
    """The threshold with the best F-beta, Youden's J (recall + specificity - 1), or mean cost.

    criterion: "f_beta", "youden" or "cost".
    beta: for "f_beta", how many times as much recall counts as precision.
    false_positive_cost: for "cost", that of a false alarm.
    false_negative_cost: for "cost", that of a miss.

    >>> BestThreshold().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    OperatingPoint(value=0.8, threshold=0.2)
    """

    criterion: Literal["f_beta", "youden", "cost"] = setting(
        default="f_beta", check=checks.one_of("f_beta", "youden", "cost"), kw_only=False
    )
    beta: float = setting(default=1.0, check=check_beta)
    false_positive_cost: float = setting(default=1.0, check=checks.non_negative)
    false_negative_cost: float = setting(default=1.0, check=checks.non_negative)

    _undefined_when = "it needs positives, and for Youden's J negatives too"

    @property
    def higher_is_better(self) -> bool:
        return self.criterion != "cost"

    def _check_settings(self) -> None:
        has_costs = self.false_positive_cost != 1 or self.false_negative_cost != 1
        if self.criterion != "cost" and has_costs:
            raise InputError('Costs are only used with criterion="cost". Pass that too.')
        if self.criterion != "f_beta" and self.beta != 1:
            raise InputError('beta is only used with criterion="f_beta". Leave one of them out.')

    def _objective(self, counts: Outcomes) -> Floats:
        if self.criterion == "f_beta":
            return np.where(counts.support > 0, f_beta(counts, self.beta), np.nan)
        negatives = counts.tn + counts.fp
        if self.criterion == "youden":
            return counts.tp / counts.support + counts.tn / negatives - 1
        cost = self.false_positive_cost * counts.fp + self.false_negative_cost * counts.fn
        return -cost / (counts.support + negatives)


class _ScreeningMetric(_OperatingPointMetric):
    _undefined_when = "it needs both positives and negatives"

    def _rates(self, counts: Outcomes) -> tuple[Floats, Floats]:
        """The sensitivity and the specificity; both NaN if either is."""
        sensitivity, specificity = counts.tp / counts.support, counts.tn / (counts.tn + counts.fp)
        return sensitivity + 0 * specificity, specificity + 0 * sensitivity


@with_settings
class SensitivityAtSpecificity(_ScreeningMetric):
    """The highest recall with enough specificity.

    min_specificity: the least that will do.

    >>> SensitivityAtSpecificity(0.9).update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    OperatingPoint(value=0.5, threshold=0.4)
    """

    min_specificity: float = setting(check=checks.fraction, kw_only=False)

    def _objective(self, counts: Outcomes) -> Floats:
        return self._rates(counts)[0]

    def _shortfall(self, counts: Outcomes) -> Floats:
        return (self.min_specificity - self._rates(counts)[1]) / self.min_specificity


@with_settings
class SpecificityAtSensitivity(_ScreeningMetric):
    """The highest specificity with enough recall.

    min_sensitivity: the least that will do.

    >>> SpecificityAtSensitivity(0.9).update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    OperatingPoint(value=0.5, threshold=0.2)
    """

    min_sensitivity: float = setting(check=checks.fraction, kw_only=False)

    def _objective(self, counts: Outcomes) -> Floats:
        return self._rates(counts)[1]

    def _shortfall(self, counts: Outcomes) -> Floats:
        return (self.min_sensitivity - self._rates(counts)[0]) / self.min_sensitivity


class EqualErrorRate(_ScreeningMetric):
    """The least, over the thresholds, of the larger of the false positive and negative rates.

    >>> EqualErrorRate().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    OperatingPoint(value=0.5, threshold=0.4)
    """

    higher_is_better = False

    def _objective(self, counts: Outcomes) -> Floats:
        return -np.maximum(counts.fn / counts.support, counts.fp / (counts.fp + counts.tn))
