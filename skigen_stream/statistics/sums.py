"""Statistics that are compensated sums."""

from collections.abc import Callable
from typing import Self

import attrs
import numpy as np

from ..errors import require_intact
from ..inputs.rows import Rows
from ..kernels.arrays import Array, Floats, Ints
from ..kernels.runs import run_sums
from ..kernels.sums import add_at, add_errors, add_errors_within, add_to_cells, two_sum
from .base import Block, ReadArray, Statistic, sum_by_target
from .undo import NO_UNDO, Undo


class Sums(Statistic):
    """Running sums in an array of (slot, *shape, field, value and rounding error)."""

    _weight_field = 0

    def slot_shape(self) -> tuple[int, ...]:
        """Return the shape of one slot's sums, whose last axis runs over the fields."""
        raise NotImplementedError

    def field(self, position: int) -> Floats:
        """Return one field's sums, with their rounding errors added back."""
        return self.sums[..., position, 0] + self.sums[..., position, 1]

    def allocate(self) -> None:
        self.sums: Floats = np.zeros((self.n_slots, *self.slot_shape(), 2))

    @property
    def by_cell(self) -> Floats:
        """A view of the sums as (cell, field, value and rounding error)."""
        return self.sums.reshape(-1, *self.sums.shape[-2:])

    def add_fields(
        self, cells: Ints, fields: list[Floats], weights: Floats | None, undo: Undo
    ) -> None:
        """Add each row's fields, weighted, to its cell."""
        undo.keep_entries(self.by_cell, cells)
        for position, values in enumerate(fields):
            values = np.asarray(values if weights is None else values * weights, np.float64)
            add_at.run(self.sums.reshape(-1, 2), cells * len(fields) + position, values)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        slots, sums = sum_by_target(other.sums, sources, targets)
        add_pairs(self.sums, slots, sums, undo)

    def slot_weights(self) -> Floats:
        return np.asarray(self.field(self._weight_field).reshape(self.n_slots, -1).sum(axis=1))

    def digest(self) -> Floats:
        return np.asarray(self.sums.sum(axis=-1).reshape(self.n_slots, -1))

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        return {"sums": self.sums[:n_slots]}

    def load(self, read: ReadArray, n_slots: int) -> None:
        self.sums = read("sums", np.float64, (n_slots, *self.sums.shape[1:]))
        require_intact(not (self.sums[..., 0, 0] < 0).any(), "it has a negative weight")


def add_pairs(sums: Floats, index: Ints | tuple[Ints, ...], pairs: Floats, undo: Undo) -> None:
    """Add running sums to those at `index`, which must not repeat a position."""
    undo.keep_entries(sums, index)
    totals = sums[index]
    totals[..., 0], dropped = two_sum(totals[..., 0], pairs[..., 0])
    totals[..., 1] += dropped + pairs[..., 1]
    sums[index] = totals


class Errors(Sums):
    """Totals of `y_true - y_pred`, each an array of (slot, output)."""

    kind = "errors"
    _weight_field = 1
    checks_range = True

    @property
    def count(self) -> Floats:
        return self.field(0)

    @property
    def weight(self) -> Floats:
        return self.field(self._weight_field)

    @property
    def absolute(self) -> Floats:
        return self.field(2)

    @property
    def squared(self) -> Floats:
        return self.field(3)

    def slot_shape(self) -> tuple[int, ...]:
        return self.schema.width, 4

    def add(self, block: Block, undo: Undo) -> None:
        undo.keep_entries(self.by_cell, block.runs.cells)
        add_errors.run(self.by_cell, *block.runs)

    def add_if_within(self, rows: Rows, undo: Undo) -> bool:
        undo.keep_entries(self.sums)
        return add_errors_within.run(
            self.sums[0], rows.truth, rows.pred, rows.unchecked_limit or 0.0
        )

    def add_partial(self, part: Floats) -> None:
        """Add the four totals that a device has reduced."""
        add_to_cells(self.by_cell, np.zeros(1, np.int64), part)


def prediction(truth: Array, pred: Array) -> Array:
    """Return the prediction: the term for readers that have reduced a sample to its loss."""
    return pred


def target(truth: Array, pred: Array) -> Array:
    """Return the truth, as the term of a `MeanOf`."""
    return truth


@attrs.define(slots=False, unsafe_hash=True)
class MeanOf(Sums):
    """The weighted mean of `term(y_true, y_pred, *arguments)`, for each (slot, output)."""

    kind = "mean"

    term: Callable[..., Array] = prediction
    arguments: tuple[object, ...] = ()
    by_output: bool = attrs.field(default=True, kw_only=True)

    @property
    def weight(self) -> Floats:
        return self.field(0)

    @property
    def total(self) -> Floats:
        return self.field(1)

    @property
    def mean(self) -> Floats:
        return self.total / self.weight

    def slot_shape(self) -> tuple[int, ...]:
        return (self.schema.width, 2) if self.by_output else (2,)

    def add(self, block: Block, undo: Undo) -> None:
        truth, pred, weight, starts, cells = block.runs
        terms = np.asarray(self.term(truth, pred, *self.arguments), np.float64)
        totals = np.empty((len(cells), 2))
        totals[:, 0] = run_sums(weight, starts) if len(weight) else starts[1:] - starts[:-1]
        totals[:, 1] = run_sums(terms * weight if len(weight) else terms, starts)
        undo.keep_entries(self.by_cell, cells)
        add_to_cells(self.by_cell, cells, totals)


@attrs.define(slots=False, unsafe_hash=True)
class SampleMeans(Sums):
    """The mean over multilabel samples of a value, which is NaN for those where it is undefined."""

    kind = "sample_means"

    of_samples: Callable[[Block], Floats]

    def mean(self, fill: float) -> Floats:
        """Return the mean with `fill` for the undefined samples. NaN leaves them out."""
        defined, total = self.field(0), self.field(1)
        if np.isnan(fill):
            return total / defined
        undefined = self.undefined
        return (total + fill * undefined) / (defined + undefined)

    @property
    def undefined(self) -> Floats:
        """The weight of the samples whose value was undefined."""
        return self.field(2)

    def slot_shape(self) -> tuple[int, ...]:
        return (3,)

    def add(self, block: Block, undo: Undo) -> None:
        values = self.of_samples(block)
        undefined = np.isnan(values)
        fields = [1.0 - undefined, np.where(undefined, 0.0, values), 1.0 * undefined]
        cells = block.cells(np.zeros(len(values), np.int64), 1)
        self.add_fields(cells, fields, block.sample_weights, undo)


@attrs.define(slots=False, unsafe_hash=True)
class CalibrationBins(Sums):
    """Weight, probability and outcome in even bins of [0, 1], each closed on the right."""

    kind = "calibration_bins"

    n_bins: int

    @property
    def weight(self) -> Floats:
        return self.field(0)

    @property
    def expected(self) -> Floats:
        return self.field(1)

    @property
    def observed(self) -> Floats:
        return self.field(2)

    def slot_shape(self) -> tuple[int, ...]:
        return self.n_bins, 3

    def add(self, block: Block, undo: Undo) -> None:
        rows = block.rows
        inner_edges = np.linspace(0.0, 1.0, self.n_bins + 1)[1:-1]
        bins = np.searchsorted(inner_edges, rows.pred)
        fields = [np.ones(len(bins)), rows.pred, rows.truth]
        self.add_fields(block.cells(bins, self.n_bins), fields, rows.weight, undo)
