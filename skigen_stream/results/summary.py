"""Presents a channel as formulas see it, with its window pooled and its sites named."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias, TypeVar

import attrs
import numpy as np

from ..inputs.rows import Schema
from ..kernels.arrays import Ints
from ..slots.folds import NO_FOLDS, Folds
from ..slots.group_keys import sort_order
from ..state.channel import Channel
from ..state.merging import pooled_channel
from ..statistics.base import Statistic

S = TypeVar("S", bound=Statistic)

ALL = ...  # Stands for the step or the group where results are not split by it.

# A step, `ALL`, or a group key, which can be whatever the user's column holds.
Key: TypeAlias = Any

# The steps that results are wanted for, each with its groups.
Scope: TypeAlias = dict[Key, list[Key]]
WHOLE: Scope = {ALL: [ALL]}


@attrs.frozen(eq=False)
class Summary:
    """One metric's statistics and row counts, by slot. Slots without rows are to be ignored."""

    schema: Schema
    counts: Ints
    statistics: tuple[Statistic, ...]  # In the order of the metric's `needs`.
    folds: Folds = NO_FOLDS  # The folds of each site, until they are pooled.
    # What one evaluation has worked out for others. Each knows the type under its own key.
    shared: dict[object, object] = attrs.field(factory=dict, init=False, repr=False)

    def statistic(self, cls: type[S], position: int = 0) -> S:
        """Return the statistic at this position of the metric's `needs`, which is a `cls`."""
        statistic = self.statistics[position]
        assert isinstance(statistic, cls)
        return statistic

    def pooled(self, sources: Ints, targets: Ints, n_slots: int) -> "Summary":
        """Return a new summary in which each `targets` slot is the sum of its `sources` slots."""
        blanks = tuple(statistic.blank(self.schema, n_slots) for statistic in self.statistics)
        empty = Summary(self.schema, np.zeros(n_slots, np.int64), blanks)
        return empty.plus(self, sources, targets)

    def plus(self, other: "Summary", sources: Ints, targets: Ints) -> "Summary":
        """Add the other's `sources` slots to our `targets` in place, and return this summary."""
        np.add.at(self.counts, targets, other.counts[sources])
        if len(sources):
            for ours, theirs in zip(self.statistics, other.statistics, strict=False):
                ours.merge(theirs, sources, targets)
        return self


class Readout:
    """The sites of a channel that have results, by step and then by group.

    It shares the channel's live statistics, so the lock must be held while they are read.
    """

    def __init__(self, channel: Channel, by_step: bool) -> None:
        axes = channel.axes
        self.window_warning = None if axes.window is None else _warning_of_wrong_step(channel)
        if axes.window is not None and not by_step:
            channel = pooled_channel(channel, attrs.evolve(axes, window=None))
        self._channel = channel
        self.is_skipped = channel.schema is not None and not channel.statistics
        self.counts: Ints = channel.site_counts()

        index = channel.index
        live_sites = channel.live_sites()
        groups: list[Key] = [ALL] * len(live_sites)
        if index is not None and axes.max_groups is not None:
            groups = index.groups_of(index.keys[live_sites])
        self.sites: dict[Key, dict[Key, int]] = {}
        if index is not None and by_step:
            steps = map(index.step_label, index.keys[live_sites, -1].tolist())
            for step, group, site in zip(steps, groups, live_sites.tolist(), strict=False):
                self.sites.setdefault(step, {})[group] = site
        elif groups:
            self.sites[ALL] = dict(zip(groups, live_sites.tolist(), strict=True))

    def summary(self, needs: Sequence[Statistic]) -> Summary | None:
        """Return the statistics that one metric needs, or None if there are no rows."""
        channel = self._channel
        if channel.schema is None or self.is_skipped or not self.sites:
            return None
        statistics = tuple(channel.statistics_for(needs))
        return Summary(channel.schema, channel.counts, statistics, channel.folds)


def _warning_of_wrong_step(channel: Channel) -> str | None:
    """Return a warning if the window's latest step seems to have pushed out all real rows."""
    index = channel.index
    assert index is not None
    if index.usage.latest_step is None or channel.reader.counts_omitted:
        return None
    n_late = index.late_rows.n_lost_to_jump(channel.n_samples())
    if not n_late:
        return None
    rows = "1 row that came after it was" if n_late == 1 else f"{n_late:,} rows after it were"
    return (
        f"Step {index.step_label(index.usage.latest_step)} left all earlier steps behind, and "
        f"{rows} too late for the window. If that step is wrong, so is this result: mend or "
        "remove its rows, and feed the window again."
    )


def paired(baseline: Readout, candidate: Readout, old: Summary, new: Summary) -> list[Summary]:
    """Return the baseline's and the candidate's summaries, with their slots lined up.

    Both are laid out in the candidate's sites and in the coarser of the two models' folds.
    """
    have_same_folds = old.folds.bits == new.folds.bits and np.array_equal(
        old.folds.lowest_hashes, new.folds.lowest_hashes
    )
    have_same_slots = baseline.sites == candidate.sites and len(old.counts) == len(new.counts)
    if have_same_folds and have_same_slots and np.array_equal(old.counts > 0, new.counts > 0):
        return [old, new]
    coarse, fine = sorted((old.folds, new.folds), key=lambda folds: folds.bits)
    folds = coarse.extended_for(fine.lowest_hashes, coarse.size + fine.size)
    return _lined_up(baseline, candidate, (old, folds), (new, folds))


def unpaired(baseline: Readout, candidate: Readout, old: Summary, new: Summary) -> list[Summary]:
    """Return both summaries laid out in the candidate's sites, each in its own folds."""
    return _lined_up(baseline, candidate, (old, old.folds), (new, new.folds))


def _lined_up(
    baseline: Readout, candidate: Readout, *with_folds: tuple[Summary, Folds]
) -> list[Summary]:
    """Move the two summaries into these folds, keeping only the sites that both models have."""
    site_pairs = [
        (site, candidate.sites[step][group])
        for step, groups in baseline.sites.items()
        for group, site in groups.items()
        if group in candidate.sites.get(step, ())
    ]
    both_sites = np.array(site_pairs, np.int64).reshape(-1, 2).T
    summaries = []
    for (summary, folds), sites in zip(with_folds, both_sites, strict=True):
        sources = sites[:, None] * summary.folds.size + np.arange(summary.folds.size)
        targets = both_sites[1, :, None] * folds.size + folds.find(summary.folds.lowest_hashes)
        moved = summary.pooled(sources.ravel(), targets.ravel(), len(candidate.counts) * folds.size)
        summaries.append(attrs.evolve(moved, folds=folds))
    return summaries


def sorted_keys(*collections: Collection[Key]) -> list[Key]:
    """Return the keys that any of the collections has, in order."""
    # Metrics that share a channel pass the very same collection, which needs no union.
    distinct = list({id(collection): collection for collection in collections}.values())
    keys = distinct[0] if len(distinct) == 1 else set().union(*distinct)
    if set(map(type, keys)) in ({int}, {str}):
        return sorted(keys)
    return sorted(keys, key=sort_order)
