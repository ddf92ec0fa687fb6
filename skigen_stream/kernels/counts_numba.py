"""Numba twins of `counts`."""

import numpy as np
from numba.extending import register_jitable

from ..arrays import Ints
from .counts import FALSE_NEGATIVE, FALSE_POSITIVE, TRUE_POSITIVE, suits_pair_table
from .jit import INT, INTS, compiled, helper, writes

register_jitable(suits_pair_table)


@compiled(writes(INT), INTS)
def count_at(counts: Ints, cells: Ints) -> None:
    for cell in cells.view(np.uint64):
        counts[cell] += 1


@helper()
def _add_pairs(counts: Ints, pairs: Ints) -> None:
    n_slots, n_classes, _ = pairs.shape
    for slot in range(n_slots):
        for own in range(n_classes):
            hits, actual, predicted = pairs[slot, own, own], 0, 0
            for other in range(n_classes):
                actual += pairs[slot, own, other]
                predicted += pairs[slot, other, own]
            counts[slot, own, TRUE_POSITIVE] += hits
            counts[slot, own, FALSE_NEGATIVE] += actual - hits
            counts[slot, own, FALSE_POSITIVE] += predicted - hits


@compiled(writes(INT, 3), INTS, INTS, INTS)
def count_outcomes(counts: Ints, truth: Ints, pred: Ints, slots: Ints) -> None:
    n_slots, n_classes, _ = counts.shape
    if not suits_pair_table(counts, len(truth)):
        for i in range(len(truth)):
            slot, hit = slots[i] if len(slots) else 0, truth[i] == pred[i]
            counts[slot, truth[i], FALSE_NEGATIVE + hit] += 1
            counts[slot, pred[i], FALSE_POSITIVE] += 1 - hit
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
