"""A channel as formulas see it: its window pooled, and what each site stands for."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias, TypeVar

import attrs
import numpy as np

from ..inputs.rows import Schema
from ..kernels.arrays import Ints
from ..slots.folds import NO_FOLDS, Folds
from ..slots.group_keys import sort_order
from ..state.channel import Channel
from ..statistics.base import Statistic

S = TypeVar("S", bound=Statistic)

ALL = ...  # Stands for the step or the group where results are not split by it.

# What results are wanted for: some steps, and for each some groups.
Scope: TypeAlias = dict[Any, list[Any]]
WHOLE: Scope = {ALL: [ALL]}


@attrs.frozen(eq=False)
class Summary:
    """Statistics and row counts by slot. Slots without rows are to be ignored."""

    schema: Schema
    counts: Ints
    statistics: tuple[Any, ...]
    folds: Folds = NO_FOLDS  # Of each site, until they are pooled.

    def statistic(self, kind: type[S], position: int = 0) -> S:
        """Return the statistic at this position of the metric's `needs`, which is of this kind."""
        statistic = self.statistics[position]
        assert isinstance(statistic, kind)
        return statistic

    def pooled(self, sources: Ints, targets: Ints, n_slots: int) -> "Summary":
        """A new summary whose slots are sums of ours."""
        blanks = tuple(statistic.blank(self.schema, n_slots) for statistic in self.statistics)
        return Summary(self.schema, np.zeros(n_slots, np.int64), blanks).plus(
            self, sources, targets
        )

    def plus(self, other: "Summary", sources: Ints, targets: Ints) -> "Summary":
        """Add the other's `sources` slots to our `targets`, in place."""
        np.add.at(self.counts, targets, other.counts[sources])
        for ours, theirs in zip(
            self.statistics if len(sources) else (), other.statistics, strict=False
        ):
            ours.merge(theirs, sources, targets)
        return self


class Readout:
    """The sites of a channel that have results. It shares the live statistics: hold the lock."""

    def __init__(self, channel: Channel, by_step: bool) -> None:
        axes = channel.axes
        if axes.window is not None and not by_step:
            channel = channel.projected(attrs.evolve(axes, window=None))
        self._channel, index, live = channel, channel.index, channel.live_sites()
        self.is_skipped = channel.schema is not None and not channel.statistics
        self.counts: Ints = channel.site_counts()
        groups = [ALL] * len(live)
        if index is not None and axes.max_groups is not None:
            groups = index.groups_of(index.keys[live])
        self.sites: dict[Any, dict[Any, int]] = {}  # By step, and then by group.
        if index is not None and by_step:
            for step, group, site in zip(index.keys[live, -1].tolist(), groups, live.tolist()):  # noqa: B905
                self.sites.setdefault(step, {})[group] = site
        elif groups:
            self.sites[ALL] = dict(zip(groups, live.tolist(), strict=True))

    def summary(self, needs: Sequence[Statistic]) -> Summary | None:
        """One metric's statistics; None if it has no rows."""
        channel = self._channel
        if channel.schema is None or self.is_skipped or not self.sites:
            return None
        return Summary(
            channel.schema, channel.counts, tuple(channel.statistics_for(needs)), channel.folds
        )


def paired(
    baseline: Readout,
    candidate: Readout,
    baseline_needs: Sequence[Statistic],
    needs: Sequence[Statistic],
) -> list[Summary]:
    """Both summaries in the candidate's sites and the coarser folds; none if either has no rows."""
    old, new = baseline.summary(baseline_needs), candidate.summary(needs)
    if old is None or new is None:
        return []
    coarse, fine = sorted((old.folds, new.folds), key=lambda folds: folds.bits)
    folds = coarse.holding(fine.firsts, coarse.size + fine.size)
    sites = [
        (site, candidate.sites[step][group])
        for step, groups in baseline.sites.items()
        for group, site in groups.items()
        if group in candidate.sites.get(step, ())
    ]
    by_model, summaries = np.array(sites, np.int64).reshape(-1, 2, 1), []
    for at, own in enumerate((old, new)):
        sources = (by_model[:, at] * own.folds.size + np.arange(own.folds.size)).ravel()
        targets = (by_model[:, 1] * folds.size + folds.find(own.folds.firsts)).ravel()
        pooled = own.pooled(sources, targets, len(candidate.counts) * folds.size)
        summaries.append(attrs.evolve(pooled, folds=folds))
    return summaries


def sorted_keys(*collections: Collection[Any]) -> list[Any]:
    """The keys that any of them has, in order."""
    distinct = list({id(own): own for own in collections}.values())
    keys = distinct[0] if len(distinct) == 1 else set().union(*distinct)
    return sorted(keys, key=None if set(map(type, keys)) in ({int}, {str}) else sort_order)
