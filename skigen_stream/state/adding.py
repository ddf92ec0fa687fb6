"""Adds a batch to one channel: it is read, its rows get slots, and each statistic takes them.

A channel is the statistics that are fed by one reading of the batch. A slot is one entry along
their first axis, such as one group's.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from ..errors import InputError, name_part
from ..inputs.batch import Batch
from ..inputs.parts import part_of
from ..inputs.rows import Rows
from ..kernels.counts import count_at
from ..slots.index import SlottedRows
from ..statistics.base import Block, Statistic
from ..statistics.undo import Undo
from .channel import Channel
from .fold_budget import max_folds, move_to_new_folds
from .merging import drop_expired_steps_if_due, drop_expired_steps_to_make_room
from .reading import read_rows

# Statistics get up to this many values at a time, which bounds their scratch memory.
_BLOCK_VALUES = 2**18


def add_batch(channel: Channel, batch: Batch, undo: Undo, defer_range_check: bool) -> None:
    """Add the channel's rows of the batch. `defer_range_check` is worth it for a large batch."""
    undo.keep_attributes(channel)
    sources = channel.axes.sources
    part = part_of(batch, sources) if sources else batch
    try:
        if channel.index is None:
            rows = _add_to_only_slot(channel, batch, part, undo, defer_range_check)
        else:
            rows = _add_to_slots(channel, batch, part, undo)
    except InputError as error:
        if sources:
            name_part(error, [source.key for source in sources], [*map(str, sources)])
        raise
    if rows is None and part is not None and not channel.reader.counts_omitted:
        # Without rows, not all checks have run, so a queue cannot be modelled on this batch.
        batch.log.forbid_queueing()


def _add_to_only_slot(
    channel: Channel, batch: Batch, part: Batch | None, undo: Undo, defer_range_check: bool
) -> Rows | None:
    may_defer = defer_range_check and channel.plan.checks_range_in_passing
    rows = read_rows(channel, batch, part, may_defer)
    if rows is None:
        return None
    if rows.unchecked_limit is None:
        channel.resize(rows.schema, undo)
        statistics = channel.statistics
    elif (checker := _add_while_checking_range(channel, rows, undo)) is not None:
        statistics = [statistic for statistic in channel.statistics if statistic is not checker]
    else:  # Nothing has vouched for the range, so read again with all checks on.
        return _add_to_only_slot(channel, batch, part, undo, defer_range_check=False)
    _add_rows(channel, statistics, SlottedRows(rows), undo)
    return rows


def _add_while_checking_range(channel: Channel, rows: Rows, undo: Undo) -> Statistic | None:
    """Return the statistic that has added the rows and found them within their limit, if any."""
    if rows.weight is None and rows.schema is channel.schema:
        for statistic in channel.statistics:
            if statistic.checks_range and statistic.add_if_within(rows, undo):
                return statistic
    return None


def _add_to_slots(channel: Channel, batch: Batch, part: Batch | None, undo: Undo) -> Rows | None:
    rows = read_rows(channel, batch, part, defer_range_check=False)
    assert channel.index is not None
    steps = channel.index.start_batch(part or batch, rows, undo)  # Even without rows.
    if rows is not None:
        drop_expired_steps_to_make_room(channel, n_new_items=len(rows.truth))
        old_folds = channel.folds
        fold_limit = partial(max_folds, channel, rows.schema, len(rows.truth))
        slotted = channel.index.assign_slots(rows, steps, fold_limit, undo)
        move_to_new_folds(channel, old_folds)
        channel.resize(rows.schema, undo)
        if slotted is not None:
            _add_rows(channel, channel.statistics, slotted, undo)
    drop_expired_steps_if_due(channel)
    return rows


def _add_rows(
    channel: Channel, statistics: Sequence[Statistic], slotted: SlottedRows, undo: Undo
) -> None:
    _count_rows(channel, slotted, undo)
    for block in _blocks_of(slotted, len(channel.counts), keep_whole=channel.axes.by_item):
        for statistic in statistics:
            statistic.add(block, undo)


def _count_rows(channel: Channel, slotted: SlottedRows, undo: Undo) -> None:
    rows, slots, by_slot = slotted
    counts = channel.counts
    if slots is None:
        undo.keep_entries(counts)
        counts[0] += len(rows.truth)
        return
    undo.keep_entries(counts, slots)
    if by_slot is None:
        count_at.run(counts, slots)
    else:
        _, run_starts, slot_of_run = by_slot
        counts[slot_of_run] += run_starts[1:] - run_starts[:-1]


def _blocks_of(slotted: SlottedRows, n_slots: int, keep_whole: bool) -> Iterable[Block]:
    """Cut the rows into blocks, unless `keep_whole`: an image or a query must not be cut."""
    rows, slots, by_slot = slotted
    if keep_whole or rows.pred.size <= _BLOCK_VALUES:
        return [Block(rows, slots, n_slots, by_slot)]
    n_samples = len(rows.truth)
    block_size = max(_BLOCK_VALUES * n_samples // rows.pred.size, 1)
    cuts = (slice(start, start + block_size) for start in range(0, n_samples, block_size))
    return (Block(rows.take(cut), None if slots is None else slots[cut], n_slots) for cut in cuts)
