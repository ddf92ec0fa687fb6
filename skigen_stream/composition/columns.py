"""Results by group and by step as columns, for data frames."""

import math
from typing import Any

import attrs
import numpy as np

from ..accumulator import Accumulator
from ..arrays import Floats
from ..results import Result, evaluate_all, warn_of
from ..state.summary import ALL, Context, sorted_keys
from ..values import Interval, flatten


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
            parts = [self.values.get(f"{stem}/{part}") for part in Interval._fields]
            if None in parts:
                series[name] = np.array([column, *no_ends])
            else:
                series[stem] = np.array(parts)
        return series


def to_table(accumulator: Accumulator, by_step: bool) -> Table:
    results = evaluate_all(accumulator._leaves, accumulator._state, by_step)
    found = {context for result in results for context in result.sites}
    steps = {step: at for at, step in enumerate(sorted_keys({c.step for c in found} - {ALL}))}
    groups = {group: at for at, group in enumerate(sorted_keys({c.group for c in found} - {ALL}))}
    by_group = all(leaf.request.axes.max_groups is not None for leaf in accumulator._leaves)
    contexts = sorted(
        found if by_group else {Context(context.step) for context in found},
        key=lambda context: (steps.get(context.step, 0), groups.get(context.group, 0)),
    )
    trees = accumulator._arrange(iter(results), contexts, True, False)
    warn_of(results)
    rows = [flatten(tree, None, "/", {}) for tree in trees]
    names = group_names(accumulator)
    keys = [context.group if names else (context.group,) for context in contexts]
    return Table(
        [context.step for context in contexts] if by_step else None,
        {name: [key[at] for key in keys] for at, name in enumerate(names or ["group"]) if by_group},
        _row_counts(results, contexts, by_group),
        {
            name: [row.get(name, math.nan) for row in rows]
            for name in {n: 0 for row in rows for n in row}
        },
    )


def group_names(accumulator: Accumulator) -> tuple[str, ...]:
    """The names of the group columns; empty for a single, unnamed one."""
    indexes = (channel.index for channel in accumulator._state.channels if channel.index)
    return next(filter(None, (index.course.group_names for index in indexes)), ())


def _row_counts(results: list[Result], contexts: list[Context], by_group: bool) -> list[int]:
    most = dict.fromkeys(contexts, 0)
    for result in {id(result.sites): result for result in results}.values():
        counts, own = result.counts.tolist(), dict.fromkeys(contexts, 0)
        for context, site in result.sites.items():
            own[context if by_group else Context(context.step)] += counts[site]
        most = {context: max(count, own[context]) for context, count in most.items()}
    return list(most.values())
