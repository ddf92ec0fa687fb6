"""Reads `step`: whole numbers, or times, each of which falls into a step of fixed length."""

import math
from typing import NamedTuple

import numpy as np

from ..errors import InputError, Remedy
from ..inputs.batch import Batch
from ..inputs.column import Column
from ..inputs.constraints import Constraint
from ..inputs.selection import Selection
from ..inputs.times import Instant, Times, shown_ticks, steps_of, valid_ticks
from ..kernels.arrays import Ints
from .late_rows import Runs
from .row_keys import kept_keys

_STEP = Constraint(
    "unusable values", (Remedy.WHOLE_STEPS,), -(2.0**63), math.nextafter(2.0**63, 0), True
)


class Steps(NamedTuple):
    """The steps of one batch."""

    by_sample: Ints | None  # None if it has no kept samples.
    # The first and the last that it speaks of, even without a kept sample.
    earliest: int | None
    latest: int | None
    has_zone: bool | None = None  # None unless they come from times.
    by_update: Ints | None = None  # Where a queue has joined updates that had one step each.


NO_STEPS = Steps(None, None, None)


def read_steps(
    batch: Batch, selection: Selection | None, every: int | None, next_default_step: int
) -> Steps:
    """Read the steps of the kept samples.

    Args:
        batch: if it has no `step`, each of its updates takes the next default one.
        selection: its kept samples, if there are any.
        every: the microseconds in a step, if the window is one of time.
        next_default_step: that of its first update.
    """
    step = batch.arguments.get("step")
    if step is None and batch.joined is not None:
        return _of_joined_updates(batch, selection, every, next_default_step)
    if step is None and every is not None:
        raise InputError("step is missing. Pass the batch's time, or each row's: step=times.")
    if step is None or isinstance(step, int):
        single, has_zone = next_default_step if step is None else step, None
        if isinstance(step, Instant) and every is not None:
            single, has_zone = step // every, step.has_zone
        by_sample = None if selection is None else np.full(selection.n_samples, single)
        return Steps(by_sample, single, single, has_zone)

    column = batch.typed("step")
    if selection is None:
        return NO_STEPS
    keys = kept_keys(selection, column, "step")
    if every is None:
        by_sample = _whole_steps(selection, keys)
        return Steps(by_sample, int(by_sample.min()), int(by_sample.max()))
    if not isinstance(column, Times):
        raise InputError("step has numbers, and this is a window of time.", Remedy.TIMESTAMPS)
    return _steps_of_times(selection, keys.values, column, every)


def _of_joined_updates(
    batch: Batch, selection: Selection | None, every: int | None, next_default_step: int
) -> Steps:
    assert batch.joined is not None
    sizes, given, has_zone = np.diff(batch.joined.ends), batch.joined.steps, None
    if given is None:
        by_update = next_default_step + np.arange(len(sizes))
    elif isinstance(given, Times):
        assert every is not None
        by_update, has_zone = steps_of(given.ticks, given.clock, every), given.clock.has_zone
    else:
        by_update = given
    by_sample = None if selection is None else by_update.repeat(sizes)[selection.rows_of_samples()]
    return Steps(by_sample, int(by_update.min()), int(by_update.max()), has_zone, by_update)


def _whole_steps(selection: Selection, steps: Column) -> Ints:
    if steps.names is not None:
        selection.require_all_to_pass(
            "step", _STEP, np.zeros(selection.n_samples, bool), steps.objects()
        )
    if steps.null is not None or steps.values.dtype.kind != "i":
        is_whole = _STEP.is_in_range(steps.filled().astype(np.float64))
        selection.require_all_to_pass("step", _STEP, is_whole, steps.objects())
    return np.ascontiguousarray(steps.values, np.int64)


def _steps_of_times(selection: Selection, ticks: Ints, times: Times, every: int) -> Steps:
    clock, valid = times.clock, valid_ticks(times.clock)
    ends = np.array([ticks.min(), ticks.max()])
    selection.note_checked("step", (valid,))
    if not valid.is_in_range(ends).all():
        shown = shown_ticks(ticks, clock)
        selection.require_all_to_pass("step", valid, valid.is_in_range(ticks), shown)
    earliest, latest = steps_of(ends, clock, every).tolist()
    return Steps(steps_of(ticks, clock, every), earliest, latest, clock.has_zone)


def runs_of(batch: Batch, selection: Selection | None, steps: Steps) -> Runs:
    """Return the kept samples' steps as runs, in the order in which they came."""
    continues_update = batch.position.first_row > 0
    sizes = np.array([0 if selection is None else selection.n_samples])  # Of each update.
    if batch.joined is not None:
        ends = np.array(batch.joined.ends) - batch.joined.ends[0]
        rows = np.empty(0, int) if selection is None else selection.rows_of_samples()
        sizes = np.diff(rows.searchsorted(ends))
    if steps.by_update is not None:
        return Runs(steps.by_update, sizes, continues_update)
    if steps.by_sample is None:
        return Runs(np.array([steps.latest]), sizes, continues_update)
    is_start = np.ones(len(steps.by_sample) + 1, bool)
    is_start[1:-1] = steps.by_sample[1:] != steps.by_sample[:-1]
    is_start[sizes.cumsum()] = True
    starts = np.flatnonzero(is_start)
    return Runs(steps.by_sample[starts[:-1]], np.diff(starts), continues_update)
