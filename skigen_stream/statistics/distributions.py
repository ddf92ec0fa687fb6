"""Statistics of one column whose missing values are marked in `pred`."""

import numpy as np

from ..errors import require_intact
from ..kernels.arrays import Floats
from .base import Block, ReadArray
from .counts import Tally
from .histogram import ScoreHistogram
from .sums import Sums
from .undo import Undo


class MissingValues(Sums):
    """The weight and the number of the rows whose value is missing."""

    kind = "missing_values"

    @property
    def weight(self) -> Floats:
        return self.field(0)

    @property
    def count(self) -> Floats:
        return self.field(1)

    def slot_shape(self) -> tuple[int, ...]:
        return (2,)

    def add(self, block: Block, undo: Undo) -> None:
        if block.rows.pred.any():
            missing = block.only(block.rows.pred)
            ones = np.ones(len(missing.rows.pred))
            weights = ones if missing.weights is None else missing.weights
            cells = missing.cells(np.zeros(len(ones), np.int64), 1)
            self.add_fields(cells, [weights, ones], None, undo)

    def load(self, read: ReadArray, n_slots: int) -> None:
        super().load(read, n_slots)
        are_sound = np.isfinite(self.sums).all() and (self.sums.sum(axis=-1) >= 0).all()
        require_intact(are_sound, "its count of missing values is impossible")


class ValueHistogram(ScoreHistogram):
    """A histogram of the values that are not missing. `of` must be "truth"."""

    def add(self, block: Block, undo: Undo) -> None:
        present = _without_missing(block)
        if len(present.rows.truth):
            super().add(present, undo)


class CategoryCounts(Tally):
    """How often each value of the vocabulary has come."""

    kind = "category_counts"
    has_class_axis = True

    def slot_shape(self) -> tuple[int, ...]:
        return (self.schema.room,)

    def n_class_axes(self) -> int:
        return 1

    def add(self, block: Block, undo: Undo) -> None:
        present = _without_missing(block)
        if len(present.rows.truth):
            self.tally(present.cells(present.rows.truth, self.schema.room), present.weights, undo)


def _without_missing(block: Block) -> Block:
    is_missing = block.rows.pred
    return block.only(~is_missing) if is_missing.any() else block
