"""Evaluates every metric of a state, and gathers their warnings."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..errors import Notice, Remedy, Sentence, UndefinedMetricWarning, warn
from ..state.plan import MetricPlan
from ..state.state import State
from .summary import ALL, WHOLE, Readout, Scope, Summary, paired, unpaired
from .values import Values, as_tree


class Result:
    """One metric's values. Asking for some records, in `problems`, the warnings that they need."""

    def __init__(self, plan: MetricPlan, readout: Readout, summaries: list[Summary]) -> None:
        self.plan = plan
        self.sites = readout.sites
        self.counts = readout.counts.copy()
        self.is_skipped = readout.is_skipped
        self.window_warning = readout.window_warning
        self.values: Values | None = None
        if plan.evaluate and summaries:
            self.values = plan.evaluate(*summaries)
        self.problems: list[tuple[type[Notice], tuple[Sentence, ...]]] = []

    def get(self, scope: Scope, flat: bool) -> list[object]:
        """Return a value for each group of each step. With `flat`, each is as `as_tree` has it."""
        values = self.values
        if scope is WHOLE and values is not None:
            slot = self.sites[ALL].get(ALL)
            if slot is not None:  # A plain `compute()`, which needs no lists of slots.
                for note in values.notes:
                    count = int(np.count_nonzero(note.where[slot]))
                    self._record(scope, count, 1, note.text, note.category, note.advice)
                return [self._value(slot, flat)]

        slots = self._slots_in(scope)
        with_rows = [slot for slot in slots if slot is not None] if None in slots else slots
        occupied = np.array(with_rows, np.int64)
        reason = "got no scores: pass y_score" if self.is_skipped else "has no rows"
        self._record(scope, len(slots) - len(occupied), len(slots), reason)
        if values is not None:
            for note in values.notes:
                count = int(np.count_nonzero(note.where[occupied]))
                self._record(scope, count, len(slots), note.text, note.category, note.advice)
            if len(occupied) == len(slots) and values.are_floats:
                return list(values.data[occupied].tolist())
        return [self._value(slot, flat) for slot in slots]

    def _slots_in(self, scope: Scope) -> list[int | None]:
        """Return the slot of each group of each step, or None where there is no value."""
        sites = {} if self.values is None else self.sites
        slots: list[int | None] = []
        for step, groups in scope.items():
            slots += map(sites.get(step, {}).get, groups)
        return slots

    def _value(self, slot: int | None, flat: bool) -> object:
        if slot is None or self.values is None:
            value = self.plan.without_rows()
            return as_tree(value) if flat else value
        value = self.values.value(slot)
        return as_tree(value, self.values.names_in(slot)) if flat else value

    def _record(
        self,
        scope: Scope,
        count: int,
        total: int,
        text: str,
        category: type[Notice] = UndefinedMetricWarning,
        advice: tuple[Sentence, ...] = (),
    ) -> None:
        """Record a problem that `count` of the `total` values have, if any has it."""
        if not count:
            return
        if is_by_group(scope):
            where = f" in {count:,} of {total:,} groups"
        elif ALL not in scope:
            where = f" in {count:,} of {total:,} steps"
        else:
            where = ""
        self.problems.append((category, (f"{self.plan.metric.name}{where} {text}.", *advice)))


def is_by_group(scope: Scope) -> bool:
    """Return whether the scope asks for separate groups."""
    return not all(groups[:1] == [ALL] for groups in scope.values())


def evaluate_all(state: State, by_step: bool = False) -> list[Result]:
    """Return a result for each of the state's plans. A window is pooled unless `by_step` is set."""
    with np.errstate(all="ignore"):
        readouts = {channel: Readout(channel, by_step) for channel in state.channels}
        results: list[Result] = []
        summaries: list[Summary | None] = []
        for position, plan in enumerate(state.plans):
            readout = readouts[state.channel_of(plan)]
            summary = readout.summary(plan.needs)
            summaries.append(summary)
            evaluated = [] if summary is None else [summary]
            if plan.baseline and summary is not None:
                baseline = readouts[state.channel_of(state.plans[position - plan.baseline])]
                old = summaries[position - plan.baseline]
                line_up = paired if plan.is_paired else unpaired
                evaluated = [] if old is None else line_up(baseline, readout, old, summary)
            results.append(Result(plan, readout, evaluated))
        return results


def warn_of(results: Sequence[Result]) -> None:
    """Issue one warning of each category, however many metrics and groups it concerns."""
    problems: dict[type[Notice], list[Sentence]] = defaultdict(list)
    for result in results:
        if result.window_warning:
            problems[Notice].append(result.window_warning)
    if not any(result.sites for result in results):
        problems[UndefinedMetricWarning] += ["There are no rows.", Remedy.UPDATE]
    else:
        for result in results:
            for category, problem in result.problems:
                problems[category] += problem
    for category, sentences in problems.items():
        # Advice that several problems share comes once, after the last of them.
        distinct_backwards = dict.fromkeys(reversed(sentences))
        warn(*reversed(distinct_backwards), category=category)
