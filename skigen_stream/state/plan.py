"""What follows from an accumulator's settings alone: its metrics, and their channels."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, Protocol, TypeAlias

from ..errors import InputError
from ..inputs.constraints import ArgumentConstraint
from ..inputs.convert import Converter
from ..inputs.formula import SampleFormula
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..slots.axes import Axes
from ..statistics.base import Statistic
from ..statistics.units import UnitFingerprint

# What a pickle holds of a metric beside its saved state: a user's class, and a user's function.
Unsaved: TypeAlias = tuple[type | None, object]


class PlannedMetric(Protocol):
    """What the layers below the metrics know of one."""

    @property
    def name(self) -> str: ...
    @property
    def higher_is_better(self) -> bool | None: ...
    @property
    def _direction(self) -> bool | None: ...
    @property
    def _is_number(self) -> bool: ...
    @property
    def _has_interval(self) -> bool: ...
    @property
    def _has_truth(self) -> bool: ...
    def _unsaved(self) -> Unsaved: ...


class MetricPlan(NamedTuple):
    """One metric, as the wrappers around it have set it up."""

    metric: PlannedMetric
    reader: Reader
    constraints: tuple[ArgumentConstraint, ...]  # Its own, beyond the reader's.
    formula: SampleFormula | None
    axes: Axes
    needs: tuple[Statistic, ...]
    check_schema: Callable[[Schema], None]
    # From a `Summary` of its needs to `Values`. None if it has no values of its own.
    evaluate: Callable[..., Any] | None
    without_rows: Callable[[], object]  # Gives its value where it has no rows.
    # If not 0, it is compared: `evaluate` first takes the summary of the plan this many before it.
    baseline: int = 0
    is_paired: bool = True  # Whether that one has the same rows, in the same folds.

    @property
    def reading_key(self) -> Hashable:
        """Return what is equal for the metrics that get the very same rows, in the same slots."""
        return self.reader, self.formula, self.axes

    @property
    def channel_key(self) -> Hashable:
        """Return what is equal for those that share a channel. Saved state depends on it."""
        # Histograms stand apart, as they can afford fewer folds.
        return self.reading_key, any(need.keeps_scores for need in self.needs)


class ChannelPlan:
    """The metrics that share a channel, and what they need of it together."""

    def __init__(self, metrics: Sequence[MetricPlan]) -> None:
        self.metrics = metrics
        self.reader, self.formula = metrics[0].reader, metrics[0].formula
        constraints = (constraint for plan in metrics for constraint in plan.constraints)
        self.constraints = list(dict.fromkeys(constraints))
        needs = dict.fromkeys(need for plan in metrics for need in plan.needs)
        # That one goes last, so that the others line up with those of the metrics without folds.
        self.needs = sorted(needs, key=lambda need: isinstance(need, UnitFingerprint))
        self.keeps_scores = any(need.keeps_scores for need in needs)
        # Whether a statistic can check the range of the reader's rows in the pass that adds them.
        is_direct = self.formula is None and not self.constraints
        self.checks_range_in_passing = is_direct and any(need.checks_range for need in needs)

    def check_schema(self, schema: Schema) -> None:
        """Raise unless the reader, every metric and every statistic takes rows of this form."""
        self.reader.check_schema(schema)
        if self.reader.is_skipped(schema):
            return
        for plan in self.metrics:
            plan.check_schema(schema)
        for need in self.needs:
            need.check_schema(schema)


class AccumulatorPlan:
    """All the metrics of an accumulator, their channels, and how its arguments are converted."""

    def __init__(
        self,
        metrics: Sequence[MetricPlan],
        channel_key: Callable[[MetricPlan], Hashable] = attrgetter("channel_key"),
    ) -> None:
        """The metrics with each key share a channel, in the order in which the keys first come."""
        self.metrics = metrics
        by_key: dict[Hashable, list[MetricPlan]] = {}
        for plan in metrics:
            by_key.setdefault(channel_key(plan), []).append(plan)
        self.channels = [ChannelPlan(sharing) for sharing in by_key.values()]

        all_axes = [plan.axes for plan in metrics]
        self.has_slots = any(axes.has_slots for axes in all_axes)
        self.has_window = any(axes.window is not None for axes in all_axes)
        self.unused_arguments = _unused_arguments(metrics)
        self.converter = Converter(
            wanted_types=[channel.reader.column_types for channel in self.channels],
            part_names=_part_names(all_axes),
            steps_are_times=_steps_are_times(all_axes),
        )


def _steps_are_times(all_axes: Iterable[Axes]) -> bool:
    are_of_time = {axes.every is not None for axes in all_axes if axes.window is not None}
    if len(are_of_time) > 1:
        raise InputError(
            "One window is of time and another of numbered steps, but both would read the same "
            "step=. Give every to both, or keep them in two accumulators."
        )
    return True in are_of_time


def _unused_arguments(metrics: Sequence[MetricPlan]) -> dict[str, str]:
    """Return the arguments of `update` that nothing reads, and for each what would."""
    unused = {}
    if all(plan.axes.max_groups is None for plan in metrics):
        unused["groups"] = "Wrap the metric in Grouped"
    if all(plan.axes.window is None for plan in metrics):
        unused["step"] = "Wrap the metric in Windowed"
    if all(not plan.axes.has_folds for plan in metrics):
        unused["units"] = "Wrap the metric in ConfidenceInterval or Comparison"
    if not any(plan.axes.by_item for plan in metrics):
        unused["per"] = "Wrap the metric in Averaged"
    if not any(plan.reader.reads_scale for plan in metrics):
        unused["scale"] = "It is for MeanAbsoluteScaledError"
    return unused


def _part_names(all_axes: Iterable[Axes]) -> dict[str, set[frozenset[str]]]:
    """Return, for each argument, the sets of heads or models by which it may be split."""
    names: dict[str, set[frozenset[str]]] = {}
    for axes in all_axes:
        for source in axes.sources:
            for argument in source.splits:
                names.setdefault(argument, set()).add(source.keys)
    return names
