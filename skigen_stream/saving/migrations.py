"""Opens the formats of earlier releases."""

from collections.abc import Sequence
from operator import attrgetter

from ..slots.folds import FEW_FOLDS, NO_FOLDS, Folds
from ..state.channel import Channel
from ..state.plan import AccumulatorPlan
from ..state.state import State
from ..statistics.base import ReadArray, Statistic
from ..statistics.units import UnitFingerprint
from . import storage
from .storage import ChannelHeader


def restore_version_1(state: State, headers: list[ChannelHeader], read: ReadArray) -> None:
    """Fill an empty state from format version 1.

    That always had 64 folds and no `UnitFingerprint`, and gave histograms no channels of their own.
    So it is read into a state that is laid out like that, from which our channels are filled.
    """
    old_plans = [plan._replace(needs=_without_fingerprint(plan.needs)) for plan in state.plans]
    old_state = State.from_plan(AccumulatorPlan(old_plans, channel_key=attrgetter("reading_key")))
    for channel, header in zip(old_state.channels, headers, strict=True):
        _add_later_fields(header, channel)
    storage.restore(old_state, headers, read)

    old_channels = {
        id(plan): old_state.channel_of(old_plan)
        for plan, old_plan in zip(state.plans, old_plans, strict=True)
    }
    for channel in state.channels:
        source = old_channels[id(channel.plan.metrics[0])].copy()
        statistics = source.statistics_for(_without_fingerprint(channel.needs))
        if source.schema and source.index and statistics and channel.axes.has_folds:
            fingerprint = UnitFingerprint().blank(source.schema, len(source.counts))
            fingerprint.has_gaps = bool(source.index.usage.units_given)
            statistics.append(fingerprint)
        channel.share(source, statistics)


def _without_fingerprint(needs: Sequence[Statistic]) -> tuple[Statistic, ...]:
    return tuple(need for need in needs if not isinstance(need, UnitFingerprint))


def _add_later_fields(header: ChannelHeader, channel: Channel) -> None:
    if channel.index is None:
        return
    assert header["index"] is not None
    is_started = channel.index.is_keyed or header["schema"] is not None
    has_folds = channel.axes.has_folds and is_started
    header["index"]["folds"] = (Folds.dense(FEW_FOLDS) if has_folds else NO_FOLDS).to_header()
    header["index"]["per_given"] = None
