"""Statistics that count labels."""

from typing import Any, Self

import attrs
import numpy as np

from ..archive import require
from ..arrays import NO_INTS, Array, Floats, Ints
from ..errors import InputError
from ..inputs.rows import Layout, Schema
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

MAX_MATRIX_CLASSES = 4096


class Tally(Statistic):
    """Exact counts of unweighted rows and, once there are any, sums of weights beside them."""

    def slot_shape(self) -> tuple[int, ...]:
        raise NotImplementedError

    def place(self, slots: Ints, other: Schema) -> Any:
        """Where the entries of another tally's slots belong."""
        return slots

    @property
    def totals(self) -> Array:
        """Integers, unless there were weights."""
        return self.counts if self.weights is None else self.counts + self.weights.sum(axis=-1)

    def allocate(self) -> None:
        self.counts: Ints = np.zeros((self.n_slots, *self.slot_shape()), np.int64)
        self.weights: Floats | None = None

    def tally(self, cells: Ints, weights: Floats | None) -> None:
        if weights is None:
            count_at.run(self.counts.reshape(-1), cells)
        else:
            add_at.run(self._weights().reshape(-1, 2), cells, weights)

    def weights_to_counts(self) -> None:
        """For rows whose weights only said how often each occurred."""
        self.counts, self.weights = self.totals.astype(np.int64), None

    def _weights(self) -> Floats:
        if self.weights is None:
            self.weights = np.zeros((*self.counts.shape, 2))
        return self.weights

    def merge(self, other: Self, sources: Ints, targets: Ints) -> None:
        slots, counts = sum_by_target(other.counts, sources, targets)
        place = self.place(slots, other.schema)
        self.counts[place] += counts
        if other.weights is not None:
            add_pairs(self._weights(), place, sum_by_target(other.weights, sources, targets)[1])

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        weights = np.zeros((0, *self.slot_shape(), 2)) if self.weights is None else self.weights
        return {"counts": self.counts[:n_slots], "weights": weights[:n_slots]}

    def load(self, read: ReadArray, n_slots: int) -> None:
        self.counts = read("counts", np.int64, (n_slots, *self.slot_shape()))
        weights = read("weights", np.float64, (None, *self.slot_shape(), 2))
        require(len(weights) in (0, n_slots), "its weights and counts differ in length")
        self.weights = weights if len(weights) else None
        require((self.counts >= 0).all() and (self.totals >= 0).all(), "it has a negative count")


class Matches(Tally):
    """For each slot, the samples that were wrong and those that were right in every column."""

    kind = "matches"

    def slot_shape(self) -> tuple[int, ...]:
        return (2,)

    def add(self, block: Block) -> None:
        right = block.rows.truth == block.rows.pred
        right = right.all(axis=1) if right.ndim == 2 else right
        if block.slots is None and block.rows.weight is None:
            n_right = np.count_nonzero(right)
            self.counts[0] += len(right) - n_right, n_right
        else:
            self.tally(block.cells(right.astype(np.int64), 2), block.sample_weights)


@attrs.frozen(eq=False)
class Outcomes:
    """True and false positives and negatives, as float arrays of (slot, class)."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @property
    def support(self) -> Floats:
        return self.tp + self.fn

    @property
    def predicted(self) -> Floats:
        return self.tp + self.fp


class ClassCounts(Tally):
    """Each class's outcomes against the rest: four numbers a class, however many there are."""

    kind = "class_counts"
    has_class_axis = True

    def outcomes(self) -> Outcomes:
        totals = self.totals
        tp, fp, fn, tn = (
            totals[..., outcome]
            for outcome in (TRUE_POSITIVE, FALSE_POSITIVE, FALSE_NEGATIVE, TRUE_NEGATIVE)
        )
        if self.schema.layout is not Layout.MULTILABEL:
            tn = np.maximum(sum_of_others(tp + fn) - fp, 0)
        return Outcomes(*(part.astype(np.float64) for part in (tp, fp, fn, tn)))

    def slot_shape(self) -> tuple[int, ...]:
        return self.schema.n_classes, 4

    def place(self, slots: Ints, other: Schema) -> Any:
        return np.ix_(slots, self.schema.positions_of(other))

    def add(self, block: Block) -> None:
        truth, pred, weight = block.rows.truth, block.rows.pred, block.rows.weight
        if truth.ndim == 2:
            self.tally(block.column_cells() * 4 + block.elements(2 * truth + pred), block.weights)
        elif weight is None:
            count_outcomes.run(
                self.counts, truth, pred, NO_INTS if block.slots is None else block.slots
            )
        else:
            per_slot, hit = self.schema.n_classes * 4, truth == pred
            self.tally(block.cells(truth * 4 + FALSE_NEGATIVE + hit, per_slot), weight)
            self.tally(block.cells(pred * 4 + FALSE_POSITIVE, per_slot), weight * ~hit)

    def add_if_within(self, truth: Ints, pred: Ints, limit: float) -> bool:
        fits = self.schema.n_classes == limit + 1 and suits_pair_table(self.counts, len(truth))
        return fits and count_outcomes_within.run(self.counts, truth, pred)


def sum_of_others(values: Array) -> Array:
    """For each class, the total of the other classes, without the cancellation of a subtraction."""
    others = np.zeros_like(values)
    others[:, 1:] = values[:, :-1].cumsum(axis=1)
    others[:, :-1] += values[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return others


class ConfusionCounts(Tally):
    """(slot, true class, predicted class); for multilabel rows, a 2 x 2 matrix a label."""

    kind = "confusion_counts"
    has_class_axis = True
    costly_to_merge = True

    def check_schema(self, schema: Schema) -> None:
        if schema.n_classes > MAX_MATRIX_CLASSES and schema.layout is not Layout.MULTILABEL:
            raise InputError(
                f"There are {schema.n_classes:,} classes, and a full matrix is limited to "
                f"{MAX_MATRIX_CLASSES:,}. ClassificationReport and F1Score take any number."
            )

    def slot_shape(self) -> tuple[int, ...]:
        n_classes = self.schema.n_classes
        return (n_classes, 2, 2) if self.schema.layout is Layout.MULTILABEL else (n_classes,) * 2

    def place(self, slots: Ints, other: Schema) -> Any:
        if self.schema.layout is Layout.MULTILABEL:
            return slots
        positions = self.schema.positions_of(other)
        return np.ix_(slots, positions, positions)

    def add(self, block: Block) -> None:
        truth, pred, n_classes = block.rows.truth, block.rows.pred, self.schema.n_classes
        if truth.ndim == 2:
            self.tally(block.column_cells() * 4 + block.elements(2 * truth + pred), block.weights)
        else:
            self.tally(block.cells(truth * n_classes + pred, n_classes**2), block.weights)
