"""Evaluates every metric of an accumulator, and gathers their warnings."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import UndefinedMetricWarning, warn
from .state.state import Request, State
from .state.summary import ALL, Context, Readout, Summary
from .values import Values, as_tree


class Leaf(NamedTuple):
    """One metric, as its wrappers have placed it."""

    metric: Any
    request: Request
    evaluate: Callable[[Summary], Values]
    without_rows: Callable[[], Any]


class Result:
    """One metric's values. Asking for them notes what deserves a warning."""

    def __init__(self, leaf: Leaf, readout: Readout, positions: tuple[int, ...]) -> None:
        self.leaf, self.sites, self.counts = leaf, readout.sites, readout.counts
        self.sits_out = readout.sits_out
        summary = readout.summary(positions)
        with np.errstate(all="ignore"):
            self.values = None if summary is None else leaf.evaluate(summary)
        self.problems: list[tuple[type[Warning], str]] = []

    def get(self, contexts: Sequence[Context], flat: bool) -> list[Any]:
        values = self.values
        slots = [None] * len(contexts) if values is None else list(map(self.sites.get, contexts))
        filled = [slot for slot in slots if slot is not None]
        self._note(contexts, len(slots) - len(filled), "has no rows", UndefinedMetricWarning)
        for where, text, category in values.notes if values is not None else ():
            self._note(contexts, np.count_nonzero(where[filled]), text, category)
        return [self._value(slot, flat) for slot in slots]

    def _value(self, slot: int | None, flat: bool) -> Any:
        if slot is None or self.values is None:
            value = self.leaf.without_rows()
            return as_tree(value) if flat else value
        value = self.values.value(slot)
        return as_tree(value, self.values.names_in(slot)) if flat else value

    def _note(
        self, contexts: Sequence[Context], count: Any, text: str, kind: type[Warning]
    ) -> None:
        if count:
            step, group = contexts[0]
            unit = "steps" if group is ALL else "groups"
            scope = "" if step is group is ALL else f" in {count:,} of {len(contexts):,} {unit}"
            self.problems.append((kind, f"{self.leaf.metric.name}{scope} {text}."))


def evaluate_all(leaves: Sequence[Leaf], state: State, by_step: bool = False) -> list[Result]:
    readout = functools.cache(lambda channel: Readout(channel, by_step))
    with state.lock:
        return [
            Result(leaf, readout(channel), positions)
            for leaf, (channel, positions) in zip(leaves, state.bindings, strict=True)
        ]


def warn_of(results: Sequence[Result]) -> None:
    """One warning of each kind, however many metrics and groups it concerns."""
    texts: dict[type[Warning], list[str]] = defaultdict(list)
    if not any(result.sites for result in results):
        texts[UndefinedMetricWarning].append("There are no rows. Call update() first.")
    else:
        for result in results:
            for category, text in result.problems:
                texts[category].append(text)
    for category, own in texts.items():
        warn(" ".join(dict.fromkeys(own)), category)
