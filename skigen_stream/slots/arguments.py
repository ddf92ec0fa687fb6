"""Reads the `groups` and `step` arguments of an update."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError
from ..inputs.batch import Batch, EachUpdate
from ..inputs.convert import is_sliceable, library_of, to_column
from ..inputs.ranges import Range
from ..inputs.selection import Selection
from ..kernels.arrays import Ints
from .group_keys import normalised, read_keys

MAX_STEP = 2**63 - 1

# Values that none of these arguments refuses.
SAFE_KEYS = Range(has_word=lambda word: True)
SAFE_STEPS = Range(-(2.0**53), 2.0**53, is_whole=True)


def group_columns(groups: Any) -> dict[Any, Any]:
    if groups is None:
        raise InputError("groups is missing. Pass each row's key: update(..., groups=keys).")
    if library_of(groups) in ("pandas", "polars", "pyarrow") and hasattr(groups, "columns"):
        groups = {name: groups[name] for name in getattr(groups, "column_names", groups.columns)}
    if not isinstance(groups, Mapping):
        return {None: groups}
    if not groups or not all(isinstance(name, str) for name in groups):
        raise InputError("groups as a dict needs at least one column, and strings for names.")
    return dict(groups)


def read_steps(
    batch: Batch, selection: Selection | None, default: int
) -> tuple[Ints | None, int | None]:
    """The step of each kept sample, and the latest that the batch speaks of."""
    if batch.update_ends is not None and (batch.step is None or type(batch.step) is EachUpdate):
        sizes = np.diff(batch.update_ends, prepend=0)
        single = default + np.arange(len(sizes)) if batch.step is None else batch.step.values
        kept = None if selection is None else read_keys(single.repeat(sizes), selection, "step")
        return None if kept is None else kept.values, int(single.max())
    given = default if batch.step is None else batch.step
    remedy = "Steps are whole numbers: number the hours or days, for example."
    if not is_sliceable(given):
        step = given if type(given) is int else normalised(to_column(given, "step").objects()[0])
        if type(step) is not int or abs(step) > MAX_STEP:
            raise InputError(f"step is {given!r:.80}. {remedy}")
        return None if selection is None else np.full(selection.n_samples, step), step
    if selection is None:
        return None, None
    steps = read_keys(given, selection, "step")
    if steps.names is not None or steps.null is not None or steps.values.dtype.kind != "i":
        with np.errstate(invalid="ignore"):
            odd = (
                np.ones(len(steps.values), bool)
                if steps.names is not None
                else (steps.filled() != steps.values.astype(np.int64))
            )
        selection.refuse(odd, "step", "unusable values", steps.objects(), remedy)
    return np.ascontiguousarray(steps.values, np.int64), int(steps.values.max())
