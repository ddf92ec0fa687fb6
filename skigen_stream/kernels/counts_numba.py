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


@helper()
def _add_pairs(counts: Ints, pairs: Ints) -> None:
    for (slot, actual, predicted), rows in np.ndenumerate(pairs):
        _count(counts, slot, actual, predicted, int(rows))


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
    _add_pairs(counts, pairs.reshape(n_slots, n_classes, n_classes))


@compiled(writes(INT, 3), INTS, INTS)
def count_outcomes_within(counts: Ints, truth: Ints, pred: Ints) -> bool:
    n_classes = counts.shape[1]
    pairs = np.zeros((1, n_classes, n_classes), np.int64)
    for i in range(len(truth)):
        actual, predicted = np.uint64(truth[i]), np.uint64(pred[i])
        if actual >= np.uint64(n_classes) or predicted >= np.uint64(n_classes):
            return False
        pairs[0, actual, predicted] += 1
    _add_pairs(counts, pairs)
    return True
