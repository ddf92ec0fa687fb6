"""Numba twin of `pairs`."""

from numba import float32, uint64

from .arrays import Floats
from .jit import FLOATS, compiled, helper, reads

_STRIDE = 8
_SCORES = [FLOATS, reads(float32)]


@helper()
def _advance_past(ordered: Floats, index: int, limit: float, or_equal: bool) -> int:
    """Return the first index from this one on whose value is past the limit.

    Counting a whole stride at a time spares branches.
    """
    while index + _STRIDE <= len(ordered):
        count = 0
        for offset in range(_STRIDE):
            value = ordered[uint64(index + offset)]
            count += (value <= limit) if or_equal else (value < limit)
        index += count
        if count < _STRIDE:
            return index
    while index < len(ordered) and (
        ordered[index] <= limit if or_equal else ordered[index] < limit
    ):
        index += 1
    return index


@compiled(_SCORES, _SCORES)
def doubled_pairs_in_order(positives: Floats, negatives: Floats) -> int:
    below = at_or_below = total = 0
    for score in positives:
        below = _advance_past(negatives, below, score, False)
        at_or_below = _advance_past(negatives, at_or_below, score, True)
        total += below + at_or_below
    return total
