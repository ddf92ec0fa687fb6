"""Matches detected boxes to true ones, by COCO's rules.

A group is the boxes of one class in one image. Its detections choose in the order of their scores.
Each takes the free true box that it overlaps most, if that overlap reaches the threshold.
"""

import numpy as np

from .arrays import Array, Bools, Floats, Ints
from .backend import Kernel
from .runs import rows_of_runs, run_starts

UNMATCHED, HIT, IGNORED = range(3)


@Kernel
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
    """Return each detection's rank in its group, those that may match, and their outcomes.

    A detection may match if its rank is below the limit and it reaches the lowest threshold with
    any true box. Those are listed by group and rank, and outcomes are (detection, size, threshold).

    Args:
        groups: of each detection. Equal scores in a group are ranked in the order given.
        boxes: their left, top, width and height.
        scores: theirs.
        true_groups: of each true box, in ascending order.
        true_boxes: as `boxes`.
        is_crowd: marks those that any number of detections may take.
        counts_in_size: as (true box, size). A box that does not count is taken only as a last
            resort, and its detection is then ignored.
        thresholds: in ascending order.
        max_detections: of each group.
    """
    order = np.lexsort((-scores, groups))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = _places_in_runs(groups[order])
    order = order[ranks[order] < max_detections]

    # Each pair of a detection and a true box of its group, if they overlap enough.
    ends = [true_groups.searchsorted(groups[order], side) for side in ("left", "right")]
    truths, n_pairs = rows_of_runs(np.column_stack(ends).ravel(), 2 * np.arange(len(order)))
    places = np.arange(len(order)).repeat(n_pairs)
    overlaps = _overlaps(boxes[order[places]], true_boxes[truths], is_crowd[truths])
    close = np.flatnonzero(overlaps >= thresholds[0])
    places, truths, overlaps = places[close], truths[close], overlaps[close]
    candidate_places, owners = np.unique(places, return_inverse=True)
    candidates = order[candidate_places]

    # All groups are matched at once: first each one's best candidate, then its second, and so on.
    # A detection's pairs are in the order of preference, the best last.
    turns = _places_in_runs(groups[candidates])[owners]
    by_turn = np.lexsort((overlaps, owners, turns))
    shape = counts_in_size.shape[1], len(thresholds)
    outcomes = np.zeros((len(candidates), *shape), np.int8)
    is_free = np.ones((len(true_groups), *shape), bool)
    for pairs in np.split(by_turn, run_starts(turns[by_turn])[1:-1]) if len(by_turn) else ():
        truth, firsts = truths[pairs], run_starts(owners[pairs])[:-1]
        can_take = is_free[truth] & (overlaps[pairs, None, None] >= thresholds)
        preference = np.arange(1, len(pairs) + 1)[:, None] + len(pairs) * counts_in_size[truth]
        best = np.maximum.reduceat(can_take * preference[:, :, None], firsts)
        outcomes[owners[pairs[firsts]]] = np.where(best > len(pairs), HIT, IGNORED * (best > 0))
        chooser, size, threshold = np.nonzero(best)
        taken = truth[(best[chooser, size, threshold] - 1) % len(pairs)]
        is_free[taken, size, threshold] = is_crowd[taken]
    return ranks, candidates, outcomes


def _places_in_runs(values: Ints) -> Ints:
    """Return how many equal values come before each of these sorted ones."""
    return np.arange(len(values)) - values.searchsorted(values)


def _overlaps(boxes: Floats, true_boxes: Floats, is_crowd: Bools) -> Floats:
    """Return each pair's intersection over union; for a crowd, over the detection's area."""
    (x, y, width, height), (true_x, true_y, true_width, true_height) = boxes.T, true_boxes.T
    across = np.minimum(x + width, true_x + true_width) - np.maximum(x, true_x)
    down = np.minimum(y + height, true_y + true_height) - np.maximum(y, true_y)
    shared, area = np.maximum(across, 0) * np.maximum(down, 0), width * height
    union = np.where(is_crowd, area, area + true_width * true_height - shared)
    return np.asarray(np.divide(shared, union, out=np.zeros(len(shared)), where=shared > 0))
