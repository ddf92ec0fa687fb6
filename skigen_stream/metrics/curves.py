"""Curves over the thresholds. Every point is exact, at the lowest score of its bin."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..inputs.column import object_array
from ..kernels.arrays import Bools, Floats
from ..results.summary import Summary
from ..results.table import curve_columns
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.histogram import Bins
from .base import any_in_slot
from .ranking.base import RankingMetric


class RocPoints(NamedTuple):
    fpr: Floats
    tpr: Floats
    thresholds: Floats


class PrecisionRecallPoints(NamedTuple):
    precision: Floats
    recall: Floats
    thresholds: Floats


class DetPoints(NamedTuple):
    fpr: Floats
    fnr: Floats
    thresholds: Floats


class CountsAtThresholds(NamedTuple):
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

    def _curve(self, bins: Bins) -> Any:
        raise NotImplementedError

    def _is_defined(self, bins: Bins) -> bool:
        return bool(bins.positive.any() and bins.negative.any())

    def _columns(self, limit: int | None) -> dict[str, list[Any]]:
        return curve_columns(self.compute())

    def _evaluate(self, summary: Summary) -> Values:
        schema, (histogram,) = summary.schema, summary.statistics
        shown = [at for at, name in enumerate(schema.classes) if self._is_class(name, schema)]
        shown = [0] if histogram.width == 1 else shown
        curves = object_array(
            [self._curve(bins) if len(bins.low) else self._without_rows() for bins in histogram]
        )
        if histogram.width > 1:
            names = [schema.classes[at] for at in shown]
            by_slot = curves.reshape(-1, histogram.width)[:, shown]
            curves = object_array([dict(zip(names, own, strict=True)) for own in by_slot])
        defined = np.array([self._is_defined(bins) for bins in histogram]).reshape(
            -1, histogram.width
        )
        return Values(
            curves,
            notes=[
                Note(any_in_slot(~defined[:, shown]), f"is undefined for {self._undefined_when}")
            ],
        )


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

    def _without_rows(self) -> Any:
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

    def _without_rows(self) -> Any:
        return PrecisionRecallPoints(*np.full((3, 1), np.nan))


def roc_points(bins: Bins, drop_intermediate: bool) -> RocPoints:
    hits, alarms = bins.positive[::-1], bins.negative[::-1]
    # A point is on a straight, evenly stepped stretch if the next bin repeats its weights.
    kept = _with_ends(
        (hits[1:-1] != hits[2:]) | (alarms[1:-1] != alarms[2:]) | (not drop_intermediate), len(hits)
    )
    fp, tp = (np.concatenate([[0.0], np.cumsum(side)[kept]]) for side in (alarms, hits))
    return RocPoints(fp / fp[-1], tp / tp[-1], np.concatenate([[np.inf], bins.low[::-1][kept]]))


def precision_recall_points(bins: Bins, drop_intermediate: bool) -> PrecisionRecallPoints:
    hits = bins.positive[::-1]
    kept = _with_ends((hits[1:-1] > 0) | (hits[2:] > 0) | (not drop_intermediate), len(hits))
    tp, fp = np.cumsum(hits)[kept][::-1], np.cumsum(bins.negative[::-1])[kept][::-1]
    recall = tp / tp[0] if tp[0] else np.ones(len(tp))
    return PrecisionRecallPoints(
        np.append(tp / (tp + fp), 1.0), np.append(recall, 0.0), bins.low[kept[::-1]]
    )


def _with_ends(inner: Bools, length: int) -> Bools:
    kept = np.ones(length, bool)
    kept[1:-1] = inner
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
        hits, alarms = (np.append(0.0, side[::-1]) for side in (bins.positive, bins.negative))
        kept = _with_ends(
            (hits[1:-1] > 0) | (hits[2:] > 0) | (not self.drop_intermediate), len(hits)
        )
        # It runs from the last point without a false alarm to the first without a miss.
        tp, fp = hits.cumsum()[kept], alarms.cumsum()[kept]
        shown = slice(np.count_nonzero(fp == 0) - 1, np.count_nonzero(tp < tp[-1]) + 1)
        points = fp / fp[-1], 1 - tp / tp[-1], np.append(np.inf, bins.low[::-1])[kept]
        return DetPoints(*(own[shown][::-1] for own in points))

    def _without_rows(self) -> Any:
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

    def _without_rows(self) -> Any:
        return CountsAtThresholds(*np.full((5, 1), np.nan))
