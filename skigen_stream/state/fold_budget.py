"""How many folds a channel can afford, and moving its contents when the folds change."""

import numpy as np

from ..inputs.rows import Schema
from ..slots.folds import FEW_FOLDS, MANY_FOLDS, Folds
from .channel import Channel

# Many folds are for statistics of up to this size, and for histograms of up to this many rows.
_SMALL_FOLD_BYTES = 8192
_FEW_ROWS = 1000

# Groups have more than few folds only as far as all of those fit in this.
_GROUPS_BYTES = 2**24
_BYTES_A_SLOT = 24  # Its count of rows, and its marks of units.


def max_folds(channel: Channel, schema: Schema | None, n_new_rows: int) -> int:
    """Return the most folds that the channel may have with its sites, this schema and these rows.

    It only falls as rows, classes and groups are added, so any split gives the same in the end.
    """
    axes, index = channel.axes, channel.index
    if axes.max_folds is not None:
        return axes.max_folds
    if not axes.has_folds or axes.window is not None or index is None:
        return FEW_FOLDS
    if channel.plan.keeps_scores and channel.counts.sum() + n_new_rows > _FEW_ROWS:
        return FEW_FOLDS
    if schema is None or channel.reader.is_skipped(schema):
        channel.bytes_a_fold = 0
    elif not channel.bytes_a_fold or schema is not channel.schema:
        channel.bytes_a_fold = sum(need.fold_bytes(schema) for need in channel.needs)
    if channel.bytes_a_fold > _SMALL_FOLD_BYTES:
        return FEW_FOLDS
    n_folds, bytes_for_all_groups = (
        MANY_FOLDS,
        index.n_sites * (channel.bytes_a_fold + _BYTES_A_SLOT),
    )
    while n_folds > FEW_FOLDS and n_folds * bytes_for_all_groups > _GROUPS_BYTES:
        n_folds //= 2
    return n_folds


def move_to_new_folds(channel: Channel, old_folds: Folds) -> None:
    """Move the channel's contents from the folds that its index had to those that it has."""
    new_folds = channel.folds
    if new_folds is old_folds or not len(channel.counts):
        return
    old_slots = channel.counts.nonzero()[0]
    sites, fold_in_site = np.divmod(old_slots, old_folds.size)
    new_slots = sites * new_folds.size + new_folds.find(old_folds.lowest_hashes)[fold_in_site]

    n_sites = len(channel.counts) // old_folds.size
    counts = np.zeros(n_sites * new_folds.size, np.int64)
    np.add.at(counts, new_slots, channel.counts[old_slots])
    statistics = [
        statistic.blank(statistic.schema, len(counts)) for statistic in channel.statistics
    ]
    if len(old_slots):
        for new, old in zip(statistics, channel.statistics, strict=True):
            new.merge(old, old_slots, new_slots)
    channel.counts, channel.statistics = counts, statistics
