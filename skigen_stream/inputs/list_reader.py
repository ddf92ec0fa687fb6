"""Reads the relevance and the score of each item that a query might retrieve."""

from typing import Any

import attrs
import numpy as np

from ..errors import InputError, Remedy
from ..kernels.arrays import Array, Ints
from .batch import Batch
from .column import Column
from .containers import is_sliceable, library_of, to_column
from .ranges import LARGEST_FLOAT, MAX_MAGNITUDE, Range
from .reader import Reader, require_layout, shape_mismatch, squeezed
from .rows import Layout, Rows, Schema
from .selection import Form, Selection

_INDEX = "the index of each query's relevant item"


class ListReader(Reader):
    prefers = ("y_score", "y_pred")

    @property
    def reads_as_given(self) -> bool:
        return False

    def prepared(self, batch: Batch) -> Batch:
        """With a relevance for each score, and ragged lists padded."""
        argument, twin = self.argument(batch), attrs.evolve(batch)
        if (sizes := _list_lengths(getattr(batch, argument))) is not None:
            is_ragged = sizes.min() != sizes.max() or not sizes[0]
            for name in ("y_true", argument, "mask", "sample_weight"):
                own = _list_lengths(given := getattr(batch, name))
                if own is not None and (is_ragged or (own != 1).any()):
                    _require_equal(own, sizes, name, batch.first_row)
                if own is not None and is_ragged:
                    filler = {"y_true": 0.0, argument: -np.inf}.get(name, 1.0)
                    twin.converted[name] = _padded(given, sizes, name, filler)
        truth, scores = twin.column("y_true"), twin.column(argument)
        is_list = len(scores.shape) == 2 and truth.shape != scores.shape
        if is_list and squeezed(truth.shape) == scores.shape[:1]:
            if batch.per is None:
                self._spell_out_index(twin, truth, scores.shape[1])
            elif scores.shape[1] > 1:
                shape = batch.shown(scores.shape)
                one = f"{argument} has shape {shape}. With per, a row has one score."
                raise InputError(one, Remedy.COMPARE)
        return twin

    def _spell_out_index(self, batch: Batch, truth: Column, n_items: int) -> None:
        index, marks = truth.objects() if truth.names else truth.filled(), super().dropped(truth)
        relevant = index.reshape(-1, 1) == np.arange(n_items)
        dropped = np.logical_or.reduce([*marks, np.zeros(truth.shape, bool)]).reshape(-1, 1)
        batch.converted["y_true"] = Column(relevant, masked=dropped.repeat(n_items, axis=1))
        batch.converted[_INDEX] = index.reshape(-1), relevant

    def form(self, batch: Batch) -> Form:
        argument = self.argument(batch)
        truth, scores = batch.column("y_true").shape, batch.column(argument).shape
        if squeezed(truth) != squeezed(scores) and (truth[0] or scores[0]):
            raise shape_mismatch(batch, argument)
        if len(truth) > 2:
            raise InputError(f"y_true has shape {batch.shown(truth)}. Pass (queries, items).")
        return Form(argument, truth, False)

    def select(self, batch: Batch, form: Form) -> Selection:
        if _INDEX not in batch.converted:
            return super().select(batch, form)
        selection = Reader(by_item=True).select(batch, form)
        (index, relevant), padding = batch.converted[_INDEX], batch.column(form.argument).masked
        is_stray = ~(relevant if padding is None else relevant & ~padding).any(axis=1)
        if is_stray.any():
            strays, values = (
                selection.take(own.repeat(form.shape[1])) for own in (is_stray, index)
            )
            remedy = f"With one value a query, it is {_INDEX}, counted from 0."
            selection.refuse(strays, "y_true", "indices that name no item", values, remedy)
        return selection

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        argument = selection.form.argument
        relevance, scores = (
            selection.numbers("y_true", MAX_MAGNITUDE),
            selection.numbers(argument, None),
        )
        if relevance.min() < 0:
            remedy = "Relevance is 0 or more.", Remedy.CLIP_OR_MASK
            selection.refuse(relevance < 0, "y_true", "negative values", relevance, *remedy)
        if not scores.max() < np.inf:
            selection.refuse_missing(np.isnan(scores), argument)
            selection.refuse(
                scores == np.inf, argument, "infinite values", scores, Remedy.MEND_OR_MASK
            )
        return Rows.of(selection, schema or Schema(Layout.VALUES), relevance, scores)

    def value_ranges(self, form: Form, schema: Schema) -> list[tuple[str, Range]] | None:
        return [("y_true", Range(0, MAX_MAGNITUDE)), (form.argument, Range(highest=LARGEST_FLOAT))]

    def safe_ranges(self, batch: Batch, schema: Schema) -> list[tuple[str, Range]] | None:
        ranges, prepared = super().safe_ranges(batch, schema), self.prepared(batch)
        if ranges is not None and _INDEX in prepared.converted:
            ranges.append(("y_true", Range(0, prepared.column("y_true").shape[1] - 1, True)))
        return ranges

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, 1)


def _as_arrow(data: Any) -> Any:
    """A column of Arrow's lists, or None."""
    is_lists = library_of(data) == "pyarrow" and hasattr(getattr(data, "type", None), "value_field")
    return (data.combine_chunks() if hasattr(data, "chunks") else data) if is_lists else None


def _list_lengths(data: Any) -> Ints | None:
    """None unless it has a list in each row, and so might be ragged."""
    if (lists := _as_arrow(data)) is not None:
        return np.asarray(lists.value_lengths().fill_null(0), np.int64) if len(data) else None
    if not is_sliceable(data) or len(getattr(data, "shape", (0,))) != 1 or not len(data):
        return None
    if library_of(data) == "polars":
        is_lists = data.dtype.base_type().__name__ == "List"
        return np.asarray(data.list.len().fill_null(0), np.int64) if is_lists else None
    if not is_sliceable(next(iter(data))):
        return None
    return np.array([len(row) if is_sliceable(row) else -1 for row in data], np.int64)


def _require_equal(own: Ints, sizes: Ints, argument: str, first_row: int) -> None:
    if len(own) != len(sizes):
        raise InputError(f"{argument} has {len(own)} lists for {len(sizes)} lists of scores.")
    if len(odd := np.flatnonzero((own != sizes) | (own < 0))):
        raise InputError(
            f"At row {first_row + odd[0]}, {argument} has {max(own[odd[0]], 0)} items beside "
            f"{max(sizes[odd[0]], 0)} scores. Give each row a list, with one value for each item."
        )


def _padded(data: Any, sizes: Ints, argument: str, filler: float) -> Column:
    """An empty list keeps one `filler`, so that its query still counts."""
    if (lists := _as_arrow(data)) is not None:
        items = lists.flatten()
    elif library_of(data) == "polars":
        items = data.filter(sizes > 0).explode()
    else:
        items = np.concatenate([to_column(row, argument).filled() for row in data])
    flat = to_column(items, argument)
    if flat.names is not None:
        raise InputError(f"{argument} has lists of text. Pass numbers.")
    places = np.arange(max(sizes.max(), 1))
    values: Array = np.full((len(sizes), len(places)), filler)
    values[places < sizes[:, None]] = flat.filled()
    return Column(values, masked=places >= np.maximum(sizes, 1)[:, None])
