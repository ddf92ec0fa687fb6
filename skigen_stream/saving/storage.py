"""A state as a JSON header and arrays, and back. See docs/reference/saved-state.md."""

from functools import partial
from typing import TypedDict

import numpy as np

from ..errors import require_intact
from ..inputs.rows import Layout, Schema
from ..inputs.vocabulary import Label, Vocabulary
from ..kernels.arrays import Array
from ..state.channel import Channel
from ..state.state import State
from ..statistics.base import ReadArray, read_within
from ..statistics.items import OpenItems
from .index_header import IndexHeader, export_index, restore_index


class _SchemaHeader(TypedDict):
    layout: str
    width: int
    positive: Label | None
    text_labels: list[str] | None  # Integer labels are saved as an array.


class ChannelHeader(TypedDict):
    schema: _SchemaHeader | None
    index: IndexHeader | None
    statistics: list[str]  # The `kind` of each.


def export(state: State) -> tuple[list[ChannelHeader], dict[str, Array]]:
    """Return a header for each channel, and all arrays by name. They may be the live ones."""
    headers, arrays = [], {}
    for number, channel in enumerate(state.channels):
        header, channel_arrays = _export_channel(channel)
        headers.append(header)
        arrays.update({f"{number}.{name}": array for name, array in channel_arrays.items()})
    return headers, arrays


def restore(state: State, headers: list[ChannelHeader], read: ReadArray) -> None:
    """Fill an empty state. Every size is checked against the arrays before anything is built."""
    for number, (channel, header) in enumerate(zip(state.channels, headers, strict=True)):
        with np.errstate(all="ignore"):
            _restore_channel(channel, header, partial(read_within, read, f"{number}."))


def _export_channel(channel: Channel) -> tuple[ChannelHeader, dict[str, Array]]:
    schema, index, n_slots = channel.schema, channel.index, channel.n_slots
    header: ChannelHeader = {"schema": None, "index": None, "statistics": []}
    arrays: dict[str, Array] = {"rows": channel.counts[:n_slots]}
    if index is not None:
        header["index"] = export_index(index)
        arrays["keys"] = index.keys
    if schema is not None:
        labels, is_text = schema.vocabulary.labels, schema.vocabulary.is_text
        header["schema"] = {
            "layout": schema.layout.value,
            "width": schema.width,
            "positive": schema.positive,
            "text_labels": labels.tolist() if is_text else None,
        }
        arrays["labels"] = np.empty(0, np.int64) if is_text else labels
    for number, statistic in enumerate(channel.statistics):
        header["statistics"].append(statistic.kind)
        for name, array in statistic.to_arrays(n_slots).items():
            arrays[f"{number}.{name}"] = array
    return header, arrays


def _restore_channel(channel: Channel, header: ChannelHeader, read: ReadArray) -> None:
    counts, index = read("rows", np.int64, (None,)), channel.index
    possible_lengths = {1}
    # Up to 0.2.0 such a reader's channel had no open items, and an index only inside a wrapper.
    may_lack_items = channel.reader.has_older_state_without_items and not channel.reader.by_item
    lacks_index = may_lack_items and header["index"] is None and not channel.axes.is_sliced
    if index is not None and not lacks_index:
        assert header["index"] is not None
        restore_index(index, header["index"], read("keys", np.int64, (None, None)))
        possible_lengths = {index.n_sites * index.n_folds}
        if not index.is_keyed:  # Its one site gets its slots with the first rows.
            possible_lengths.add(0)
    are_counts_sound = len(counts) in possible_lengths and (counts >= 0).all()
    require_intact(are_counts_sound, "its row counts are wrong")
    channel.counts = counts
    if header["schema"] is None:
        require_intact(not counts.any(), "it has rows but no layout")
        return

    schema = _restore_schema(header["schema"], read, channel.reader.has_fixed_labels)
    channel.plan.check_schema(schema)
    channel.schema = schema
    needs = [] if channel.reader.is_skipped(schema) else channel.needs
    saved = needs
    if may_lack_items and OpenItems.kind not in header["statistics"]:
        saved = [need for need in needs if not isinstance(need, OpenItems)]
    kinds = [need.kind for need in saved]
    require_intact(header["statistics"] == kinds, "its statistics do not fit")
    for need in needs:
        statistic = need.blank(schema, 0)
        if need in saved:
            statistic.load(partial(read_within, read, f"{saved.index(need)}."), len(counts))
        statistic.n_slots = len(counts)
        channel.statistics.append(statistic)


def _restore_schema(saved: _SchemaHeader, read: ReadArray, has_fixed_labels: bool) -> Schema:
    integers, strings = read("labels", np.int64, (None,)), saved["text_labels"]
    width = saved["width"]
    require_intact(type(width) is int and 0 < width < 2**31, "its width is impossible")
    require_intact(strings is None or set(map(type, strings)) == {str}, "its labels are malformed")
    vocabulary = Vocabulary(strings or integers)
    if not has_fixed_labels:  # Then columns are numbered, and discovered labels are sorted.
        labels = vocabulary.labels
        is_in_order = vocabulary.is_range if width > 1 else (labels[:-1] < labels[1:]).all()
        require_intact(is_in_order, "its labels are out of order")
    return Schema(Layout(saved["layout"]), width, vocabulary, saved["positive"])
