"""Reads the arguments that say where a batch's rows belong: `groups`, `units` and `per`."""

import numpy as np

from ..errors import SPLIT_ITEM, InputError, Remedy
from ..inputs.batch import Batch, typed_column
from ..inputs.column import Column, TypedColumn
from ..inputs.constraints import Constraint
from ..inputs.keys import key_numbers
from ..inputs.selection import Selection
from ..kernels.arrays import Bools, Ints
from .axes import Axes
from .usage import StreamUsage

_ID = Constraint("missing values", ("Give every row its id.",))


def usage_of(
    batch: Batch, axes: Axes, has_rows: bool, latest_step: int | None, has_zone: bool | None
) -> StreamUsage:
    """Return what this batch shows of how the stream is used."""
    group_names = None
    if has_rows and axes.max_groups is not None:
        group_names = _group_names(batch)
    return StreamUsage(
        group_names=group_names,
        steps_given=None if latest_step is None else _has_steps(batch),
        units_given=batch.has("units") if has_rows and axes.has_folds else None,
        latest_step=latest_step,
        times_have_zone=has_zone,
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
    return kept_keys(selection, typed_column(column, "groups"), "groups")


def read_ids(selection: Selection, argument: str) -> Ints:
    """Return a number for each kept sample's id, which is the same on every worker."""
    ids = kept_keys(selection, selection.batch.typed(argument), argument)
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


def kept_keys(selection: Selection, column: TypedColumn, argument: str) -> Column:
    """Return each kept sample's key. One that a masked array hides is a null."""
    keys = selection.spread(column, argument)
    kept = Column(selection.take(keys.values), keys.names)
    null_marks = [selection.take(marks) for marks in (keys.null, keys.masked) if marks is not None]
    if any(marks.any() for marks in null_marks):
        kept.null = np.logical_or.reduce(null_marks)
    return kept
