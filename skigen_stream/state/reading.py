"""Reads a batch for one channel: the reader's checks, the metrics' own, and then their formula."""

from collections.abc import Hashable

from ..inputs.batch import Batch
from ..inputs.pairing import require_same_rows
from ..inputs.parts import Model, warn_of_shared_predictions
from ..inputs.reader import require_layout
from ..inputs.rows import Rows
from .channel import Channel


def read_rows(
    channel: Channel, batch: Batch, part: Batch | None, defer_range_check: bool
) -> Rows | None:
    """Return the rows as the channel's statistics take them, or None if it keeps none.

    Args:
        channel: it is not changed.
        batch: the whole batch.
        part: the channel's head's or model's part of it, if there is one.
        defer_range_check: as for `Reader.read`.
    """
    plan = channel.plan
    rows = None if part is None else plan.reader.read(part, channel.schema, defer_range_check)
    if channel.axes.sources and channel.axes.is_compared:
        _pair_with_baseline(channel, batch, rows)
    if rows is None:
        return None
    if channel.schema is None and any(each.metric._has_truth for each in plan.metrics):
        warn_of_shared_predictions(batch, channel.axes.sources)
    if rows.schema is not channel.schema:
        plan.check_schema(rows.schema)
    for argument, constraint in plan.constraints:
        values = rows.truth if argument == "y_true" else rows.pred
        rows.selection.require(argument, values, (constraint,))
    if plan.formula is None or plan.reader.is_skipped(rows.schema):
        return rows
    reduced = plan.formula.apply(rows)
    if reduced.schema is not rows.schema and channel.schema is not None:
        require_layout(channel.schema, reduced.schema.layout, reduced.schema.width)
    return reduced


def _pair_with_baseline(channel: Channel, batch: Batch, rows: Rows | None) -> None:
    """Raise unless this model keeps the rows that the first one has kept."""
    heads = tuple(source for source in channel.axes.sources if not isinstance(source, Model))
    same_for_all_models: Hashable = heads, channel.reader
    require_same_rows(batch, same_for_all_models, None if rows is None else rows.selection)
    if rows is not None and channel.reader.ignore_index is not None:
        has_own_truth = rows.selection.batch.arguments["y_true"] is not batch.arguments["y_true"]
        if has_own_truth:  # In a later batch, the models might ignore different rows.
            batch.log.forbid_queueing()
