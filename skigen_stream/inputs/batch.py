"""The arguments of one update, converted once however many readers look at them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs

from ..errors import InputError
from ..kernels.arrays import ArrayLike, Ints
from .class_scores import ClassScores, ReducedScores
from .column import Column
from .containers import is_sliceable, length_of, shape_of, take_rows, to_column

SCORED = ("y_true", "y_pred", "y_score")
ARGUMENTS = (*SCORED, "sample_weight", "mask", "groups", "step", "units", "per", "scale")


class EachUpdate(NamedTuple):
    """In a batch that joins several updates: a single value for each of them."""

    values: Ints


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
    per: ArrayLike = None
    scale: ArrayLike = None
    update_ends: list[int] | None = None  # If it joins several updates: the row at which each ends.
    first_row: int = 0  # If it is a block of one update: where it starts,
    n_rows_in_all: int | None = None  # the rows of all blocks,
    ends_update: bool = True  # and whether it is the last.
    converted: dict[Any, Any] = attrs.field(init=False, factory=dict)

    def column(self, argument: str, called: str | None = None) -> Column:
        if argument not in self.converted:
            data = getattr(self, argument)
            if data is None:
                raise InputError(f"{called or argument} is missing. Pass it to update().")
            self.converted[argument] = to_column(data, called or argument)
        return self.converted[argument]  # type: ignore[no-any-return]

    def class_scores(self, argument: str, axis: int) -> ClassScores:
        if isinstance(given := getattr(self, argument), ReducedScores):
            return given
        if (argument, axis) not in self.converted:
            self.converted[argument, axis] = ClassScores.of(self.column(argument), axis, argument)
        scores: ClassScores = self.converted[argument, axis]
        return scores

    def shown(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """A shape as the caller knows it, who passed the whole and not this block."""
        is_cut = self.n_rows_in_all is not None and shape[0] == length_of(self.y_true)
        return (self.n_rows_in_all or 0, *shape[1:]) if is_cut else shape

    def n_rows(self) -> int:
        """Along the first axis, which every argument must share."""
        n_rows = length_of(self.y_true) if is_sliceable(self.y_true) else 1
        for name in ARGUMENTS:
            given = getattr(self, name)
            for data in given.values() if isinstance(given, dict) else [given]:
                if is_sliceable(data) and length_of(data) != n_rows:
                    ours, theirs = shape_of(self.y_true, "y_true"), shape_of(data, name)
                    raise InputError(
                        f"y_true has shape {ours} and {name} has shape {theirs}. Give {name} "
                        f"{n_rows} rows too, along the first axis, as in {(n_rows,)}."
                    )
        return n_rows

    def blocks(self, wanted: range, n_blocks: int, n_rows: int) -> Iterator["Batch"]:
        for block in wanted:
            start, stop = n_rows * block // n_blocks, n_rows * (block + 1) // n_blocks
            parts = {name: take_rows(getattr(self, name), start, stop) for name in ARGUMENTS}
            yield Batch(**parts, first_row=start, n_rows_in_all=n_rows, ends_update=stop == n_rows)
