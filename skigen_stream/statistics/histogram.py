"""Score histograms: one for each slot and each yes-or-no question that the rows pose."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Self, TypeAlias

import attrs
import numpy as np

from ..errors import InputError, require_intact
from ..inputs.rows import Layout, Rows, Schema
from ..inputs.vocabulary import Label
from ..kernels.arrays import NO_INTS, Array, Bools, Floats, Ints
from ..kernels.bins import HIGH, LOW, MAX_LEVEL, NEGATIVE, POSITIVE, parting_levels
from ..kernels.runs import cells_of_runs, reduce_runs, sorted_runs, starts_of_sizes
from ..kernels.score_words import as_words
from .base import Block, ReadArray, Statistic, column_moves
from .bin_store import BinStore, Histograms
from .positive_bins import PositiveBins
from .undo import NO_UNDO, Undo

MaxBins: TypeAlias = int | Literal["auto"] | None

MAX_PAIRED_CLASSES = 256
_UNLIMITED = 2**62
_BINS_AT_ONCE = 2**16
_MIN_ROWS_A_COLUMN = 64  # Shorter columns are not worth a sort each.


class Bins(NamedTuple):
    """A histogram in ascending order of score, along the last axis. There may be a row of them."""

    low: Floats
    high: Floats
    negative: Floats
    positive: Floats
    are_counts: bool = False  # Whether the rows are known to have had no weights.


# From a row of histograms of one size, it gives one array or several, with an entry for each.
OfBins: TypeAlias = Callable[[Bins], Floats | Sequence[Floats]]


@attrs.define(slots=False, unsafe_hash=True)
class ScoreHistogram(Statistic):
    """A histogram for each slot and column. `of` says what the columns are.

    "classes" ranks each class against the rest, "pooled" joins those into one, and "pairs" ranks
    each class against each other class. "errors" and "truth" hold each output's absolute errors or
    true values, all as positives.
    """

    kind = "score_histogram"
    costly_to_merge = keeps_scores = True

    max_bins: MaxBins = "auto"
    of: Literal["classes", "pooled", "pairs", "errors", "truth"] = "classes"
    pooled_classes: Callable[[Schema], tuple[Label, ...]] | None = None

    def histograms(self) -> Histograms:
        """Return all the histograms, by slot and then by column."""
        return self._store.histograms()

    def __iter__(self) -> Iterator[Bins]:
        """Yield each histogram, by slot and then by column."""
        starts, bins, _ = self.histograms()
        for start, stop in pairwise(starts.tolist()):
            low, high, negative, positive = bins[start:stop].T
            yield Bins(low, high, negative, positive, are_counts=not self.weighted)

    def map(self, function: OfBins, n_values: int) -> Floats:
        """Return the function's values as (value, slot, column); NaN for an empty histogram."""
        values = map_histograms(self.histograms(), function, n_values)
        return values.reshape(n_values, -1, self.width)

    def map_positive_bins(self, function: Callable[[PositiveBins], Sequence[Floats]]) -> Floats:
        """Return the function's values as (value, slot, column). Each call gets many cells."""
        starts, bins, _ = self.histograms()
        blocks = []
        for first, end in _blocks_of_cells(starts):
            its_starts = starts[first : end + 1] - starts[first]
            its_bins = bins[starts[first] : starts[end]]
            blocks.append(function(PositiveBins.of(its_starts, its_bins, not self.weighted)))
        values = np.concatenate(blocks, axis=1)
        return values.reshape(len(values), -1, self.width)

    def totals(self) -> tuple[Floats, Floats]:
        """Return the positive and the negative weight, each as (slot, column)."""
        starts, bins, _ = self.histograms()
        positive = reduce_runs(np.add, bins[:, POSITIVE], starts)
        negative = reduce_runs(np.add, bins[:, NEGATIVE], starts)
        return positive.reshape(-1, self.width), negative.reshape(-1, self.width)

    @property
    def width(self) -> int:
        """Return the number of columns, which is that of histograms in a slot."""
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
        self._store = BinStore.empty(self.n_slots * self.width, min(limit, _UNLIMITED))
        self.weighted = False

    def add(self, block: Block, undo: Undo) -> None:
        truth, scores, weight = block.rows.truth, block.rows.pred, block.weights
        undo.keep_attribute(self, "weighted")
        self.weighted |= weight is not None
        if self.of in ("errors", "truth"):
            scores = truth if self.of == "truth" else np.abs(truth - scores)
            truth = np.ones(truth.shape, np.int64)
        words = _as_words(truth, scores) if self._fills_each_cell_equally(block) else None
        if words is not None:
            self._store.add_words(words, undo)
        elif scores.ndim == 1:
            cells = NO_INTS if block.slots is None else block.slots
            self._store.add_scores(cells, scores, truth, weight, undo)
        else:
            self._add_each_element(block, truth, scores, undo)

    def _fills_each_cell_equally(self, block: Block) -> bool:
        """Return whether each column of the scores, whole and unweighted, is for one histogram."""
        rows = block.rows
        if block.slots is not None or rows.weight is not None or rows.keep is not None:
            return False
        if rows.pred.ndim == 1:
            return True
        return self.of not in ("pooled", "pairs") and len(rows.pred) >= _MIN_ROWS_A_COLUMN

    def _add_each_element(self, block: Block, truth: Ints, scores: Floats, undo: Undo) -> None:
        """Add a matrix of scores, by finding the cell of each."""
        weight = block.weights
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
        positive, negative = self.totals()
        return np.asarray((positive + negative).sum(axis=1))

    def digest(self) -> Floats:
        starts, bins, _ = self.histograms()
        places = np.cbrt(bins[:, LOW] / 2 + bins[:, HIGH] / 4)
        sums = [
            reduce_runs(np.add, bins[:, side] * places, starts) for side in (NEGATIVE, POSITIVE)
        ]
        return np.hstack([side.reshape(-1, self.width) for side in sums])

    def fold_bytes(self, schema: Schema) -> int:
        """Return more than its memory: a fold has few scores, but each histogram takes time."""
        return 256 * self.blank(schema, 0).width

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        starts, bins, levels = self.histograms()
        n_cells = n_slots * self.width
        return {
            "levels": levels[:n_cells],
            "sizes": np.diff(starts[: n_cells + 1]),
            "bins": bins,
            "weighted": np.array([self.weighted], np.uint8),
        }

    def load(self, read: ReadArray, n_slots: int) -> None:
        max_bins, shape = self._store.max_bins, (n_slots * self.width,)
        levels, sizes = read("levels", np.int64, shape), read("sizes", np.int64, shape)
        bins = read("bins", np.float64, (None, 4))
        require_intact(
            ((levels >= 0) & (levels <= MAX_LEVEL)).all()
            and ((sizes >= 0) & (sizes <= min(max_bins, len(bins)))).all()
            and sizes.sum() == len(bins),
            "its histogram has impossible sizes",
        )
        histograms = Histograms(starts_of_sizes(sizes), np.ascontiguousarray(bins), levels)
        require_intact(_are_sound(histograms), "its histogram has impossible bins")
        self._store = BinStore(histograms, max_bins)
        self.weighted = bool(read("weighted", np.uint8, (1,))[0])


def histograms_of_samples(rows: Rows, kept: Bools) -> Histograms:
    """Return, for each multilabel sample, the exact histogram of its own kept labels."""
    store, samples = BinStore.empty(len(kept), _UNLIMITED), np.flatnonzero(kept) // kept.shape[1]
    store.add_scores(samples, rows.pred[kept], rows.truth[kept], None, NO_UNDO)
    return store.histograms()


def map_histograms(histograms: Histograms, function: OfBins, n_values: int) -> Floats:
    """Return the function's values for each histogram, and NaN for an empty one.

    It is given many histograms of one size at a time, so that small ones cost no call each.
    """
    starts, bins, _ = histograms
    values = np.full((n_values, len(starts) - 1), np.nan)
    by_size, edges, sizes = sorted_runs(np.diff(starts), len(bins))
    for size, (first, end) in zip(sizes.tolist(), pairwise(edges.tolist()), strict=True):
        if not size:
            continue
        cells_at_once = max(_BINS_AT_ONCE // size, 1)
        for start in range(first, end, cells_at_once):
            cells = by_size[start : min(start + cells_at_once, end)]
            if len(cells) == 1:
                their_bins = bins[None, starts[cells[0]] : starts[cells[0] + 1]]
            else:
                their_bins = bins.take(starts[cells, None] + np.arange(size), axis=0)
            values[:, cells] = function(Bins(*their_bins.transpose(2, 0, 1)))
    return values


def _blocks_of_cells(starts: Ints) -> Iterator[tuple[int, int]]:
    """Cut the cells into ranges, each of about so many bins as fit the cache."""
    cuts = starts.searchsorted(np.arange(_BINS_AT_ONCE, starts[-1], _BINS_AT_ONCE)).tolist()
    return pairwise(dict.fromkeys([0, *cuts, len(starts) - 1]))


def _as_words(truth: Ints, scores: Floats) -> Array | None:
    if scores.ndim == 1:
        truth, scores = truth[:, None], scores[:, None]
    return as_words(np.ascontiguousarray(scores), np.ascontiguousarray(truth))


def _pair_off(truth: Ints, scores: Floats) -> tuple[Ints, Floats, Ints]:
    """Return the columns, scores and sides that each sample adds to one-vs-one histograms.

    Column (a, b) ranks class a against class b by a's score. So with K classes, a sample is a
    positive in K - 1 columns, and a negative in K - 1 others.
    """
    n_others, true_class = scores.shape[1] - 1, truth[:, None]
    nth = np.arange(n_others)
    rivals = nth + (nth >= true_class)
    columns = np.hstack(
        [true_class * n_others + nth, rivals * n_others + true_class - (true_class > rivals)]
    )
    scored = np.hstack([np.broadcast_to(true_class, rivals.shape), rivals])
    return (
        columns,
        np.take_along_axis(scores, scored, axis=1),
        (scored == true_class).astype(np.int64),
    )


def _are_sound(histograms: Histograms) -> bool:
    """Return whether each bin has weight, lies within one bin of its level, and is in order."""
    starts, bins, levels = histograms
    weights = bins[:, NEGATIVE:]
    if not (np.isfinite(bins).all() and (weights >= 0).all() and weights.any(axis=1).all()):
        return False
    cells = cells_of_runs(starts)
    ends = bins[:, [LOW, HIGH]].ravel()  # Each bin's low and high, and then the next bin's.
    is_apart, is_ascending = (
        parting_levels(ends) >= levels[cells].repeat(2)[1:],
        ends[1:] >= ends[:-1],
    )
    is_one_bin = is_ascending[::2] & ~is_apart[::2]
    is_below_next = is_ascending[1::2] & is_apart[1::2]
    return bool(is_one_bin.all() and (is_below_next | (cells[1:] != cells[:-1])).all())
