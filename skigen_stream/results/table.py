"""Lays results out as columns, by group and by step, for data frames and plots."""

import datetime as dt
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

import attrs
import numpy as np

from ..kernels.arrays import Floats
from ..state.plan import MetricPlan
from ..state.state import State
from .evaluation import Result, evaluate_all, warn_of
from .summary import ALL, Key, Scope, sorted_keys
from .values import flatten

T = TypeVar("T")

# What a data frame is made from. A column holds numbers, or the user's labels or keys.
FrameColumns: TypeAlias = dict[str, list[Any]]


class _Intake(Protocol):
    def read(self, function: Callable[[State], T], /) -> T: ...


class Tabular(Protocol):
    """What a table needs of an `Accumulator`, which this layer may not import."""

    @property
    def _intake(self) -> _Intake: ...
    @property
    def _plans(self) -> Sequence[MetricPlan]: ...
    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool, /
    ) -> list[Any]: ...


@attrs.frozen
class Table:
    """Flat values, with a row for each step and group, as far as the accumulator has those."""

    steps: list[int | dt.datetime] | None
    groups: dict[str, list[Key]]  # The keys in each group column.
    rows: list[int]  # How many samples stand behind each row of the table.
    values: dict[str, list[float]]

    def to_columns(self) -> FrameColumns:
        """Return all the columns. A name that is taken already gets an underscore after it."""
        columns: FrameColumns = {} if self.steps is None else {"step": self.steps}
        others = (*self.groups.items(), ("rows", self.rows), *self.values.items())
        return columns | distinctly_named(others, taken=columns)

    def series(self) -> dict[str, Floats]:
        """Return, for each value, an array whose three rows are estimates, low and high ends.

        The ends are NaN for a value without an interval. In a comparison, the estimate is the
        difference.
        """
        no_ends = [math.nan] * len(self.rows)
        series = {}
        for name, column in self.values.items():
            stem = name.rpartition("/")[0]
            estimate = "difference" if f"{stem}/p_value" in self.values else "estimate"
            parts = [self.values.get(f"{stem}/{part}") for part in (estimate, "low", "high")]
            if None in parts:
                series[name] = np.array([column, no_ends, no_ends])
            else:
                series[stem] = np.array(parts)
        return series


def distinctly_named(
    columns: Iterable[tuple[str, list[Any]]], taken: Collection[str]
) -> FrameColumns:
    """Return the columns by name, with underscores after any name that is taken already."""
    named: FrameColumns = {}
    for name, column in columns:
        while name in named or name in taken:
            name += "_"
        named[name] = column
    return named


def to_table(accumulator: Tabular, by_step: bool, limit: int | None = None) -> Table:
    """Return the accumulator's values as a table, of at most `limit` steps and groups."""
    results = accumulator._intake.read(lambda state: evaluate_all(state, by_step))
    by_group = all(plan.axes.max_groups is not None for plan in accumulator._plans)
    scope: Scope = {}
    for step in sorted({step for result in results for step in result.sites})[:limit]:
        if by_group:
            scope[step] = sorted_keys(*(result.sites.get(step, ()) for result in results))[:limit]
        else:
            scope[step] = [ALL]
    trees = accumulator._arrange(iter(results), scope, True, False)
    warn_of(results)

    rows = [flatten(tree, None, "/", {}) for tree in trees]
    value_names = dict.fromkeys(name for row in rows for name in row)
    row_keys = [(step, group) for step, groups in scope.items() for group in groups]
    return Table(
        steps=[step for step, _ in row_keys] if by_step else None,
        groups=group_columns(accumulator, [group for _, group in row_keys]) if by_group else {},
        rows=_row_counts(results, row_keys),
        values={name: [row.get(name, math.nan) for row in rows] for name in value_names},
    )


def group_names(accumulator: Tabular) -> tuple[str, ...]:
    """Return the names of the group columns, which are none for a single, unnamed column."""

    def read_names(state: State) -> tuple[str, ...]:
        for channel in state.channels:
            if channel.index and channel.index.usage.group_names:
                return channel.index.usage.group_names
        return ()

    return accumulator._intake.read(read_names)


def group_columns(accumulator: Tabular, groups: list[Key]) -> dict[str, list[Key]]:
    """Split the keys into columns. Where the columns have names, each key is a tuple."""
    names = group_names(accumulator)
    if not names:
        return {getattr(accumulator, "column", None) or "group": groups}
    return {name: [group[position] for group in groups] for position, name in enumerate(names)}


def _row_counts(results: list[Result], row_keys: list[tuple[Key, Key]]) -> list[int]:
    """Return, for each (step, group), the most samples that any of the metrics kept."""
    most = [0] * len(row_keys)
    one_for_each_channel = {id(result.sites): result for result in results}.values()
    for result in one_for_each_channel:
        counts = result.counts.tolist()
        for row, (step, group) in enumerate(row_keys):
            sites = result.sites.get(step, {})
            if group is ALL:
                most[row] = max(most[row], sum(counts[site] for site in sites.values()))
            elif group in sites:
                most[row] = max(most[row], counts[sites[group]])
    return most


def curve_columns(curves: object) -> FrameColumns:
    """Return the points of a curve, which is a named tuple of arrays, or of a dict of curves.

    A dict gives a "class" column too. A curve's shorter arrays are padded with NaN.
    """
    by_class: dict[Key, Any] = curves if isinstance(curves, dict) else {None: curves}
    columns: FrameColumns = {}
    for label, curve in by_class.items():
        n_points = max(map(len, curve))
        if label is not None:
            columns.setdefault("class", []).extend([label] * n_points)
        for name, values in curve._asdict().items():
            padding = [math.nan] * (n_points - len(values))
            columns.setdefault(name, []).extend(values.tolist() + padding)
    return columns
