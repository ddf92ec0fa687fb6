"""Score histograms: one for each slot and each yes-or-no question that the rows pose."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple, Self, TypeAlias

import attrs
import numpy as np

from ..archive import require
from ..arrays import NO_INTS, Array, Floats, Ints
from ..errors import InputError
from ..inputs.rows import Layout, Schema
from ..inputs.vocabulary import Label
from ..kernels.bins import HIGH, LOW, MAX_LEVEL, NEGATIVE, bin_keys
from .base import Block, ReadArray, Statistic, column_moves
from .bin_store import BinStore

MaxBins: TypeAlias = int | Literal["auto"] | None

MAX_PAIRED_CLASSES = 256
_UNLIMITED = 2**62


class Bins(NamedTuple):
    """One histogram, in ascending order of score."""

    low: Floats
    high: Floats
    negative: Floats
    positive: Floats


@attrs.define(slots=False, unsafe_hash=True)
class ScoreHistogram(Statistic):
    """`of` picks the questions: each class against the rest, all of those pooled, each class
    against each other class, or (all positives) the absolute errors of each output.
    """

    kind = "score_histogram"
    costly_to_merge = True

    max_bins: MaxBins = "auto"
    of: Literal["classes", "pooled", "pairs", "errors"] = "classes"
    pooled_classes: Callable[[Schema], tuple[Label, ...]] | None = None

    def __iter__(self) -> Iterator[Bins]:
        """The histograms, by slot and then by column."""
        return _histograms(self._store)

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

    def add(self, block: Block) -> None:
        truth, scores, weight = block.rows.truth, block.rows.pred, block.weights
        self.weighted |= weight is not None
        if self.of == "errors":
            scores, truth = np.abs(truth - scores), np.ones(truth.shape, np.int64)
        if scores.ndim == 1:
            cells = NO_INTS if block.slots is None else block.slots
            self._store.add_scores(cells, scores, truth, weight)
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
        self._store.add_scores(cells, scores, truth, weight)

    def merge(self, other: Self, sources: Ints, targets: Ints) -> None:
        self.weighted |= other.weighted
        self._store.merge(other._store, *column_moves(sources, targets, self.width))

    @property
    def nbytes(self) -> int:
        return self._store.nbytes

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
        require(
            ((levels >= 0) & (levels <= MAX_LEVEL)).all()
            and ((sizes >= 0) & (sizes <= min(store.max_bins, len(bins)))).all()
            and sizes.sum() == len(bins),
            "its histogram has impossible sizes",
        )
        require(_is_histogram(bins, sizes, levels), "its histogram has impossible bins")
        store.levels, store.bins = levels, bins
        store.starts = np.concatenate([[0], np.cumsum(sizes)])
        self.weighted = bool(read("weighted", np.uint8, (1,))[0])


def exact_bins(cells: Ints, scores: Floats, truth: Ints, n_cells: int) -> Iterator[Bins]:
    """For each cell, a bin for each of its distinct scores."""
    store = BinStore(n_cells, _UNLIMITED)
    store.add_scores(cells, scores, truth, None)
    return _histograms(store)


def _histograms(store: BinStore) -> Iterator[Bins]:
    store.settle()
    for start, stop in pairwise(store.starts.tolist()):
        yield Bins(*store.bins[start:stop].T)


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
