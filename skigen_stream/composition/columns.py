"""Results by group and by step as columns, for data frames."""

import math
from typing import Any

from ..accumulator import Accumulator
from ..results import Result, evaluate_all, warn_of
from ..state.summary import ALL, Context, sorted_keys
from ..values import flatten


def to_columns(accumulator: Accumulator, by_step: bool) -> dict[str, list[Any]]:
    """A row for each step (if `by_step`) and group: their keys, its rows, and its flat values."""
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
    columns: list[tuple[str, list[Any]]] = [("step", [c.step for c in contexts])] if by_step else []
    if by_group:
        names = group_names(accumulator)
        keys = [context.group if names else (context.group,) for context in contexts]
        columns += [(name, [key[at] for key in keys]) for at, name in enumerate(names or ["group"])]
    columns.append(("rows", _row_counts(results, contexts, by_group)))
    for name in dict.fromkeys(name for row in rows for name in row):
        columns.append((name, [row.get(name, math.nan) for row in rows]))
    table: dict[str, list[Any]] = {}
    for name, values in columns:
        while name in table:
            name += "_"
        table[name] = values
    return table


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
