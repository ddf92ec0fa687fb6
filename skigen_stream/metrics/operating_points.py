"""The threshold that best meets a goal, and what it achieves."""

import math
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from ..errors import InputError, Remedy, Sentence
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
from ..statistics.histogram import Bins, ScoreHistogram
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
    """A metric that picks the best threshold, and the highest of equally good ones.

    With `from_logits`, the threshold is a probability.
    """

    _result: ClassVar[OperatingPoint]

    _has_interval = False
    _undefined_when = "there are no positives"

    def _objective(self, counts: Outcomes) -> Floats:
        """Return what is to be maximised, at each threshold, and NaN where it is undefined."""
        raise NotImplementedError

    def _shortfall(self, counts: Outcomes) -> Floats | float:
        """Return the share by which each threshold misses the constraint, if there is one."""
        return 0.0

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        self._require_binary_scores(schema)

    def _evaluate(self, summary: Summary) -> Values:
        histogram = summary.statistic(ScoreHistogram)
        tie = _WEIGHTED_TIE if histogram.weighted else 0.0
        value, threshold, bound = np.array([self._best(bins, tie) for bins in histogram]).T
        if not self.higher_is_better:  # Subtracting, unlike negating, never gives -0.0.
            value, bound = 0.0 - value, 0.0 - bound
        points = object_array(list(map(OperatingPoint, value.tolist(), threshold.tolist())))
        undefined = Note(np.isnan(value), f"is undefined: {self._undefined_when}")
        advice: tuple[Sentence, ...] = ()
        if self.from_logits:
            advice = "No probability parts logits above 36.", Remedy.NOT_FROM_LOGITS
        low, high = np.minimum(value, bound), np.maximum(value, bound)
        return with_bounds(Values(points, notes=[undefined]), low, high, value, *advice)

    def _best(self, bins: Bins, tie: float) -> tuple[float, float, float]:
        """Return the best value, its threshold, and the most that finer bins could have given."""
        # Entry i is for predicting that the top i bins are positive.
        tp = np.append(0.0, np.cumsum(bins.positive[::-1]))
        fp = np.append(0.0, np.cumsum(bins.negative[::-1]))
        n_positives, n_negatives = tp[-1], fp[-1]

        def achieved(tp: Floats, fp: Floats) -> Floats:
            counts = Outcomes(tp, fp, n_positives - tp, n_negatives - fp)
            return np.where(self._shortfall(counts) > tie, np.nan, self._objective(counts))

        values = achieved(tp, fp)
        thresholds, usable = self._thresholds(bins)
        if np.isnan(values[usable]).all():
            return math.nan, math.nan, math.nan
        highest = np.nanmax(values[usable])
        best = np.argmax(usable & (values >= highest - tie * abs(highest)))
        # At best, a cut inside a bin of several scores takes all its positives and no negative.
        mixed_bins = np.flatnonzero((bins.low < bins.high)[::-1])
        best_cases = achieved(tp[mixed_bins + 1], fp[mixed_bins])
        return values[best], thresholds[best], np.nanmax(np.concatenate([values, best_cases]))

    def _thresholds(self, bins: Bins) -> tuple[Floats, Bools]:
        """Return the threshold that selects the top 0, 1, 2... bins, and whether each does so."""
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

    def _without_rows(self) -> OperatingPoint:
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


class _Rates(NamedTuple):
    sensitivity: Floats
    specificity: Floats


class _ScreeningMetric(_OperatingPointMetric):
    """An operating point that trades sensitivity against specificity."""

    _undefined_when = "it needs both positives and negatives"

    def _rates(self, counts: Outcomes) -> _Rates:
        """Return the sensitivity and the specificity, both NaN where either is."""
        sensitivity = counts.tp / counts.support
        specificity = counts.tn / (counts.tn + counts.fp)
        # Zero times a rate adds nothing, but carries its NaN over.
        return _Rates(sensitivity + 0 * specificity, specificity + 0 * sensitivity)


@with_settings
class SensitivityAtSpecificity(_ScreeningMetric):
    """The highest recall with enough specificity.

    min_specificity: the least that will do.

    >>> SensitivityAtSpecificity(0.9).update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    OperatingPoint(value=0.5, threshold=0.4)
    """

    min_specificity: float = setting(check=checks.fraction, kw_only=False)

    def _objective(self, counts: Outcomes) -> Floats:
        return self._rates(counts).sensitivity

    def _shortfall(self, counts: Outcomes) -> Floats:
        return (self.min_specificity - self._rates(counts).specificity) / self.min_specificity


@with_settings
class SpecificityAtSensitivity(_ScreeningMetric):
    """The highest specificity with enough recall.

    min_sensitivity: the least that will do.

    >>> SpecificityAtSensitivity(0.9).update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    OperatingPoint(value=0.5, threshold=0.2)
    """

    min_sensitivity: float = setting(check=checks.fraction, kw_only=False)

    def _objective(self, counts: Outcomes) -> Floats:
        return self._rates(counts).specificity

    def _shortfall(self, counts: Outcomes) -> Floats:
        return (self.min_sensitivity - self._rates(counts).sensitivity) / self.min_sensitivity


class EqualErrorRate(_ScreeningMetric):
    """The least, over the thresholds, of the larger of the false positive and negative rates.

    >>> EqualErrorRate().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    OperatingPoint(value=0.5, threshold=0.4)
    """

    higher_is_better = False

    def _objective(self, counts: Outcomes) -> Floats:
        return -np.maximum(counts.fn / counts.support, counts.fp / (counts.fp + counts.tn))
