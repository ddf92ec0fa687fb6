"""A state as a JSON header and arrays, and back. docs/saved-state.md describes the format."""

from functools import partial
from typing import Any

import numpy as np

from ..errors import require_intact
from ..inputs.rows import Layout, Schema
from ..inputs.vocabulary import Vocabulary
from ..kernels.arrays import Array
from ..state.channel import Channel
from ..state.state import State
from ..statistics.base import ReadArray, read_within


def export(state: State) -> tuple[list[dict[str, Any]], dict[str, Array]]:
    """A header for each channel, and all arrays. They may be the live ones."""
    headers, arrays = [], {}
    for number, channel in enumerate(state.channels):
        header, own = _export_channel(channel)
        headers.append(header)
        arrays.update({f"{number}.{name}": array for name, array in own.items()})
    return headers, arrays


def restore(state: State, headers: list[dict[str, Any]], read: ReadArray) -> None:
    """Fill an empty state. Every size is checked against the arrays before anything is built."""
    for number, (channel, header) in enumerate(zip(state.channels, headers, strict=True)):
        with np.errstate(all="ignore"):
            _restore_channel(channel, header, partial(read_within, read, f"{number}."))


def _export_channel(channel: Channel) -> tuple[dict[str, Any], dict[str, Array]]:
    schema, index, n_slots = channel.schema, channel.index, channel.n_slots
    header: dict[str, Any] = {"schema": None, "index": None, "statistics": []}
    arrays: dict[str, Array] = {"rows": channel.counts[:n_slots]}
    if index is not None:
        header["index"], arrays["keys"] = index.to_header(), index.keys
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


def _restore_channel(channel: Channel, header: dict[str, Any], read: ReadArray) -> None:
    counts, index = read("rows", np.int64, (None,)), channel.index
    if index is not None:
        index.load(header["index"], read("keys", np.int64, (None, None)))
    n_slots = 1 if index is None else index.n_sites * index.n_folds
    unstarted = index is not None and not index.is_keyed and not len(counts)
    require_intact(
        (unstarted or len(counts) == n_slots) and (counts >= 0).all(), "its row counts are wrong"
    )
    channel.counts = counts
    if header["schema"] is None:
        require_intact(not counts.any(), "it has rows but no layout")
        return
    channel.schema = schema = _restore_schema(
        header["schema"], read, channel.reader.has_fixed_labels
    )
    channel.check_schema(schema)
    needs = [] if channel.reader.is_skipped(schema) else channel.needs
    require_intact(
        header["statistics"] == [need.kind for need in needs], "its statistics do not fit"
    )
    for number, need in enumerate(needs):
        statistic = need.blank(schema, 0)
        statistic.load(partial(read_within, read, f"{number}."), len(counts))
        statistic.n_slots = len(counts)
        channel.statistics.append(statistic)


def _restore_schema(saved: dict[str, Any], read: ReadArray, has_fixed_labels: bool) -> Schema:
    numbers, text, width = read("labels", np.int64, (None,)), saved["text_labels"], saved["width"]
    require_intact(type(width) is int and 0 < width < 2**31, "its width is impossible")
    require_intact(text is None or set(map(type, text)) == {str}, "its labels are malformed")
    schema = Schema(Layout(saved["layout"]), width, Vocabulary(text or numbers), saved["positive"])
    labels = schema.vocabulary.labels
    in_order = schema.vocabulary.is_range if width > 1 else (labels[:-1] < labels[1:]).all()
    require_intact(has_fixed_labels or in_order, "its labels are out of order")
    return schema
