"""All the live statistics of one accumulator, changed all together or not at all."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs

from ..arrays import Bools
from ..errors import InputError, MergeError, warn
from ..inputs.batch import Batch
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..kernels.backend import backend
from ..statistics.base import DomainCheck, Statistic
from .axes import Axes
from .channel import Channel, Recipe, Transfer, add_to_all
from .express import ExpressLock
from .workers import map_ranges

LARGE_STATE_BYTES = 10**9


class Request(NamedTuple):
    """What one metric needs kept."""

    reader: Reader
    axes: Axes
    needs: tuple[Statistic, ...]
    check_schema: Callable[[Schema], None]
    check_domain: DomainCheck | None


class Binding(NamedTuple):
    """Where one metric finds its statistics."""

    channel: Channel
    positions: tuple[int, ...]


class State:
    def __init__(self, bindings: Sequence[Binding], lock: ExpressLock | None = None) -> None:
        """With another state's `lock`, this is a read-only view of some of its bindings."""
        self.bindings = bindings
        self.is_view = lock is not None
        # For each channel, its statistics that our metrics use, in the order they first do.
        self.used: dict[Channel, list[int]] = {}
        for channel, positions in bindings:
            self.used[channel] = list(dict.fromkeys([*self.used.get(channel, ()), *positions]))
        self.channels = list(self.used)
        self.lock = lock or ExpressLock(self.channels)
        self._axes = {channel.recipe.axes for channel in self.channels}
        self._class_axes = {getattr(c.recipe.reader, "class_axis", None) for c in self.channels}
        self._is_wrapped = any(channel.index is not None for channel in self.channels)
        self._has_warned_of_size = False

    @classmethod
    def planned(cls, requests: Sequence[Request]) -> "State":
        """One channel for each distinct reader, and in it one of each distinct statistic."""
        backend.start()
        channels: dict[tuple[Reader, Axes], Channel] = {}
        bindings = []
        for reader, axes, needs, check_schema, check_domain in requests:
            if (reader, axes) not in channels:
                channels[reader, axes] = Channel(Recipe(reader, axes))
            recipe = channels[reader, axes].recipe
            recipe.needs = list(dict.fromkeys([*recipe.needs, *needs]))
            recipe.schema_checks.append(check_schema)
            recipe.domain_checks += [] if check_domain is None else [check_domain]
            bindings.append(Binding(channels[reader, axes], tuple(map(recipe.needs.index, needs))))
        return cls(bindings)

    def view(self, metrics: slice) -> "State":
        return State(self.bindings[metrics], self.lock)

    def n_samples(self) -> int:
        with self.lock:
            return max(channel.n_samples() for channel in self.channels)

    def update(self, batch: Batch) -> None:
        if self.is_view or not batch.groups is batch.step is batch.units is None:
            self.check_usable(batch)
        n_blocks = batch.n_blocks(self._class_axes)
        with self.lock:
            if n_blocks > 1:
                self._update_in_blocks(batch, n_blocks)
            else:
                add_to_all(self.channels, batch)
            if self._is_wrapped:
                self._finish_update()
            self.lock.open_after(batch)

    def update_apart(self, update: Callable[["State"], None]) -> "State":
        """Make an update, and return a state with that update alone."""
        self.require_writable()
        with self.lock:
            part = self.scratch()
            update(part)
            self.absorb(part)
            self._warn_if_large()
        return part

    def _update_in_blocks(self, batch: Batch, n_blocks: int) -> None:
        """Blocks go to scratch states, so that a late bad value leaves us as we were.

        Where merging is dearer than reading, the scratch only checks and we read a second time.
        """
        replayed = [c for c in self.channels if any(n.costly_to_merge for n in c.recipe.needs)]

        def fill(wanted: range) -> State:
            part = self.scratch(replayed)
            for block in batch.blocks(wanted, n_blocks):
                add_to_all(part.channels, block)
            return part

        may_share = all(channel.recipe.reader.is_thread_safe for channel in self.channels)
        first, *others = map_ranges(fill, n_blocks, may_share)
        for part in others:
            first.absorb(part)
        for channel, transfer in zip(self.channels, self._plan(first), strict=True):
            if channel not in replayed:
                channel.merge(transfer)
        for block in batch.blocks(range(n_blocks), n_blocks) if replayed else ():
            add_to_all(replayed, block)

    def scratch(self, only_checked: Sequence[Channel] = ()) -> "State":
        """An empty state that reads a batch exactly as we would."""
        twins = {}
        for channel in self.channels:
            recipe = channel.recipe
            if channel in only_checked:
                recipe = attrs.evolve(recipe, needs=[], schema_checks=[recipe.check_schema])
            twins[channel] = channel.successor(recipe)
        return State([Binding(twins[channel], positions) for channel, positions in self.bindings])

    def check_usable(self, batch: Batch) -> None:
        self.require_writable()
        for argument, axis, wrapper in (
            ("groups", "max_groups", "Grouped"),
            ("step", "window", "Windowed"),
            ("units", "seed", "ConfidenceInterval"),
        ):
            if getattr(batch, argument) is not None and not self.has_axis(axis):
                raise InputError(f"Nothing here uses {argument}=. Wrap the metric in {wrapper}.")

    def has_axis(self, axis: str) -> bool:
        return any(getattr(axes, axis) is not None for axes in self._axes)

    def require_writable(self) -> None:
        if self.is_view:
            raise InputError("This is a read-only view. Change its MetricSet, or take a copy().")

    def _finish_update(self) -> None:
        for channel in self.channels:
            if channel.index is not None and channel.index.course.steps_given is False:
                channel.index.default_step += 1
        self._warn_if_large()

    def _warn_if_large(self) -> None:
        if self._has_warned_of_size or not self._is_wrapped:
            return
        if (size := sum(channel.nbytes for channel in self.channels)) > LARGE_STATE_BYTES:
            self._has_warned_of_size = True
            warn(
                f"This accumulator now holds {size / 1e9:.1f} GB. Use fewer groups or a shorter "
                "window, or a smaller max_bins for score metrics.",
                UserWarning,
            )

    def merge(self, other: "State") -> None:
        self.require_writable()
        try:
            self.absorb(other)
        except InputError as error:
            raise MergeError(f"These accumulators saw data that do not fit. {error}") from None
        self._warn_if_large()

    def absorb(
        self,
        other: "State",
        wanted: Callable[[Channel], Bools] | None = None,
        group_names: Sequence[str] | None = None,
    ) -> None:
        """Merge in the `wanted` sites of a state whose metrics match ours."""
        # In one order everywhere, so that a.merge(b) beside b.merge(a) cannot deadlock.
        outer, inner = sorted((self.lock, other.lock), key=id)
        with outer, inner:
            transfers = self._plan(other, wanted, group_names)
            for channel, transfer in zip(self.channels, transfers, strict=True):
                channel.merge(transfer)

    def _plan(
        self,
        other: "State",
        wanted: Callable[[Channel], Bools] | None = None,
        group_names: Sequence[str] | None = None,
    ) -> list[Transfer]:
        return [
            ours.plan_merge(theirs, positions, wanted, group_names)
            for ours, (theirs, positions) in zip(self.channels, other.used.items(), strict=True)
        ]

    def become(self, other: "State") -> None:
        self.require_writable()
        with self.lock:
            for ours, theirs in zip(self.channels, other.channels, strict=True):
                ours.become(theirs)
