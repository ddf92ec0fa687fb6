"""Precision at COCO's 101 recalls, from tables of detections by score.

A cell's bins are the rows `starts[c]:starts[c + 1]`, in ascending order of score. `unmatched` has,
as (bin, size), the weight of the detections that are false at every threshold. The others are in
`matched`, as (row, hit or false, size, threshold), with a row for each of `matched_bins`.
"""

import numpy as np

from .arrays import Array, Bools, Floats, Ints
from .backend import Kernel

RECALLS: Floats = np.linspace(0.0, 1.0, 101)
# Recalls are rounded to one part in this many, so that sums of weights can reach one exactly.
RECALL_STEPS = 1e12


@Kernel
def add_rows(totals: Floats, targets: Ints, rows: Array) -> None:
    """Add each of the rows to the row of `totals` that `targets` names, which may repeat."""
    width = totals.shape[1]
    places = targets[:, None] * width + np.arange(width)
    np.add.at(totals.reshape(-1), places.reshape(-1), np.asarray(rows, np.float64).reshape(-1))


@Kernel
def average_precisions(
    starts: Ints,
    is_mixed: Bools,
    unmatched: Floats,
    matched_bins: Ints,
    matched: Floats,
    objects: Floats,
    units: Floats,
) -> Floats:
    """Return the estimate, the lowest and the highest possible, as (3, cell, size, threshold).

    It is NaN where there are no objects.

    Args:
        starts: of each cell's bins.
        is_mixed: marks the bins with several scores.
        unmatched: see above.
        matched_bins: in ascending order.
        matched: see above.
        objects: the weight of the true boxes, as (cell, size).
        units: for each cell, the usual weight of one detection.
    """
    averages = np.zeros((3, len(objects), *matched.shape[2:]))
    rows = matched_bins.searchsorted(starts)
    for cell in np.flatnonzero((rows[1:] > rows[:-1]) & objects.any(axis=1)).tolist():
        bins, its_rows = slice(*starts[cell : cell + 2]), slice(*rows[cell : cell + 2])
        averages[:, cell] = precisions_at_recalls(
            is_mixed[bins],
            unmatched[bins],
            matched_bins[its_rows] - starts[cell],
            matched[its_rows],
            objects[cell],
            units[cell],
        ).mean(axis=1)
    averages[:, objects == 0] = np.nan
    return averages


@np.errstate(all="ignore")
def precisions_at_recalls(
    is_mixed: Bools,
    unmatched: Floats,
    matched_bins: Ints,
    matched: Floats,
    objects: Floats,
    unit: float,
) -> Floats:
    """Return one cell's best precision at each recall or beyond, as (3, recall, size, threshold).

    The three are as for `average_precisions`. The order within a bin is unknown. At best its hits
    come first, and at worst last, which is the same as a tie. Where its scores differ, the
    estimate puts each hit at its expected rank.
    """
    # From here on, the highest scores come first, and a last row stands for "never reached".
    bins, n_rows = matched_bins[::-1], len(matched_bins)
    hits, false = np.zeros((2, n_rows + 1, *matched.shape[2:]))
    hits[:-1], false[:-1] = matched[::-1, 0], matched[::-1, 1]
    hits_so_far, false_so_far = hits.cumsum(axis=0), false.cumsum(axis=0)
    false_so_far[:-1] += unmatched[::-1].cumsum(axis=0)[::-1][bins, :, None]
    false[:-1] += unmatched[bins, :, None]
    false_above = np.maximum(false_so_far - false, 0.0)
    mixed = np.append(is_mixed[bins], False)[:, None, None]

    expected = np.where(mixed, false_above + false * hits / (hits + unit), false_so_far)
    false_counts = np.stack([expected, false_so_far, false_above])
    precisions = np.where(hits > 0, hits_so_far / (hits_so_far + false_counts), 0.0)
    best_from_here = np.maximum.accumulate(precisions[:, ::-1], axis=1)[:, ::-1]

    # The first row to reach a recall is the number of rows that fall short of it.
    recalls = np.rint(hits_so_far[:-1] / objects[:, None] * RECALL_STEPS) / RECALL_STEPS
    shape = len(RECALLS) + 1, matched.shape[2], matched.shape[3]
    size, threshold = np.indices(shape[1:])
    places = RECALLS.searchsorted(recalls, "right") * size.size + size * shape[2] + threshold
    rows = np.bincount(places.ravel(), minlength=np.prod(shape)).reshape(shape).cumsum(axis=0)[:-1]
    at = rows, size, threshold
    result = best_from_here[(slice(None), *at)]

    if mixed.any():  # A recall may be reached part of the way through a bin.
        hits_above = hits_so_far[at] - hits[at]
        needed = RECALLS[:, None, None] * objects[:, None] - hits_above
        needed = np.minimum(np.maximum(needed, unit), hits[at])
        passed = false_above[at] + false[at] * needed / (hits[at] + unit)
        within = (hits_above + needed) / (hits_above + needed + passed)
        result[0] = np.maximum(result[0], np.where(mixed[rows, 0, 0] & (needed > 0), within, 0.0))
    return np.asarray(result)
