"""All the live statistics of one accumulator."""

from collections.abc import Iterable, Sequence
from weakref import WeakSet

import numpy as np

from ..errors import InputError, warn
from ..inputs.batch import Batch
from ..inputs.cached import cached
from ..inputs.parts import part_of
from ..kernels.backend import backend
from ..slots.usage import StreamUsage
from ..statistics.base import Statistic
from ..statistics.undo import Undo
from .adding import add_batch
from .channel import Channel
from .merging import EVERYTHING, Pooling, drop_expired_steps_if_due, merge_channel
from .plan import AccumulatorPlan, MetricPlan

LARGE_STATE_BYTES = 10**9


class State:
    """An accumulator's channels.

    It has no lock, and a change that raises leaves it half done, for its `Undo` to take back.
    `Intake` sees to both.
    """

    def __init__(self, plan: AccumulatorPlan, channels: list[Channel]) -> None:
        self.plan, self.channels = plan, channels
        self._has_warned_of_size = not plan.has_slots  # Without groups or steps, it stays small.

    @classmethod
    def from_plan(cls, plan: AccumulatorPlan) -> "State":
        """Return an empty state."""
        backend.start()  # A bad setting of it must fail now, and not in the middle of an update.
        return cls(plan, [Channel(channel_plan) for channel_plan in plan.channels])

    @property
    def plans(self) -> Sequence[MetricPlan]:
        return self.plan.metrics

    @cached
    def known_to_match(self) -> "WeakSet[State]":
        """Remembers which accumulators have the same settings, so that merges compare them once.

        Each accumulator is known here by the empty state that it keeps as a template.
        """
        return WeakSet()

    # Other states like it

    def with_channels(self, channels: list[Channel]) -> "State":
        twin = State(self.plan, channels)
        twin._has_warned_of_size = self._has_warned_of_size
        return twin

    def blank(self) -> "State":
        """Return a state with our plan that has seen nothing."""
        return State(self.plan, [channel.blank() for channel in self.channels])

    def copy(self) -> "State":
        return State(self.plan, [channel.copy() for channel in self.channels])

    def empty_like(self) -> "State":
        """Return a state without rows that knows our labels and layout, and our next step."""
        return self.with_channels([channel.empty_like() for channel in self.channels])

    def view_of(self, sources: Iterable[tuple["State", MetricPlan]]) -> "State":
        """Return a state in which each of our metrics shares the live statistics of another.

        That is how a set's member is read without a copy. `sources` has that other metric, and the
        state that it is in, for each of ours in turn. It may go on to further metrics.
        """
        shown = self.blank()
        found: dict[Channel, dict[Statistic, Statistic]] = {
            channel: {} for channel in shown.channels
        }
        for our_plan, (state, their_plan) in zip(self.plans, sources, strict=False):
            channel, source = shown.channel_of(our_plan), state.channel_of(their_plan)
            by_need = found[channel]
            by_need.update(
                zip(our_plan.needs, source.statistics_for(their_plan.needs), strict=False)
            )
            channel.share(source, [by_need[need] for need in channel.needs if need in by_need])
        return shown

    def with_contents_of(self, other: "State") -> "State":
        """Return a state with our plan and the other's rows.

        A state that was loaded from a file lacks the user's functions, which our plan has.
        """
        filled = self.blank()
        for ours, theirs in zip(filled.channels, other.channels, strict=True):
            ours.share(theirs, theirs.statistics)
        return filled

    # What it holds

    def channel_of(self, plan: MetricPlan) -> Channel:
        """Return the channel of one of our metrics."""
        for channel in self.channels:
            if any(member is plan for member in channel.plan.metrics):
                return channel
        raise LookupError("This state has no such metric.")

    def n_samples(self) -> int:
        counted = (channel for channel in self.channels if not channel.reader.counts_omitted)
        return max(channel.n_samples() for channel in counted)

    def n_late(self) -> int:
        counted = (channel for channel in self.channels if not channel.reader.counts_omitted)
        return max(channel.index.late_rows.count if channel.index else 0 for channel in counted)

    def latest_step(self) -> int | None:
        """Return the step at which a window ends, or None if there has been no step."""
        for channel in self.channels:
            if channel.index is not None:
                return channel.index.usage.latest_step
        return None

    def nbytes(self) -> int:
        return sum(channel.nbytes for channel in self.channels)

    def uses(self, argument: str) -> bool:
        """Return whether any of its metrics or wrappers may read this argument of `update`."""
        return argument not in self.plan.unused_arguments

    def refuse_unused_arguments(self, batch: Batch) -> None:
        for argument in batch.arguments:
            if argument in self.plan.unused_arguments:
                remedy = self.plan.unused_arguments[argument]
                raise InputError(f"Nothing here uses {argument}=. {remedy}.")
        if batch.has("per"):
            self._refuse_unused_per(batch)

    def _refuse_unused_per(self, batch: Batch) -> None:
        remedy = None
        for channel in self.channels:
            part = part_of(batch, channel.axes.sources) if channel.axes.by_item else None
            if part is not None and part.has("per"):
                remedy = channel.reader.why_per_is_unused(part)
                if remedy is None:
                    return
        if remedy is not None:
            raise InputError(f"Nothing here uses per=. {remedy}.")

    def warn_if_large(self) -> None:
        if not self._has_warned_of_size and (size := self.nbytes()) > LARGE_STATE_BYTES:
            self._has_warned_of_size = True
            warn(
                f"This accumulator now holds {size / 1e9:.1f} GB. Use fewer groups or a shorter "
                "window, or a smaller max_bins for score metrics."
            )

    # Changes

    def add(self, batch: Batch, undo: Undo, defer_range_check: bool = False) -> None:
        """Add the batch to every channel. `defer_range_check` is worth it for a large batch."""
        with np.errstate(all="ignore"):
            for channel in self.channels:
                add_batch(channel, batch, undo, defer_range_check)
            if self.plan.has_window:
                self.align_windows(undo)

    def align_windows(self, undo: Undo) -> None:
        """Move every window on to the latest step of any, such as that of a head without rows."""
        windows = {
            channel: channel.index
            for channel in self.channels
            if channel.index is not None and channel.axes.window is not None
        }
        # Windows of time may have steps of different lengths, so they go by where those start.
        starts = {
            index: index.usage.latest_step * (index.axes.every or 1)
            for index in windows.values()
            if index.usage.latest_step is not None
        }
        if not starts:
            return
        leader = max(starts, key=starts.__getitem__)
        for channel, index in windows.items():
            step = starts[leader] // (index.axes.every or 1)
            if index.usage.latest_step != step:
                news = StreamUsage(
                    steps_given=leader.usage.steps_given,
                    latest_step=step,
                    times_have_zone=leader.usage.times_have_zone,
                )
                undo.keep_attributes(channel)
                index.move_window(news, undo)
                drop_expired_steps_if_due(channel)

    def merge(self, other: "State", undo: Undo, pooling: Pooling = EVERYTHING) -> None:
        """Add a state whose metrics match ours, pooled over any wrappers that we lack."""
        with np.errstate(all="ignore"):
            for ours, theirs in zip(self.channels, other.channels, strict=True):
                merge_channel(ours, theirs, undo, pooling)

    def tidy(self, undo: Undo) -> None:
        """Sort each channel's classes, as results and saved state have them."""
        for channel in self.channels:
            channel.tidy(undo)
