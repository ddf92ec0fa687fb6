"""When a queue is opened, and how many rows may wait in it."""

import math

from ..inputs.batch import Batch
from ..inputs.parts import part_of
from ..inputs.rows import Schema
from ..slots.folds import FEW_FOLDS
from ..state.channel import Channel
from ..state.merging import open_items
from ..state.state import State

# Rows that wait must find memory when their turn comes, so they wait only for a state this small.
_MAX_STATE_BYTES = 2**28
_INDEX_BYTES_A_SITE = 64


def schemas_of(state: State) -> list[Schema | None]:
    return [channel.schema for channel in state.channels]


def can_be_joined(state: State, batch: Batch) -> bool:
    """Return whether every reader takes such batches as one, joined along their first axis."""
    for channel in state.channels:
        part = part_of(batch, channel.axes.sources)
        if part is not None and not channel.reader.samples_come_first(part):
            return False
    return True


def spare_rows(state: State) -> float:
    """Return how many more rows pass no limit of groups, items or memory, whatever their keys."""
    bytes_a_channel = _MAX_STATE_BYTES // len(state.channels)
    return min(_spare_rows_of(channel, bytes_a_channel) for channel in state.channels)


def _spare_rows_of(channel: Channel, max_bytes: int) -> float:
    """Suppose the worst: that each row opens a site, and an item."""
    index = channel.index
    if index is None:
        return math.inf
    spare, bytes_a_row = index.spare_groups, 0
    if index.is_keyed:
        bytes_a_slot = sum(statistic.slot_bytes for statistic in channel.statistics)
        # Any folds beyond these few share a small budget, however many groups there are.
        n_folds = (channel.axes.max_folds or FEW_FOLDS) if channel.axes.has_folds else 1
        bytes_a_row += n_folds * bytes_a_slot + _INDEX_BYTES_A_SITE
    if index.usage.per_given:
        for items in open_items(channel):
            spare = min(spare, items.spare_items)
            bytes_a_row += items.item_bytes
    if bytes_a_row:
        spare = min(spare, (max_bytes - channel.nbytes) // bytes_a_row)
    return spare
