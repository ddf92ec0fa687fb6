"""The sums behind pass@k, for problems that arrive whole and for those that `per` names."""

import attrs

from .base import Block
from .sums import MeanOf
from .undo import Undo


class MeanOfWholeProblems(MeanOf):
    """The mean of the values of problems that arrive whole. It leaves others to `OpenItems`."""

    def add(self, block: Block, undo: Undo) -> None:
        if not block.rows.selection.batch.has("per"):
            super().add(block, undo)


class Passes(MeanOf):
    """Its `total` is how many attempts passed, whatever their weights."""

    def add(self, block: Block, undo: Undo) -> None:
        unweighted = attrs.evolve(block.rows, weight=None)
        super().add(Block(unweighted, block.slots, block.n_slots), undo)
