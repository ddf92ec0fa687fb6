"""The bins that hold positives, and the weight above each: all that an area under a curve needs."""

import numpy as np

from .arrays import Bools, Floats, Ints
from .backend import Kernel
from .bins import HIGH, LOW, NEGATIVE, POSITIVE
from .runs import cells_of_runs, rows_of_runs, sorted_runs

_LONG_RUN = 256  # From this mean length on, runs are quicker one by one than gathered by size.


@Kernel
def sums_above(values: Floats, starts: Ints) -> tuple[Floats, Floats]:
    """Return, for each value, the sum of those after it in its run; and each run's total."""
    above, totals = np.zeros(len(values)), np.zeros(len(starts) - 1)
    if len(values) >= _LONG_RUN * len(totals):
        for run, (start, stop) in enumerate(
            zip(starts.tolist(), starts[1:].tolist(), strict=False)
        ):
            if stop > start:
                np.cumsum(values[start + 1 : stop][::-1], out=above[start : stop - 1][::-1])
                totals[run] = above[start] + values[start]
        return above, totals
    order, edges, sizes = sorted_runs(np.diff(starts), len(values))
    for size, first, last in zip(sizes.tolist(), edges.tolist(), edges[1:].tolist(), strict=False):
        if size:
            runs = order[first:last]
            rows = rows_of_runs(starts, runs)[0].reshape(-1, size)[:, ::-1]
            running = values[rows].cumsum(axis=1)
            above[rows[:, 1:]], totals[runs] = running[:, :-1], running[:, -1]
    return above, totals


@Kernel
def find_positive_bins(starts: Ints, bins: Floats) -> tuple[Ints, Floats, Bools, Floats]:
    """Pick out the bins that hold positives.

    Returns:
        Where each cell's start. A matrix whose rows are their positive weight, their negative
        weight, and the positive and the negative weight above them. Whether each has several
        scores. And each cell's total negative weight.
    """
    negative_above, total_negative = sums_above.plain(bins[:, NEGATIVE], starts)
    rows = np.flatnonzero(bins[:, POSITIVE] > 0)
    found, found_starts = bins.take(rows, axis=0), rows.searchsorted(starts)
    weights = np.empty((4, len(rows)))
    weights[0], weights[1] = found[:, POSITIVE], found[:, NEGATIVE]
    weights[2], _ = sums_above.plain(weights[0], found_starts)
    weights[3] = negative_above.take(rows)
    return found_starts, weights, found[:, LOW] < found[:, HIGH], total_negative


@Kernel
def search_runs(values: Floats, starts: Ints, runs: Ints, wanted: Floats) -> Ints:
    """Return where each wanted value would go among the sorted values of its run, after equals."""
    if len(starts) == 2:
        return values.searchsorted(wanted, "right")
    keys = cells_of_runs(starts) + 1j * values  # Complex numbers sort by their real part first.
    places: Ints = keys.searchsorted(runs + 1j * wanted, "right")
    return places
