"""Compensated sums. A running sum is a pair: its value, and what rounding has dropped."""

from typing import TypeVar

import numpy as np

from .arrays import NO_FLOATS, Floats, Ints
from .backend import Kernel
from .runs import run_dots, run_sums, sorted_runs

Addend = TypeVar("Addend", float, Floats)


def two_sum(a: Addend, b: Addend) -> tuple[Addend, Addend]:
    """Return `a + b` rounded, and the exact rounding error. They may be floats or arrays."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def add_to_cells(sums: Floats, cells: Ints, values: Floats) -> None:
    """Add to the running sums of distinct cells."""
    pairs = sums[cells]
    pairs[..., 0], dropped = two_sum(pairs[..., 0], values)
    pairs[..., 1] += dropped
    sums[cells] = pairs


@Kernel
def add_at(sums: Floats, cells: Ints, values: Floats) -> None:
    """Add each value to the running sum of its cell."""
    order, starts, distinct = sorted_runs(cells, len(sums))
    add_to_cells(sums, distinct, run_sums(values[order], starts))


@Kernel
def add_errors(
    sums: Floats, truth: Floats, pred: Floats, weight: Floats, starts: Ints, cells: Ints
) -> None:
    """Add each run's count, weight, absolute error and squared error to its cell."""
    error = truth - pred
    np.abs(error, out=error)
    weighted = error * weight if len(weight) else error
    totals = np.empty((len(cells), 4))
    totals[:, 0] = starts[1:] - starts[:-1]
    totals[:, 1] = run_sums(weight, starts) if len(weight) else totals[:, 0]
    totals[:, 2] = run_sums(weighted, starts)
    totals[:, 3] = run_dots(weighted, error, starts)
    add_to_cells(sums, cells, totals)


@Kernel
def add_errors_within(sums: Floats, truth: Floats, pred: Floats, limit: float) -> bool:
    """Add errors to the only cell if sums of squares prove all values within `limit`.

    Memory is the cost of a range check, so this one is nearly free. It returns False, and changes
    nothing, where it has no proof, which may be for good rows too.
    """
    starts, trial = np.array([0, len(truth)]), sums.copy()
    with np.errstate(all="ignore"):
        add_errors.plain(trial, truth, pred, NO_FLOATS, starts, starts[:1])
        return keep_if_within(sums, trial, run_dots(truth, truth, starts)[0], limit)


def keep_if_within(sums: Floats, trial: Floats, truth_squared: float, limit: float) -> bool:
    """Copy `trial` into `sums` if its squares show that no value passed `limit`, and say so."""
    is_within = truth_squared + trial[0, 3, 0] <= (limit / 2) ** 2
    if is_within:
        sums[:] = trial
    return bool(is_within)
