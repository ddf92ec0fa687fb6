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
from ..statistics.units import UnitFingerprint
from .comparison import Comparison
from .confidence_interval import ConfidenceInterval
from .grouped import Grouped
from .members import Wrapper
from .metric_set import MetricSet


def compare(baseline: Accumulator, candidate: Accumulator) -> Any:
    """Return the `Difference` between two `ConfidenceInterval`s that saw the same `units`.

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
    """Return a `Comparison` that holds what it would if it had seen all these accumulators' rows.

    With `groups_first`, a `Grouped` around the intervals goes around the comparison.
    """
    plain = [each._plain() if isinstance(each, Accumulator) else each for each in accumulators]
    first, *others = plain
    intervals: list[ConfidenceInterval] = []
    inner = _without_intervals(first, intervals)
    if inner is None or len({(interval.level, interval.seed) for interval in intervals}) > 1:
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
    states = [accumulator._intake.read(State.copy) for accumulator in plain]
    for state in states[1:]:
        for ours, theirs in zip(states[0].channels, state.channels, strict=True):
            if ours.axes.has_folds and not ours.reader.counts_omitted:
                _require_same_units(ours, theirs)
    with_folds = [(state, plan) for state in states for plan in state.plans if plan.axes.has_folds]
    return comparison._holding(comparison._empty.view_of(with_folds))


def _without_intervals(accumulator: object, found: list[ConfidenceInterval]) -> Accumulator | None:
    """Return just the parts that have intervals, less those wrappers, which go to `found`."""
    if isinstance(accumulator, ConfidenceInterval):
        found.append(accumulator)
        return accumulator.metric
    if isinstance(accumulator, Wrapper):
        inner = _without_intervals(accumulator.metric, found)
        if inner is None:
            return None
        return type(accumulator)(**description.settings_of(accumulator) | {"metric": inner})
    if isinstance(accumulator, MetricSet):
        members = {}
        for key, member in accumulator._members.items():
            if (inner := _without_intervals(member, found)) is not None:
                members[key] = inner
        return type(accumulator)(members) if members else None
    return None


def _require_same_units(first: Channel, second: Channel) -> None:
    """Raise unless two channels have had the same rows of the same units, fold by fold."""
    for index in (first.index, second.index):
        if index is None or not (index.usage.units_given or index.usage.per_given):
            raise MergeError(
                "Cannot compare: a state saw no units, so its rows cannot be paired. Pass each "
                "row's id as units to update, or evaluate both models in one Comparison."
            )
    if not first.statistics or not second.statistics:
        return
    by_step, needs = first.axes.window is not None, [UnitFingerprint()]
    baseline, candidate = Readout(first, by_step), Readout(second, by_step)
    old, new = baseline.summary(needs), candidate.summary(needs)
    assert old is not None
    assert new is not None
    old, new = paired(baseline, candidate, old, new)
    old_units, new_units = old.statistic(UnitFingerprint), new.statistic(UnitFingerprint)
    units_are_known = not (old_units.has_gaps or new_units.has_gaps)
    is_same = first.n_samples() == second.n_samples() and np.array_equal(old.counts, new.counts)
    if is_same and units_are_known:
        is_same = np.array_equal(np.asarray(old_units.marks), np.asarray(new_units.marks))
    if not is_same:
        raise MergeError(
            f"Cannot compare: the two did not see the same units, with as many rows each (they "
            f"have {first.n_samples():,} and {second.n_samples():,} rows). Evaluate "
            "both on the same rows."
        )
    if not units_are_known:
        warn(
            "A state from release 0.1.0 holds only the number of rows in each fold. Those agree, "
            "but do not prove that both saw the same units."
        )
