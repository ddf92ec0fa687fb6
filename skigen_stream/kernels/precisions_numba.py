"""Numba twins of `precisions`."""

import numpy as np
from numba import types

from .arrays import Array, Bools, Floats, Ints
from .jit import FLOAT, FLOATS, INTS, compiled, reads, writes
from .precisions import RECALL_STEPS, RECALLS

_MATRIX = reads(FLOAT, 2)


@compiled(writes(FLOAT, 2), INTS, [_MATRIX, reads(types.boolean, 2)])
def add_rows(totals: Floats, targets: Ints, rows: Array) -> None:
    for row in range(len(rows)):
        target = targets[row]
        for column in range(rows.shape[1]):
            totals[target, column] += rows[row, column]


@compiled(INTS, reads(types.boolean), _MATRIX, INTS, reads(FLOAT, 4), _MATRIX, FLOATS)
def average_precisions(
    starts: Ints,
    is_mixed: Bools,
    unmatched: Floats,
    matched_bins: Ints,
    matched: Floats,
    objects: Floats,
    units: Floats,
) -> Floats:
    n_sizes, n_thresholds, n_recalls = matched.shape[2], matched.shape[3], len(RECALLS)
    averages = np.empty((3, len(objects), n_sizes, n_thresholds))
    # The best precision of the points that reach each recall, and not the next.
    best = np.empty((n_thresholds, 3, n_recalls))
    within = np.empty((n_thresholds, n_recalls))  # Where a mixed bin is the first to reach it.
    hits_so_far, false_so_far = np.empty(n_thresholds), np.empty(n_thresholds)
    n_reached = np.empty(n_thresholds, np.int64)
    end = 0
    for cell in range(len(objects)):
        first, unit = end, units[cell]
        while end < len(matched_bins) and matched_bins[end] < starts[cell + 1]:
            end += 1
        for size in range(n_sizes):
            total = objects[cell, size]
            if total == 0 or first == end:
                averages[:, cell, size] = 0.0 if total else np.nan
                continue
            best[:], within[:], hits_so_far[:], false_so_far[:], n_reached[:] = 0, 0, 0, 0, 0
            unmatched_so_far, lowest_bin = 0.0, starts[cell + 1]
            for row in range(end - 1, first - 1, -1):
                while lowest_bin > matched_bins[row]:
                    lowest_bin -= 1
                    unmatched_so_far += unmatched[lowest_bin, size]
                for t in range(n_thresholds):
                    hits, false = matched[row, 0, size, t], matched[row, 1, size, t]
                    false_so_far[t] += false
                    if hits == 0:
                        continue
                    hits_above = hits_so_far[t]
                    found = hits_so_far[t] = hits_above + hits
                    false += unmatched[lowest_bin, size]
                    expected = at_worst = false_so_far[t] + unmatched_so_far
                    false_above = max(at_worst - false, 0.0)
                    if is_mixed[lowest_bin]:
                        expected = false_above + false * hits / (hits + unit)
                    recall = np.rint(found / total * RECALL_STEPS) / RECALL_STEPS
                    while n_reached[t] < n_recalls and RECALLS[n_reached[t]] <= recall:
                        if is_mixed[lowest_bin]:
                            needed = RECALLS[n_reached[t]] * total - hits_above
                            needed = min(max(needed, unit), hits)
                            passed = false_above + false * needed / (hits + unit)
                            reached = hits_above + needed
                            within[t, n_reached[t]] = reached / (reached + passed)
                        n_reached[t] += 1
                    last = n_reached[t] - 1
                    best[t, 0, last] = max(best[t, 0, last], found / (found + expected))
                    best[t, 1, last] = max(best[t, 1, last], found / (found + at_worst))
                    best[t, 2, last] = max(best[t, 2, last], found / (found + false_above))
            for t in range(n_thresholds):
                for part in range(3):
                    summed = best_so_far = 0.0
                    for at in range(n_reached[t] - 1, -1, -1):
                        best_so_far = max(best_so_far, best[t, part, at])
                        summed += best_so_far if part else max(best_so_far, within[t, at])
                    averages[part, cell, size, t] = summed / n_recalls
    return averages
