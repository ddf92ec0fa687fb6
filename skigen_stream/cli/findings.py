"""Computes the values and tables that the command shows, in the terminal or in a report."""

from functools import cached_property

import attrs
import numpy as np
from rich.cells import cell_len

from ..accumulator import Accumulator
from ..composition.comparison import Comparison
from ..composition.grouped import Grouped
from ..composition.unwrap import plain_metrics
from ..composition.windowed import Windowed
from ..metrics.base import Bounded, Metric
from ..metrics.labels.matrices import ConfusionMatrix
from ..results.table import Table, to_table
from ..results.text import interval_text, number_text, printable
from ..values import Difference
from .verdicts import Cells, Verdict, verdict_cells

# Bounds that are only padded for rounding are not worth showing.
_NEGLIGIBLE_WIDTH = 1e-11
_MAX_MATRIX_CLASSES = 30
_COLUMN_GAP = 2


@attrs.define(slots=False)
class Findings:
    """The results of an accumulator, each computed when it is first needed.

    Attributes:
        accumulator: the one whose results these are.
        n_read: the number of rows read from files, or None for a state that was loaded.
        n_skipped: the number of lines that stood above a header, or repeated it.
    """

    accumulator: Accumulator
    n_read: int | None = None
    n_skipped: int = 0

    @cached_property
    def flat_values(self) -> dict[str, float]:
        """Return every value, group by group if there are groups."""
        return self.accumulator.compute_flat()

    @cached_property
    def pooled(self) -> Accumulator:
        """Return the accumulator of all groups together."""
        if isinstance(self.accumulator, Grouped):
            pooled: Accumulator = self.accumulator.pooled()
            return pooled
        return self.accumulator

    @cached_property
    def overall_values(self) -> dict[str, float]:
        """Return every value, for all groups together."""
        if self.pooled is self.accumulator:
            return self.flat_values
        return self.pooled.compute_flat()

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Return each plain metric, without its wrappers, by its key."""
        return dict(plain_metrics(self.pooled))

    @cached_property
    def breakdown(self) -> Table | None:
        """Return the values by group or step, or None if there are neither."""
        if not isinstance(self.accumulator, Grouped | Windowed):
            return None
        return to_table(self.accumulator, isinstance(self.accumulator, Windowed))

    @cached_property
    def comparison(self) -> Comparison | None:
        """Return the comparison of all groups together, if models are compared."""
        return self.pooled if isinstance(self.pooled, Comparison) else None

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Return a verdict for each candidate model and value, if models are compared."""
        if self.comparison is None:
            return []
        return [
            self._verdict(self.comparison, key.removesuffix("/p_value"))
            for key in self.overall_values
            if key.endswith("/p_value")
        ]

    def _verdict(self, comparison: Comparison, key: str) -> Verdict:
        """Return the verdict on the difference whose parts lie under `key`, which is MODEL/NAME."""
        # Names may contain slashes themselves, so the longest that fits is the right one.
        models = [model for model in comparison.models if key.startswith(f"{model}/")]
        model = max(models, key=len)
        metric_keys = [prefix for prefix in self.metrics if f"{key}/".startswith(f"{prefix}/")]
        metric = self.metrics.get(max(metric_keys, key=len, default=""))
        if metric is None:
            higher_is_better = comparison.higher_is_better
        else:
            higher_is_better = metric.higher_is_better
        parts = [self.overall_values[f"{key}/{field}"] for field in Difference._fields]
        return Verdict(model, key.removeprefix(f"{model}/"), Difference(*parts), higher_is_better)

    def row_counts(self) -> str:
        """Return a line that says how many rows were read, and how many were left out."""
        n_kept = self.accumulator.n_samples
        if self.n_read is None:
            return f"{n_kept:,} rows"
        line = f"{self.n_read:,} rows read, {max(self.n_read - n_kept, 0):,} dropped"
        if self.n_skipped:
            line += f", {self.n_skipped:,} other lines skipped"
        return line

    def overall_cells(self) -> Cells:
        """Return a table with a row for each value, for all groups together."""
        if self.comparison is not None:
            return verdict_cells(self.verdicts, self.comparison.models[0])
        values = {key: [value] for key, value in self.overall_values.items()}
        one_row = Table(steps=None, groups={}, rows=[0], values=values)
        rows = []
        for name, series in one_row.series().items():
            estimate, low, high = series[:, 0]
            interval, bound = interval_text(low, high), self._error_bound(name)
            rows.append([printable(name), number_text(estimate), interval, bound])
        header = ["metric", "value", "confidence interval", "error bound"]
        optional_columns = [column for column in (2, 3) if any(row[column] for row in rows)]
        return _select_columns([header, *rows], [0, 1, *optional_columns])

    def _error_bound(self, name: str) -> str:
        """Return how far binning may have moved a value, or "" if it is exact."""
        key = name if name in self.metrics else name.rpartition("/")[0]
        metric = self.metrics.get(key)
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
        cells = _breakdown_cells(self.breakdown, max_rows)
        if len(cells) < 2:
            return []
        n_keys = len(self.breakdown.groups)
        if self.breakdown.steps is not None:
            n_keys += 1
        return _split_to_fit(cells, n_keys, max_width)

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


def _breakdown_cells(breakdown: Table, max_rows: int | None) -> Cells:
    """Return a table with a row for each group or step: its keys, its size and its values."""
    keys_and_sizes = attrs.evolve(breakdown, values={}).to_columns()
    columns = [
        [printable(name), *map(printable, values[:max_rows])]
        for name, values in keys_and_sizes.items()
    ]
    for name, series in breakdown.series().items():
        column = [printable(name)]
        for estimate, low, high in series.T[:max_rows]:
            column.append(f"{number_text(estimate, 4)} {interval_text(low, high)}".strip())
        columns.append(column)
    return [list(row) for row in zip(*columns, strict=True)]


def _split_to_fit(cells: Cells, n_keys: int, max_width: int) -> list[Cells]:
    """Split a wide table into several, each with the first `n_keys` columns and some others."""
    widths = [max(map(cell_len, column)) + _COLUMN_GAP for column in zip(*cells, strict=True)]
    key_columns = list(range(n_keys))
    selections = [[*key_columns, n_keys]]
    for column in range(n_keys + 1, len(widths)):
        width_so_far = sum(widths[earlier] for earlier in selections[-1])
        if width_so_far + widths[column] > max_width:
            selections.append(key_columns.copy())
        selections[-1].append(column)
    return [_select_columns(cells, selection) for selection in selections]


def _select_columns(cells: Cells, columns: list[int]) -> Cells:
    return [[row[column] for column in columns] for row in cells]
