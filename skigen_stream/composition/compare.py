"""A comparison of two models that were evaluated apart."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..accumulator import Accumulator
from ..errors import MergeError, Remedy, warn
from ..inference.intervals import without_fingerprint
from ..kernels.arrays import Ints
from ..metrics.base import metric_of
from ..results import summary as summaries
from ..results.summary import Readout, Summary
from ..saving import description
from ..saving import settings as checks
from ..state.channel import Channel
from ..state.plan import MetricPlan
from ..state.state import State
from ..statistics.items import OpenItems
from ..statistics.units import UnitFingerprint
from .comparison import Comparison, UnpairedComparison
from .confidence_interval import ConfidenceInterval
from .grouped import Grouped
from .members import Wrapper
from .metric_set import MetricSet


def compare(baseline: Accumulator, candidate: Accumulator, *, paired: bool = True) -> Any:
    """Return the `Difference` between two `ConfidenceInterval`s that saw the same `units`.

    It needs no rows. Sets and wrappers give a `Difference` wherever they have an interval.

    paired: False is for states of independent rows, such as two weeks, which need no `units`.
        The test is then Welch's.

    >>> from skigen_stream import ConfidenceInterval, Mean
    >>> old = ConfidenceInterval(Mean()).update([1, 2, 3], units=["a", "b", "c"])
    >>> new = ConfidenceInterval(Mean()).update([5, 2, 2], units=["c", "b", "a"])
    >>> compare(old, new).difference
    1.0
    """
    paired = checks.checked("paired", paired, checks.flag)
    comparison = as_comparison([baseline, candidate], ["baseline", "candidate"], paired=paired)
    return comparison.compute()["candidate"]


def as_comparison(
    accumulators: Sequence[Accumulator],
    names: Sequence[str],
    groups_first: bool = False,
    paired: bool = True,
) -> Accumulator:
    """Return a `Comparison` that holds what it would if it had seen all these accumulators' rows.

    With `groups_first`, a `Grouped` around the intervals goes around the comparison.
    """
    plain = [each._plain() if isinstance(each, Accumulator) else each for each in accumulators]
    first, *others = plain
    intervals: list[ConfidenceInterval] = []
    inner = _without_intervals(first, intervals)
    settings = {(interval.level, interval.seed, interval.sequential) for interval in intervals}
    if inner is None or len(settings) > 1:
        raise MergeError(
            "Only states of ConfidenceInterval can be compared, all of one level, seed and "
            "sequential. Wrap the metric in one, and pass units to update."
        )
    for other in others:
        if difference := description.difference(first, other, merging=True):
            raise MergeError(f"Cannot compare: {difference}. Build both with the same settings.")
    ((level, seed, sequential),) = settings
    kind = Comparison if paired else UnpairedComparison
    compared = partial(kind, models=names, level=level, seed=seed, sequential=sequential)
    comparison: Accumulator = compared(inner)
    if groups_first and isinstance(inner, Grouped):
        comparison = Grouped(
            compared(inner.metric), max_groups=inner.max_groups, column=inner.column
        )
    states = [accumulator._intake.read(State.copy) for accumulator in plain]
    for state in states[1:]:
        for ours, theirs in zip(states[0].channels, state.channels, strict=True):
            if ours.axes.has_folds and not ours.reader.counts_omitted:
                (_require_same_units if paired else _warn_of_same_units)(ours, theirs)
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
                "row's id as units to update, or evaluate both models in one Comparison.",
                Remedy.UNPAIRED,
            )
    if not first.statistics or not second.statistics:
        return
    is_same, units_are_known = _have_same_units(first, second)
    if not is_same:
        same = "items" if first.axes.by_item else "units, with as many rows each"
        raise MergeError(
            f"Cannot compare: the two did not see the same {same} (they have "
            f"{first.n_samples():,} and {second.n_samples():,} rows). "
            "Evaluate both on the same rows.",
            Remedy.UNPAIRED,
        )
    if not units_are_known:
        warn(
            "A state from release 0.1.0 holds only the number of rows in each fold. Those agree, "
            "but do not prove that both saw the same units."
        )


def _have_same_units(first: Channel, second: Channel) -> tuple[bool, bool]:
    """Return whether they have, and whether that is sure: a state of 0.1.0 has only counts."""
    plans = [channel.plan.metrics[0] for channel in (first, second)]
    readouts = [Readout(channel, channel.axes.window is not None) for channel in (first, second)]
    old, new = (
        readout.summary(plan.needs if plan.axes.by_item else [UnitFingerprint()])
        for plan, readout in zip(plans, readouts, strict=True)
    )
    if old is None or new is None:
        return old is new, True
    is_sure = not any(each.statistic(UnitFingerprint, -1).has_gaps for each in (old, new))
    # Lining them up drops the groups that only one has, so the totals are compared too.
    old_total, new_total = (_units_by_slot(plans[0], each, False)[0].sum() for each in (old, new))
    lined_up = summaries.paired(readouts[0], readouts[1], old, new)
    old_units, new_units = (_units_by_slot(plans[0], each, is_sure) for each in lined_up)
    return bool(old_total == new_total) and np.array_equal(old_units, new_units), is_sure


def _units_by_slot(plan: MetricPlan, summary: Summary, with_marks: bool) -> Ints:
    """Return rows of numbers, with a column a slot, that agree only for the same units.

    The first counts rows. For a mean over items it counts those, since their sizes may differ.
    """
    marks = summary.statistic(UnitFingerprint, -1).marks
    if marks is None or not with_marks:
        marks = np.zeros((len(summary.counts), 2), np.int64)
    sums, tails = marks.T
    if not plan.axes.by_item:
        return np.array([summary.counts, sums, tails])
    with np.errstate(all="ignore"):  # Spare items have no rows, and so no value.
        n_items = without_fingerprint(metric_of(plan), summary).counts
    return np.array([n_items, summary.statistic(OpenItems, 1).id_sums(), tails])


def _warn_of_same_units(first: Channel, second: Channel) -> None:
    """Warn if two channels that are taken as independent have had the very same units."""
    marks = [
        statistic.marks
        for channel in (first, second)
        for statistic in channel.statistics_for([UnitFingerprint()])
        if isinstance(statistic, UnitFingerprint) and statistic.marks is not None
    ]
    if len(marks) == 2 and marks[0][:, 0].sum() == marks[1][:, 0].sum():
        warn(
            "Both states have the same units. If those are the same rows, they are not "
            "independent, and the paired test is both valid and sharper."
        )
