"""Reads the arguments of an update that say where its rows belong."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import SPLIT_ITEM, InputError, Remedy
from ..inputs.batch import Batch, EachUpdate
from ..inputs.containers import is_sliceable, library_of, to_column
from ..inputs.keys import key_numbers, normalised, read_keys
from ..inputs.ranges import Range
from ..inputs.selection import Selection
from ..kernels.arrays import Array, Ints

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


def read_ids(selection: Selection, argument: str) -> Ints:
    """A number for each kept sample's id: the same on every worker."""
    ids = read_keys(getattr(selection.batch, argument), selection, argument)
    if (missing := ids.missing()) is not None:
        remedy = "Give every row its id."
        selection.refuse(missing, argument, "missing values", ids.objects(), remedy)
    return key_numbers(ids)


def whole_items(selection: Selection, units: Array | None) -> Ints:
    """Each kept sample's index along the first axis."""
    size = math.prod(selection.shape[1:])
    if len(selection.shape) < 2:
        padded = "Lists of one entry need a second, which mask can drop."
        raise InputError("Each row would be an item of its own.", Remedy.PER, padded)
    source = selection.source
    items = np.arange(selection.shape[0]).repeat(size) if source is None else source // size
    if units is not None and ((units[1:] != units[:-1]) & (items[1:] == items[:-1])).any():
        raise InputError(SPLIT_ITEM)
    return items
