"""Reads the arguments that say where a batch's rows belong: `groups`, `step`, `units` and `per`."""

import math
from typing import NamedTuple

import numpy as np

from ..errors import SPLIT_ITEM, InputError, Remedy
from ..inputs.batch import Batch, typed_column
from ..inputs.column import Column, TypedColumn
from ..inputs.constraints import Constraint
from ..inputs.keys import STEP_REMEDY, key_numbers
from ..inputs.selection import Selection
from ..kernels.arrays import Bools, Ints
from .axes import Axes
from .usage import StreamUsage

_STEP = Constraint("unusable values", (STEP_REMEDY,), -(2.0**63), math.nextafter(2.0**63, 0), True)
_ID = Constraint("missing values", ("Give every row its id.",))


class Steps(NamedTuple):
    """The steps of one batch."""

    by_sample: Ints | None  # None if it has no kept samples.
    latest: int | None  # The latest that it speaks of, even without a kept sample.


NO_STEPS = Steps(None, None)


def usage_of(batch: Batch, axes: Axes, has_rows: bool, steps: Steps) -> StreamUsage:
    """Return what this batch shows of how the stream is used."""
    group_names = None
    if has_rows and axes.max_groups is not None:
        group_names = _group_names(batch)
    return StreamUsage(
        group_names=group_names,
        steps_given=None if steps.latest is None else _has_steps(batch),
        units_given=batch.has("units") if has_rows and axes.has_folds else None,
        latest_step=steps.latest,
        per_given=batch.has("per") if has_rows and axes.by_item else None,
    )


def _has_steps(batch: Batch) -> bool:
    return batch.has("step") or (batch.joined is not None and batch.joined.steps is not None)


def _group_names(batch: Batch) -> tuple[str, ...]:
    groups = batch.arguments.get("groups")
    if groups is None:
        raise InputError("groups is missing. Pass each row's key: update(..., groups=keys).")
    if not isinstance(groups, dict):
        return ()
    if not groups or not all(isinstance(name, str) for name in groups):
        raise InputError("groups as a dict needs at least one column, and strings for names.")
    return tuple(groups)


def read_groups(selection: Selection, name: str) -> Column:
    """Return each kept sample's key in the column of groups that has this name."""
    groups = selection.batch.arguments["groups"]
    column = groups[name] if isinstance(groups, dict) else groups
    return _kept_keys(selection, typed_column(column, "groups"), "groups")


def read_steps(batch: Batch, selection: Selection | None, next_default_step: int) -> Steps:
    """Read the steps of the kept samples. An update without a step has the next default one."""
    step = batch.arguments.get("step")
    if step is None and batch.joined is not None:
        sizes, by_update = np.diff(batch.joined.ends), batch.joined.steps
        if by_update is None:
            by_update = next_default_step + np.arange(len(sizes))
        by_row = by_update.repeat(sizes)
        by_sample = None if selection is None else by_row[selection.rows_of_samples()]
        return Steps(by_sample, int(by_update.max()))
    if step is None or isinstance(step, int):
        single = next_default_step if step is None else step
        return Steps(None if selection is None else np.full(selection.n_samples, single), single)
    column = batch.typed("step")
    if selection is None:
        return NO_STEPS
    by_sample = _whole_steps(selection, _kept_keys(selection, column, "step"))
    return Steps(by_sample, int(by_sample.max()))


def _whole_steps(selection: Selection, steps: Column) -> Ints:
    if steps.names is not None:
        selection.require_all_to_pass(
            "step", _STEP, np.zeros(selection.n_samples, bool), steps.objects()
        )
    if steps.null is not None or steps.values.dtype.kind != "i":
        is_whole = _STEP.is_in_range(steps.filled().astype(np.float64))
        selection.require_all_to_pass("step", _STEP, is_whole, steps.objects())
    return np.ascontiguousarray(steps.values, np.int64)


def read_ids(selection: Selection, argument: str) -> Ints:
    """Return a number for each kept sample's id, which is the same on every worker."""
    ids = _kept_keys(selection, selection.batch.typed(argument), argument)
    if ids.is_float:
        selection.note_checked(argument, (_ID,))
    if (missing := ids.missing()) is not None:
        selection.require_all_to_pass(argument, _ID, ~missing, ids.objects())
    return key_numbers(ids)


def whole_items(selection: Selection, units: Ints | None) -> Ints:
    """Return each kept sample's item, where each index of the first axis is one whole item."""
    if len(selection.shape) < 2 and selection.form.lists is None:
        padded = "Lists of one entry need a second, which mask can drop."
        raise InputError("Each row would be an item of its own.", Remedy.PER, padded)
    items = selection.rows_of_samples()
    if units is not None and len(selection.batch.typed("units").shape) > 1:
        selection.batch.log.forbid_queueing()
        if differs_within_item(units, items).any():
            raise InputError(SPLIT_ITEM)
    return items


def differs_within_item(values: Ints, items: Ints) -> Bools:
    """Mark each sample but the last if the next is of the same whole item, with another value."""
    return np.asarray((values[1:] != values[:-1]) & (items[1:] == items[:-1]))


def _kept_keys(selection: Selection, column: TypedColumn, argument: str) -> Column:
    """Return each kept sample's key. One that a masked array hides is a null."""
    keys = selection.spread(column, argument)
    kept = Column(selection.take(keys.values), keys.names)
    null_marks = [selection.take(marks) for marks in (keys.null, keys.masked) if marks is not None]
    if any(marks.any() for marks in null_marks):
        kept.null = np.logical_or.reduce(null_marks)
    return kept
