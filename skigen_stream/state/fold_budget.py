"""How many folds a channel can afford, and moving its contents when the folds change."""

import numpy as np

from ..inputs.rows import Schema
from ..slots.folds import FEW_FOLDS, MANY_FOLDS, Folds
from .channel import Channel

# Many folds are for statistics of up to this size, and for histograms of up to this many rows.
_SMALL_FOLD_BYTES = 8192
_FEW_ROWS = 1000


def max_folds(channel: Channel, schema: Schema | None, n_new_rows: int) -> int:
    """Return the most folds that the channel may have with this schema and these rows too."""
    axes = channel.axes
    if axes.max_folds is not None:
        return axes.max_folds
    if not axes.has_folds or axes.is_keyed:
        return FEW_FOLDS
    if schema is None or channel.reader.is_skipped(schema):
        return MANY_FOLDS
    if channel.plan.keeps_scores and channel.counts.sum() + n_new_rows > _FEW_ROWS:
        return FEW_FOLDS
    if channel.bytes_a_fold is None or schema is not channel.schema:
        channel.bytes_a_fold = sum(need.fold_bytes(schema) for need in channel.needs)
    return MANY_FOLDS if channel.bytes_a_fold <= _SMALL_FOLD_BYTES else FEW_FOLDS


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
