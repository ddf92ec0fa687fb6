"""Areas under the ROC and precision-recall curves."""

import math
from itertools import combinations
from typing import Literal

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
        if self.multi_class == "ovo":
            return (ScoreHistogram(self.max_bins, "pairs"),)
        return super().needs

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return `(low, high)` by DeLong's method, for unweighted binary scores."""
        level = checks.checked("level", level, checks.confidence_level)
        bins = self._bins_for_delong()
        if bins is None or min(bins.positive.sum(), bins.negative.sum()) < 2:
            warn(
                "DeLong's interval needs at least two positives and two negatives.",
                category=UndefinedMetricWarning,
            )
            return math.nan, math.nan
        area = self._area(bins)
        value = float(area.value)
        error = _delong_standard_error(bins, value)
        if area.high - value > 0.1 * error:
            warn(
                "The bins are too coarse for DeLong's interval. Raise max_bins.",
                category=ApproximationWarning,
            )
        from statistics import NormalDist  # It would add a tenth to the package's import time.

        margin = NormalDist().inv_cdf((1 + level) / 2) * error
        return max(value - margin, 0.0), min(value + margin, 1.0)

    def _bins_for_delong(self) -> Bins | None:
        """Return the only histogram, or None without rows. Raise if the method does not apply."""
        summary = self._summary()
        if summary is None:
            return None
        if (
            summary.schema.positive is None
            or summary.statistic(ScoreHistogram).weighted
            or self.max_fpr not in (None, 1)
        ):
            raise InputError(
                "DeLong's interval is for the whole AUC of binary scores without weights. "
                "Use ConfidenceInterval(RocAuc(...)) for the rest."
            )
        return next(iter(summary.statistic(ScoreHistogram)))

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.multi_class == "ovo" and self.average not in ("macro", "weighted"):
            raise InputError(f'average is {self.average!r}. "ovo" takes "macro" or "weighted".')

    def _reader(self) -> Reader:
        if self.labels is not None and self._needs_no_positive():
            return self._reader_of(self._reads, pos_label=self.labels[1])
        return super()._reader()

    def _needs_no_positive(self) -> bool:
        """Return whether `labels` names two columns that give one area whichever is positive."""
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
        # From the top score down, each bin is a strip as wide as its share of the negatives.
        max_fpr = self.max_fpr or 1.0
        positives = bins.positive[..., ::-1]
        width = bins.negative[..., ::-1] / bins.negative.sum(axis=-1, keepdims=True)
        ahead = positives / 2  # How many of a bin's positives outrank its negatives, on average.
        if max_fpr < 1.0:
            full_width, fpr_before = descending_shares(bins.negative)
            width = np.clip(max_fpr - fpr_before, 0.0, full_width)
            ahead *= np.where(full_width > 0, width / full_width, 0.0)
        height = positives.cumsum(axis=-1) - positives + ahead
        areas = (width * height).sum(axis=-1)[None].repeat(3, axis=0)  # The value, low and high.

        # Within a bin of several scores, the positives may all come last, or all first.
        is_mixed = bins.low < bins.high
        if np.count_nonzero(is_mixed):
            mixed_width = width * is_mixed[..., ::-1]
            areas[1] -= (mixed_width * ahead).sum(axis=-1)
            areas[2] += (mixed_width * (positives - ahead)).sum(axis=-1)
        areas /= bins.positive.sum(axis=-1)
        if max_fpr < 1.0:  # McClish's standardisation, which puts chance at 0.5.
            chance = max_fpr**2 / 2
            areas = (1 + (areas - chance) / (max_fpr - chance)) / 2
        return Estimate(*np.minimum(np.maximum(areas, 0.0), 1.0))

    def _by_class(self, schema: Schema, values: Floats, support: Floats) -> tuple[Floats, Floats]:
        if self.multi_class != "ovo" or schema.layout is not Layout.CLASSES:
            return super()._by_class(schema, values, support)
        # One-vs-one has a term for each pair a < b, from the histograms of both its directions.
        positions = sorted(map(schema.vocabulary.position, self._pooled_classes(schema)))
        a, b = np.array(list(combinations(positions, 2)), np.int64).reshape(-1, 2).T
        a_against_b = a * (schema.width - 1) + b - 1
        b_against_a = b * (schema.width - 1) + a
        return (
            (values[..., a_against_b] + values[..., b_against_a]) / 2,
            support[:, a_against_b] + support[:, b_against_a],
        )


def _delong_standard_error(bins: Bins, area: float) -> float:
    """Return the AUC's standard error, from how each row places among those of the other class."""
    positives, positives_above = descending_shares(bins.positive)
    negatives, negatives_above = descending_shares(bins.negative)
    positive_variance = (positives * (1 - negatives_above - negatives / 2 - area) ** 2).sum()
    negative_variance = (negatives * (positives_above + positives / 2 - area) ** 2).sum()
    n_positives, n_negatives = bins.positive.sum(), bins.negative.sum()
    return math.sqrt(positive_variance / (n_positives - 1) + negative_variance / (n_negatives - 1))


class AveragePrecision(AreaMetric):
    """The mean, over the positives, of the precision at each one's score.

    >>> AveragePrecision().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute() == (1 + 2 / 3) / 2
    True
    """

    _undefined_when = "a class with no positives"
    _when_undefined = 0.0

    def _area(self, bins: Bins) -> Estimate:
        positives, negatives = bins.positive[..., ::-1], bins.negative[..., ::-1]
        tp, fp = np.cumsum(positives, axis=-1), np.cumsum(negatives, axis=-1)
        # Each bin's sum of the precision at its positives: the value, low and high.
        sums = np.array([positives * (tp / (tp + fp))] * 3)
        mixed = (bins.low < bins.high)[..., ::-1] & (positives > 0)
        sums[:, mixed] = _unordered_precision_sums(
            positives[mixed], negatives[mixed], before_each(tp)[mixed], before_each(fp)[mixed]
        )
        return Estimate(*np.minimum(sums.sum(axis=-1) / tp[..., -1:].sum(axis=-1), 1.0))


def _unordered_precision_sums(p: Floats, n: Floats, tp: Floats, fp: Floats) -> Floats:
    """Return the estimate, low and high of the summed precision in bins of unknown order.

    Each bin has `p` positives and `n` negatives, and ranks below `tp` and `fp` of them.
    """
    high = p * ((tp + p) / (tp + fp + p))  # The positives come first, as one tie.
    low = p - np.where(fp + n > 0, (fp + n) * np.log1p(p / (tp + fp + n)), 0.0)  # They come last.
    # The estimate mixes them evenly. Treating the bin as one tie would be biased.
    share = p / (p + n)
    above = tp + fp
    head_start = np.where(above > 0, (tp - share * above) * np.log1p((p + n) / above), 0.0)
    estimate = share * (p + head_start)
    return np.array([np.clip(estimate, low, high), low, high])


class KsStatistic(AreaMetric):
    """Kolmogorov and Smirnov's: the widest gap between the true and the false positive rate.

    >>> KsStatistic().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    0.5
    """

    _undefined_when = RocAuc._undefined_when
    _when_undefined = math.nan

    def _area(self, bins: Bins) -> Estimate:
        positives, tpr = descending_shares(bins.positive)
        negatives, fpr = descending_shares(bins.negative)
        widest = np.abs(tpr - fpr).max(axis=-1)
        # Inside a bin of several scores, all of one class may come before all of the other.
        gaps_inside = np.maximum(tpr + positives - fpr, fpr + negatives - tpr)
        widest_inside = (gaps_inside * (bins.low < bins.high)[..., ::-1]).max(axis=-1)
        return Estimate(widest, widest, np.maximum(widest, widest_inside))
