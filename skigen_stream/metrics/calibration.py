"""Whether predicted probabilities come true as often as they say."""

from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ..inputs.column import object_array
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..inputs.score_readers import ScoreReader, StatedConfidenceReader
from ..kernels.arrays import Floats
from ..results.summary import Summary
from ..results.table import curve_columns
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.base import Statistic
from ..statistics.sums import CalibrationBins, MeanOf, target
from .score_base import ScoreMetric
from .score_formulas import ConfidenceFormula

_check_n_bins = checks.whole_number(1, 100_000)


class CalibrationPoints(NamedTuple):
    prob_true: Floats
    prob_pred: Floats


@with_settings
class CalibrationMetric(ScoreMetric):
    """n_bins: how many even bins of probability there are.

    confidence: `y_score` is the probability that was given to the label in `y_pred`.
    """

    n_bins: int = setting(default=5, check=_check_n_bins)
    confidence: bool = setting(default=False, check=checks.flag)

    _each_sample = ConfidenceFormula

    def _reader(self) -> Reader:
        return self._reader_of(StatedConfidenceReader if self.confidence else ScoreReader)

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (CalibrationBins(self.n_bins),)

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        self._refuse_multilabel(schema)


class CalibrationCurve(CalibrationMetric):
    """The share that came true, and the mean probability, in each occupied even bin.

    With more than two classes, the probability is that of the best class.

    >>> CalibrationCurve(n_bins=2).update([0, 1, 1], [0.25, 0.25, 0.75]).compute()
    CalibrationPoints(prob_true=array([0.5, 1. ]), prob_pred=array([0.25, 0.75]))
    """

    _result: ClassVar[CalibrationPoints]

    higher_is_better = None
    _has_interval = False

    def _columns(self, limit: int | None) -> dict[str, list[Any]]:
        return curve_columns(self.compute())

    def _evaluate(self, summary: Summary) -> Values:
        bins = summary.statistic(CalibrationBins)
        observed, expected = bins.observed / bins.weight, bins.expected / bins.weight
        curves = [
            CalibrationPoints(observed[slot, is_occupied], expected[slot, is_occupied])
            for slot, is_occupied in enumerate(bins.weight > 0)
        ]
        return Values(object_array(curves))

    def _without_rows(self) -> CalibrationPoints:
        return CalibrationPoints(*np.full((2, 1), np.nan))


@with_settings
class ExpectedCalibrationError(CalibrationMetric):
    """How far the calibration curve is from the diagonal, each bin weighted by its rows.

    norm: the mean gap ("l1"), the root mean squared gap ("l2") or the largest ("max").

    >>> ExpectedCalibrationError().update([0, 1], [0.75, 0.75]).compute()
    0.25
    """

    _result: ClassVar[float]

    n_bins: int = setting(default=15, check=_check_n_bins)
    norm: Literal["l1", "l2", "max"] = setting(default="l1", check=checks.one_of("l1", "l2", "max"))

    higher_is_better = False

    def _evaluate(self, summary: Summary) -> Values:
        bins = summary.statistic(CalibrationBins)
        gaps = np.where(bins.weight > 0, np.abs(bins.observed - bins.expected) / bins.weight, 0.0)
        if self.norm == "max":
            return Values(gaps.max(axis=1))
        power = 1 if self.norm == "l1" else 2
        mean_gap = (gaps**power * bins.weight).sum(axis=1) / bins.weight.sum(axis=1)
        return Values(mean_gap ** (1 / power))


class CalibrationRatio(ScoreMetric):
    """For binary scores: their mean over the mean truth. At 1, the model expects what happens.

    >>> CalibrationRatio().update([0, 1], [0.5, 0.75]).compute()
    1.25
    """

    _result: ClassVar[float]

    needs = (MeanOf(by_output=False), MeanOf(target, by_output=False))
    higher_is_better = None
    _reads = ScoreReader
    _each_sample = ConfidenceFormula
    _limits = (0.0, np.inf)
    _scale = "log"
    _undefined_when = "there are no positives"

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        self._require_binary_scores(schema)

    def _evaluate(self, summary: Summary) -> Values:
        scores, truth = summary.statistic(MeanOf), summary.statistic(MeanOf, 1)
        ratio = np.where(truth.total > 0, scores.total / truth.total, np.nan)
        return self._noting_undefined(Values(ratio))
