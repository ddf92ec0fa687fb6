"""Rules for the values of an argument, as data.

A reader states each rule once, by checking a batch against it. The check refuses the batch if the
rule is broken, and notes the rule in a `CheckLog`. The queue admits later batches by those notes.
"""

import math
from collections.abc import Callable, Container, Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ..errors import Remedy, Sentence
from ..kernels.arrays import Array, Bools
from .arguments import Converted

if TYPE_CHECKING:
    from torch import Tensor

Values = TypeVar("Values", Array, "Tensor")

LARGEST_FLOAT = float(np.finfo(np.float64).max)

# Squares and products of larger numbers would leave the range of float64.
MAX_MAGNITUDE = 1e140


class Constraint(NamedTuple):
    """Numbers must lie from `lowest` to `highest`. NaN never does, and text passes only by `words`.

    A refusal reads "y_pred has {problem} (0.7 at row 4). {remedy}".
    """

    problem: str
    remedy: tuple[Sentence, ...]
    lowest: float = -math.inf
    highest: float = math.inf
    whole: bool = False  # Whether they must be whole numbers, too.
    # What else they must pass. From an array of rows, it marks the elements or samples that do.
    test: Callable[[Array], Bools] | None = None
    words: Container[str] = ()

    @property
    def has_range(self) -> bool:
        """Return False if it is only a `test`."""
        return (
            self.test is None or self.whole or (self.lowest, self.highest) != (-math.inf, math.inf)
        )

    def is_in_range(self, values: Values) -> Values:
        """Mark the floats that meet `lowest`, `highest` and `whole`, in NumPy or in PyTorch."""
        is_inside = (values >= self.lowest) & (values <= self.highest)
        if self.whole:
            is_inside &= values == values.round()
        return is_inside


Constraints: TypeAlias = tuple[Constraint, ...]

NOT_MISSING = Constraint("missing values", (Remedy.MEND_OR_MASK,))
FINITE = Constraint("infinite values", (Remedy.MEND_OR_MASK,), -LARGEST_FLOAT, LARGEST_FLOAT)
_NOT_HUGE = Constraint(
    "values too large",
    (f"Rescale it: the limit is {MAX_MAGNITUDE:g}.",),
    -MAX_MAGNITUDE,
    MAX_MAGNITUDE,
)

SCORES: Constraints = (FINITE,)
NUMBERS: Constraints = (FINITE, _NOT_HUGE)


def not_negative(*remedy: Sentence) -> Constraint:
    return Constraint("negative values", remedy, lowest=0)


def zero_or_one(*remedy: Sentence) -> Constraint:
    return Constraint("values other than 0 and 1", remedy, 0, 1, whole=True)


def above(floor: float) -> float:
    """Return the lowest float above the floor, for a limit that excludes the floor itself."""
    return math.nextafter(floor, math.inf)


WEIGHTS: Constraints = (*NUMBERS, not_negative("Weights must be 0 or more."))


def common_range(constraints: Iterable[Constraint]) -> tuple[float, float]:
    """Return the lowest and the highest number that all the constraints allow."""
    lowest, highest = -math.inf, math.inf
    for constraint in constraints:
        if constraint.lowest > lowest:
            lowest = constraint.lowest
        if constraint.highest < highest:
            highest = constraint.highest
    return lowest, highest


class ArgumentConstraint(NamedTuple):
    """A metric's own rule for `y_true` or `y_pred`, beyond those of its reader."""

    argument: str
    constraint: Constraint


class Check(NamedTuple):
    """A column was found to meet these constraints, wherever it was not `ignored`."""

    column: Converted
    constraints: Constraints
    ignored: int | float | str | None = None


class CheckLog:
    """Every check that a batch has passed. Any other of its form that passes them is valid."""

    def __init__(self) -> None:
        self.checks: list[Check] = []
        self.is_complete = True

    def forbid_queueing(self) -> None:
        """Note that `checks` is not all that could refuse such a batch, so that none may wait."""
        self.is_complete = False
