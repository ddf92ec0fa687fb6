"""Evaluates every metric of a state, and gathers their warnings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import Notice, Remedy, Sentence, UndefinedMetricWarning, warn
from ..state.plan import MetricPlan
from ..state.state import State
from .summary import ALL, WHOLE, Readout, Scope, Summary, paired
from .values import Values, as_tree

_NO_SITES: dict[Any, int] = {}


class Result:
    """One metric's values. Asking for them notes what deserves a warning."""

    def __init__(self, plan: MetricPlan, readout: Readout, summaries: list[Summary]) -> None:
        self.plan, self.sites = plan, readout.sites
        self.counts = readout.counts.copy()
        self.is_skipped = readout.is_skipped
        evaluate = plan.evaluate
        self.values: Values | None = evaluate(*summaries) if evaluate and summaries else None
        self.problems: list[tuple[type[Notice], tuple[Sentence, ...]]] = []

    def get(self, scope: Scope, flat: bool) -> list[Any]:
        """A value for each group of each step."""
        values = self.values
        if scope is WHOLE and values is not None and (slot := self.sites[ALL].get(ALL)) is not None:
            for where, *words in values.notes:
                self._note(scope, np.count_nonzero(where[slot]), 1, *words)
            return [self._value(slot, flat)]
        slots: list[Any] = []
        for step, groups in scope.items():
            slots += map((_NO_SITES if values is None else self.sites.get(step, {})).get, groups)
        filled = np.array([s for s in slots if s is not None] if None in slots else slots, np.int64)
        lack = "got no scores: pass y_score" if self.is_skipped else "has no rows"
        self._note(scope, len(slots) - len(filled), len(slots), lack)
        if values is None:
            return [self._value(slot, flat) for slot in slots]
        for where, *words in values.notes:
            self._note(scope, np.count_nonzero(where[filled]), len(slots), *words)
        if len(filled) == len(slots) and values.are_floats:
            return list(values.data[filled].tolist())
        return [self._value(slot, flat) for slot in slots]

    def _value(self, slot: int | None, flat: bool) -> Any:
        if slot is None or self.values is None:
            value = self.plan.without_rows()
            return as_tree(value) if flat else value
        value = self.values.value(slot)
        return as_tree(value, self.values.names_in(slot)) if flat else value

    def _note(
        self,
        scope: Scope,
        count: Any,
        total: int,
        text: Any,
        category: Any = UndefinedMetricWarning,
        advice: Any = (),
    ) -> None:
        if count:
            unit = "groups" if is_by_group(scope) else None if ALL in scope else "steps"
            where = f" in {count:,} of {total:,} {unit}" if unit else ""
            self.problems.append((category, (f"{self.plan.metric.name}{where} {text}.", *advice)))


def is_by_group(scope: Scope) -> bool:
    return not all(groups[:1] == [ALL] for groups in scope.values())


def evaluate_all(state: State, by_step: bool = False) -> list[Result]:
    with np.errstate(all="ignore"):
        readouts = {channel: Readout(channel, by_step) for channel in state.channels}
        results = []
        for at, own in enumerate(state.plans):
            readout = readouts[state.channel_of(own)]
            if own.baseline:
                other = state.plans[at - own.baseline]
                summaries = paired(
                    readouts[state.channel_of(other)], readout, other.needs, own.needs
                )
            else:
                summaries = [summary] if (summary := readout.summary(own.needs)) else []
            results.append(Result(own, readout, summaries))
        return results


def warn_of(results: Sequence[Result]) -> None:
    """One warning of each kind, however many metrics and groups it concerns."""
    problems: dict[type[Notice], list[Sentence]] = defaultdict(list)
    if not any(result.sites for result in results):
        problems[UndefinedMetricWarning] += ["There are no rows.", Remedy.UPDATE]
    else:
        for result in results:
            for category, sentences in result.problems:
                problems[category] += sentences
    for category, own in problems.items():
        # Advice that several share comes once, after the last of them.
        warn(*reversed(dict.fromkeys(reversed(own))), category=category)
