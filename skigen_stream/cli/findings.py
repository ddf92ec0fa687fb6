"""What the command has to show, whatever the medium."""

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
from .verdicts import Cells, Verdict, cells_of

# Bounds that are only padded for rounding are not worth showing.
_EXACT = 1e-11


@attrs.define(slots=False)
class Findings:
    accumulator: Accumulator
    n_read: int | None = None
    n_skipped: int = 0

    @cached_property
    def flat(self) -> dict[str, float]:
        return self.accumulator.compute_flat()

    @cached_property
    def whole(self) -> Accumulator:
        """All groups together."""
        return (
            self.accumulator.pooled() if isinstance(self.accumulator, Grouped) else self.accumulator
        )

    @cached_property
    def overall(self) -> dict[str, float]:
        return self.flat if self.whole is self.accumulator else self.whole.compute_flat()

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return dict(plain_metrics(self.whole))

    @cached_property
    def slices(self) -> Table | None:
        if not isinstance(self.accumulator, Grouped | Windowed):
            return None
        return to_table(self.accumulator, isinstance(self.accumulator, Windowed))

    @cached_property
    def comparison(self) -> Comparison | None:
        return self.whole if isinstance(self.whole, Comparison) else None

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """For a comparison: one for each model and value, of all groups together."""
        stems = [key.removesuffix("/p_value") for key in self.overall if key.endswith("/p_value")]
        models = sorted(self.comparison.models if self.comparison else (), key=len, reverse=True)
        verdicts = []
        for stem in stems if models else ():
            model = next(own for own in models if stem.startswith(f"{own}/"))
            keys = (key for key in self.metrics if f"{stem}/".startswith(f"{key}/"))
            metric = self.metrics.get(max(keys, key=len, default=""))
            difference = Difference(*(self.overall[f"{stem}/{own}"] for own in Difference._fields))
            direction = (self.comparison if metric is None else metric).higher_is_better  # type: ignore[union-attr]
            verdicts.append(Verdict(model, stem[len(model) + 1 :], difference, direction))
        return verdicts

    def row_counts(self) -> str:
        kept = self.accumulator.n_samples
        if self.n_read is None:
            return f"{kept:,} rows"
        skipped = f", {self.n_skipped:,} other lines skipped" if self.n_skipped else ""
        return f"{self.n_read:,} rows read, {max(self.n_read - kept, 0):,} dropped{skipped}"

    def overall_cells(self) -> Cells:
        """A header, and a row for each value."""
        if self.comparison is not None:
            return cells_of(self.verdicts, self.comparison.models[0])
        series = Table(None, {}, [0], {key: [v] for key, v in self.overall.items()}).series()
        rows = [
            [printable(n), number_text(v[0, 0]), interval_text(*v[1:, 0]), self._bound(n)]
            for n, v in series.items()
        ]
        head = ["metric", "value", "confidence interval", "error bound"]
        used = [at for at in range(4) if at < 2 or any(row[at] for row in rows)]
        return [[row[at] for at in used] for row in (head, *rows)]

    def slice_cells(self, limit: int | None = None) -> Cells:
        """A header, and a row for each group or step."""
        table = self.slices
        if table is None:
            return []
        keys = attrs.evolve(table, values={}).to_columns()
        columns = [[printable(name), *map(printable, own[:limit])] for name, own in keys.items()]
        for name, values in table.series().items():
            cells = (
                f"{number_text(v, 4)} {interval_text(low, high)}".strip()
                for v, low, high in values.T[:limit]
            )
            columns.append([printable(name), *cells])
        return [list(row) for row in zip(*columns, strict=True)]

    def slice_parts(self, room: int, limit: int | None = None) -> list[Cells]:
        """That table, cut into parts that are at most `room` letters wide, and repeat the keys."""
        cells = self.slice_cells(limit)
        if self.slices is None or len(cells) < 2:
            return []
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        keys = list(range(len(self.slices.groups) + (self.slices.steps is not None)))
        parts = [[*keys, len(keys)]]
        for column in range(len(keys) + 1, len(widths)):
            if sum(widths[at] + 2 for at in (*parts[-1], column)) > room:
                parts.append([*keys])
            parts[-1].append(column)
        return [[[row[at] for at in part] for row in cells] for part in parts]

    def matrices(self) -> dict[str, Cells]:
        """The confusion matrices that are small enough to print."""
        found = {}
        for key, metric in self.metrics.items():
            if (
                isinstance(metric, ConfusionMatrix)
                and metric.n_samples
                and (matrix := metric.compute()).ndim == 2
                and len(matrix) <= 30
            ):
                names = list(map(printable, metric.classes))
                rows = [
                    [name, *(f"{count:,.10g}" for count in row)]
                    for name, row in zip(names, matrix.tolist(), strict=True)
                ]
                found[key] = [["true \\ predicted", *names], *rows]
        return found

    def _bound(self, name: str) -> str:
        key = name if name in self.metrics else name.rpartition("/")[0]
        metric = self.metrics.get(key)
        if not isinstance(metric, Bounded) or not metric.n_samples or name.endswith("/threshold"):
            return ""
        low, high = metric.bounds()
        width = float(np.max(np.nan_to_num(high - low)))
        return f"±{width:.1e}" if width > _EXACT * max(np.max(np.nan_to_num(high)), 1) else ""
