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
    """Return the lowest of the `len(best)` highest distinct scores. `best` is scratch space."""
    best[:] = -np.inf
    for row in rows:
        score = extra[row, 0]
        if score > best[-1]:
            for rank in range(len(best)):  # No branch to mispredict. An equal score drops out.
                previous = best[rank]
                best[rank] = greater(previous, score)
                score = -np.inf if previous == score else lesser(previous, score)
    return float(best[-1])


@helper()
def _sort_down(extra: Floats, rows: Ints) -> None:
    """Sort a few rows in place by insertion, from the highest score down."""
    for end in range(1, len(rows)):
        row, index = rows[end], end
        while index and extra[rows[index - 1], 0] < extra[row, 0]:
            rows[index] = rows[index - 1]
            index -= 1
        rows[index] = row


@compiled(INTS, reads(FLOAT, 2), INTS, reads(FLOAT, 2), INT)
def merge_top(
    starts: Ints, entries: Floats, lists: Ints, extra: Floats, k: int
) -> tuple[Ints, Floats]:
    # A counting sort puts the extra entries in the order of their lists.
    ends, order = np.zeros(len(starts), np.int64), np.empty(len(lists), np.int64)
    for owner in lists:
        ends[owner + 1] += 1
    max_sizes = np.minimum(ends[1:] + starts[1:] - starts[:-1], k)
    merged = np.empty((max_sizes.sum(), extra.shape[1]))
    ends = np.cumsum(ends)
    for row, owner in enumerate(lists):
        order[ends[owner]] = row
        ends[owner] += 1
    new_starts, best = np.zeros_like(starts), np.empty(min(k, _FEW))
    for owner in range(len(starts) - 1):
        start = ends[owner - 1] if owner else 0
        rows = order[start : ends[owner]]
        if k <= _FEW and len(rows) > k:  # Drop those that cannot be among the best.
            floor, size = _floor(extra, rows, best), 0
            for row in rows:
                rows[size] = row
                size += extra[row, 0] >= floor
            rows = rows[:size]
        if len(rows) > _FEW:
            rows = rows[np.argsort(-extra[:, 0][rows])]
        else:
            _sort_down(extra, rows)
        # Merge the two lists, each of which runs from its highest score down.
        first = end = new_starts[owner]
        old_row = starts[owner]
        for row in rows:
            while old_row < starts[owner + 1] and entries[old_row, 0] >= extra[row, 0]:
                end = _append(merged, first, end, k, entries, old_row)
                old_row += 1
            end = _append(merged, first, end, k, extra, row)
        for row in range(old_row, starts[owner + 1]):
            end = _append(merged, first, end, k, entries, row)
        new_starts[owner + 1] = end
    return new_starts, merged[: new_starts[-1]]
