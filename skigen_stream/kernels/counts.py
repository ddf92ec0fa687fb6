"""Kernels that count unweighted rows."""

import numpy as np

from .arrays import NO_INTS, Array, Ints
from .backend import Kernel
from .checks import all_below

# An outcome's position is 2 * (the class is the truth) + (the class is predicted).
TRUE_NEGATIVE, FALSE_POSITIVE, FALSE_NEGATIVE, TRUE_POSITIVE = range(4)

_MAX_PAIRS = 2**14  # Their positions fit 16 bits.


def suits_pair_table(counts: Ints, n_rows: int) -> bool:
    """Return whether (slot, truth, prediction) triples are so few that one count a row is best."""
    n_slots, n_classes, _ = counts.shape
    return bool(n_slots * n_classes**2 <= min(_MAX_PAIRS, n_rows))


@Kernel
def count_at(counts: Ints, cells: Ints) -> None:
    """Count each row in its cell."""
    np.add.at(counts, cells, 1)  # Quicker than bincount, which first looks for the extremes.


def _tally(cells: Array, n_cells: int) -> Ints:
    """Count the rows in each cell. Increments cost most, so among few cells two rows share one."""
    half = len(cells) // 2
    if n_cells**2 > min(_MAX_PAIRS, half):
        return np.bincount(cells, minlength=n_cells)
    cell_pairs = cells[:half] * n_cells + cells[half : 2 * half]
    table = np.bincount(cell_pairs, minlength=n_cells**2).reshape(n_cells, n_cells)
    unpaired = np.bincount(cells[2 * half :], minlength=n_cells)
    return np.asarray(table.sum(axis=0) + table.sum(axis=1) + unpaired)


@Kernel
def count_outcomes(counts: Ints, truth: Ints, pred: Ints, slots: Ints) -> None:
    """Count hits, misses and false alarms into (slot, class, outcome); true negatives follow."""
    n_slots, n_classes, _ = counts.shape
    offsets = slots * n_classes if len(slots) else 0
    if suits_pair_table(counts, len(truth)):
        cells = (truth + offsets if len(slots) else truth).astype(np.uint16)
        cells *= n_classes
        cells += pred.astype(np.uint16)
        pairs = _tally(cells, n_slots * n_classes**2).reshape(n_slots, n_classes, n_classes)
        hits = pairs.diagonal(axis1=1, axis2=2)
        counts[..., TRUE_POSITIVE] += hits
        counts[..., FALSE_NEGATIVE] += pairs.sum(axis=2) - hits
        counts[..., FALSE_POSITIVE] += pairs.sum(axis=1) - hits
    else:
        hit = truth == pred
        count_at.plain(counts.reshape(-1), (offsets + truth) * 4 + FALSE_NEGATIVE + hit)
        count_at.plain(counts.reshape(-1), (offsets + pred)[~hit] * 4 + FALSE_POSITIVE)


@Kernel
def count_outcomes_within(counts: Ints, truth: Ints, pred: Ints) -> bool:
    """Count outcomes into the only slot if every label is a class, and return whether it was so.

    Compiled, it checks and counts in one pass.
    """
    is_within = all(all_below.plain(labels, counts.shape[1]) for labels in (truth, pred))
    if is_within:
        count_outcomes.plain(counts, truth, pred, NO_INTS)
    return is_within
