"""Numba twins of `matching`."""

import numpy as np
from numba import types

from .arrays import Array, Bools, Floats, Ints
from .jit import FLOAT, FLOATS, INT, INTS, compiled, helper, reads
from .matching import HIT, IGNORED

_BOXES, _BOOL = reads(FLOAT, 2), types.boolean
_RADIX_BITS = 11
_RADIX = 2**_RADIX_BITS


@helper()
def _overlap(boxes: Floats, at: int, true_boxes: Floats, truth: int, is_crowd: bool) -> float:
    x, y, width, height = boxes[at, 0], boxes[at, 1], boxes[at, 2], boxes[at, 3]
    true_x, true_y = true_boxes[truth, 0], true_boxes[truth, 1]
    true_width, true_height = true_boxes[truth, 2], true_boxes[truth, 3]
    across = min(x + width, true_x + true_width) - max(x, true_x)
    down = min(y + height, true_y + true_height) - max(y, true_y)
    shared, area = max(across, 0.0) * max(down, 0.0), width * height
    union = area if is_crowd else area + true_width * true_height - shared
    overlap: float = shared / union if shared > 0 else 0.0
    return overlap


@helper()
def _copy(source: Ints, target: Ints, start: int, end: int) -> None:
    for place in range(start, end):
        target[place] = source[place]


@helper()
def _sort_by_group(groups: Ints, order: Ints, spare: Ints, places: Ints) -> None:
    """Fill `order` by a radix sort, which keeps each group in the order given."""
    highest = shift = 0
    for at in range(len(groups)):
        order[at], highest = at, max(highest, groups[at])
    while highest >> shift:
        for digit in range(_RADIX + 1):
            places[digit] = 0
        for at in range(len(groups)):
            places[(groups[at] >> shift) % _RADIX + 1] += 1
        for digit in range(_RADIX):
            places[digit + 1] += places[digit]
        for place in range(len(order)):
            digit = (groups[order[place]] >> shift) % _RADIX
            spare[places[digit]] = order[place]
            places[digit] += 1
        _copy(spare, order, 0, len(order))
        shift += _RADIX_BITS


@helper()
def _sort_by_score(scores: Floats, order: Ints, spare: Ints, first: int, last: int) -> None:
    """Merge-sort this range of `order` by falling score, which keeps ties as they are."""
    width = 1
    while width < last - first:
        for start in range(first, last, 2 * width):
            middle, end = min(start + width, last), min(start + 2 * width, last)
            left, right = start, middle
            for place in range(start, end):
                takes_right = left == middle
                if left < middle and right < end:
                    takes_right = scores[order[right]] > scores[order[left]]
                spare[place] = order[right if takes_right else left]
                right += takes_right
                left += not takes_right
        _copy(spare, order, first, last)
        width *= 2


@compiled(INTS, _BOXES, FLOATS, INTS, _BOXES, reads(_BOOL), reads(_BOOL, 2), FLOATS, INT)
def match_boxes(
    groups: Ints,
    boxes: Floats,
    scores: Floats,
    true_groups: Ints,
    true_boxes: Floats,
    is_crowd: Bools,
    counts_in_size: Bools,
    thresholds: Floats,
    max_detections: int,
) -> tuple[Ints, Ints, Array]:
    n, n_true = len(groups), len(true_groups)
    n_sizes, n_thresholds = counts_in_size.shape[1], len(thresholds)
    order, spare = np.empty(n, np.int64), np.empty(n, np.int64)
    _sort_by_group(groups, order, spare, np.empty(_RADIX + 1, np.int64))
    start = 0
    for end in range(1, n + 1):
        if end == n or groups[order[end]] != groups[order[start]]:
            _sort_by_score(scores, order, spare, start, end)
            start = end

    ranks, candidates = np.empty(n, np.int64), np.empty(n, np.int64)
    outcomes = np.zeros((n, n_sizes, n_thresholds), np.int8)
    is_taken = np.zeros((n_true, n_sizes, n_thresholds), np.bool_)
    close, overlaps = np.empty(n_true, np.int64), np.empty(n_true)
    n_candidates = rank = first = 0
    for place in range(n):
        at = order[place]
        rank = rank + 1 if place and groups[at] == groups[order[place - 1]] else 0
        ranks[at] = rank
        if rank >= max_detections:
            continue
        while first < n_true and true_groups[first] < groups[at]:
            first += 1
        n_close, truth = 0, first
        while truth < n_true and true_groups[truth] == groups[at]:
            close[n_close] = truth
            overlaps[n_close] = _overlap(boxes, at, true_boxes, truth, is_crowd[truth])
            n_close += overlaps[n_close] >= thresholds[0]
            truth += 1
        if not n_close:
            continue
        for size in range(n_sizes):
            for threshold in range(n_thresholds):
                best, best_overlap, best_counts = -1, 0.0, False
                for i in range(n_close):
                    truth = close[i]
                    if overlaps[i] < thresholds[threshold] or is_taken[truth, size, threshold]:
                        continue
                    counts = counts_in_size[truth, size]
                    is_closer = counts == best_counts and overlaps[i] >= best_overlap
                    if is_closer or (counts and not best_counts):
                        best, best_overlap, best_counts = truth, overlaps[i], counts
                if best >= 0:
                    outcomes[n_candidates, size, threshold] = HIT if best_counts else IGNORED
                    is_taken[best, size, threshold] = not is_crowd[best]
        candidates[n_candidates] = at
        n_candidates += 1
    return ranks, candidates[:n_candidates], outcomes[:n_candidates]
