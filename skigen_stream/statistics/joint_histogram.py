"""The joint distribution of truth and prediction, for each slot and output."""

from typing import Self

import attrs
import numpy as np

from ..errors import require_intact
from ..inputs.rows import Schema
from ..kernels.arrays import NO_FLOATS, Array, Floats, Ints
from ..kernels.runs import cells_of_runs, starts_of_sizes, totals_by
from ..kernels.value_pairs import pair_hashes
from .base import Block, ReadArray, Statistic, column_moves
from .histogram import MaxBins
from .pair_grid import Axis, Grid
from .pair_store import PairStore, Table
from .pairs import Pairs
from .undo import NO_UNDO, Undo

_AUTOMATIC = 2**18
_UNLIMITED = 2**62
_BAD_PAIRS = "its pairs of values are malformed"
_BAD_GRID = "its joint histogram is malformed"


@attrs.define(slots=False, unsafe_hash=True)
class JointHistogram(Statistic):
    """The weight of each distinct (truth, prediction); beyond `max_bins`, a grid and a sample.

    The truth is x and the prediction is y.
    """

    kind = "joint_histogram"
    costly_to_merge = keeps_scores = True

    max_bins: MaxBins = "auto"

    def table(self) -> Table:
        """Return the pairs and grids. A cell is a (slot, output), flattened."""
        return self._store.table()

    @property
    def n_cells(self) -> int:
        return self.n_slots * self.schema.width

    def allocate(self) -> None:
        limit = _AUTOMATIC if self.max_bins == "auto" else self.max_bins
        self._store = PairStore(self.n_cells, min(limit or _UNLIMITED, _UNLIMITED))

    def add(self, block: Block, undo: Undo) -> None:
        truth, pred = block.rows.truth, block.rows.pred
        cells = block.column_cells() if truth.ndim == 2 else block.slots
        self._store.add(cells, block.elements(truth), block.elements(pred), block.weights, undo)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        self._store.merge(other._store, *column_moves(sources, targets, self.schema.width), undo)

    @property
    def slot_bytes(self) -> int:
        return 8 * self.schema.width

    def fold_bytes(self, schema: Schema) -> int:
        """Return more than its memory: a fold has few pairs, but each replicate takes time."""
        return 256 * schema.width

    def slot_weights(self) -> Floats:
        pairs, grids = self.table()
        weights = totals_by(pairs.cells, pairs.weights, self.n_cells)
        for cell, grid in grids.items():
            weights[cell] = grid.weights.sum()
        return np.asarray(weights.reshape(-1, self.schema.width).sum(axis=1))

    def digest(self) -> Floats:
        pairs, grids = self.table()
        # Each pair and each square has an arbitrary factor, so weight that moves changes the sums.
        marks = 1 + pair_hashes.run(pairs.x, pairs.y) / 2.0**64
        sums = np.zeros((self.n_cells, 2))
        sums[:, 0] = totals_by(pairs.cells, marks * pairs.weights, self.n_cells)
        for cell, grid in grids.items():
            sums[cell, 1] = grid.weights.ravel() @ (2 + np.sin(np.arange(grid.weights.size)))
        return sums.reshape(self.n_slots, -1)

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        pairs, by_cell = self.table()
        grids = [by_cell[cell] for cell in sorted(by_cell)]
        axes = [axis for grid in grids for axis in (grid.x, grid.y)]
        return {
            "sizes": np.diff(pairs.starts(n_slots * self.schema.width)),
            "truth": pairs.x,
            "pred": pairs.y,
            "weights": pairs.weights,
            "grid_cells": np.array(sorted(by_cell), np.int64),
            "axis_levels": np.array([axis.level for axis in axes], np.int64),
            "axis_sizes": np.array([len(axis.low) for axis in axes], np.int64),
            "axis_lows": np.concatenate([NO_FLOATS, *(axis.low for axis in axes)]),
            "axis_highs": np.concatenate([NO_FLOATS, *(axis.high for axis in axes)]),
            "grid_weights": np.concatenate([NO_FLOATS, *(grid.weights.ravel() for grid in grids)]),
        }

    def load(self, read: ReadArray, n_slots: int) -> None:
        n_cells, limits = n_slots * self.schema.width, self._store
        pairs = _read_pairs(read, n_cells, limits.max_pairs)
        grids = _read_grids(read, n_cells, limits.bins_per_axis)
        for cell, grid in grids.items():
            sample = pairs.of_cell(cell)
            require_intact(
                len(sample.x) == limits.sample_size and _is_counted(sample, grid), _BAD_GRID
            )
        self._store = PairStore(n_cells, limits.max_pairs, Table(pairs, grids))


def _read_pairs(read: ReadArray, n_cells: int, max_pairs: int) -> Pairs:
    sizes, weights = read("sizes", np.int64, (n_cells,)), read("weights", np.float64, (None,))
    x, y = (read(name, np.float64, weights.shape) for name in ("truth", "pred"))
    require_intact(
        ((sizes >= 0) & (sizes <= min(max_pairs, len(weights)))).all()
        and sizes.sum() == len(weights)
        and all(np.isfinite(column).all() for column in (x, y, weights))
        and (weights > 0).all(),
        _BAD_PAIRS,
    )
    cells = cells_of_runs(starts_of_sizes(sizes))
    is_ascending = (x[1:] > x[:-1]) | ((x[1:] == x[:-1]) & (y[1:] > y[:-1]))
    require_intact((is_ascending | (cells[1:] != cells[:-1])).all(), _BAD_PAIRS)
    return Pairs(cells, x + 0.0, y + 0.0, weights)


def _read_grids(read: ReadArray, n_cells: int, bins_per_axis: int) -> dict[int, Grid]:
    cells = read("grid_cells", np.int64, (None,))
    levels = read("axis_levels", np.int64, (2 * len(cells),))
    sizes = read("axis_sizes", np.int64, levels.shape)
    low = read("axis_lows", np.float64, (None,))
    high = read("axis_highs", np.float64, low.shape)
    weights = read("grid_weights", np.float64, (None,))
    require_intact(
        ((cells >= 0) & (cells < n_cells)).all()
        and (cells[1:] > cells[:-1]).all()
        and ((sizes > 0) & (sizes <= len(low))).all()
        and sizes.sum() == len(low)
        and sizes[::2] @ sizes[1::2] == len(weights)
        and (np.isfinite(weights) & (weights >= 0)).all(),
        _BAD_GRID,
    )
    lows, highs = (np.split(ends + 0.0, np.cumsum(sizes))[:-1] for ends in (low, high))
    axes = list(map(Axis, lows, highs, levels.tolist()))
    require_intact(all(axis.is_sound(bins_per_axis) for axis in axes), _BAD_GRID)
    flat_grids = np.split(weights, np.cumsum(sizes[::2] * sizes[1::2]))[:-1]
    grids = {}
    for cell, x, y, flat in zip(cells.tolist(), axes[::2], axes[1::2], flat_grids, strict=True):
        squares = flat.reshape(len(x.low), len(y.low))
        require_intact(squares.any(axis=0).all() and squares.any(axis=1).all(), _BAD_GRID)
        grids[cell] = Grid(x, y, squares)
    return grids


def _is_counted(sample: Pairs, grid: Grid) -> bool:
    """Return whether each pair of the sample lies where the grid has at least its weight."""
    x_bins, y_bins = grid.x.bins_of(sample.x), grid.y.bins_of(sample.y)
    has_room = sample.weights * (1 - 1e-6) <= grid.weights[x_bins, y_bins]
    return bool(((x_bins >= 0) & (y_bins >= 0) & has_room).all())
