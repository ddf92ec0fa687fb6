"""Numba twins of `counts`."""

import numpy as np
from numba.extending import register_jitable

from .arrays import Ints
from .counts import FALSE_NEGATIVE, FALSE_POSITIVE, TRUE_POSITIVE, suits_pair_table
from .instructions_numba import AHEAD, LINE, prefetch
from .jit import INT, INTS, compiled, helper, writes

register_jitable(suits_pair_table)


@compiled(writes(INT), INTS)
def count_at(counts: Ints, cells: Ints) -> None:
    for cell in cells.view(np.uint64):
        counts[cell] += 1


@helper()
def _add_pairs(counts: Ints, pairs: Ints) -> None:
    """Add the outcomes of each class, from each slot's confusion matrix."""
    n_slots, n_classes, _ = pairs.shape
    for slot in range(n_slots):
        for label in range(n_classes):
            hits, actual, predicted = pairs[slot, label, label], 0, 0
            for other in range(n_classes):
                actual += pairs[slot, label, other]
                predicted += pairs[slot, other, label]
            counts[slot, label, TRUE_POSITIVE] += hits
            counts[slot, label, FALSE_NEGATIVE] += actual - hits
            counts[slot, label, FALSE_POSITIVE] += predicted - hits


@compiled(writes(INT, 3), INTS, INTS, INTS)
def count_outcomes(counts: Ints, truth: Ints, pred: Ints, slots: Ints) -> None:
    n_slots, n_classes, _ = counts.shape
    if not suits_pair_table(counts, len(truth)):
        for i in range(len(truth)):
            slot = slots[i] if len(slots) else 0
            hit = truth[i] == pred[i]
            counts[slot, truth[i], FALSE_NEGATIVE + hit] += 1
            counts[slot, pred[i], FALSE_POSITIVE] += 1 - hit
        return
    pairs = np.zeros(n_slots * n_classes**2, np.int64)
    for i in range(len(truth)):
        offset = slots[i] * n_classes if len(slots) else 0
        pairs[np.uint64((offset + truth[i]) * n_classes + pred[i])] += 1
    _add_pairs(counts, pairs.reshape(n_slots, n_classes, n_classes))


@helper()
def _count_pair(pairs: Ints, n_classes: np.uint64, truth: Ints, pred: Ints, row: np.uint64) -> bool:
    """Count one row in a flat confusion matrix, or return False if a label is out of range."""
    actual, predicted = np.uint64(truth[row]), np.uint64(pred[row])
    if actual >= n_classes or predicted >= n_classes:
        return False
    pairs[actual * n_classes + predicted] += 1
    return True


@compiled(writes(INT, 3), INTS, INTS)
def count_outcomes_within(counts: Ints, truth: Ints, pred: Ints) -> bool:
    n_classes, n_rows = np.uint64(counts.shape[1]), len(truth)
    pairs = np.zeros(counts.shape[1] ** 2, np.int64)
    whole_lines = n_rows - n_rows % LINE
    for start in range(0, whole_lines, LINE):
        prefetch(truth, start + AHEAD)
        prefetch(pred, start + AHEAD)
        for i in range(LINE):
            if not _count_pair(pairs, n_classes, truth, pred, np.uint64(start + i)):
                return False
    for row in range(whole_lines, n_rows):
        if not _count_pair(pairs, n_classes, truth, pred, np.uint64(row)):
            return False
    _add_pairs(counts, pairs.reshape(1, counts.shape[1], counts.shape[1]))
    return True
