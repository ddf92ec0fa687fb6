"""Unweighted counts."""

import numpy as np

from .arrays import NO_INTS, Ints
from .backend import Kernel
from .checks import all_below

# An outcome's position is 2 * (the class is the truth) + (the class is predicted).
TRUE_NEGATIVE, FALSE_POSITIVE, FALSE_NEGATIVE, TRUE_POSITIVE = range(4)

_MAX_PAIRS = 2**14


def suits_pair_table(counts: Ints, n_rows: int) -> bool:
    """Whether (slot, truth, prediction) triples are so few that one count a row beats two."""
    n_slots, n_classes, _ = counts.shape
    return bool(n_slots * n_classes**2 <= min(_MAX_PAIRS, n_rows))


@Kernel
def count_at(counts: Ints, cells: Ints) -> None:
    """Count each row in its cell."""
    np.add.at(counts, cells, 1)  # Quicker than bincount, which first looks for the extremes.


@Kernel
def count_outcomes(counts: Ints, truth: Ints, pred: Ints, slots: Ints) -> None:
    """Count hits, misses and false alarms into (slot, class, outcome); true negatives follow."""
    n_slots, n_classes, _ = counts.shape
    first = slots * n_classes if len(slots) else 0
    if suits_pair_table(counts, len(truth)):
        cells = (truth + first if len(slots) else truth) * n_classes
        cells += pred
        pairs = np.zeros((n_slots, n_classes, n_classes), np.int64)
        count_at.plain(pairs.reshape(-1), cells)
        hits = pairs.diagonal(axis1=1, axis2=2)
        counts[..., TRUE_POSITIVE] += hits
        counts[..., FALSE_NEGATIVE] += pairs.sum(axis=2) - hits
        counts[..., FALSE_POSITIVE] += pairs.sum(axis=1) - hits
    else:
        hit = truth == pred
        count_at.plain(counts.reshape(-1), (first + truth) * 4 + FALSE_NEGATIVE + hit)
        count_at.plain(counts.reshape(-1), (first + pred)[~hit] * 4 + FALSE_POSITIVE)


@Kernel
def count_outcomes_within(counts: Ints, truth: Ints, pred: Ints) -> bool:
    """`count_outcomes` into the only slot, if every label is a class. Compiled, it is one pass."""
    is_within = all(all_below.plain(labels, counts.shape[1]) for labels in (truth, pred))
    if is_within:
        count_outcomes.plain(counts, truth, pred, NO_INTS)
    return is_within
