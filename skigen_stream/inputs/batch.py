"""The arguments of one update, converted once however many readers look at them."""

from collections.abc import Collection, Iterator
from typing import Any

import attrs
import numpy as np

from ..arrays import ArrayLike
from ..errors import InputError
from .class_scores import ClassScores, ReducedScores
from .column import Column
from .convert import element_count, is_sliceable, take_rows, to_column

# A batch of more than WHOLE_BLOCKS blocks is read block by block, which bounds scratch memory.
BLOCK_SAMPLES = 2**17
BLOCK_SCORES = 2**19
WHOLE_BLOCKS = 2
MAX_WHOLE_SAMPLES = WHOLE_BLOCKS * BLOCK_SAMPLES

SCORED = ("y_true", "y_pred", "y_score")
ARGUMENTS = (*SCORED, "sample_weight", "mask", "groups", "step", "units")


@attrs.define(eq=False)
class Batch:
    y_true: ArrayLike
    y_pred: ArrayLike = None
    y_score: ArrayLike = None
    sample_weight: ArrayLike = None
    mask: ArrayLike = None
    groups: ArrayLike = None
    step: ArrayLike = None
    units: ArrayLike = None
    first_row: int = 0
    _converted: dict[Any, Any] = attrs.field(init=False, factory=dict)

    def column(self, argument: str) -> Column:
        column: Column | None = self._converted.get(argument)
        if column is None:
            data = getattr(self, argument)
            if data is None:
                raise InputError(f"{argument} is missing. Pass it to update().")
            column = self._converted[argument] = to_column(data, argument)
        return column

    def class_scores(self, argument: str, axis: int) -> ClassScores:
        if isinstance(given := getattr(self, argument), ReducedScores):
            return given
        if (argument, axis) not in self._converted:
            self._converted[argument, axis] = ClassScores.of(self.column(argument), axis, argument)
        scores: ClassScores = self._converted[argument, axis]
        return scores

    def n_blocks(self, class_axes: Collection[int | None]) -> int:
        """How many blocks it should be read in."""
        truth, pred = self.y_true, self.y_pred
        if type(truth) is type(pred) is np.ndarray and self.y_score is None:
            samples, scores = truth.size, pred.size
        else:
            samples, *others = (element_count(getattr(self, name), name) for name in SCORED)
            scores = max(others)
        if samples <= WHOLE_BLOCKS * BLOCK_SAMPLES and scores <= WHOLE_BLOCKS * BLOCK_SCORES:
            return 1
        first_axes = {0, *(-len(getattr(own, "shape", ())) for own in (pred, self.y_score))}
        if first_axes.intersection(class_axes):  # Blocks would cut through the classes.
            return 1
        n_rows = len(truth) if is_sliceable(truth) else 1
        for name in ARGUMENTS:
            given = getattr(self, name)
            for data in given.values() if isinstance(given, dict) else [given]:
                if is_sliceable(data) and len(data) != n_rows:
                    raise InputError(
                        f"y_true has {n_rows} rows and {name} has {len(data)}. "
                        "Pass the same rows in both, along the first axis."
                    )
        return min(n_rows, max(-(-samples // BLOCK_SAMPLES), -(-scores // BLOCK_SCORES)))

    def blocks(self, wanted: range, n_blocks: int) -> Iterator["Batch"]:
        n_rows = len(self.y_true)
        for block in wanted:
            start, stop = n_rows * block // n_blocks, n_rows * (block + 1) // n_blocks
            parts = {name: take_rows(getattr(self, name), start, stop) for name in ARGUMENTS}
            yield Batch(**parts, first_row=self.first_row + start)
