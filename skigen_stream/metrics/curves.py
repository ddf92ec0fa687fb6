"""Curves over the thresholds. Every point is exact, at the lowest score of its bin."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..inputs.column import object_array
from ..kernels.arrays import Bools, Floats
from ..results.summary import Summary
from ..results.table import FrameColumns, curve_columns
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.histogram import Bins, ScoreHistogram
from .base import any_in_slot
from .ranking.base import RankingMetric


class RocPoints(NamedTuple):
    """The false and true positive rates at each threshold, from the highest down."""

    fpr: Floats
    tpr: Floats
    thresholds: Floats


class PrecisionRecallPoints(NamedTuple):
    """The precision and recall at each threshold, from the lowest up, and at a closing point."""

    precision: Floats
    recall: Floats
    thresholds: Floats


class DetPoints(NamedTuple):
    """The false positive and false negative rates at each threshold, from the lowest up."""

    fpr: Floats
    fnr: Floats
    thresholds: Floats


class CountsAtThresholds(NamedTuple):
    """The true and false negatives and positives at each threshold, from the highest down."""

    tns: Floats
    fps: Floats
    fns: Floats
    tps: Floats
    thresholds: Floats


class _Curve(RankingMetric):
    """One curve for binary scores, and else `{class: curve}`, each class against the rest."""

    higher_is_better = None
    _has_interval = False
    _undefined_when = "a class without both positives and negatives"

    def _curve(self, bins: Bins) -> tuple[Floats, ...]:
        """Return the curve of one histogram, which has rows."""
        raise NotImplementedError

    def _is_defined(self, bins: Bins) -> bool:
        return bool(bins.positive.any() and bins.negative.any())

    def _columns(self, limit: int | None) -> FrameColumns:
        return curve_columns(self.compute())

    def _evaluate(self, summary: Summary) -> Values:
        schema = summary.schema
        histogram = summary.statistic(ScoreHistogram)
        width = histogram.width
        curves = object_array(
            [self._curve(bins) if len(bins.low) else self._without_rows() for bins in histogram]
        )
        is_defined = np.array([self._is_defined(bins) for bins in histogram]).reshape(-1, width)
        if width > 1 or schema.is_multilabel:
            classes = schema.classes
            columns = [index for index, name in enumerate(classes) if self._is_class(name, schema)]
            names = [classes[column] for column in columns]
            by_slot = curves.reshape(-1, width)[:, columns]
            curves = object_array([dict(zip(names, row, strict=True)) for row in by_slot])
            is_defined = is_defined[:, columns]
        note = Note(any_in_slot(~is_defined), f"is undefined for {self._undefined_when}")
        return Values(curves, notes=[note])


@with_settings
class RocCurve(_Curve):
    """`(fpr, tpr, thresholds)`, from the highest threshold down.

    drop_intermediate: leave out points that do not change the curve's shape.

    >>> fpr, tpr, thresholds = RocCurve().update([0, 1], [0.2, 0.7]).compute()
    >>> fpr.tolist(), tpr.tolist(), thresholds.tolist()
    ([0.0, 0.0, 1.0], [0.0, 1.0, 1.0], [inf, 0.7, 0.2])
    """

    _result: ClassVar[RocPoints | Any]

    drop_intermediate: bool = setting(default=True, check=checks.flag)

    def _curve(self, bins: Bins) -> RocPoints:
        return roc_points(bins, self.drop_intermediate)

    def _without_rows(self) -> RocPoints:
        return RocPoints(*np.full((3, 1), np.nan))


@with_settings
class PrecisionRecallCurve(_Curve):
    """`(precision, recall, thresholds)`, from the lowest threshold up, closing at precision 1.

    drop_intermediate: leave out points inside a run of equal recall.

    >>> precision, recall, thresholds = PrecisionRecallCurve().update([0, 1], [0.2, 0.7]).compute()
    >>> precision.tolist(), recall.tolist(), thresholds.tolist()
    ([0.5, 1.0, 1.0], [1.0, 1.0, 0.0], [0.2, 0.7])
    """

    _result: ClassVar[PrecisionRecallPoints | Any]

    drop_intermediate: bool = setting(default=False, check=checks.flag)

    _undefined_when = "a class with no positives"

    def _curve(self, bins: Bins) -> PrecisionRecallPoints:
        return precision_recall_points(bins, self.drop_intermediate)

    def _is_defined(self, bins: Bins) -> bool:
        return bool(bins.positive.any())

    def _without_rows(self) -> PrecisionRecallPoints:
        return PrecisionRecallPoints(*np.full((3, 1), np.nan))


def roc_points(bins: Bins, drop_intermediate: bool) -> RocPoints:
    """Return the ROC curve of one histogram, starting from the point that predicts no positive."""
    positives, negatives = bins.positive[::-1], bins.negative[::-1]
    kept = np.ones(len(positives), bool)
    if drop_intermediate:
        # A point is on a straight, evenly stepped stretch if the next bin repeats its weights.
        kept[1:-1] = (positives[1:-1] != positives[2:]) | (negatives[1:-1] != negatives[2:])
    tp = np.concatenate([[0.0], np.cumsum(positives)[kept]])
    fp = np.concatenate([[0.0], np.cumsum(negatives)[kept]])
    thresholds = np.concatenate([[np.inf], bins.low[::-1][kept]])
    return RocPoints(fp / fp[-1], tp / tp[-1], thresholds)


def precision_recall_points(bins: Bins, drop_intermediate: bool) -> PrecisionRecallPoints:
    """Return the precision-recall curve of one histogram."""
    positives, negatives = bins.positive[::-1], bins.negative[::-1]
    kept = _kept_points(positives, drop_intermediate)
    tp = np.cumsum(positives)[kept][::-1]
    fp = np.cumsum(negatives)[kept][::-1]
    recall = tp / tp[0] if tp[0] else np.ones(len(tp))
    return PrecisionRecallPoints(
        np.append(tp / (tp + fp), 1.0), np.append(recall, 0.0), bins.low[kept[::-1]]
    )


def _kept_points(positives: Floats, drop_intermediate: bool) -> Bools:
    """Mark the points to keep: all, or all but those inside a run of equal recall."""
    kept = np.ones(len(positives), bool)
    if drop_intermediate:
        kept[1:-1] = (positives[1:-1] > 0) | (positives[2:] > 0)
    return kept


@with_settings
class DetCurve(_Curve):
    """`(fpr, fnr, thresholds)`: the trade between the two errors, from the lowest threshold up.

    drop_intermediate: leave out the points at which the misses do not change.

    >>> fpr, fnr, thresholds = DetCurve().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    >>> fpr.tolist(), fnr.tolist(), thresholds.tolist()
    ([0.5, 0.5, 0.0], [0.0, 0.5, 0.5], [0.2, 0.3, 0.4])
    """

    _result: ClassVar[DetPoints | Any]

    drop_intermediate: bool = setting(default=False, check=checks.flag)

    def _curve(self, bins: Bins) -> DetPoints:
        positives = np.append(0.0, bins.positive[::-1])
        negatives = np.append(0.0, bins.negative[::-1])
        kept = _kept_points(positives, self.drop_intermediate)
        tp, fp = positives.cumsum()[kept], negatives.cumsum()[kept]
        fpr = fp / fp[-1]
        fnr = 1 - tp / tp[-1]
        thresholds = np.append(np.inf, bins.low[::-1])[kept]
        # It runs from the last point without a false alarm to the first without a miss.
        shown = slice(np.count_nonzero(fp == 0) - 1, np.count_nonzero(tp < tp[-1]) + 1)
        return DetPoints(fpr[shown][::-1], fnr[shown][::-1], thresholds[shown][::-1])

    def _without_rows(self) -> DetPoints:
        return DetPoints(*np.full((3, 1), np.nan))


class ConfusionMatrixAtThresholds(_Curve):
    """`(tns, fps, fns, tps, thresholds)`, from the highest threshold down.

    >>> ConfusionMatrixAtThresholds().update([0, 1], [0.2, 0.7]).compute().fps.tolist()
    [0.0, 1.0]
    """

    _result: ClassVar[CountsAtThresholds | Any]

    def _curve(self, bins: Bins) -> CountsAtThresholds:
        fp, tp = bins.negative[::-1].cumsum(), bins.positive[::-1].cumsum()
        return CountsAtThresholds(fp[-1] - fp, fp, tp[-1] - tp, tp, bins.low[::-1].copy())

    def _is_defined(self, bins: Bins) -> bool:
        return True

    def _without_rows(self) -> CountsAtThresholds:
        return CountsAtThresholds(*np.full((5, 1), np.nan))
