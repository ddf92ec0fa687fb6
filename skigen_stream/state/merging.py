"""Merges one channel into another. Pooling and eviction are merges into an empty channel.

A channel is the statistics that are fed by one reading of a batch. Its axes are the groups, steps
and folds that its wrappers ask for. A site is one group at one step, and has a slot in the
statistics for each fold, which is a random share of the rows for confidence intervals.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..inputs.reader import require_layout
from ..inputs.rows import Schema
from ..kernels.arrays import Bools, Ints
from ..slots.axes import Axes
from ..slots.cut_items import refuse_to_pool_groups, refuse_to_pool_steps
from ..statistics.items import OpenItems
from ..statistics.undo import NO_UNDO, Undo
from .channel import Channel
from .fold_budget import max_folds, move_to_new_folds


class Pooling(NamedTuple):
    """What to take from a channel that has more axes, or more columns of groups, than ours."""

    in_group: Callable[[Channel], Bools] | None = None  # Marks the sites of the one group to take.
    columns: Sequence[str] | None = None  # The only columns of groups to keep apart.


EVERYTHING = Pooling()


def merge_channel(ours: Channel, other: Channel, undo: Undo, pooling: Pooling = EVERYTHING) -> None:
    """Add the other's live sites to our channel, pooled over the axes that ours lacks."""
    undo.keep_attributes(ours)
    schema = _joined_schema(ours.schema, other.schema)
    if schema is not None and schema is not ours.schema:
        ours.plan.check_schema(schema)
    sites = other.live_sites()
    if pooling.in_group is not None:
        sites = sites[pooling.in_group(other)[sites]]
    _require_items_to_stay_whole(ours.axes, other, pooling)

    if ours.index is None or other.index is None:
        sources = _slots_of(other, sites)
        targets = np.zeros(len(sources), np.int64)
    else:
        sources, targets = _merge_indexes(ours, other, sites, schema, pooling, undo)
    if schema is not None:
        ours.resize(schema, undo)
    if len(sources):
        undo.keep_entries(ours.counts, targets)
        np.add.at(ours.counts, targets, other.counts[sources])
        # An optional metric that was never given scores has rows, but no statistics.
        for statistic, added in zip(ours.statistics, other.statistics, strict=False):
            statistic.merge(added, sources, targets, undo)
    drop_expired_steps_if_due(ours)


def _merge_indexes(
    ours: Channel, other: Channel, sites: Ints, schema: Schema | None, pooling: Pooling, undo: Undo
) -> tuple[Ints, Ints]:
    """Return the other's slots that are to be added, and our slot for each."""
    assert ours.index is not None
    assert other.index is not None
    ours.index.start_merge(other.index, pooling.columns, undo)
    if ours.axes.window is not None and len(sites):
        sites = sites[ours.index.in_window(other.index.keys[sites])]
        drop_expired_steps_to_make_room(
            ours, n_new_items=sum(items.n_items for items in open_items(other))
        )
    sources, old_folds = _slots_of(other, sites), ours.folds
    fold_limit = partial(max_folds, ours, schema, int(other.counts[sources].sum()))
    targets = ours.index.merge_sites(other.index, sites, pooling.columns, fold_limit, undo)
    move_to_new_folds(ours, old_folds)
    return sources, targets


def _slots_of(channel: Channel, sites: Ints) -> Ints:
    return (sites[:, None] * channel.n_folds + np.arange(channel.n_folds)).ravel()


def _joined_schema(ours: Schema | None, theirs: Schema | None) -> Schema | None:
    if theirs is None or ours is theirs:
        return ours
    if ours is None:
        return theirs.detached()
    require_layout(ours, theirs.layout, theirs.width)
    vocabulary = ours.vocabulary.union(theirs.vocabulary)
    return ours if vocabulary is ours.vocabulary else ours.with_labels(vocabulary)


def _require_items_to_stay_whole(axes: Axes, other: Channel, pooling: Pooling) -> None:
    if other.index is None or not axes.by_item:
        return
    if axes.window is None:
        refuse_to_pool_steps(other.index.usage, other.index.first_step)
    if pooling.columns is not None:
        refuse_to_pool_groups(other.index.usage, pooling.columns)
    elif axes.max_groups is None and pooling.in_group is None:
        refuse_to_pool_groups(other.index.usage, ())


def pooled_channel(channel: Channel, axes: Axes) -> Channel:
    """Return a new channel with the live sites, pooled over the axes that it lacks."""
    result = Channel(channel.plan, axes)
    merge_channel(result, channel, NO_UNDO)
    return result


# Steps that have left the window are only ignored at first. Evicting them copies the channel.


def drop_expired_steps_if_due(channel: Channel) -> None:
    """Evict the steps that have left the window, once the sites have grown by half again."""
    index = channel.index
    if index is None or index.axes.window is None:
        return
    if index.n_sites > channel.n_sites_after_eviction * 3 // 2 + 2:
        _evict(channel)


def drop_expired_steps_to_make_room(channel: Channel, n_new_items: int) -> None:
    """Evict them now, if their items might otherwise count against `max_items`."""
    if channel.axes.window is None or not channel.axes.by_item:
        return
    if any(items.n_items and items.spare_items < n_new_items for items in open_items(channel)):
        _evict(channel)


def _evict(channel: Channel) -> None:
    assert channel.index is not None
    if not channel.index.in_window(channel.index.keys).all():
        live = pooled_channel(channel, channel.axes)
        channel.share(live, live.statistics)
    channel.n_sites_after_eviction = len(channel.live_sites())


def open_items(channel: Channel) -> list[OpenItems]:
    """Return the channel's statistics that hold items by their ids."""
    return [statistic for statistic in channel.statistics if isinstance(statistic, OpenItems)]
