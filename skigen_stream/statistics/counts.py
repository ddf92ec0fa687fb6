"""Statistics that count labels."""

import zlib
from typing import Literal, NamedTuple, Self, TypeAlias

import attrs
import numpy as np

from ..errors import InputError, Remedy, require_intact
from ..inputs.rows import Layout, Rows, Schema, TagOutcomes
from ..kernels.arrays import NO_INTS, Array, Bools, Floats, Ints
from ..kernels.counts import (
    FALSE_NEGATIVE,
    FALSE_POSITIVE,
    TRUE_NEGATIVE,
    TRUE_POSITIVE,
    count_at,
    count_outcomes,
    count_outcomes_within,
    suits_pair_table,
)
from ..kernels.sums import add_at
from .base import Block, ReadArray, Statistic, sum_by_target
from .sums import add_pairs
from .undo import NO_UNDO, Undo

MAX_MATRIX_CLASSES = 4096

# For tags, one more entry after the classes counts all rows. True negatives follow from it, even
# for a label that turns up later.
_ALL_ROWS = -1
_ROUNDING = 4 * np.finfo(np.float64).eps

# A cell for each (truth, prediction) pair, and which pairs count in it: some, or True for all.
PairCells: TypeAlias = tuple[Ints, Bools | Literal[True]]


class PairCounts(NamedTuple):
    """A sparse confusion matrix. The amounts are counts if they are integers, and else weights."""

    truth: Ints
    pred: Ints
    amounts: Array


class Tally(Statistic):
    """Exact counts of unweighted rows and, once there are any, sums of weights beside them."""

    def slot_shape(self) -> tuple[int, ...]:
        """Return the shape of one slot's counts."""
        raise NotImplementedError

    def pair_cells(self, truth: Ints, pred: Ints) -> list[PairCells]:
        """Return the cells of a slot in which each pair of class codes is counted."""
        raise NotImplementedError

    def n_class_axes(self) -> int:
        """Return how many axes after the slot's run over discovered classes."""
        return 0

    @property
    def totals(self) -> Array:
        """The counts plus the weights. They are integers, unless there were weights."""
        return self.counts if self.weights is None else self.counts + self.weights.sum(axis=-1)

    @property
    def class_totals(self) -> Array:
        """The totals, without the entry that tags have for all rows."""
        if self.n_class_axes() and self.schema.layout is Layout.TAGS:
            return self.totals[:, : self.schema.n_classes]
        return self.totals

    def allocate(self) -> None:
        self.counts: Ints = np.zeros((self.n_slots, *self.slot_shape()), np.int64)
        self.weights: Floats | None = None

    def tally(self, cells: Ints, weights: Floats | None, undo: Undo) -> None:
        """Add 1, or its weight, to the cell of each row."""
        if weights is None:
            counts = self.counts.reshape(-1)
            undo.keep_entries(counts, cells)
            count_at.run(counts, cells)
        else:
            sums = self._weights(undo).reshape(-1, 2)
            undo.keep_entries(sums, cells)
            add_at.run(sums, cells, weights)

    def tally_pairs(self, block: Block, undo: Undo) -> None:
        """Add rows that have one true and one predicted label each."""
        rows, per_slot = block.rows, self.counts[0].size
        for cells, is_counted in self.pair_cells(rows.truth, rows.pred):
            weight = rows.weight
            if is_counted is not True:
                assert weight is not None
                weight = weight * is_counted
            self.tally(block.cells(cells, per_slot), weight, undo)

    def add_partial(self, part: PairCounts | Array) -> None:
        """Add what a device has counted: pairs of classes, or an amount for each of our cells."""
        if isinstance(part, np.ndarray):
            if part.dtype.kind == "f":
                self.tally(np.arange(part.size), part.reshape(-1), NO_UNDO)
            else:
                self.counts[0] += part.reshape(self.slot_shape())
            return
        for cells, is_counted in self.pair_cells(part.truth, part.pred):
            if part.amounts.dtype.kind == "f":
                self.tally(cells, part.amounts * is_counted, NO_UNDO)
            else:
                np.add.at(self.counts.reshape(-1), cells, part.amounts * is_counted)

    def _weights(self, undo: Undo) -> Floats:
        """Return the sums of weights, which are allocated on first use."""
        if self.weights is None:
            undo.keep_attribute(self, "weights")
            self.weights = np.zeros((*self.counts.shape, 2))
        return self.weights

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        n_axes = self.n_class_axes()
        classes: slice | Ints = slice(other.schema.n_classes)
        if self.schema.layout is Layout.TAGS:
            classes = np.append(np.arange(other.schema.n_classes), _ALL_ROWS)
        used = (slice(None), *[classes] * n_axes)
        slots, counts = sum_by_target(other.counts[used], sources, targets)
        index: Ints | tuple[Ints, ...] = slots
        if n_axes and (other.schema is not self.schema or not self.schema.vocabulary.is_tidy):
            index = np.ix_(slots, *[self.schema.positions_of(other.schema)] * n_axes)
        if n_axes and self.schema.layout is Layout.TAGS:
            index = np.ix_(slots, np.append(self.schema.positions_of(other.schema), _ALL_ROWS))
        undo.keep_entries(self.counts, index)
        self.counts[index] += counts
        if other.weights is not None:
            weights = sum_by_target(other.weights[used], sources, targets)[1]
            add_pairs(self._weights(undo), index, weights, undo)

    def slot_weights(self) -> Floats:
        return np.asarray(self.totals.reshape(self.n_slots, -1).sum(axis=1), np.float64)

    def digest(self) -> Floats:
        """Sum the classes with weights from their names, since two streams may have others."""
        totals = self.class_totals * 1.0
        for _ in range(self.n_class_axes()):
            weights = [1 + zlib.crc32(repr(name).encode()) / 2**32 for name in self.schema.classes]
            totals = np.tensordot(totals, weights, (1, 0))
        return totals.reshape(self.n_slots, -1)

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        weights = np.zeros((0, *self.slot_shape(), 2)) if self.weights is None else self.weights
        return {"counts": self.counts[:n_slots], "weights": weights[:n_slots]}

    def load(self, read: ReadArray, n_slots: int) -> None:
        self.counts = read("counts", np.int64, (n_slots, *self.slot_shape()))
        weights = read("weights", np.float64, (None, *self.slot_shape(), 2))
        require_intact(len(weights) in (0, n_slots), "its weights and counts differ in length")
        self.weights = weights if len(weights) else None
        require_intact(
            (self.counts >= 0).all() and (self.totals >= 0).all(), "it has a negative count"
        )


class Matches(Tally):
    """For each slot, the samples that were wrong and those that were right in every column."""

    kind = "matches"

    def slot_shape(self) -> tuple[int, ...]:
        return (2,)

    def pair_cells(self, truth: Ints, pred: Ints) -> list[PairCells]:
        return [((truth == pred).astype(np.int64), True)]

    def add(self, block: Block, undo: Undo) -> None:
        right = block.rows.truth == block.rows.pred
        if right.ndim == 2:
            right = right.all(axis=1)
        if block.slots is None and block.rows.weight is None:
            n_right = np.count_nonzero(right)
            undo.keep_entries(self.counts)
            self.counts[0] += len(right) - n_right, n_right
        else:
            self.tally(block.cells(right.astype(np.int64), 2), block.sample_weights, undo)


class TruthCounts(Tally):
    """How often each column of scores was the true one."""

    kind = "truth_counts"

    def slot_shape(self) -> tuple[int, ...]:
        return (self.schema.n_classes,)

    def add(self, block: Block, undo: Undo) -> None:
        self.tally(block.cells(block.rows.truth, self.schema.n_classes), block.rows.weight, undo)


@attrs.frozen(eq=False)
class Outcomes:
    """True and false positives and negatives, as float arrays of (slot, class)."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @property
    def support(self) -> Floats:
        """How often each class was the true one."""
        return self.tp + self.fn

    @property
    def predicted(self) -> Floats:
        """How often each class was predicted."""
        return self.tp + self.fp


class ClassCounts(Tally):
    """Each class's outcomes against the rest: four numbers a class, however many there are."""

    kind = "class_counts"
    has_class_axis = checks_range = True

    def slot_weights(self) -> Floats:
        if self.schema.layout is Layout.TAGS:
            return np.asarray(self.totals[:, _ALL_ROWS, 0], np.float64)
        return np.asarray(self.outcomes().support.sum(axis=1), np.float64)

    def outcomes(self) -> Outcomes:
        """Return the four outcomes. With one label a row, true negatives follow from the rest."""
        totals = self.class_totals
        tp = totals[..., TRUE_POSITIVE]
        fp = totals[..., FALSE_POSITIVE]
        fn = totals[..., FALSE_NEGATIVE]
        if self.schema.layout is Layout.MULTILABEL:
            tn = totals[..., TRUE_NEGATIVE]
        elif self.schema.layout is Layout.TAGS:
            all_rows = self.slot_weights()[:, None]
            others = all_rows - (tp + fp + fn)
            tn = np.where(others > _ROUNDING * all_rows, others, 0.0)
        else:
            tn = np.maximum(sum_of_others(tp + fn) - fp, 0)
        return Outcomes(*(part.astype(np.float64) for part in (tp, fp, fn, tn)))

    def slot_shape(self) -> tuple[int, ...]:
        return self.schema.room + (self.schema.layout is Layout.TAGS), 4

    def n_class_axes(self) -> int:
        return 1

    def pair_cells(self, truth: Ints, pred: Ints) -> list[PairCells]:
        hit = truth == pred  # It turns FALSE_NEGATIVE into TRUE_POSITIVE, which comes next.
        return [(truth * 4 + FALSE_NEGATIVE + hit, True), (pred * 4 + FALSE_POSITIVE, ~hit)]

    def add(self, block: Block, undo: Undo) -> None:
        truth, pred = block.rows.truth, block.rows.pred
        if truth.ndim == 2:
            _tally_indicators(self, block, undo)
        elif block.rows.tags is not None:
            self._tally_tags(block, block.rows.tags, undo)
        elif block.rows.weight is not None:
            self.tally_pairs(block, undo)
        else:
            by_class = self.counts.reshape(-1, 4)
            if len(by_class) <= 4 * len(truth):
                undo.keep_entries(by_class)
            else:
                undo.keep_entries(by_class, block.cells(truth, self.schema.room))
                undo.keep_entries(by_class, block.cells(pred, self.schema.room))
            slots = NO_INTS if block.slots is None else block.slots
            count_outcomes.run(self.counts, truth, pred, slots)

    def _tally_tags(self, block: Block, tags: TagOutcomes, undo: Undo) -> None:
        weight, per_slot = block.rows.weight, self.counts[0].size
        slot_starts = block.cells(np.zeros(len(block.rows.truth), np.int64), per_slot)
        self.tally(slot_starts + self.schema.room * 4, weight, undo)
        if len(tags.samples):
            cells = slot_starts[tags.samples] + tags.classes * 4 + tags.outcomes
            self.tally(cells, None if weight is None else weight[tags.samples], undo)

    def add_if_within(self, rows: Rows, undo: Undo) -> bool:
        truth, counts = rows.truth, self.counts
        if counts.shape[1] - 1 != rows.unchecked_limit or not suits_pair_table(counts, len(truth)):
            return False
        undo.keep_entries(counts)
        return count_outcomes_within.run(counts, truth, rows.pred)


def _tally_indicators(tally: Tally, block: Block, undo: Undo) -> None:
    """Add multilabel rows: each element counts in one of the four outcomes of its label."""
    outcomes = block.elements(2 * block.rows.truth + block.rows.pred)
    tally.tally(block.column_cells() * 4 + outcomes, block.weights, undo)


def sum_of_others(values: Array) -> Array:
    """Return each class's total of the other classes, without a subtraction that could cancel."""
    others = np.zeros_like(values)
    others[:, 1:] = values[:, :-1].cumsum(axis=1)
    others[:, :-1] += values[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return others


class ConfusionCounts(Tally):
    """Counts by (slot, true class, predicted class); for multilabel rows, 2 x 2 for each label."""

    kind = "confusion_counts"
    has_class_axis = True
    costly_to_merge = True

    def check_schema(self, schema: Schema) -> None:
        if schema.layout is Layout.TAGS:
            raise InputError("Tags have no matrix of all pairs. Use ClassCounts.")
        if schema.n_classes > MAX_MATRIX_CLASSES and schema.layout is not Layout.MULTILABEL:
            raise InputError(
                f"There are {schema.n_classes:,} classes, and a full matrix is limited to "
                f"{MAX_MATRIX_CLASSES:,}.",
                Remedy.NO_MATRIX,
            )

    def slot_shape(self) -> tuple[int, ...]:
        room = self.schema.room
        if self.schema.layout is Layout.MULTILABEL:
            return room, 2, 2
        side = min(room, MAX_MATRIX_CLASSES)
        return side, side

    def n_class_axes(self) -> int:
        return 0 if self.schema.layout is Layout.MULTILABEL else 2

    def pair_cells(self, truth: Ints, pred: Ints) -> list[PairCells]:
        return [(truth * self.counts.shape[2] + pred, True)]

    def add(self, block: Block, undo: Undo) -> None:
        if block.rows.truth.ndim == 2:
            _tally_indicators(self, block, undo)
        else:
            self.tally_pairs(block, undo)
