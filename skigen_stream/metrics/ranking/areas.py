"""Areas under the ROC and precision-recall curves."""

import math
from itertools import combinations
from typing import Any, Literal

import numpy as np

from ...errors import ApproximationWarning, InputError, UndefinedMetricWarning, warn
from ...inputs.reader import Reader
from ...inputs.rows import Layout, Schema
from ...kernels.arrays import Floats
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.base import Statistic
from ...statistics.histogram import Bins, ScoreHistogram
from ..class_base import UNSTATED
from .base import AreaMetric, Estimate, before_each, descending_shares


@with_settings
class RocAuc(AreaMetric):
    """The area under the ROC curve: how often a positive outranks a negative, ties counting half.

    multi_class: "ovr" ranks each class against the rest, "ovo" against each other class.
    max_fpr: the standardised area up to this false positive rate.

    >>> RocAuc().update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).compute()
    0.75
    """

    multi_class: Literal["raise", "ovr", "ovo"] = setting(
        default="raise", check=checks.one_of("raise", "ovr", "ovo")
    )
    max_fpr: float | None = setting(
        default=None,
        check=checks.allowing(checks.number("above 0, up to 1", lambda rate: 0 < rate <= 1), None),
    )

    _undefined_when = "a class without both positives and negatives"
    _when_undefined = math.nan

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (
            (ScoreHistogram(self.max_bins, "pairs"),)
            if self.multi_class == "ovo"
            else super().needs
        )

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """`(low, high)` by DeLong's method, for unweighted binary scores."""
        level = checks.checked("level", level, checks.confidence_level)
        summary = self._summary()
        if summary is not None and (
            summary.schema.positive is None
            or summary.statistics[0].weighted
            or self.max_fpr not in (None, 1)
        ):
            raise InputError(
                "DeLong's interval is for the whole AUC of binary scores without weights. "
                "Use ConfidenceInterval(RocAuc(...)) for the rest."
            )
        bins = None if summary is None else next(iter(summary.statistics[0]))
        if bins is None or min(bins.positive.sum(), bins.negative.sum()) < 2:
            warn(
                "DeLong's interval needs at least two positives and two negatives.",
                category=UndefinedMetricWarning,
            )
            return math.nan, math.nan
        area = self._area(bins)
        error = _delong_standard_error(bins, area.value)
        if area.high - area.value > 0.1 * error:
            warn(
                "The bins are too coarse for DeLong's interval. Raise max_bins.",
                category=ApproximationWarning,
            )
        from statistics import NormalDist  # It would add a tenth to the package's import time.

        margin = NormalDist().inv_cdf((1 + level) / 2) * error
        return max(float(area.value) - margin, 0.0), min(float(area.value) + margin, 1.0)

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.multi_class == "ovo" and self.average not in ("macro", "weighted"):
            raise InputError(f'average is {self.average!r}. "ovo" takes "macro" or "weighted".')

    def _reader(self) -> Reader:
        if self.labels is not None and self._needs_no_positive():
            return self._reader_of(self._reads, pos_label=self.labels[1])
        return super()._reader()

    def _needs_no_positive(self) -> bool:
        """Two named columns give the same whole area whichever is positive."""
        is_symmetric = self.multi_class != "raise" and self.max_fpr is None
        labels = set(self.labels or ())
        is_unclear = self.pos_label is UNSTATED and labels not in ({0, 1}, {-1, 1})
        return is_symmetric and is_unclear and len(labels) == 2

    def _check_schema(self, schema: Schema) -> None:
        if not (schema.layout is Layout.CLASSES and self._needs_no_positive()):
            super()._check_schema(schema)
        if schema.layout is Layout.CLASSES and schema.width > 2 and self.multi_class == "raise":
            raise InputError(f'There are {schema.width} classes. Pass multi_class="ovr" or "ovo".')

    def _area(self, bins: Bins) -> Estimate:
        hits, limit = bins.positive[..., ::-1], self.max_fpr or 1.0
        width = bins.negative[..., ::-1] / bins.negative.sum(axis=-1, keepdims=True)
        # The mean number of a bin's own positives that rank above its negatives.
        ahead = hits / 2
        if limit < 1.0:
            whole, passed = descending_shares(bins.negative)
            width = np.clip(limit - passed, 0.0, whole)
            ahead *= np.where(whole > 0, width / whole, 0.0)
        found = hits.cumsum(axis=-1)
        areas = (width * (found - hits + ahead)).sum(axis=-1)[None].repeat(3, axis=0)
        # Within a bin of several scores, the positives may all come last, or all first.
        if np.count_nonzero(is_mixed := bins.low < bins.high):
            mixed = width * is_mixed[..., ::-1]
            areas[1] -= (mixed * ahead).sum(axis=-1)
            areas[2] += (mixed * (hits - ahead)).sum(axis=-1)
        areas /= bins.positive.sum(axis=-1)
        chance = limit**2 / 2
        if limit < 1.0:
            areas = (1 + (areas - chance) / (limit - chance)) / 2
        return Estimate(*np.minimum(np.maximum(areas, 0.0), 1.0))

    def _by_class(
        self, schema: Schema, areas: Floats, support: Floats
    ) -> tuple[list[Any], Floats, Floats]:
        if self.multi_class != "ovo" or schema.layout is not Layout.CLASSES:
            return super()._by_class(schema, areas, support)
        positions = sorted(map(schema.vocabulary.position, self._pooled_classes(schema)))
        pairs = list(combinations(positions, 2))
        a, b = np.array(pairs, np.int64).reshape(-1, 2).T
        forth, back = a * (schema.width - 1) + b - 1, b * (schema.width - 1) + a
        return (
            pairs,
            (areas[..., forth] + areas[..., back]) / 2,
            support[:, forth] + support[:, back],
        )


def _delong_standard_error(bins: Bins, area: float) -> float:
    positive, above = descending_shares(bins.positive)
    negative, passed = descending_shares(bins.negative)
    of_positives = (positive * (1 - passed - negative / 2 - area) ** 2).sum()
    of_negatives = (negative * (above + positive / 2 - area) ** 2).sum()
    return math.sqrt(
        of_positives / (bins.positive.sum() - 1) + of_negatives / (bins.negative.sum() - 1)
    )


class AveragePrecision(AreaMetric):
    """The mean, over the positives, of the precision at each one's score.

    >>> AveragePrecision().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute() == (1 + 2 / 3) / 2
    True
    """

    _undefined_when = "a class with no positives"
    _when_undefined = 0.0

    def _area(self, bins: Bins) -> Estimate:
        hits, alarms = bins.positive[..., ::-1], bins.negative[..., ::-1]
        found, false = np.cumsum(hits, axis=-1), np.cumsum(alarms, axis=-1)
        shares = np.array([hits * (found / (found + false))] * 3)
        at = (bins.low < bins.high)[..., ::-1] & (hits > 0)
        before = (before_each(reached)[at] for reached in (found, false))
        shares[:, at] = _unordered_shares(hits[at], alarms[at], *before)
        return Estimate(*np.minimum(shares.sum(axis=-1) / found[..., -1:].sum(axis=-1), 1.0))


def _unordered_shares(p: Floats, q: Floats, a: Floats, b: Floats) -> Floats:
    """For bins of p positives and q negatives in unknown order, below a and b of them."""
    high = p * ((a + p) / (a + b + p))
    low = p - np.where(b + q > 0, (b + q) * np.log1p(p / (a + b + q)), 0.0)
    # As if evenly mixed. Treating the bin as one tie would be biased.
    mix, above = p / (p + q), a + b
    mixed = mix * (p + np.where(above > 0, (a - mix * above) * np.log1p((p + q) / above), 0.0))
    return np.array([np.clip(mixed, low, high), low, high])


class KsStatistic(AreaMetric):
    """Kolmogorov and Smirnov's: the widest gap between the true and the false positive rate.

    >>> KsStatistic().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    0.5
    """

    _undefined_when, _when_undefined = RocAuc._undefined_when, math.nan

    def _area(self, bins: Bins) -> Estimate:
        (hits, found), (alarms, false) = map(descending_shares, (bins.positive, bins.negative))
        widest = np.abs(found - false).max(axis=-1)
        inside = np.maximum(found + hits - false, false + alarms - found)
        hoped = (inside * (bins.low < bins.high)[..., ::-1]).max(axis=-1)
        return Estimate(widest, widest, np.maximum(widest, hoped))
