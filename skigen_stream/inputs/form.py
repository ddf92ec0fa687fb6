"""How a reader reads a batch, as far as its shapes decide."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Bools, Ints
from .column import Column, Shape, TypedColumn, end_to_end
from .ragged import Ragged


class ListLayout:
    """Lays ragged lists out end to end, as one vector of elements.

    An empty list gets one filler element, so that its row is still seen.
    """

    def __init__(self, lengths: Ints, first_row: int) -> None:
        self.lengths, self._first_row = lengths, first_row
        n_elements = np.maximum(lengths, 1)
        # For each element: its row, its position in that row, and whether it is a filler.
        self.rows: Ints = np.arange(len(lengths)).repeat(n_elements)
        row_starts = n_elements.cumsum() - n_elements
        self.positions: Ints = np.arange(len(self.rows)) - row_starts[self.rows]
        self.is_filler: Bools = (lengths == 0)[self.rows]

    @property
    def padded_shape(self) -> Shape:
        """Return the shape that the lists would have as a matrix."""
        return len(self.lengths), max(int(self.lengths.max()), 1)

    def lay_out(self, column: TypedColumn, argument: str, filler: float = 1) -> Column:
        """Return a value for each element, from lists, a padded matrix, or one value a row."""
        if isinstance(column, Ragged):
            self._require_our_lengths(column, argument)
            return self._with_fillers(column.values, filler)
        dense, n_rows = column.dense(argument), len(self.lengths)
        if dense.shape == self.padded_shape:
            return dense.take((self.rows, self.positions))
        if dense.shape in ((n_rows,), (n_rows, 1)):
            return dense.reshape((n_rows,)).take(self.rows)
        raise InputError(
            f"{argument} has shape {dense.shape}. Give it one value a row, or a list for each of "
            f"the {n_rows} rows."
        )

    def _require_our_lengths(self, lists: Ragged, argument: str) -> None:
        if len(lists.lengths) != len(self.lengths):
            raise InputError(
                f"{argument} has {len(lists.lengths)} lists for {len(self.lengths)} lists of "
                "scores."
            )
        if len(lists.values.shape) > 1:
            raise InputError(f"{argument} has lists within its lists. Pass (queries, items).")
        differing = np.flatnonzero(lists.lengths != self.lengths)
        if len(differing):
            row = differing[0]
            raise InputError(
                f"At row {self._first_row + row}, {argument} has {lists.lengths[row]} items beside "
                f"{self.lengths[row]} scores. Give each row a list, with one value for each item."
            )

    def _with_fillers(self, values: Column, filler: float) -> Column:
        if not self.is_filler.any():
            return values
        with_filler_last = end_to_end([values, Column(np.array([filler]))])
        sources = np.cumsum(~self.is_filler) - 1
        return with_filler_last.take(np.where(self.is_filler, -1, sources))


class LabelAxis(NamedTuple):
    """The axis that has a label at each index, as overlapping masks do. It is read as the last."""

    axis: int  # Never negative.
    shape: Shape  # Of the truth, as the caller gave it.

    @property
    def sample_shape(self) -> Shape:
        return self.shape[: self.axis] + self.shape[self.axis + 1 :]

    @property
    def is_last(self) -> bool:
        return self.axis == len(self.shape) - 1

    def broadcastable(self, shape: Shape) -> Shape | None:
        """Return how to reshape one value a row, a sample or an element, to fit the given truth.

        Return None for a shape that is none of these.
        """
        if shape == self.shape:
            return shape
        samples = self.sample_shape
        by_sample = (*samples[: self.axis], 1, *samples[self.axis :])
        if shape in (samples, by_sample):
            return by_sample
        if shape in ((samples[0],), (samples[0], 1)):
            by_row = [samples[0]] + [1] * (len(samples) - 1)
            by_row.insert(self.axis, 1)
            return tuple(by_row)
        return None


class Form(NamedTuple):
    """What is a sample, and where the predictions and their classes are."""

    argument: str  # The one that holds the predictions.
    shape: Shape  # Of the truth's elements.
    has_columns: bool  # Whether a sample is a row of outputs or labels, and not one element.
    class_axis: int | None = None  # Of the predictions, if they have one more axis than the truth.
    n_classes: int = 0  # The length of that axis, if it is two or more.
    truth_name: str = "y_true"  # What errors call the first argument.
    lists: ListLayout | None = None  # If the elements are those of ragged lists.
    label_axis: LabelAxis | None = None  # If set, `shape` has that axis last.

    @property
    def may_be_one_hot(self) -> bool:
        """Return whether the truth has columns that were not declared to be separate labels."""
        return self.has_columns and self.label_axis is None

    def broadcastable(self, shape: Shape) -> Shape | None:
        """Return how to reshape one value a row, or one an element, to broadcast against the truth.

        Return None for a shape that is neither.
        """
        if shape in (self.shape, (*self.shape, 1)) or (*shape, 1) == self.shape:
            return self.shape
        n_rows = self.shape[0]
        if shape in ((n_rows,), (n_rows, 1)):
            return (n_rows,) + (1,) * (len(self.shape) - 1)
        return None


def squeezed(shape: Shape) -> Shape:
    """Drop a last axis of length 1, since a single column is a vector."""
    return shape[:-1] if len(shape) > 1 and shape[-1] == 1 else shape
