"""Opens the formats of earlier releases."""

from typing import Any

from ..slots.folds import FEW_FOLDS, NO_FOLDS, Folds
from ..state.channel import Channel
from ..state.placement import Placement
from ..state.state import State
from ..statistics.base import ReadArray
from ..statistics.units import UnitMarks
from . import storage


def restore_version_1(state: State, headers: list[dict[str, Any]], read: ReadArray) -> None:
    """It always had 64 folds and no marks of units, and its histograms shared channels."""
    placements = [
        own._replace(needs=tuple(need for need in own.needs if not isinstance(need, UnitMarks)))
        for own in state.placements
    ]
    sharing: dict[Any, list[Placement]] = {}
    for own in placements:
        sharing.setdefault((own.reader, own.axes), []).append(own)
    old = State(placements, [Channel(own) for own in sharing.values()])
    for channel, header in zip(old.channels, headers, strict=True):
        if channel.index is not None:
            is_started = channel.index.is_keyed or header["schema"] is not None
            header["index"]["per_given"] = None
            has_folds = channel.axes.seed is not None and is_started
            header["index"]["folds"] = (
                Folds.dense(FEW_FOLDS) if has_folds else NO_FOLDS
            ).to_header()
    storage.restore(old, headers, read)
    for channel in state.channels:
        first = next(at for at, own in enumerate(state.placements) if own is channel.placements[0])
        source = old.channel_of(placements[first]).copy()
        needs = [need for need in channel.needs if not isinstance(need, UnitMarks)]
        statistics = source.statistics_for(needs)
        if source.schema and source.index and statistics and channel.axes.seed is not None:
            statistics.append(marks := UnitMarks().blank(source.schema, len(source.counts)))
            marks.has_gaps = bool(source.index.course.units_given)
        channel.share(source, statistics)
