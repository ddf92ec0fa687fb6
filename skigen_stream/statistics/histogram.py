"""Score histograms: one for each slot and each yes-or-no question that the rows pose."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import attrs
import numpy as np

from ..errors import InputError, require_intact
from ..inputs.rows import Layout, Rows, Schema
from ..inputs.vocabulary import Label
from ..kernels.arrays import NO_INTS, Array, Bools, Floats, Ints
from ..kernels.bins import HIGH, LOW, MAX_LEVEL, NEGATIVE, bin_keys
from ..kernels.runs import sorted_runs
from .base import Block, ReadArray, Statistic, column_moves
from .bin_store import BinStore
from .undo import NO_UNDO, Undo

MaxBins: TypeAlias = int | Literal["auto"] | None

MAX_PAIRED_CLASSES = 256
_UNLIMITED = 2**62
_BINS_AT_ONCE = 2**16


class Bins(NamedTuple):
    """A histogram in ascending order of score, along the last axis. There may be a row of them."""

    low: Floats
    high: Floats
    negative: Floats
    positive: Floats


@attrs.define(slots=False, unsafe_hash=True)
class ScoreHistogram(Statistic):
    """`of` picks the questions: each class against the rest, all of those pooled, each class
    against each other class, or (all positives) the absolute errors or the truth of each output.
    """

    kind = "score_histogram"
    costly_to_merge = keeps_scores = True

    max_bins: MaxBins = "auto"
    of: Literal["classes", "pooled", "pairs", "errors", "truth"] = "classes"
    pooled_classes: Callable[[Schema], tuple[Label, ...]] | None = None

    def __iter__(self) -> Iterator[Bins]:
        """The histograms, by slot and then by column."""
        self._store.settle()
        for start, stop in pairwise(self._store.starts.tolist()):
            yield Bins(*self._store.bins[start:stop].T)

    def map(self, function: Callable[[Bins], Any], n_values: int) -> Floats:
        """As `map_histograms`, in an array of (value, slot, column)."""
        return map_histograms(self._store, function, n_values).reshape(n_values, -1, self.width)

    @property
    def width(self) -> int:
        """Histograms a slot."""
        schema = self.schema
        if schema.positive is not None or self.of == "pooled":
            return 1
        return schema.width * (schema.width - 1) if self._is_paired(schema) else schema.width

    def _is_paired(self, schema: Schema) -> bool:
        return self.of == "pairs" and schema.layout is Layout.CLASSES and schema.positive is None

    def check_schema(self, schema: Schema) -> None:
        if self._is_paired(schema) and schema.width > MAX_PAIRED_CLASSES:
            raise InputError(
                f"One-vs-one keeps a histogram for each pair, and is limited to "
                f'{MAX_PAIRED_CLASSES} classes; there are {schema.width}. Use multi_class="ovr".'
            )

    def allocate(self) -> None:
        automatic = min(max(2**21 // self.width, 256), 65536)
        limit = automatic if self.max_bins == "auto" else self.max_bins or _UNLIMITED
        self._store = BinStore(self.n_slots * self.width, min(limit, _UNLIMITED))
        self.weighted = False

    def add(self, block: Block, undo: Undo) -> None:
        truth, scores, weight = block.rows.truth, block.rows.pred, block.weights
        undo.keep_attribute(self, "weighted")
        self.weighted |= weight is not None
        if self.of in ("errors", "truth"):
            scores = truth if self.of == "truth" else np.abs(truth - scores)
            truth = np.ones(truth.shape, np.int64)
        if scores.ndim == 1:
            cells = NO_INTS if block.slots is None else block.slots
            self._store.add_scores(cells, scores, truth, weight, undo)
            return
        columns = np.tile(np.arange(scores.shape[1]), (len(scores), 1))
        if self._is_paired(self.schema):
            columns, scores, truth = _pair_off(truth, scores)
        elif truth.ndim == 1:
            truth = (truth[:, None] == columns).astype(np.int64)
        if weight is not None and block.rows.truth.ndim == 1:
            weight = np.repeat(weight, scores.shape[1])
        cells = block.cells(columns * 0 if self.of == "pooled" else columns, self.width)
        cells, scores, truth = map(block.elements, (cells, scores, truth))
        if self.pooled_classes is not None:
            pooled = list(map(self.schema.vocabulary.position, self.pooled_classes(self.schema)))
            kept = np.isin(block.elements(columns), pooled)
            cells, scores, truth = cells[kept], scores[kept], truth[kept]
            weight = None if weight is None else weight[kept]
        self._store.add_scores(cells, scores, truth, weight, undo)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        undo.keep_attribute(self, "weighted")
        self.weighted |= other.weighted
        self._store.merge(other._store, *column_moves(sources, targets, self.width), undo)

    @property
    def slot_bytes(self) -> int:
        return 16 * self.width

    def slot_weights(self) -> Floats:
        totals = self.map(lambda bins: (bins.negative + bins.positive).sum(axis=-1), 1)
        return np.asarray(np.nansum(totals[0], axis=1))

    def digest(self) -> Floats:
        def sums(bins: Bins) -> list[Floats]:
            places = np.cbrt(bins.low) + np.cbrt(bins.high)
            return [(side * places).sum(axis=-1) for side in (bins.negative, bins.positive)]

        return np.hstack(list(self.map(sums, 2)))

    def fold_bytes(self, schema: Schema) -> int:
        """It holds few scores, but leaving it out takes time for each histogram."""
        return 256 * self.blank(schema, 0).width

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        store, n_cells = self._store, n_slots * self.width
        store.settle()
        return {
            "levels": store.levels[:n_cells],
            "sizes": np.diff(store.starts[: n_cells + 1]),
            "bins": store.bins,
            "weighted": np.array([self.weighted], np.uint8),
        }

    def load(self, read: ReadArray, n_slots: int) -> None:
        store, shape = self._store, (n_slots * self.width,)
        levels, sizes = read("levels", np.int64, shape), read("sizes", np.int64, shape)
        bins = read("bins", np.float64, (None, 4))
        require_intact(
            ((levels >= 0) & (levels <= MAX_LEVEL)).all()
            and ((sizes >= 0) & (sizes <= min(store.max_bins, len(bins)))).all()
            and sizes.sum() == len(bins),
            "its histogram has impossible sizes",
        )
        require_intact(_is_histogram(bins, sizes, levels), "its histogram has impossible bins")
        store.levels, store.bins = levels, bins
        store.starts = np.concatenate([[0], np.cumsum(sizes)])
        self.weighted = bool(read("weighted", np.uint8, (1,))[0])


def map_samples(rows: Rows, kept: Bools, function: Callable[[Bins], Any], n_values: int) -> Floats:
    """For multilabel rows: as `map_histograms`, of each sample's own kept labels, exactly."""
    store, samples = BinStore(len(kept), _UNLIMITED), np.flatnonzero(kept) // kept.shape[1]
    store.add_scores(samples, rows.pred[kept], rows.truth[kept], None, NO_UNDO)
    return map_histograms(store, function, n_values)


def map_histograms(store: BinStore, function: Callable[[Bins], Any], n_values: int) -> Floats:
    """The function's values for each histogram; NaN for an empty one.

    It is given many histograms of one size at a time, so that small ones cost no call each.
    """
    store.settle()
    if len(store.levels) == 1 and len(store.bins):
        return np.array(function(Bins(*store.bins.T[:, None]))).reshape(n_values, 1)
    sizes = np.diff(store.starts)
    values = np.full((n_values, len(sizes)), np.nan)
    order, edges, distinct = sorted_runs(sizes, len(store.bins))
    for size, first, last in zip(
        distinct.tolist(), edges.tolist(), edges[1:].tolist(), strict=False
    ):
        step = max(_BINS_AT_ONCE // max(size, 1), 1)
        for at in range(first, last if size else first, step):
            cells = order[at : min(at + step, last)]
            starts = store.starts[cells]
            if len(cells) == 1:
                bins = store.bins[None, starts[0] : starts[0] + size]
            else:
                bins = store.bins.take(starts[:, None] + np.arange(size), axis=0)
            values[:, cells] = function(Bins(*bins.transpose(2, 0, 1)))
    return values


def _pair_off(truth: Ints, scores: Floats) -> tuple[Ints, Floats, Ints]:
    """Column (a, b) ranks class a against class b by a's score, so a sample joins 2 (K - 1)."""
    n_others, own = scores.shape[1] - 1, truth[:, None]
    nth = np.arange(n_others)
    rivals = nth + (nth >= own)
    columns = np.hstack([own * n_others + nth, rivals * n_others + own - (own > rivals)])
    scored = np.hstack([np.broadcast_to(own, rivals.shape), rivals])
    return columns, np.take_along_axis(scores, scored, axis=1), (scored == own).astype(np.int64)


def _is_histogram(bins: Floats, sizes: Ints, levels: Ints) -> bool:
    if not np.isfinite(bins).all():
        return False
    owners = np.repeat(np.arange(len(sizes)), sizes)
    low, high = bins[:, LOW].copy(), bins[:, HIGH].copy()
    keys = bin_keys(low, levels[owners])
    in_order = (high[:-1] < low[1:]) & (keys[:-1] != keys[1:]) | (owners[:-1] != owners[1:])
    return bool(
        in_order.all()
        and (low <= high).all()
        and (keys == bin_keys(high, levels[owners])).all()
        and (bins[:, NEGATIVE:] >= 0).all()
        and bins[:, NEGATIVE:].any(axis=1).all()
    )
