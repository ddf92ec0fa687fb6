"""A comparison of two models that were evaluated apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..accumulator import Accumulator
from ..errors import MergeError, warn
from ..results.summary import Readout, paired
from ..saving import description
from ..state.channel import Channel
from ..state.state import State
from .comparison import Comparison
from .confidence_interval import ConfidenceInterval
from .grouped import Grouped
from .members import Wrapper
from .metric_set import MetricSet


def compare(baseline: Accumulator, candidate: Accumulator) -> Any:
    """The `Difference` between two `ConfidenceInterval`s that saw the same `units`.

    It needs no rows. Sets and wrappers give a `Difference` wherever they have an interval.

    >>> from skigen_stream import ConfidenceInterval, Mean
    >>> old = ConfidenceInterval(Mean()).update([1, 2, 3], units=["a", "b", "c"])
    >>> new = ConfidenceInterval(Mean()).update([5, 2, 2], units=["c", "b", "a"])
    >>> compare(old, new).difference
    1.0
    """
    return as_comparison([baseline, candidate], ["baseline", "candidate"]).compute()["candidate"]


def as_comparison(
    accumulators: Sequence[Accumulator], names: Sequence[str], groups_first: bool = False
) -> Accumulator:
    """What a `Comparison` that had seen all their rows would hold."""
    first, *others = (own._plain() if isinstance(own, Accumulator) else own for own in accumulators)
    intervals: list[ConfidenceInterval] = []
    inner = _without_intervals(first, intervals)
    if inner is None or len({(own.level, own.seed) for own in intervals}) > 1:
        raise MergeError(
            "Only states of ConfidenceInterval can be compared, all of one level and seed. "
            "Wrap the metric in one, and pass units to update."
        )
    for other in others:
        if difference := description.difference(first, other, merging=True):
            raise MergeError(f"Cannot compare: {difference}. Build both with the same settings.")
    level, seed = intervals[0].level, intervals[0].seed
    comparison: Accumulator = Comparison(inner, names, level, seed)
    if groups_first and isinstance(inner, Grouped):
        comparison = Grouped(
            Comparison(inner.metric, names, level, seed),
            max_groups=inner.max_groups,
            column=inner.column,
        )
    states = [own._intake.read(State.copy) for own in (first, *others)]
    for state in states[1:]:
        for ours, theirs in zip(states[0].channels, state.channels, strict=True):
            if ours.axes.seed is not None and not ours.reader.counts_omitted:
                _require_same_units(ours, theirs)
    held = [(s, own) for s in states for own in s.plans if own.axes.seed is not None]
    return comparison._holding(comparison._empty.showing(held))


def _without_intervals(given: Any, found: list[ConfidenceInterval]) -> Accumulator | None:
    """The parts that have intervals, less those."""
    if isinstance(given, ConfidenceInterval):
        found.append(given)
        return given.metric
    if (
        isinstance(given, Wrapper)
        and (inner := _without_intervals(given.metric, found)) is not None
    ):
        return type(given)(**description.settings_of(given) | {"metric": inner})
    if isinstance(given, MetricSet):
        members = {key: _without_intervals(own, found) for key, own in given._members.items()}
        members = {key: own for key, own in members.items() if own is not None}
        return type(given)(members) if members else None  # type: ignore[arg-type]
    return None


def _require_same_units(*channels: Channel) -> None:
    if not all(
        own.index and (own.index.usage.units_given or own.index.usage.per_given) for own in channels
    ):
        raise MergeError(
            "Cannot compare: a state saw no units, so its rows cannot be paired. Pass each row's "
            "id as units to update, or evaluate both models in one Comparison."
        )
    readouts = [Readout(own, own.axes.window is not None) for own in channels]
    marks = channels[0].needs[-1:]
    if not all(own.statistics for own in channels):
        return
    old, new = paired(readouts[0], readouts[1], marks, marks)
    is_known = not (old.statistics[0].has_gaps or new.statistics[0].has_gaps)
    if (
        channels[0].n_samples() != channels[1].n_samples()
        or not np.array_equal(old.counts, new.counts)
        or (is_known and not np.array_equal(old.statistics[0].marks, new.statistics[0].marks))
    ):
        raise MergeError(
            f"Cannot compare: the two did not see the same units, with as many rows each (they "
            f"have {channels[0].n_samples():,} and {channels[1].n_samples():,} rows). Evaluate "
            "both on the same rows."
        )
    if not is_known:
        warn(
            "A state from release 0.1.0 holds only the number of rows in each fold. Those agree, "
            "but do not prove that both saw the same units."
        )
