"""Rates for screening and for fairness, and the ratios that go with them."""

import math
from collections.abc import Mapping
from typing import ClassVar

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


def _replacements(value: object) -> tuple[float, ...]:
    """Check `replace_undefined_by`, and return it as the pair for LR+ and LR-."""
    if isinstance(value, Mapping):
        checks.require(value.keys() == {"LR+", "LR-"}, 'a number, or a dict of "LR+" and "LR-"')
        value = value["LR+"], value["LR-"]
    pair = [value, value] if isinstance(value, int | float) else checks.items(value)
    checks.require(len(pair) == 2, "one number, or two")
    check_ratio = checks.number(test=lambda ratio: not ratio < 0)
    ratios = [check_ratio(ratio) for ratio in pair]
    # Tuples that hold NaN are equal only if it is the same object.
    return tuple(math.nan if math.isnan(ratio) else ratio for ratio in ratios)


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
            object.__setattr__(self, "pos_label", self.labels[-1])  # The class is frozen.
        self._recall: Recall  # It checks that the stream is binary, and picks the positive class.
        object.__setattr__(self, "_recall", with_shared_settings(Recall, settings_of(self)))

    def _check_schema(self, schema: Schema) -> None:
        self._recall._check_schema(schema)

    def _evaluate(self, summary: Summary) -> Values:
        counts = self._recall._averaged_classes(summary).outcomes
        odds = (counts.tn + counts.fp) / counts.support
        ratios = np.hstack([counts.tp / counts.fp * odds, counts.fn / counts.tn * odds])
        is_defined = np.isfinite(ratios)
        positive, negative = np.where(is_defined, ratios, np.array(self.replace_undefined_by)).T
        text = "is undefined: it needs positives, false positives and true negatives"
        notes = [Note(any_in_slot(~is_defined), text)]
        return Values(positive, notes=notes, record=LikelihoodRatios, parts=(positive, negative))

    def _without_rows(self) -> LikelihoodRatios:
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
        settings = settings_of(self)
        ratios = [with_shared_settings(cls, settings) for cls in (Precision, Recall, FBetaScore)]
        object.__setattr__(self, "_ratios", ratios)  # The class is frozen.

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return tuple(need for ratio in self._ratios for need in ratio.needs)

    def _evaluate(self, summary: Summary) -> Values:
        precision, recall, fscore = [
            ratio._evaluate(attrs.evolve(summary, statistics=(statistic,)))
            for ratio, statistic in zip(self._ratios, summary.statistics, strict=True)
        ]
        parts = [precision.data, recall.data, fscore.data]
        if self.average is None:
            support = self._averaged_classes(summary).outcomes.support
            is_unweighted = summary.statistic(ClassCounts).weights is None
            parts.append(support.astype(np.int64) if is_unweighted else support)
        notes = precision.notes + recall.notes + fscore.notes
        return attrs.evolve(
            precision, notes=notes, record=PrecisionRecallFscore, parts=tuple(parts)
        )

    def _without_rows(self) -> PrecisionRecallFscore:
        return PrecisionRecallFscore(math.nan, math.nan, math.nan)
