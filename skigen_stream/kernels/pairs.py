"""Counts the pairs of a positive and a negative in which the positive has the higher score."""

import numpy as np

from .arrays import Floats
from .backend import Kernel


@Kernel
def doubled_pairs_in_order(positives: Floats, negatives: Floats) -> int:
    """Return twice the number of such pairs, where a tie counts half. Both sides are sorted."""
    below = negatives.searchsorted(positives)
    is_tied = negatives.take(below, mode="clip") == positives
    tied = negatives.searchsorted(positives.compress(is_tied), "right") - below.compress(is_tied)
    return int(2 * below.sum() + np.sum(tied))
