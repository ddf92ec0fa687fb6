"""The names of the arguments of `update`, and what they hold once they are converted."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from ..kernels.arrays import Array, ArrayLike
from .column import TypedColumn

SCORED = ("y_true", "y_pred", "y_score")
ARGUMENTS = (*SCORED, "sample_weight", "mask", "groups", "step", "units", "per", "scale")

# An array of numbers stands for itself. An int is a single step or time. A dict has an entry for
# each head, model or column of groups, and only there is an argument ever None.
Converted: TypeAlias = "Array | TypedColumn | int | dict[str, Converted] | None"
Columns: TypeAlias = dict[str, Converted]


class SplitTable(dict[str, Converted]):
    """The columns of a table whose headers are the names of heads or models."""


def named_arguments(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike,
    mask: ArrayLike,
    groups: ArrayLike,
    step: ArrayLike,
    units: ArrayLike,
    per: ArrayLike,
    scale: ArrayLike,
) -> dict[str, ArrayLike]:
    """Return the arguments that were given, by name. A loop would slow a small batch by a fifth."""
    arguments = {"y_true": y_true}
    if y_pred is not None:
        arguments["y_pred"] = y_pred
    if y_score is not None:
        arguments["y_score"] = y_score
    if sample_weight is not None:
        arguments["sample_weight"] = sample_weight
    if mask is not None:
        arguments["mask"] = mask
    if groups is not None:
        arguments["groups"] = groups
    if step is not None:
        arguments["step"] = step
    if units is not None:
        arguments["units"] = units
    if per is not None:
        arguments["per"] = per
    if scale is not None:
        arguments["scale"] = scale
    return arguments


def leaves_of(argument: Any) -> Iterator[Any]:
    """Yield the argument itself, or all that its dicts hold. It may be converted or not."""
    if isinstance(argument, Mapping):
        for part in argument.values():
            yield from leaves_of(part)
    elif argument is not None:
        yield argument


def count_values(argument: Converted) -> int:
    """Return how many values the host holds of a converted argument, or will hold."""
    if isinstance(argument, (np.ndarray, TypedColumn)):
        return argument.size
    if isinstance(argument, dict):
        return sum(map(count_values, argument.values()))
    return 0
