"""Rates for screening and for fairness, and the ratios that go with them."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
import numpy as np

from ...inputs.rows import Schema
from ...kernels.arrays import Floats
from ...results.summary import Summary
from ...results.values import Note, Values
from ...saving import settings as checks
from ...saving.description import settings_of, with_shared_settings
from ...saving.settings import setting, with_settings
from ...statistics.base import Statistic
from ...statistics.counts import ClassCounts, Outcomes
from ...values import LikelihoodRatios, PrecisionRecallFscore
from ..base import any_in_slot
from ..class_base import UNSTATED
from .base import Average, ClassRatio, LabelMetric, check_average
from .ratios import FBetaScore, Precision, Recall, Specificity, check_beta


class NegativePredictiveValue(ClassRatio):
    """`TN / (TN + FN)`: the share of all-clears that were right.

    >>> NegativePredictiveValue().update([0, 1, 1], [0, 0, 1]).compute()
    0.5
    """

    _undefined_when = "a class with no predicted negatives"

    def formula(self, counts: Outcomes) -> Floats:
        return counts.tn / self._trials(counts)

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.tn + counts.fn


class FalsePositiveRate(ClassRatio):
    """`FP / (FP + TN)`: the share of negatives that raised an alarm.

    >>> FalsePositiveRate().update([0, 0, 1], [0, 1, 1]).compute()
    0.5
    """

    higher_is_better = False
    _undefined_when = Specificity._undefined_when

    def formula(self, counts: Outcomes) -> Floats:
        return counts.fp / self._trials(counts)

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.fp + counts.tn


class FalseNegativeRate(ClassRatio):
    """`FN / (FN + TP)`: the share of positives that were missed.

    >>> FalseNegativeRate().update([0, 1, 1], [0, 0, 1]).compute()
    0.5
    """

    higher_is_better = False
    _undefined_when = Recall._undefined_when

    def formula(self, counts: Outcomes) -> Floats:
        return counts.fn / self._trials(counts)

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.support


class SelectionRate(ClassRatio):
    """The share of samples that were predicted positive, rightly or not.

    >>> SelectionRate().update([0, 0, 0, 1], [0, 1, 1, 1]).compute()
    0.75
    """

    higher_is_better = None

    def formula(self, counts: Outcomes) -> Floats:
        return counts.predicted / self._trials(counts)

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.support + counts.fp + counts.tn


def _replacements(value: Any) -> tuple[float, ...]:
    if isinstance(value, Mapping):
        checks.require(value.keys() == {"LR+", "LR-"}, 'a number, or a dict of "LR+" and "LR-"')
        value = value["LR+"], value["LR-"]
    pair = (value, value) if isinstance(value, int | float) else checks.items(value)
    checks.require(len(pair) == 2, "one number, or two")
    ends = tuple(map(checks.number(test=lambda own: not own < 0), pair))
    return tuple(math.nan if math.isnan(own) else own for own in ends)  # One NaN equals itself.


@with_settings
class ClassLikelihoodRatios(LabelMetric):
    """`(positive, negative)`: by how much each result of a test multiplies the odds.

    replace_undefined_by: a number for both, or `{"LR+": ..., "LR-": ...}`.

    >>> ClassLikelihoodRatios().update([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1]).compute()
    LikelihoodRatios(positive=4.0, negative=0.0)
    """

    _result: ClassVar[LikelihoodRatios]

    replace_undefined_by: float | Mapping[str, float] | tuple[float, ...] = setting(
        default=math.nan, check=_replacements
    )

    needs = (ClassCounts(),)
    higher_is_better = None
    _has_interval = False

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.pos_label is UNSTATED and self.labels is not None:  # As in scikit-learn.
            vars(self)["pos_label"] = self.labels[-1]
        self._recall: Recall
        vars(self)["_recall"] = with_shared_settings(Recall, settings_of(self))

    def _check_schema(self, schema: Schema) -> None:
        self._recall._check_schema(schema)

    def _evaluate(self, summary: Summary) -> Values:
        counts = self._recall._averaged_classes(summary).outcomes
        odds = (counts.tn + counts.fp) / counts.support
        ratios = np.hstack([counts.tp / counts.fp * odds, counts.fn / counts.tn * odds])
        filled = np.where(
            is_defined := np.isfinite(ratios), ratios, np.array(self.replace_undefined_by)
        )
        text = "is undefined: it needs positives, false positives and true negatives"
        values = Values(filled[:, 0], notes=[Note(any_in_slot(~is_defined), text)])
        values.record, values.parts = LikelihoodRatios, tuple(filled.T)
        return values

    def _without_rows(self) -> Any:
        return LikelihoodRatios(math.nan, math.nan)


@with_settings
class PrecisionRecallFscoreSupport(ClassRatio):
    """`(precision, recall, fscore, support)`. With an average, the support is None.

    beta: recall counts this many times as much as precision in the F-score.

    >>> PrecisionRecallFscoreSupport(average="binary").update([1, 1], [1, 0]).compute()[:2]
    (1.0, 0.5)
    """

    _result: ClassVar[PrecisionRecallFscore]  # type: ignore[assignment]

    average: Average = setting(default=None, check=check_average)
    beta: float = setting(default=1.0, check=check_beta)

    higher_is_better = None
    _has_interval = False

    def _check_settings(self) -> None:
        super()._check_settings()
        self._ratios: list[ClassRatio]
        kinds = Precision, Recall, FBetaScore
        vars(self)["_ratios"] = [with_shared_settings(kind, settings_of(self)) for kind in kinds]

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return tuple(need for own in self._ratios for need in own.needs)

    def _evaluate(self, summary: Summary) -> Values:
        each = [
            own._evaluate(attrs.evolve(summary, statistics=(statistic,)))
            for own, statistic in zip(self._ratios, summary.statistics, strict=True)
        ]
        values = attrs.evolve(each[0], notes=[note for own in each for note in own.notes])
        values.record, values.parts = PrecisionRecallFscore, tuple(own.data for own in each)
        if self.average is None:
            support = self._averaged_classes(summary).outcomes.support
            is_counted = summary.statistics[0].weights is None
            values.parts += (support.astype(np.int64) if is_counted else support,)
        return values

    def _without_rows(self) -> Any:
        return PrecisionRecallFscore(math.nan, math.nan, math.nan)
