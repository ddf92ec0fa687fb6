"""Numba twins of `matching`."""

import numpy as np
from numba import types

from .arrays import Array, Bools, Floats, Ints
from .jit import FLOAT, FLOATS, INT, INTS, compiled, helper, reads
from .matching import HIT, IGNORED

_BOXES, _BOOL = reads(FLOAT, 2), types.boolean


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
def _sort_by_group_and_score(groups: Ints, scores: Floats, order: Ints, spare: Ints) -> None:
    """Fill `order` by a merge sort, which keeps ties in the order given."""
    n, width = len(order), 1
    for i in range(n):
        order[i] = i
    while width < n:
        for start in range(0, n, 2 * width):
            middle, end = min(start + width, n), min(start + 2 * width, n)
            left, right = start, middle
            for place in range(start, end):
                takes_right = left == middle
                if left < middle and right < end:
                    a, b = order[left], order[right]
                    is_tied = groups[b] == groups[a]
                    takes_right = (groups[b] < groups[a]) | (is_tied & (scores[b] > scores[a]))
                spare[place] = order[right if takes_right else left]
                right += takes_right
                left += not takes_right
        for i in range(n):
            order[i] = spare[i]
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
    order, ranks, candidates = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    _sort_by_group_and_score(groups, scores, order, ranks)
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
