"""Numba twins of `counts`."""

import numpy as np

from ..arrays import Ints
from .counts import FALSE_NEGATIVE, FALSE_POSITIVE, MAX_PAIRS
from .jit import INT, INTS, compiled, helper, writes


@compiled(writes(INT), INTS)
def count_at(counts: Ints, cells: Ints) -> None:
    for cell in cells.view(np.uint64):
        counts[cell] += 1


@helper()
def _count(counts: Ints, slot: int, truth: int, pred: int, rows: int) -> None:
    hit = truth == pred
    counts[slot, truth, FALSE_NEGATIVE + hit] += rows
    counts[slot, pred, FALSE_POSITIVE] += rows * (1 - hit)


@compiled(writes(INT, 3), INTS, INTS, INTS)
def count_outcomes(counts: Ints, truth: Ints, pred: Ints, slots: Ints) -> None:
    n_slots, n_classes, _ = counts.shape
    if n_slots * n_classes**2 > min(MAX_PAIRS, len(truth)):
        for i in range(len(truth)):
            _count(counts, slots[i] if len(slots) else 0, truth[i], pred[i], 1)
        return
    pairs = np.zeros(n_slots * n_classes**2, np.int64)
    for i in range(len(truth)):
        first = slots[i] * n_classes if len(slots) else 0
        pairs[np.uint64((first + truth[i]) * n_classes + pred[i])] += 1
    for (slot, actual, predicted), rows in np.ndenumerate(pairs.reshape(n_slots, n_classes, -1)):
        _count(counts, slot, actual, predicted, rows)
