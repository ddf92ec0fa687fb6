"""A statistic that a user defines."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.arrays import Array, Floats, Ints
from .base import Block, ReadArray, Statistic, column_moves
from .undo import NO_UNDO, Undo


class OwnStatistic(Statistic):
    """A few numbers that stand for some rows of one output. Give `empty`, `of_rows` and `combined`.

    A formula gets them as `values`, an array of (slot, output, number). Attributes that you set
    in `__init__` are its parameters: they must be hashable, and equal ones share one statistic.
    """

    kind = "own"
    empty: tuple[float, ...]

    def of_rows(self, y_true: Floats, y_pred: Floats, weight: Floats) -> ArrayLike:
        """Return the numbers that stand for one or more rows. It must not raise."""
        raise NotImplementedError

    def combined(self, first: Floats, second: Floats) -> ArrayLike:
        """Return the numbers of two sets of rows together, from those of each."""
        raise NotImplementedError

    def _identity(self) -> tuple[object, ...]:
        """Return the class and its parameters, by which two declarations are equal."""
        contents = "schema", "n_slots", "values"
        parameters = [
            (name, value) for name, value in self.__dict__.items() if name not in contents
        ]
        return type(self), *parameters

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OwnStatistic) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def allocate(self) -> None:
        self.values: Floats = np.empty((self.n_slots, self.schema.width, len(self.empty)))
        self.values[...] = self.empty

    def _combine(self, cells: Ints, parts: Floats, undo: Undo) -> None:
        """Combine each row of `parts` with the numbers in its cell."""
        flat = self.values.reshape(-1, len(self.empty))
        undo.keep_entries(flat, cells)
        for cell, part in zip(cells.tolist(), parts, strict=True):
            is_first = np.array_equal(flat[cell], self.empty)
            flat[cell] = part if is_first else self.combined(flat[cell].copy(), part)

    def add(self, block: Block, undo: Undo) -> None:
        runs = block.runs
        weight = runs.weight if len(runs.weight) else np.ones(len(runs.truth))
        columns = np.array([runs.truth, runs.pred, weight])
        parts = [self.of_rows(*run) for run in np.split(columns, runs.starts[1:-1], axis=1)]
        self._combine(runs.cells, np.array(parts, np.float64), undo)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        sources, targets = column_moves(sources, targets, self.schema.width)
        parts = other.values.reshape(-1, len(self.empty))[sources]
        is_filled = (parts != self.empty).any(axis=1)
        self._combine(targets[is_filled], parts[is_filled], undo)

    def digest(self) -> Floats:
        return self.values.reshape(self.n_slots, -1)

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        return {"values": self.values[:n_slots]}

    def load(self, read: ReadArray, n_slots: int) -> None:
        self.values = read("values", np.float64, (n_slots, *self.values.shape[1:]))
