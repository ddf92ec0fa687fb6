"""A channel as formulas see it: its window pooled, and what each site stands for."""

from typing import Any, NamedTuple

import attrs
import numpy as np

from ..arrays import Ints
from ..inputs.rows import Schema
from .channel import Channel
from .group_keys import sort_order

ALL = ...  # Stands for the step or the group where results are not split by it.


class Context(NamedTuple):
    """What a result is for."""

    step: Any = ALL
    group: Any = ALL


@attrs.frozen(eq=False)
class Summary:
    """Statistics and row counts by slot. Slots without rows are to be ignored."""

    schema: Schema
    counts: Ints
    statistics: tuple[Any, ...]

    def pooled(self, sources: Ints, targets: Ints, n_slots: int) -> "Summary":
        """A new summary whose slots are sums of ours."""
        blanks = tuple(statistic.blank(self.schema, n_slots) for statistic in self.statistics)
        return Summary(self.schema, np.zeros(n_slots, np.int64), blanks).plus(
            self, sources, targets
        )

    def plus(self, other: "Summary", sources: Ints, targets: Ints) -> "Summary":
        """Add the other's `sources` slots to our `targets`, in place."""
        np.add.at(self.counts, targets, other.counts[sources])
        for ours, theirs in zip(self.statistics, other.statistics, strict=True):
            ours.merge(theirs, sources, targets)
        return self


class Readout:
    """The sites of a channel that have results. It shares the live statistics: hold the lock."""

    def __init__(self, channel: Channel, by_step: bool) -> None:
        channel.settle()
        axes = channel.recipe.axes
        if axes.window is not None and not by_step:
            channel = channel.projected(attrs.evolve(axes, window=None))
        self._channel, index, sites = channel, channel.index, channel.live_sites()
        self.sits_out = channel.schema is not None and not channel.statistics
        steps = groups = [ALL] * len(sites)
        if index is not None and by_step:
            steps = index.keys[sites, -1].tolist()
        if index is not None and axes.max_groups is not None:
            groups = index.groups_of(index.keys[sites])
        self.sites = dict(zip(map(Context, steps, groups), sites.tolist(), strict=True))
        self.counts: Ints = channel.counts.reshape(-1, channel.n_folds).sum(axis=1)

    def summary(self, positions: tuple[int, ...]) -> Summary | None:
        """One metric's statistics; None if it has no rows."""
        channel = self._channel
        if channel.schema is None or self.sits_out or not self.sites:
            return None
        return Summary(
            channel.schema, channel.counts, tuple(channel.statistics[i] for i in positions)
        )


def sorted_keys(keys: set[Any]) -> list[Any]:
    if set(map(type, keys)) in ({int}, {str}):
        return sorted(keys)
    return sorted(keys, key=sort_order)
