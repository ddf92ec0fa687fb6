"""Lays results out with a row for each group, step, model and metric."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import attrs

from ..values import Difference, Interval
from .evaluation import Result, evaluate_all, warn_of
from .summary import ALL, Key, Scope, sorted_keys
from .table import FrameColumns, Tabular, distinctly_named, group_columns, group_names
from .values import Fields, Tree, key_texts
from .verdicts import Verdict, holm, verdict_of


class Pairing(NamedTuple):
    """Which model is compared with which, and at what level of confidence."""

    model: str
    baseline: str
    level: float


class Entry(NamedTuple):
    """One metric of an accumulator, as the sets and wrappers around it present it."""

    plan: int = 0  # Its position among the accumulator's plans.
    path: tuple[str, ...] = ()  # Its keys in sets, from the outermost in; without sets, its name.
    pairing: Pairing | None = None


class _Accumulator(Tabular, Protocol):
    def _entries(self, outer: Entry, /) -> Iterator[Entry]: ...


@attrs.frozen
class Row:
    """One number, interval or difference, and what it is of."""

    group: Key  # `ALL` where its metric is not split by group. Named columns give a tuple.
    step: int | dt.datetime | None
    pairing: Pairing | None
    path: tuple[str, ...]  # That of its `Entry`, and then any class, output or field.
    rows: int
    value: float | Interval | Difference
    direction: bool | None  # Whether higher is better; None where nobody has stated that.
    adjusted_p_value: float = math.nan

    @property
    def metric(self) -> str:
        """The name of its value, as in flat keys."""
        return "/".join(self.path)

    @property
    def model(self) -> str | None:
        """The candidate, if it is a difference."""
        return None if self.pairing is None else self.pairing.model

    @property
    def estimate(self) -> Interval:
        """Its main number and that number's interval, whose ends are NaN if it has none."""
        value = self.value
        if isinstance(value, Difference):
            return Interval(value.difference, value.low, value.high)
        return value if isinstance(value, Interval) else Interval(value, math.nan, math.nan)

    @property
    def verdict(self) -> Verdict | None:
        """The verdict on a difference, by its adjusted p-value."""
        return self._verdict_by(self.adjusted_p_value)

    @property
    def own_verdict(self) -> Verdict | None:
        """The verdict on a difference, as if it were the only one tested."""
        return self._verdict_by(getattr(self.value, "p_value", math.nan))

    def _verdict_by(self, p_value: float) -> Verdict | None:
        if self.pairing is None:
            return None
        return verdict_of(self.estimate.estimate, p_value, self.pairing.level, self.direction)


@attrs.frozen
class LongTable:
    """The rows of an accumulator's results, by group, then step, then as its metrics are listed."""

    rows: list[Row]
    groups: dict[str, list[Key]]  # Each row's key in each group column; `ALL` if it has none.
    left_out: list[str]  # The curves and matrices, which have no rows here.

    def select(self, positions: Sequence[int]) -> "LongTable":
        """Return the table of these rows, whose adjusted p-values stay as they are."""
        groups = {name: [keys[at] for at in positions] for name, keys in self.groups.items()}
        return LongTable([self.rows[at] for at in positions], groups, self.left_out)

    def to_columns(self) -> FrameColumns:
        """Return the columns that apply. What a row lacks is NaN, or None among keys and words."""
        rows = self.rows
        columns: FrameColumns = {}
        if any(row.step is not None for row in rows):
            columns["step"] = [row.step for row in rows]
        is_compared = any(row.pairing for row in rows)
        if is_compared:
            columns["model"] = [row.model for row in rows]
        columns["metric"] = [row.metric for row in rows]
        columns["rows"] = [row.rows for row in rows]
        fields = [_fields_of(row.value) for row in rows]
        for name in dict.fromkeys(name for of_row in fields for name in of_row):
            columns[name] = [of_row.get(name, math.nan) for of_row in fields]
        if is_compared:
            columns["adjusted_p_value"] = [row.adjusted_p_value for row in rows]
            columns["verdict"] = [row.verdict for row in rows]
        groups = [
            (name, [None if key is ALL else key for key in keys])
            for name, keys in self.groups.items()
        ]
        return distinctly_named(groups, taken=columns) | columns


def to_long_table(accumulator: _Accumulator, by_step: bool) -> LongTable:
    """Return the accumulator's long table. A window is pooled unless `by_step` is set."""
    results = accumulator._intake.read(partial(evaluate_all, by_step=by_step))
    grouped = [result for result in results if result.plan.axes.max_groups is not None]
    steps = sorted({step for result in results for step in result.sites})
    all_together: Scope = {step: [ALL] for step in steps}
    by_group: Scope = {
        step: sorted_keys((), *(result.sites.get(step, ()) for result in grouped)) for step in steps
    }

    entries = list(accumulator._entries(Entry()))
    has_scores = [entry for entry in entries if not results[entry.plan].is_skipped]
    rows_by_group: dict[Key, list[Row]] = defaultdict(list)
    left_out = []
    for entry in has_scores or entries:
        result = results[entry.plan]
        scope = all_together if result.plan.axes.max_groups is None else by_group
        its_rows = list(_rows_of(entry, result, scope))
        for row in its_rows:
            rows_by_group[row.group].append(row)
        if result.sites and not its_rows:
            left_out.append("/".join(entry.path))
    warn_of(results)

    rows = rows_by_group.pop(ALL, [])
    rows.sort(key=_step_order)
    for group in sorted_keys(rows_by_group):
        rows += sorted(rows_by_group[group], key=_step_order)
    groups = _group_columns(accumulator, rows) if grouped else {}
    return LongTable(with_adjusted_p_values(rows), groups, left_out)


def _step_order(row: Row) -> Key:
    return row.step or 0


def _rows_of(entry: Entry, result: Result, scope: Scope) -> Iterator[Row]:
    """Yield one metric's rows for each step and group of the scope."""
    record: type[Interval] | type[Difference] | None = None
    if result.plan.axes.has_folds:
        record = Interval if entry.pairing is None else Difference
    direction = result.plan.metric._direction
    sites = [(step, group) for step, groups in scope.items() for group in groups]
    for (step, group), tree in zip(sites, result.get(scope, flat=True), strict=True):
        site = result.sites.get(step, {}).get(group)
        for keys, value in _leaves(tree, record):  # type: ignore[arg-type]
            yield Row(
                group=group,
                step=None if step is ALL else step,
                pairing=entry.pairing,
                path=(*entry.path, *keys),
                rows=0 if site is None else int(result.counts[site]),
                value=value,
                direction=direction if _is_main_value(keys, result) else None,
            )


def _is_main_value(keys: tuple[str, ...], result: Result) -> bool:
    """Return False for a number that only goes with the metric's value, such as a threshold."""
    is_by_class = result.values is not None and result.values.names is not None
    return is_by_class or keys[-1:] not in (("threshold",), ("support",))


def _leaves(
    tree: Tree, record: type[Interval] | type[Difference] | None
) -> Iterator[tuple[tuple[str, ...], float | Interval | Difference]]:
    """Yield each number of the tree, or each `record` of numbers, with the keys that lead to it."""
    if isinstance(tree, float):
        yield (), tree
    elif isinstance(tree, Mapping):
        if record is not None and isinstance(tree, Fields):
            yield (), record(**tree)
            return
        for text, branch in zip(key_texts(list(tree), "/"), tree.values(), strict=True):
            for keys, value in _leaves(branch, record):
                yield (text, *keys), value


def with_adjusted_p_values(rows: list[Row]) -> list[Row]:
    """Return the rows with each p-value adjusted among those of the same metric."""
    p_values: dict[str, dict[int, float]] = defaultdict(dict)
    for position, row in enumerate(rows):
        if isinstance(row.value, Difference):
            p_values[row.metric][position] = row.value.p_value
    adjusted = list(rows)
    for by_position in p_values.values():
        for position, p_value in zip(by_position, holm(list(by_position.values())), strict=True):
            adjusted[position] = attrs.evolve(rows[position], adjusted_p_value=p_value)
    return adjusted


def _group_columns(accumulator: _Accumulator, rows: list[Row]) -> dict[str, list[Key]]:
    n_columns = len(group_names(accumulator))
    no_group = (ALL,) * n_columns if n_columns else ALL
    return group_columns(accumulator, [no_group if row.group is ALL else row.group for row in rows])


def _fields_of(value: float | Interval | Difference) -> dict[str, float]:
    return value._asdict() if isinstance(value, tuple) else {"value": value}
