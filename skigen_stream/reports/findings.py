"""Computes the values and tables that the command shows, in the terminal or in a report."""

import os
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from ..accumulator import Accumulator
from ..composition.comparison import Comparison
from ..composition.drift import distributions_of
from ..composition.grouped import Grouped
from ..composition.slices import slices_of
from ..composition.unwrap import plain_metrics
from ..composition.windowed import Windowed
from ..errors import needing_extra
from ..metrics.base import Bounded, Metric
from ..metrics.detection import DetectionAveragePrecision
from ..metrics.distributions import DistributionMetric, Measurements
from ..metrics.labels.matrices import ConfusionMatrix
from ..results.cells import Cells
from ..results.long_table import LongTable, Row
from ..results.table import Table, to_table
from ..results.text import interval_text, number_text, printable
from ..results.values import key_texts
from ..saving.files import replacing
from .breakdown import (
    difference_cells,
    long_table_of_slices,
    select_columns,
    slice_names,
    split_to_fit,
    table_of_slices,
    value_cells,
)
from .verdicts import verdict_cells

# Bounds that are only padded for rounding are not worth showing.
_NEGLIGIBLE_WIDTH = 1e-11
_MAX_MATRIX_CLASSES = 30


@attrs.define(slots=False)
class Findings:
    """The results of an accumulator, each computed when it is first needed.

    Attributes:
        accumulator: the one whose results these are.
        n_read: the number of rows read from files, or None for a state that was loaded.
        n_skipped: the number of lines that stood above a header, or repeated it.
        n_queries_left_out: the number of a retrieval run's queries that have no judgement.
    """

    accumulator: Accumulator
    n_read: int | None = None
    n_skipped: int = 0
    n_queries_left_out: int = 0

    @cached_property
    def whole_window(self) -> "Findings":
        """Return the findings for all of a window's steps together. Without a window, these."""
        if not isinstance(self.accumulator, Windowed):
            return self
        return Findings(self.accumulator.pooled())

    @cached_property
    def slices(self) -> dict[str, Grouped]:
        """Return the groups of each column, if the rows are split by several columns apart."""
        return slices_of(self.accumulator)

    @cached_property
    def group_names(self) -> list[str]:
        """Return the name of each group, with which its flat keys start."""
        grouped = self.whole_window.accumulator
        if isinstance(grouped, Grouped):
            return key_texts(grouped.keys(), "/")
        return [
            name
            for column, grouped in self.slices.items()
            for name in slice_names(column, grouped.keys()).values()
        ]

    @property
    def has_groups(self) -> bool:
        """Whether results are by group, even if there are no rows yet."""
        return self.pooled is not self.whole_window.accumulator

    @cached_property
    def long_table(self) -> LongTable:
        """Return a row for each group, step, model and metric."""
        return long_table_of_slices(self.slices) if self.slices else self.accumulator._long_table()

    @cached_property
    def flat_values(self) -> dict[str, float]:
        """Return every value, group by group if there are groups."""
        if not self.slices:
            return self.accumulator.compute_flat()
        return {
            f"{column}={key}": value
            for column, grouped in self.slices.items()
            for key, value in grouped.compute_flat().items()
        }

    @cached_property
    def pooled(self) -> Accumulator:
        """Return the accumulator of all groups and steps together."""
        grouped = next(iter(self.slices.values()), self.whole_window.accumulator)
        if isinstance(grouped, Grouped):
            pooled: Accumulator = grouped.pooled()
            return pooled
        return grouped

    @cached_property
    def overall_values(self) -> dict[str, float]:
        """Return every value, for all groups together."""
        if not self.has_groups:
            return self.flat_values
        return self.pooled.compute_flat()

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Return each plain metric, without its wrappers, by its key."""
        return dict(plain_metrics(self.pooled))

    @cached_property
    def breakdown(self) -> Table | None:
        """Return the values by group or step, or None if there are neither."""
        if self.slices:
            return table_of_slices(self.slices)
        if not isinstance(self.accumulator, Grouped | Windowed):
            return None
        return to_table(self.accumulator, isinstance(self.accumulator, Windowed))

    @cached_property
    def comparison(self) -> Comparison | None:
        """Return the comparison of all groups together, if models are compared."""
        return self.pooled if isinstance(self.pooled, Comparison) else None

    @cached_property
    def differences(self) -> LongTable:
        """Return the differences between the models for all groups together, if there are any."""
        if self.comparison is None:
            return LongTable([], {}, [])
        return self.long_table if self.pooled is self.accumulator else self.comparison._long_table()

    def metric_of(self, row: Row) -> Metric:
        """Return the plain metric that a difference is of."""
        # Names may contain slashes themselves, so the longest that fits is the right one.
        name = f"{row.model}/{row.metric}/"
        keys = [key for key in self.metrics if name.startswith(f"{key}/")]
        return self.metrics[max(keys, key=len, default=next(iter(self.metrics)))]

    def write_report(self, path: str | os.PathLike[str], sources: Sequence[str] = ()) -> None:
        """Write the HTML page, which names the files or states in `sources` at its top."""
        with needing_extra("plot"):
            from .page import render  # It needs matplotlib, which is slow to import.
        page = render(self, sources)
        with replacing(path) as file:
            file.write(page.encode())

    def row_counts(self) -> str:
        """Return a line that says how many rows were read, and how many were left out."""
        n_kept = self.accumulator.n_samples
        if isinstance(self.accumulator, Windowed):
            line = f"{n_kept:,} rows in the window, {self.accumulator.n_late:,} too late for it"
            if self.n_read is not None:
                line += f", of {self.n_read:,} read"
        elif self.n_read is None:
            line = f"{n_kept:,} rows"
        else:
            line = f"{self.n_read:,} rows read, {max(self.n_read - n_kept, 0):,} dropped"
        if self.n_skipped:
            line += f", {self.n_skipped:,} other lines skipped"
        if count := self.n_queries_left_out:
            queries = "1 query" if count == 1 else f"{count:,} queries"
            line += f", {queries} without judgements left out"
        return line

    def overall_cells(self) -> Cells:
        """Return a table with a row for each value, for all groups together."""
        if self.comparison is not None:
            return verdict_cells(self.differences.rows, self.comparison.models[0])
        values = {key: [value] for key, value in self.overall_values.items()}
        one_row = Table(steps=None, groups={}, rows=[0], values=values)
        rows = []
        for name, series in one_row.series().items():
            estimate, low, high = series[:, 0]
            interval, bound = interval_text(low, high), self._error_bound(name)
            rows.append([printable(name), number_text(estimate), interval, bound])
        header = ["metric", "value", "confidence interval", "error bound"]
        optional_columns = [column for column in (2, 3) if any(row[column] for row in rows)]
        return select_columns([header, *rows], [0, 1, *optional_columns])

    def _error_bound(self, name: str) -> str:
        """Return how far binning may have moved a value, or "" if it is exact."""
        key = name if name in self.metrics else name.rpartition("/")[0]
        metric = self.metrics.get(key)
        if isinstance(metric, DetectionAveragePrecision) and metric.n_samples:
            low, high = metric.bounds()[name.rpartition("/")[2]]
            return f"±{high - low:.1e}" if high - low > _NEGLIGIBLE_WIDTH else ""
        if not isinstance(metric, Bounded) or not metric.n_samples or name.endswith("/threshold"):
            return ""
        low, high = metric.bounds()
        width = float(np.max(np.nan_to_num(high - low)))
        scale = max(np.max(np.nan_to_num(high)), 1)
        return f"±{width:.1e}" if width > _NEGLIGIBLE_WIDTH * scale else ""

    def breakdown_tables(self, max_width: int, max_rows: int | None = None) -> list[Cells]:
        """Return the breakdown as tables that fit `max_width`, each starting with the keys."""
        if self.breakdown is None:
            return []
        if self.is_compared_by_group:
            cells = difference_cells(self.long_table, max_rows)
            has_steps = self.long_table.rows[0].step is not None
            n_keys = len(self.long_table.groups) + has_steps
        else:
            cells = value_cells(self.breakdown, max_rows)
            n_keys = len(self.breakdown.groups) + (self.breakdown.steps is not None)
        return split_to_fit(cells, n_keys, max_width) if len(cells) > 1 else []

    @property
    def is_compared_by_group(self) -> bool:
        """Whether the breakdown by group or step holds differences between models."""
        return self.breakdown is not None and any(row.pairing for row in self.long_table.rows)

    def distribution_cells(self) -> Cells:
        """Return a table with a row for each histogram or set of counts, of all groups together."""
        cells = [["distribution", "rows", "missing", "bins", "lowest", "highest"]]
        for key, metric in self.metrics.items():
            if not isinstance(metric, DistributionMetric):
                continue
            distribution, ends = distributions_of(metric), ["", ""]
            if isinstance(distribution, Measurements):
                low, high, _ = distribution.bins
                n_bins = len(low)
                ends = [number_text(low[0]), number_text(high[-1])] if n_bins else ends
            else:
                n_bins = len(distribution.counts)
            counts = (f"{count:,}" for count in (metric.n_samples, metric.n_missing, n_bins))
            cells.append([printable(key), *counts, *ends])
        return cells

    def confusion_matrices(self) -> list[Cells]:
        """Return the confusion matrices that are small enough to print."""
        tables = []
        for metric in self.metrics.values():
            if not isinstance(metric, ConfusionMatrix) or not metric.n_samples:
                continue
            matrix = metric.compute()
            if matrix.ndim != 2 or len(matrix) > _MAX_MATRIX_CLASSES:
                continue
            classes = list(map(printable, metric.classes))
            cells = [["true \\ predicted", *classes]]
            for true_class, counts in zip(classes, matrix.tolist(), strict=True):
                cells.append([true_class, *(f"{count:,.10g}" for count in counts)])
            tables.append(cells)
        return tables
