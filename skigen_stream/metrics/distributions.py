"""The whole distribution of a column: of numbers, or of categories."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, TypeAlias

import attrs
import numpy as np

from ..inputs.column import object_array
from ..inputs.distribution_readers import CategoryReader, MeasurementReader
from ..inputs.reader import Reader
from ..inputs.vocabulary import Label
from ..results.summary import Readout, Summary
from ..results.table import FrameColumns, curve_columns
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..state.state import State
from ..statistics.base import Statistic
from ..statistics.distributions import CategoryCounts, MissingValues, ValueHistogram
from ..statistics.histogram import MaxBins
from ..values import HistogramBins
from .base import Metric
from .ranking.base import check_max_bins


@attrs.frozen(eq=False)
class Measurements:
    """The distribution of some numbers."""

    bins: HistogramBins
    level: int  # Of the bins, as `kernels.bins` has it. At 0, each distinct value has its own.
    missing: float  # The weight of the missing values.
    n_rows: int  # With the missing ones.
    omits_missing: bool  # If so, they were dropped, and not counted.

    @property
    def total(self) -> float:
        """Return the weight of all rows, with the missing ones."""
        return float(self.bins.weight.sum()) + self.missing


@attrs.frozen(eq=False)
class Categories:
    """The distribution of some text, integers or bools."""

    counts: dict[Label, float]
    missing: float
    n_rows: int
    omits_missing: bool

    @property
    def total(self) -> float:
        """Return the weight of all rows, with the missing ones."""
        return sum(self.counts.values()) + self.missing


Distribution: TypeAlias = Measurements | Categories


class DistributionMetric(Metric):
    """A metric that `drift` can compare. `MissingValues` comes last in its `needs`."""

    higher_is_better = None
    _has_interval = False

    @property
    def n_missing(self) -> int:
        """How many of the `n_samples` rows were None, NaN or null, whatever their weights."""

        def count(state: State) -> int:
            summary = Readout(state.channels[0], by_step=False).summary(self.needs)
            return 0 if summary is None else int(summary.statistic(MissingValues, -1).count[0])

        return self._intake.read(count)

    @property
    def _omits_missing(self) -> bool:
        return self.nan_policy == "omit"

    def _missing_and_rows(self, summary: Summary) -> Iterator[tuple[float, int, bool]]:
        """Yield, for each slot, the last three fields of its distribution."""
        weights = summary.statistic(MissingValues, -1).weight.tolist()
        for weight, n_rows in zip(weights, summary.counts.tolist(), strict=True):
            yield weight, n_rows, self._omits_missing

    def _distributions(self, summary: Summary) -> Sequence[Distribution]:
        """Return the distribution in each slot."""
        raise NotImplementedError

    def _empty_distribution(self) -> Distribution:
        raise NotImplementedError


@with_settings
class Histogram(DistributionMetric):
    """`(low, high, weight)` for each bin of the values: `update(values)`. It needs no range.

    Each distinct value is a bin, up to `max_bins` of them. Missing values go to `n_missing`.

    max_bins: how many distinct values to keep before neighbours merge; None keeps them all.

    >>> histogram = Histogram().update([2.5, 1.0, None, 2.5])
    >>> low, high, weight = histogram.compute()
    >>> low.tolist(), weight.tolist(), histogram.n_missing
    ([1.0, 2.5], [1.0, 2.0], 1)
    """

    _result: ClassVar[HistogramBins]

    max_bins: MaxBins = setting(default="auto", check=check_max_bins)

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return ValueHistogram(self.max_bins, "truth"), MissingValues()

    def _reader(self) -> Reader:
        return self._reader_of(MeasurementReader)

    def _distributions(self, summary: Summary) -> list[Measurements]:
        histograms = summary.statistic(ValueHistogram)
        bins = [
            HistogramBins(each.low.copy(), each.high.copy(), each.positive.copy())
            for each in histograms
        ]
        levels = histograms.histograms().levels.tolist()
        by_slot = zip(bins, levels, self._missing_and_rows(summary), strict=True)
        return [Measurements(slot_bins, level, *rest) for slot_bins, level, rest in by_slot]

    def _empty_distribution(self) -> Measurements:
        return Measurements(self._without_rows(), 0, 0.0, 0, self._omits_missing)

    def _evaluate(self, summary: Summary) -> Values:
        return Values(object_array([each.bins for each in self._distributions(summary)]))

    def _without_rows(self) -> HistogramBins:
        return HistogramBins(*np.empty((3, 0)))

    def _columns(self, limit: int | None) -> FrameColumns:
        return curve_columns(self.compute())


@with_settings
class ValueCounts(DistributionMetric):
    """`{value: count}` for text, integers or bools: `update(values)`. With weights, their sums.

    Missing values go to `n_missing`. As with labels, False and True are 0 and 1.

    max_values: more distinct values than this are refused.

    >>> ValueCounts().update(["fr", "de", None, "fr"]).compute()
    {'de': 1, 'fr': 2}
    """

    _result: ClassVar[dict[Any, Any]]

    max_values: int = setting(default=10_000, check=checks.whole_number(1, 2**28))

    needs = (CategoryCounts(), MissingValues())

    def _reader(self) -> Reader:
        return self._reader_of(CategoryReader)

    def _distributions(self, summary: Summary) -> list[Categories]:
        values = summary.schema.vocabulary.labels
        counts = []
        for totals in summary.statistic(CategoryCounts).totals:
            seen = np.flatnonzero(totals)
            counts.append(dict(zip(values[seen].tolist(), totals[seen].tolist(), strict=True)))
        by_slot = zip(counts, self._missing_and_rows(summary), strict=True)
        return [Categories(slot_counts, *rest) for slot_counts, rest in by_slot]

    def _empty_distribution(self) -> Categories:
        return Categories({}, 0.0, 0, self._omits_missing)

    def _evaluate(self, summary: Summary) -> Values:
        return Values(object_array([each.counts for each in self._distributions(summary)]))

    def _without_rows(self) -> dict[Label, float]:
        return {}

    def _columns(self, limit: int | None) -> FrameColumns:
        counts = self.compute()
        return {"value": list(counts), "count": list(counts.values())}
