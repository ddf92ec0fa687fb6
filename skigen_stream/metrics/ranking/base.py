"""The family of metrics that rank scores through the score histogram."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from ...errors import InputError, Remedy, Sentence
from ...inputs.rows import Layout, Schema
from ...inputs.score_readers import RankingReader
from ...inputs.vocabulary import Label
from ...kernels.arrays import Array, Bools, Floats
from ...results.summary import Summary
from ...results.values import Values
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.base import Block, Statistic
from ...statistics.histogram import Bins, MaxBins, ScoreHistogram, histograms_of_samples
from ...statistics.positive_bins import PositiveBins
from ...statistics.sums import SampleMeans
from ..base import LOOSE_BOUND, Bounded, loose_note
from ..class_base import (
    ZeroDivision,
    average_classes,
    check_average_over,
    deciding_share,
    fill_undefined,
    optional_labels,
)
from ..labels.base import mean_of_samples
from ..score_base import ScoreMetric

Average: TypeAlias = Literal["micro", "macro", "weighted", "samples"] | None

_ROUNDING = 2e-13  # By how much the bounds are widened.

check_max_bins = checks.allowing(checks.whole_number(2), "auto", None)


class Estimate(NamedTuple):
    """A value and its bounds, each with an entry for each histogram, and NaN where undefined."""

    value: Floats
    low: Floats
    high: Floats


@with_settings
class RankingMetric(ScoreMetric):
    """max_bins: results are exact up to this many distinct scores. None keeps them all.

    The default is 65,536 a class, and less (down to 256) from 33 classes on.
    """

    max_bins: MaxBins = setting(default="auto", check=check_max_bins)

    _reads = RankingReader

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (ScoreHistogram(self.max_bins),)


def with_bounds(
    values: Values, low: Floats, high: Floats, estimate: Floats, *advice: Sentence
) -> Values:
    """Add bounds, padded for rounding, and a note for the slots where they are loose."""
    is_loose = np.maximum(estimate - low, high - estimate) > LOOSE_BOUND
    values.notes.append(loose_note(is_loose, *advice))
    values.bounds = partial(padded_bounds, low, high)
    return values


def padded_bounds(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Widen the bounds for rounding, but not past 0 or 1."""
    raised = high + _ROUNDING * np.maximum(high, 1.0)
    lowered = np.maximum(low - _ROUNDING * np.maximum(low, 1.0), 0.0)
    return lowered, np.where(high <= 1.0, np.minimum(raised, 1.0), raised)


@with_settings
class AreaMetric(RankingMetric, Bounded):
    """An area under a curve, for each class against the rest.

    average: "macro", "weighted", "micro", "samples" (multilabel only), or None for every class.
    average_over: the classes to average.
    zero_division: the value where it is undefined; NaN leaves such classes out of the average.
    """

    _result: ClassVar[float | Floats]

    average: Average = setting(
        default="macro", check=checks.one_of("micro", "macro", "weighted", "samples", None)
    )
    average_over: Sequence[Label] | None = setting(default=None, check=optional_labels)
    zero_division: ZeroDivision = setting(default="warn", check=checks.zero_division)

    _when_undefined: ClassVar[float]
    _has_heavy_tails = True

    def _area(self, bins: PositiveBins) -> Estimate:
        """Return the area of each histogram."""
        raise NotImplementedError

    def _area_of_one(self, bins: Bins) -> Estimate:
        """Return the area of a single histogram, in arrays of one element."""
        starts = np.array([0, len(bins.low)])
        return self._area(PositiveBins.of(starts, np.column_stack(bins[:4]), bins.are_counts))

    @property
    def needs(self) -> tuple[Statistic, ...]:
        if self.average == "samples":
            return (SampleMeans(self._of_samples),)
        if self.average == "micro":
            return (ScoreHistogram(self.max_bins, "pooled", self._pooled_classes),)
        return super().needs

    def _pooled_classes(self, schema: Schema) -> tuple[Label, ...]:
        """Return the classes to average: those of `average_over` or all, less any ignored one."""
        names = self.average_over or schema.classes
        return tuple(name for name in names if self._is_class(name, schema))

    def _value_names(self, schema: Schema) -> list[Label] | None:
        is_named = self.average is None and schema.positive is None
        return list(self._pooled_classes(schema)) if is_named else None

    def _check_settings(self) -> None:
        check_average_over(self)

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        check_average_over(self, schema)
        if self.average == "samples" and schema.layout is not Layout.MULTILABEL:
            raise InputError('average="samples" is for multilabel data. Use "micro" or "macro".')
        if self.average_over is not None and schema.positive is not None:
            raise InputError("average_over does not apply to binary scores.", Remedy.POS_LABEL)

    def _evaluate(self, summary: Summary) -> Values:
        if self.average == "samples":
            means = summary.statistic(SampleMeans)
            values = mean_of_samples(
                means, self.zero_division, self._when_undefined, self._undefined_when
            )
            return with_bounds(values, values.data, values.data, values.data)
        by_column = summary.statistic(ScoreHistogram).map_positive_bins(
            lambda bins: (*self._area(bins), bins.total_positive)
        )
        return self._from_areas(summary.schema, by_column[:3], by_column[3])

    def _from_areas(self, schema: Schema, areas: Floats, support: Floats) -> Values:
        """Return its values, from each (slot, column)'s value, low and high, and its positives."""
        if areas.shape[-1] == 1 and self._value_names(schema) is None:
            return self._averaged(areas, support, None)
        areas, support = self._by_class(schema, areas, support)
        names = list(self._pooled_classes(schema)) if self.average is None else None
        return self._averaged(areas, support, names)

    def _by_class(self, schema: Schema, values: Floats, support: Floats) -> tuple[Floats, Floats]:
        """Turn a column for each histogram into a column for each term of the average."""
        columns = [schema.vocabulary.position(name) for name in self._pooled_classes(schema)]
        return values[..., columns], support[:, columns]

    def _averaged(self, areas: Floats, support: Floats, names: list[Label] | None) -> Values:
        """Return the average of the areas, or with `names` all of them, and their bounds."""
        included: Bools = support >= 0
        areas, notes = fill_undefined(
            areas, included, self.zero_division, self._when_undefined, self._undefined_when
        )
        if names is None:
            areas = average_classes(areas, support, included, self.average or "macro")
        value, low, high = areas
        return with_bounds(Values(value, names, notes=notes), low, high, value)

    def _share_of_rows(self, summary: Summary) -> Array | float:
        if self.average == "samples":
            return 1.0
        schema = summary.schema
        histogram = summary.statistic(ScoreHistogram)
        positives, negatives = histogram.totals()
        # An area is only as certain as the rarer of its two sides allows.
        shares = np.nan_to_num(np.minimum(positives, negatives) / (positives + negatives))
        if histogram.width == 1:  # Binary, or all classes pooled.
            n_pooled = len(self._pooled_classes(schema)) if schema.positive is None else 1
            return np.asarray(np.minimum(shares[:, 0] * n_pooled, 1.0))
        shares, support = self._by_class(schema, shares, positives)
        return deciding_share(shares, support, shares > 0, self.average)

    def _of_samples(self, block: Block) -> Floats:
        """Return the area for each multilabel sample, ranking its labels against each other."""
        rows = block.rows
        wanted = set(self._pooled_classes(rows.schema))
        kept = np.ones(rows.truth.shape, bool) if rows.keep is None else rows.keep
        kept = kept & [name in wanted for name in rows.schema.classes]
        starts, bins, _ = histograms_of_samples(rows, kept)
        return self._area(PositiveBins.of(starts, bins, are_counts=True)).value
