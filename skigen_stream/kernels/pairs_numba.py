"""Numba twin of `pairs`."""

from numba import float32, uint64

from .arrays import Floats
from .jit import FLOATS, compiled, helper, reads

_STRIDE = 8
_EITHER = [FLOATS, reads(float32)]


@helper()
def _passed(ordered: Floats, at: int, limit: float, or_equal: bool) -> int:
    """The first place from `at` on that is past the limit. Counting a stride spares branches."""
    while at + _STRIDE <= len(ordered):
        count = 0
        for offset in range(_STRIDE):
            value = ordered[uint64(at + offset)]
            count += (value <= limit) if or_equal else (value < limit)
        at += count
        if count < _STRIDE:
            return at
    while at < len(ordered) and (ordered[at] <= limit if or_equal else ordered[at] < limit):
        at += 1
    return at


@compiled(_EITHER, _EITHER)
def doubled_pairs_in_order(positives: Floats, negatives: Floats) -> int:
    below = reached = total = 0
    for score in positives:
        below = _passed(negatives, below, score, False)
        reached = _passed(negatives, reached, score, True)
        total += below + reached
    return total
