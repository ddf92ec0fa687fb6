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
from ...statistics.positive_bins import PositiveBins
from ..class_base import UNSTATED
from .base import AreaMetric, Estimate
from .mixed_bins import mean_precisions

_TINY = 5e-324  # It spares a division of 0 by 0 in a bin whose fold has been left out.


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
        area = self._area_of_one(bins)
        value = area.value.item()
        error = _delong_standard_error(bins, value)
        if error < 1e-12:
            warn(
                "DeLong's interval has no width, as all rows of a class rank alike. That does not "
                "make the AUC certain. Use ConfidenceInterval(RocAuc()), or more rows."
            )
        elif area.high.item() - value > 0.1 * error:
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

    def _area(self, bins: PositiveBins) -> Estimate:
        if self.max_fpr is not None and self.max_fpr < 1:
            areas = _partial_roc_areas(bins, self.max_fpr)
        else:
            areas = (1 - bins.mean_over_positives(bins.false_positive_rates()))[None].repeat(3, 0)
            # Within a bin of several scores, the positives may all come last, or all first.
            if np.count_nonzero(bins.is_mixed):
                tied = bins.mean_over_positives(bins.negative * bins.is_mixed) / bins.total_negative
                areas[1] -= tied / 2
                areas[2] += tied / 2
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


def _partial_roc_areas(bins: PositiveBins, max_fpr: float) -> Floats:
    """Return the value, low and high of the area up to this false positive rate."""
    # Each positive adds the range of those rates at which it has already been found.
    total_negative = bins.for_each_bin(bins.total_negative)
    width = bins.negative / total_negative
    if_first = np.maximum(max_fpr - bins.negative_above / total_negative, 0.0)  # Within its bin.
    width_in_range = np.minimum(width, if_first)
    if_last = if_first - width_in_range
    if_tied = if_last + width_in_range * np.where(width > 0, width_in_range / width, 0.0) / 2
    low, high = (np.where(bins.is_mixed, bound, if_tied) for bound in (if_last, if_first))
    areas = np.array([bins.mean_over_positives(found) for found in (if_tied, low, high)])
    chance = max_fpr**2 / 2  # McClish's standardisation puts chance at 0.5.
    return (1 + (areas - chance) / (max_fpr - chance)) / 2


def _delong_standard_error(bins: Bins, area: float) -> float:
    """Return the AUC's standard error, from how each row places among those of the other class."""
    positives, positives_above = _descending_shares(bins.positive)
    negatives, negatives_above = _descending_shares(bins.negative)
    positive_variance = (positives * (1 - negatives_above - negatives / 2 - area) ** 2).sum()
    negative_variance = (negatives * (positives_above + positives / 2 - area) ** 2).sum()
    n_positives, n_negatives = bins.positive.sum(), bins.negative.sum()
    return math.sqrt(positive_variance / (n_positives - 1) + negative_variance / (n_negatives - 1))


def _descending_shares(weights: Floats) -> tuple[Floats, Floats]:
    """Return each bin's share of the weight, and the share above it, from the top score down."""
    shares = weights[::-1] / weights.sum()
    return shares, shares.cumsum() - shares


class AveragePrecision(AreaMetric):
    """The mean, over the positives, of the precision at each one's score.

    >>> AveragePrecision().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute() == (1 + 2 / 3) / 2
    True
    """

    _undefined_when = "a class with no positives"
    _when_undefined = 0.0

    def _area(self, bins: PositiveBins) -> Estimate:
        tp = bins.positive_above + bins.positive
        predicted = tp + bins.negative_above + bins.negative
        precisions = tp / np.maximum(predicted, _TINY, out=predicted)
        mixed = np.flatnonzero(bins.is_mixed)
        if not len(mixed):
            value = np.minimum(bins.mean_over_positives(precisions), 1.0)
            return Estimate(value, value, value)
        mixed = mixed[bins.positive[mixed] > 0]
        areas = []
        for in_mixed_bins in mean_precisions(bins, mixed):  # The estimate, the low and the high.
            precisions[mixed] = in_mixed_bins
            areas.append(np.minimum(bins.mean_over_positives(precisions), 1.0))
        return Estimate(*areas)


class KsStatistic(AreaMetric):
    """Kolmogorov and Smirnov's: the widest gap between the true and the false positive rate.

    >>> KsStatistic().update([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).compute()
    0.5
    """

    _undefined_when = RocAuc._undefined_when
    _when_undefined = math.nan

    def _area(self, bins: PositiveBins) -> Estimate:
        total_positive = bins.for_each_bin(bins.total_positive)
        total_negative = bins.for_each_bin(bins.total_negative)
        rise, fall = bins.positive / total_positive, bins.negative / total_negative
        # The gap only falls between these bins, so its extremes are just before or after one.
        before = bins.positive_above / total_positive - bins.negative_above / total_negative
        gaps = np.maximum(np.abs(before), np.abs(before + rise - fall))
        # Inside a bin of several scores, all of one class may come before all of the other.
        gaps_inside = np.maximum(before + rise, fall - before) * bins.is_mixed
        is_defined = (bins.total_positive > 0) & (bins.total_negative > 0)
        widest = np.where(is_defined, np.minimum(bins.highest(gaps), 1.0), np.nan)
        return Estimate(widest, widest, np.clip(bins.highest(gaps_inside), widest, 1.0))
