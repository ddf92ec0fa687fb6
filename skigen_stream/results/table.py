"""Results by group and by step as columns, for data frames."""

import math
from typing import Any

import attrs
import numpy as np

from ..kernels.arrays import Floats
from .evaluation import Result, evaluate_all, warn_of
from .summary import ALL, sorted_keys
from .values import flatten


@attrs.frozen
class Table:
    """A row for each step and group, as far as the accumulator has those."""

    steps: list[int] | None
    groups: dict[str, list[Any]]
    rows: list[int]
    values: dict[str, list[float]]

    def to_columns(self) -> dict[str, list[Any]]:
        steps = [] if self.steps is None else [("step", self.steps)]
        columns: dict[str, list[Any]] = {}
        for name, column in (
            *steps,
            *self.groups.items(),
            ("rows", self.rows),
            *self.values.items(),
        ):
            while name in columns:
                name += "_"
            columns[name] = column
        return columns

    def series(self) -> dict[str, Floats]:
        """For each value, rows of estimates, low ends and high ends; the ends may be NaN."""
        series, no_ends = {}, [[math.nan] * len(self.rows)] * 2
        for name, column in self.values.items():
            stem = name.rpartition("/")[0]
            first = "difference" if f"{stem}/p_value" in self.values else "estimate"
            parts = [self.values.get(f"{stem}/{part}") for part in (first, "low", "high")]
            if None in parts:
                series[name] = np.array([column, *no_ends])
            else:
                series[stem] = np.array(parts)
        return series


def to_table(accumulator: Any, by_step: bool, limit: int | None = None) -> Table:
    """With a `limit`, that many steps and groups at the most."""
    results = accumulator._intake.read(lambda state: evaluate_all(state, by_step))
    by_group = all(own.axes.max_groups is not None for own in accumulator._plans)
    scope = {
        step: sorted_keys(*(r.sites.get(step, ()) for r in results))[:limit] if by_group else [ALL]
        for step in sorted({step for result in results for step in result.sites})[:limit]
    }
    trees = accumulator._arrange(iter(results), scope, True, False)
    warn_of(results)
    rows = [flatten(tree, None, "/", {}) for tree in trees]
    places = [(step, group) for step, groups in scope.items() for group in groups]
    names, unnamed = group_names(accumulator), getattr(accumulator, "column", None) or "group"
    keys: list[Any] = [group if names else (group,) for _, group in places]
    return Table(
        [step for step, _ in places] if by_step else None,
        {name: [key[at] for key in keys] for at, name in enumerate(names or [unnamed]) if by_group},
        _row_counts(results, places),
        {
            name: [row.get(name, math.nan) for row in rows]
            for name in {n: 0 for row in rows for n in row}
        },
    )


def group_names(accumulator: Any) -> tuple[str, ...]:
    """The names of the group columns; empty for a single, unnamed one."""
    courses = accumulator._intake.read(lambda s: [c.index.usage for c in s.channels if c.index])
    return next(filter(None, (course.group_names for course in courses)), ())


def _row_counts(results: list[Result], places: list[tuple[Any, Any]]) -> list[int]:
    most = [0] * len(places)
    for result in {id(result.sites): result for result in results}.values():
        counts = result.counts.tolist()
        for at, (step, group) in enumerate(places):
            sites = result.sites.get(step, {})
            own = sites.values() if group is ALL else [sites[group]] if group in sites else []
            most[at] = max(most[at], sum(counts[site] for site in own))
    return most


def curve_columns(curves: Any) -> dict[str, list[Any]]:
    """From a named tuple of arrays, or a dict of those by class. Short arrays end in NaN."""
    columns: dict[str, list[Any]] = {}
    for name, curve in curves.items() if isinstance(curves, dict) else [(None, curves)]:
        size = max(map(len, curve))
        parts = {} if name is None else {"class": [name] * size}
        parts |= {
            k: own.tolist() + [math.nan] * (size - len(own)) for k, own in curve._asdict().items()
        }
        for key, own in parts.items():
            columns.setdefault(key, []).extend(own)
    return columns
