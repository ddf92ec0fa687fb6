"""Opens the formats of earlier releases."""

from typing import Any

from ..slots.folds import FEW_FOLDS, NO_FOLDS, Folds
from ..state.channel import Channel
from ..state.plan import MetricPlan
from ..state.state import State
from ..statistics.base import ReadArray
from ..statistics.units import UnitFingerprint
from . import storage


def restore_version_1(state: State, headers: list[dict[str, Any]], read: ReadArray) -> None:
    """It always had 64 folds and no marks of units, and its histograms shared channels."""
    plans = [
        own._replace(
            needs=tuple(need for need in own.needs if not isinstance(need, UnitFingerprint))
        )
        for own in state.plans
    ]
    sharing: dict[Any, list[MetricPlan]] = {}
    for own in plans:
        sharing.setdefault((own.reader, own.axes), []).append(own)
    old = State(plans, [Channel(own) for own in sharing.values()])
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
        first = next(at for at, own in enumerate(state.plans) if own is channel.plans[0])
        source = old.channel_of(plans[first]).copy()
        needs = [need for need in channel.needs if not isinstance(need, UnitFingerprint)]
        statistics = source.statistics_for(needs)
        if source.schema and source.index and statistics and channel.axes.seed is not None:
            statistics.append(marks := UnitFingerprint().blank(source.schema, len(source.counts)))
            marks.has_gaps = bool(source.index.usage.units_given)
        channel.share(source, statistics)
