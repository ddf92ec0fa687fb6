"""Histograms of scores that need no range.

A bin is a row of (lowest score, highest score, negative weight, positive weight). Many histograms
share one array of bins: cell c has the rows `starts[c]:starts[c + 1]`, in ascending order.

Each histogram has a level. At level 0 each distinct score is a bin. At level L > 0, scores share a
bin when their keys agree but for the last L - 1 bits.
"""

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel
from .ordering import order_by_cell_and_score
from .runs import cells_of_runs, run_sums
from .score_words import scores_of

LOW, HIGH, NEGATIVE, POSITIVE = range(4)
MAX_LEVEL = 64
MAGNITUDE = 2**63 - 1
HALF_KEY = 0x3FE0000000000000 >> 1
ONE_KEY = 0x3FF0000000000000 >> 1

_CHUNK = 2**14  # Scores whose temporary arrays fit the cache.


def score_keys(scores: Floats) -> Ints:
    """Return integers in the order of the scores, as finely spaced just below 1 as just above 0."""
    bits = scores.view(np.int64)
    keys = bits >> 1
    lowest, highest = scores.min(), scores.max()  # Sorted scores seldom need all three parts.
    if lowest < 0:
        keys = ((bits & MAGNITUDE) >> 1) ^ (bits >> 63)
    if highest > 0.5:
        above_half = 2 * HALF_KEY - ((1.0 - scores).view(np.int64) >> 1)
        if highest >= 1.0:
            above_half = np.where(scores >= 1.0, keys + (2 * HALF_KEY - ONE_KEY), above_half)
        keys = above_half if lowest > 0.5 else np.where(scores > 0.5, above_half, keys)
    return keys


def parting_levels(scores: Array) -> Array:
    """Return, for each score and the next, the highest level that keeps them apart.

    It is -1 if they are equal.
    """
    levels = np.empty(max(len(scores) - 1, 0), np.int8)
    for start in range(0, len(levels), _CHUNK):
        chunk = scores[start : start + _CHUNK + 1]
        keys = score_keys(np.add(chunk, 0.0, dtype=float))  # Adding 0 turns -0 into 0.
        levels[start : start + _CHUNK] = _bit_lengths(keys[1:] ^ keys[:-1])
    levels -= scores[1:] == scores[:-1]
    return levels


def _bit_lengths(integers: Ints) -> Array:
    """Return how many bits each has, taken as unsigned."""
    # With no two neighbouring bits set, the conversion cannot round up to a power of two.
    sparse = integers & ~(integers >> 1)
    exponents = sparse.astype(np.float64).view(np.int64) >> 52
    lengths: Array = np.maximum(exponents - 1022, 0).astype(np.int8)
    lengths[integers < 0] = 64
    return lengths


def fitting_level(partings: Array, level: int, max_bins: int) -> int:
    """Return the lowest level from this one up that leaves at most `max_bins` bins.

    `partings` are the parting levels of all neighbours.
    """
    if np.count_nonzero(partings >= level) < max_bins:
        return level
    too_low, fitting = level, MAX_LEVEL + 1
    while fitting - too_low > 1:
        middle = (too_low + fitting) // 2
        if np.count_nonzero(partings >= middle) < max_bins:
            fitting = middle
        else:
            too_low = middle
    return fitting


@Kernel
def bin_sorted_words(words: Array, level: int, max_bins: int, bins: Floats) -> tuple[int, int]:
    """Write one histogram to the start of `bins`. Return its size, and its level.

    Args:
        words: the scores and their labels, as `score_words` packs them, in ascending order.
        level: the lowest level to use.
        max_bins: the most bins to make.
        bins: room for that many bins, or for one a score.
    """
    scores = scores_of(words)
    if level or len(scores) > max_bins:
        partings = parting_levels(scores)
        level = fitting_level(partings, level, max_bins)
        starts = _starts_of_bins(partings >= level)
    else:
        starts = _starts_of_bins(scores[1:] != scores[:-1])
    n_bins = len(starts) - 1
    n_positive = words & 1
    if n_bins < len(scores):
        n_positive = np.add.reduceat(n_positive, starts[:-1], dtype=words.dtype)
    bins[:n_bins, LOW] = scores.take(starts[:-1])
    bins[:n_bins, HIGH] = scores.take(starts[1:] - 1)
    bins[:n_bins, NEGATIVE] = starts[1:] - starts[:-1] - n_positive
    bins[:n_bins, POSITIVE] = n_positive
    return n_bins, level


@Kernel
def add_to_known_bins(words: Array, level: int, bins: Floats) -> Array:
    """Add, in place, the words whose bins are there already, and return the others.

    `bins` are those of one histogram at this level, which is above 0. The twin hashes, and so
    spares these words a sort. This form is slower than a sort, and only says what the twin must do.
    """
    scores = np.add(scores_of(words), 0.0, dtype=float)
    keys, known = (score_keys(each) >> (level - 1) for each in (scores, bins[:, LOW] + 0.0))
    rows = np.minimum(known.searchsorted(keys), len(known) - 1)
    is_known = known[rows] == keys
    rows, scores = rows[is_known], scores[is_known]
    np.minimum.at(bins[:, LOW], rows, scores)
    np.maximum.at(bins[:, HIGH], rows, scores)
    np.add.at(bins, (rows, NEGATIVE + (words[is_known] & 1).astype(np.int64)), 1.0)
    return np.asarray(words[~is_known])


def _starts_of_bins(is_apart: Array) -> Ints:
    """Return where each bin starts, and the last one ends, from which neighbours are apart."""
    is_edge = np.ones(len(is_apart) + 2, bool)
    is_edge[1:-1] = is_apart
    return np.flatnonzero(is_edge)


@Kernel
def merge_bins(
    starts: Ints, bins: Floats, added_starts: Ints, added: Floats, levels: Ints, max_bins: int
) -> tuple[Ints, Floats]:
    """Return the starts and bins of the histograms with these bins added.

    The added bins of each cell are in the order of their lowest scores, and may overlap. `levels`
    are at least those of both sides. They are raised in place, as far as `max_bins` demands.
    """
    joined_starts = starts + added_starts
    if len(bins):
        bins = np.concatenate([bins, added])
        cells = np.concatenate([cells_of_runs(starts), cells_of_runs(added_starts)])
        bins = bins.take(order_by_cell_and_score(cells, bins[:, LOW], len(levels)), axis=0)
    else:
        bins = added

    # The first bin of a cell is apart from the one before it at any level.
    partings = np.empty(len(bins) + 1, np.int8)
    partings[1:-1] = parting_levels(bins[:, LOW])
    partings[joined_starts] = MAX_LEVEL + 1
    sizes = np.diff(joined_starts)
    for cell in np.flatnonzero(sizes > max_bins).tolist():
        inside = partings[joined_starts[cell] + 1 : joined_starts[cell + 1]]
        levels[cell] = fitting_level(inside, int(levels[cell]), max_bins)
    is_edge = np.ones(len(bins) + 1, bool)
    is_edge[:-1] = partings[:-1] >= levels.astype(np.int8).repeat(sizes)
    if is_edge.all():
        return joined_starts, bins

    edges = np.flatnonzero(is_edge)
    merged = bins.take(edges[:-1], axis=0)
    merged[:, HIGH] = np.maximum.reduceat(bins[:, HIGH], edges[:-1])
    for side in (NEGATIVE, POSITIVE):
        merged[:, side] = run_sums(bins[:, side], edges)
    return edges.searchsorted(joined_starts), merged


@Kernel
def bin_ordered_scores(
    scores: Floats, signed_weights: Floats, order: Ints, starts: Ints, levels: Ints
) -> tuple[Ints, Floats]:
    """Return the starts and bins of histograms at these levels, however many bins that makes.

    Cell c has the scores at `order[starts[c] : starts[c + 1]]`, which ascend. The weight of a
    negative has a minus sign.
    """
    bins = np.empty((len(order), 4))
    bins[:, LOW] = bins[:, HIGH] = scores.take(order)
    signed_weights = signed_weights.take(order)
    bins[:, POSITIVE] = positive = np.maximum(signed_weights, 0.0)
    bins[:, NEGATIVE] = positive - signed_weights
    return merge_bins.plain(0 * starts, bins[:0], starts, bins, levels, len(bins))
