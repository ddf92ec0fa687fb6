"""Means and centred second moments, accurate at any offset."""

from typing import Literal, Self, TypeAlias

import attrs
import numpy as np

from ..errors import require_intact
from ..kernels import moments
from ..kernels.arrays import Array, Bools, Floats, Ints
from ..kernels.moments import EMPTY_CELL, HIGHEST, LOWEST, MEAN_X, MEAN_Y, PRODUCT, WEIGHT
from ..kernels.runs import sorted_runs
from .base import Block, ReadArray, Runs, Statistic, column_moves
from .undo import NO_UNDO, Undo

Variable: TypeAlias = Literal["truth", "pred", "error"]

# The first field of each pair, under its name in saved state.
_SAVED = {"weight": WEIGHT, "mean_x": MEAN_X, "mean_y": MEAN_Y, "product": PRODUCT, "range": LOWEST}


@attrs.define(slots=False, unsafe_hash=True)
class Moments(Statistic):
    """The centred moments of `x` with itself, or with `y`, as arrays of (slot, output)."""

    kind = "moments"

    x: Variable = "truth"
    y: Variable | None = None

    @property
    def weight(self) -> Floats:
        return self._pair(WEIGHT)

    @property
    def mean(self) -> Floats:
        return self._pair(MEAN_X)

    @property
    def spread(self) -> Floats:
        """The weighted sum of squared deviations, or of their products; 0 for constant x."""
        return np.where(self.constant, 0.0, self._pair(PRODUCT))

    @property
    def lowest(self) -> Floats:
        return self.cells[..., LOWEST]

    @property
    def highest(self) -> Floats:
        return self.cells[..., HIGHEST]

    @property
    def constant(self) -> Bools:
        """Whether x has had only one value."""
        return np.equal(self.lowest, self.highest)

    def _pair(self, field: int) -> Floats:
        """Return a field plus its rounding error."""
        return self.cells[..., field] + self.cells[..., field + 1]

    def allocate(self) -> None:
        self.cells: Floats = np.empty((self.n_slots, self.schema.width, len(EMPTY_CELL)))
        self.cells[...] = EMPTY_CELL

    def add(self, block: Block, undo: Undo) -> None:
        runs = block.runs
        x = _variable(runs, self.x)
        y = x if self.y is None else _variable(runs, self.y)
        flat = self._flat()
        undo.keep_entries(flat, ... if len(flat) == 1 else runs.cells)
        moments.add_moments.run(flat, x, y, runs.weight, runs.starts, runs.cells)

    def add_partial(self, part: Floats) -> None:
        """Add the moments that a device has reduced, laid out as `moments.combine` takes them."""
        moments.combine(self._flat()[0], tuple(part))

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        sources, targets = column_moves(sources, targets, self.schema.width)
        has_rows = other.weight.reshape(-1)[sources] > 0
        if has_rows.any():
            order, starts, cells = sorted_runs(targets[has_rows], len(self._flat()))
            undo.keep_entries(self._flat(), cells)
            parts = other._flat()[sources[has_rows][order]]
            moments.add_cells(self._flat(), parts, starts, cells)

    def _flat(self) -> Floats:
        """Return a view with one row for each (slot, output)."""
        return self.cells.reshape(-1, len(EMPTY_CELL))

    def slot_weights(self) -> Floats:
        return np.asarray(self.weight.sum(axis=1))

    def digest(self) -> Floats:
        return np.hstack([self.weight, self.mean, self._pair(MEAN_Y), self.spread])

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        return {name: self.cells[:n_slots, :, field : field + 2] for name, field in _SAVED.items()}

    def load(self, read: ReadArray, n_slots: int) -> None:
        shape = (n_slots, self.schema.width, 2)
        self.cells = np.concatenate([read(name, np.float64, shape) for name in _SAVED], axis=2)
        require_intact((self.weight >= 0).all(), "it has a negative weight")


def _variable(runs: Runs, variable: Variable) -> Floats:
    """Return the truth, the prediction or their difference."""
    values: Floats = runs.truth - runs.pred if variable == "error" else getattr(runs, variable)
    return values
