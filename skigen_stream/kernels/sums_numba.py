"""Numba twins of `sums`."""

from numba.extending import register_jitable

from .arrays import Floats, Ints
from .instructions_numba import use_widest_vectors
from .jit import FLOAT, FLOATS, INTS, VECTORISED, compiled, helper, writes
from .sums import keep_if_within, two_sum

register_jitable(keep_if_within)

# Rows summed without compensation: few enough to keep 1e-13 and to stay in the first cache.
CHUNK = 2048


@compiled(writes(FLOAT, 2), INTS, FLOATS)
def add_at(sums: Floats, cells: Ints, values: Floats) -> None:
    for row in range(len(cells)):
        cell = cells[row]
        sums[cell, 0], dropped = two_sum(sums[cell, 0], values[row])
        sums[cell, 1] += dropped


@helper()
def _add_fields(sums: Floats, values: tuple[float, ...]) -> None:
    """Add each value to the running sum of its field."""
    for field, value in enumerate(values):
        sums[field, 0], dropped = two_sum(sums[field, 0], value)
        sums[field, 1] += dropped


@helper(VECTORISED - {"nnan"})  # A NaN must reach the totals.
def _errors(truth: Floats, pred: Floats, weight: Floats) -> tuple[float, ...]:
    """Return some rows' count, weight, absolute error, squared error and squared truth."""
    use_widest_vectors()
    total = absolute = squared = truth_squared = 0.0
    for i in range(len(truth)):
        row_weight = weight[i] if len(weight) else 1.0
        error = abs(truth[i] - pred[i])
        total += row_weight
        absolute += row_weight * error
        squared += row_weight * error * error
        truth_squared += truth[i] * truth[i]
    return float(len(truth)), total, absolute, squared, truth_squared


@compiled(writes(FLOAT, 3), FLOATS, FLOATS, FLOATS, INTS, INTS)
def add_errors(
    sums: Floats, truth: Floats, pred: Floats, weight: Floats, starts: Ints, cells: Ints
) -> None:
    for run, cell in enumerate(cells):
        for start in range(starts[run], starts[run + 1], CHUNK):
            end = min(start + CHUNK, starts[run + 1])
            totals = _errors(truth[start:end], pred[start:end], weight[start:end])
            _add_fields(sums[cell], totals[:4])


@compiled(writes(FLOAT, 3), FLOATS, FLOATS, FLOAT)
def add_errors_within(sums: Floats, truth: Floats, pred: Floats, limit: float) -> bool:
    trial, truth_squared = sums.copy(), 0.0
    for start in range(0, len(truth), CHUNK):
        totals = _errors(truth[start : start + CHUNK], pred[start : start + CHUNK], truth[:0])
        _add_fields(trial[0], totals[:4])
        truth_squared += totals[4]
    return keep_if_within(sums, trial, truth_squared, limit)
