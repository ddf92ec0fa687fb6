"""Numba twins of `sums`."""

from ..arrays import Floats, Ints
from .jit import FLOAT, FLOATS, INTS, VECTORISED, compiled, helper, writes
from .sums import two_sum

# Rows summed without compensation: few enough to keep 1e-13 and to stay in the first cache.
CHUNK = 2048


@compiled(writes(FLOAT, 2), INTS, FLOATS)
def add_at(sums: Floats, cells: Ints, values: Floats) -> None:
    for row in range(len(cells)):
        cell = cells[row]
        sums[cell, 0], dropped = two_sum(sums[cell, 0], values[row])
        sums[cell, 1] += dropped


@helper(VECTORISED)
def _errors(truth: Floats, pred: Floats, weight: Floats) -> tuple[float, float, float, float]:
    total = absolute = squared = 0.0
    for i in range(len(truth)):
        w = weight[i] if len(weight) else 1.0
        error = abs(truth[i] - pred[i])
        total += w
        absolute += w * error
        squared += w * error * error
    return float(len(truth)), total, absolute, squared


@compiled(writes(FLOAT, 3), FLOATS, FLOATS, FLOATS, INTS, INTS)
def add_errors(
    sums: Floats, truth: Floats, pred: Floats, weight: Floats, starts: Ints, cells: Ints
) -> None:
    for run, cell in enumerate(cells):
        for a in range(starts[run], starts[run + 1], CHUNK):
            b = min(a + CHUNK, starts[run + 1])
            for field, value in enumerate(_errors(truth[a:b], pred[a:b], weight[a:b])):
                sums[cell, field, 0], dropped = two_sum(sums[cell, field, 0], value)
                sums[cell, field, 1] += dropped
