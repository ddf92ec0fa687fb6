"""All the live statistics of one accumulator."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any
from weakref import WeakSet

import numpy as np

from ..errors import InputError, warn
from ..inputs.batch import Batch
from ..inputs.cached import cached
from ..inputs.ranges import Range
from ..kernels.arrays import Bools
from ..kernels.backend import backend
from ..statistics.undo import Undo
from .channel import Channel
from .plan import MetricPlan

LARGE_STATE_BYTES = 10**9

# Rows that wait must find room when their turn comes, so they wait only for a state this small.
_ROOMY_BYTES = 2**28

_WHO_USES = {
    "groups": "Wrap the metric in Grouped",
    "step": "Wrap the metric in Windowed",
    "units": "Wrap the metric in ConfidenceInterval or Comparison",
    "per": "Wrap the metric in Averaged",
    "scale": "It is for MeanAbsoluteScaledError",
}


class State:
    """It is not locked, and a change that raises leaves it to its `Undo`. `Intake` sees to both."""

    def __init__(self, plans: Sequence[MetricPlan], channels: list[Channel]) -> None:
        self.plans, self.channels = plans, channels
        self.is_keyed = any(own.index is not None and own.index.is_keyed for own in channels)
        self._has_warned_of_size = all(channel.index is None for channel in channels)

    @cached
    def fitting(self) -> "WeakSet[State]":
        """For an accumulator's empty state: those of others whose settings were found to match."""
        return WeakSet()

    @classmethod
    def planned(cls, plans: Sequence[MetricPlan]) -> "State":
        """One channel for each distinct reader, and in it one of each distinct statistic."""
        backend.start()
        sharing: dict[Any, list[MetricPlan]] = {}
        for plan in plans:
            sharing.setdefault(plan.channel_key, []).append(plan)
        return cls(plans, [Channel(own) for own in sharing.values()])

    def with_channels(self, channels: list[Channel]) -> "State":
        twin = State(self.plans, channels)
        twin._has_warned_of_size = self._has_warned_of_size
        return twin

    def blank(self) -> "State":
        return State(self.plans, [channel.blank() for channel in self.channels])

    def copy(self) -> "State":
        return State(self.plans, [channel.copy() for channel in self.channels])

    def empty_like(self) -> "State":
        """An empty state that reads a batch exactly as we would."""
        return self.with_channels([channel.empty_like() for channel in self.channels])

    def showing(self, held: Iterable[tuple["State", MetricPlan]]) -> "State":
        """With our metrics, which share the live statistics of those of other states, in order."""
        shown = self.blank()
        found: dict[Channel, dict[Any, Any]] = {channel: {} for channel in shown.channels}
        for ours, (state, theirs) in zip(self.plans, held, strict=False):
            channel, source = shown.channel_of(ours), state.channel_of(theirs)
            own = found[channel]
            own.update(zip(ours.needs, source.statistics_for(theirs.needs), strict=False))
            channel.share(source, [own[need] for need in channel.needs if need in own])
        return shown

    def filled_like(self, other: "State") -> "State":
        """With the contents of a state of equal settings, which may lack our functions."""
        filled = self.blank()
        for ours, theirs in zip(filled.channels, other.channels, strict=True):
            ours.share(theirs, theirs.statistics)
        return filled

    def channel_of(self, plan: MetricPlan) -> Channel:
        return next(c for c in self.channels if any(own is plan for own in c.plans))

    def n_samples(self) -> int:
        return max(own.n_samples() for own in self.channels if not own.reader.counts_omitted)

    def nbytes(self) -> int:
        return sum(channel.nbytes for channel in self.channels)

    def uses(self, argument: str) -> bool:
        return argument not in _WHO_USES or any(own.uses(argument) for own in self.channels)

    def check_usable(self, batch: Batch) -> None:
        for argument, remedy in _WHO_USES.items():
            if getattr(batch, argument) is not None and not self.uses(argument):
                raise InputError(f"Nothing here uses {argument}=. {remedy}.")

    def add(self, batch: Batch, undo: Undo, defer_range_check: bool = False) -> bool:
        """Say whether every channel got rows. `defer_range_check` is worth it for a large batch."""
        had_rows = True
        with np.errstate(all="ignore"):
            for channel in self.channels:
                had_rows &= channel.add(batch, undo, defer_range_check)
        return had_rows

    def merge(
        self,
        other: "State",
        undo: Undo,
        wanted: Callable[[Channel], Bools] | None = None,
        group_names: Sequence[str] | None = None,
    ) -> None:
        """Add the `wanted` sites of a state whose metrics match ours."""
        with np.errstate(all="ignore"):
            for ours, theirs in zip(self.channels, other.channels, strict=True):
                ours.merge(theirs, undo, wanted, group_names)

    def tidy(self, undo: Undo) -> None:
        for channel in self.channels:
            channel.tidy(undo)

    def safe_ranges(self, batch: Batch) -> list[tuple[Any, Range]] | None:
        """Given a batch just added: ranges within which any of its form would be accepted too."""
        ranges = [channel.safe_ranges(batch) for channel in self.channels]
        return None if None in ranges else [pair for own in ranges for pair in own or ()]

    def spare_rows(self) -> float:
        """How many more such rows certainly pass no limit of groups or memory."""
        share = _ROOMY_BYTES // len(self.channels)
        return min(channel.spare_rows(share) for channel in self.channels)

    def warn_if_large(self) -> None:
        if self._has_warned_of_size:
            return
        if (size := self.nbytes()) > LARGE_STATE_BYTES:
            self._has_warned_of_size = True
            warn(
                f"This accumulator now holds {size / 1e9:.1f} GB. Use fewer groups or a shorter "
                "window, or a smaller max_bins for score metrics."
            )
