"""Numba twin of `top_scores`."""

import numpy as np

from .arrays import Floats, Ints
from .instructions_numba import greater, lesser
from .jit import FLOAT, INT, INTS, compiled, helper, reads

_FEW = 64  # Up to this many, inserting one at a time is quicker than sorting.


@helper()
def _append(target: Floats, first: int, end: int, k: int, source: Floats, row: int) -> int:
    """Add an entry whose score is no higher than the last one's, and return the new end."""
    if end > first and target[end - 1, 0] == source[row, 0]:
        for field in range(1, source.shape[1]):
            target[end - 1, field] += source[row, field]
    elif end - first < k:
        for field in range(source.shape[1]):
            target[end, field] = source[row, field]
        return end + 1
    return end


@helper()
def _floor(extra: Floats, rows: Ints, best: Floats) -> float:
    """The lowest of the best distinct scores, of which `best` has room for all that are wanted."""
    best[:] = -np.inf
    for row in rows:
        score = extra[row, 0]
        if score > best[-1]:
            for at in range(len(best)):  # No branch to mispredict. An equal score drops out.
                held = best[at]
                best[at] = greater(held, score)
                score = -np.inf if held == score else lesser(held, score)
    return float(best[-1])


@helper()
def _sort_down(extra: Floats, rows: Ints) -> None:
    for end in range(1, len(rows)):
        row, at = rows[end], end
        while at and extra[rows[at - 1], 0] < extra[row, 0]:
            rows[at] = rows[at - 1]
            at -= 1
        rows[at] = row


@compiled(INTS, reads(FLOAT, 2), INTS, reads(FLOAT, 2), INT)
def merge_top(
    starts: Ints, entries: Floats, lists: Ints, extra: Floats, k: int
) -> tuple[Ints, Floats]:
    ends, order = np.zeros(len(starts), np.int64), np.empty(len(lists), np.int64)
    for own in lists:
        ends[own + 1] += 1
    merged = np.empty((np.minimum(ends[1:] + starts[1:] - starts[:-1], k).sum(), extra.shape[1]))
    ends = np.cumsum(ends)
    for row, own in enumerate(lists):
        order[ends[own]] = row
        ends[own] += 1
    new_starts, best = np.zeros_like(starts), np.empty(min(k, _FEW))
    for own in range(len(starts) - 1):
        rows = order[ends[own - 1] if own else 0 : ends[own]]
        if k <= _FEW and len(rows) > k:
            floor, size = _floor(extra, rows, best), 0
            for row in rows:
                rows[size] = row
                size += extra[row, 0] >= floor
            rows = rows[:size]
        if len(rows) > _FEW:
            rows = rows[np.argsort(-extra[:, 0][rows])]
        else:
            _sort_down(extra, rows)
        first, end, held = new_starts[own], new_starts[own], starts[own]
        for row in rows:
            while held < starts[own + 1] and entries[held, 0] >= extra[row, 0]:
                end, held = _append(merged, first, end, k, entries, held), held + 1
            end = _append(merged, first, end, k, extra, row)
        for row in range(held, starts[own + 1]):
            end = _append(merged, first, end, k, entries, row)
        new_starts[own + 1] = end
    return new_starts, merged[: new_starts[-1]]
