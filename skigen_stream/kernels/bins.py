"""Range-free score bins, many histograms at once.

A bin is a row (lowest score, highest score, negative weight, positive weight). Cell c owns rows
`starts[c]:starts[c + 1]`, in ascending order. At level 0 each distinct score is a bin; at level
L > 0, scores share a bin when their keys agree but for the last L - 1 bits.
"""

from typing import Any

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel
from .hashing import home_places
from .runs import run_starts, run_sums, sorted_runs

LOW, HIGH, NEGATIVE, POSITIVE = range(4)
MAX_LEVEL = 64
MAGNITUDE = 2**63 - 1
HALF_KEY = 0x3FE0000000000000 >> 1
ONE_KEY = 0x3FF0000000000000 >> 1


def score_keys(scores: Floats) -> Ints:
    """Integers in the order of the scores, as finely spaced just below 1 as just above 0."""
    bits = scores.view(np.int64)
    halved = (bits & MAGNITUDE) >> 1
    mirrored = 2 * HALF_KEY - ((1.0 - scores).view(np.int64) >> 1)
    keys = np.where(scores > 0.5, mirrored, halved ^ (bits >> 63))
    return np.where(scores >= 1.0, halved + (2 * HALF_KEY - ONE_KEY), keys)


def bin_keys(scores: Floats, levels: Ints) -> Ints:
    """Integers that are equal for scores that share a bin."""
    if not levels.any():
        return scores.view(np.int64)
    keys = score_keys(scores) >> np.maximum(levels - 1, 0)
    return keys if levels.all() else np.where(levels > 0, keys, scores.view(np.int64))


def bin_fields(scores: Any, signed_weights: Any) -> list[Any]:
    """A bin for each score. The weight of a negative is given with a minus sign."""
    positive = np.maximum(signed_weights, 0.0)
    return [scores, scores, positive - signed_weights, positive]


def table_keys(scores: Floats, cells: Ints, levels: Ints) -> Ints:
    """What a bin is filed under in the hash table."""
    if len(levels) == 1:
        return bin_keys(scores, levels)[:, None]
    return np.column_stack([cells, bin_keys(scores, levels[cells])])


@Kernel
def find_bins(
    table: Array, starts: Ints, bins: Floats, levels: Ints, cells: Ints, scores: Floats
) -> Ints:
    """The row of the bin that each score falls in, or -1 where there is none yet."""
    scores = scores + 0.0
    keys, found = table_keys(scores, cells, levels), np.full(len(scores), -1)
    rows, places = np.arange(len(scores)), home_places(table, keys)
    while len(rows):
        ids = table[places].astype(np.int64)
        same = table_keys(bins[ids, LOW], cells, levels)[:, -1] == keys[:, -1]
        if len(levels) > 1:
            same &= (starts[cells] <= ids) & (ids < starts[cells + 1])
        found[rows] = np.where(same, ids, -1)
        again = np.flatnonzero((ids >= 0) & ~same)
        rows, keys, places = rows[again], keys[again], (places[again] + 1) & (len(table) - 1)
        cells = cells[again] if len(cells) else cells
    return found


@Kernel
def stretch_bins(bins: Floats, found: Ints, scores: Floats, sides: Ints) -> None:
    """Stretch each bin that was found to its score. With `sides`, 0 or 1, count it there too."""
    hits = np.flatnonzero(found >= 0)
    flat, first, scores = bins.reshape(-1), found[hits] * 4, scores[hits] + 0.0
    np.minimum.at(flat, first + LOW, scores)
    np.maximum.at(flat, first + HIGH, scores)
    if len(sides):
        np.add.at(flat, first + NEGATIVE + sides[hits], 1.0)


@Kernel
def merge_bins(
    starts: Ints, bins: Floats, levels: Ints, cells: Ints, extra: Floats, max_bins: int
) -> tuple[Ints, Floats]:
    """Merge in unordered `extra` bins, raising `levels` as little as `max_bins` allows.

    With several cells, `extra` may have just the two columns that `bin_fields` takes.
    """
    if extra.shape[1] == 2:
        extra = np.column_stack(bin_fields(*extra.T))
    owner = np.concatenate([np.repeat(np.arange(len(levels)), np.diff(starts)), cells])
    bins = np.concatenate([bins, extra])
    order = np.argsort(bins[:, LOW])
    if len(levels) > 1:
        order = order[sorted_runs(owner[order], len(levels))[0]]
    owner, bins = _collapse(owner[order], bins.take(order, axis=0), levels)
    crowded = np.bincount(owner, minlength=len(levels)) > max_bins
    if crowded.any():
        rows = crowded[owner]
        levels[crowded] = _fitting_levels(owner[rows], bins[rows, LOW], max_bins)
        owner, bins = _collapse(owner, bins, levels)
    return np.searchsorted(owner, np.arange(len(levels) + 1)), bins


def _collapse(owner: Ints, bins: Floats, levels: Ints) -> tuple[Ints, Floats]:
    edges = run_starts(owner, bin_keys(bins[:, LOW], levels[owner]))
    if len(edges) > len(bins):
        return owner, bins
    merged = bins.take(edges[:-1], axis=0)
    merged[:, HIGH] = np.maximum.reduceat(bins[:, HIGH], edges[:-1])
    for side in (NEGATIVE, POSITIVE):
        merged[:, side] = run_sums(bins[:, side], edges)
    return owner[edges[:-1]], merged


def _fitting_levels(owner: Ints, lows: Floats, max_bins: int) -> Ints:
    # Two neighbours stay apart up to the level that is the bit length of their keys' difference.
    keys = score_keys(lows).view(np.uint64)
    differing = keys[1:] ^ keys[:-1]
    last_level = np.frexp((differing & ~(differing >> np.uint64(1))).astype(np.float64))[1]
    inner = owner[1:] == owner[:-1]
    cell, width = np.cumsum(~inner), MAX_LEVEL + 1
    edges = np.bincount((cell * width + last_level)[inner], minlength=(cell[-1] + 1) * width)
    edges_left = edges.reshape(-1, width)[:, ::-1].cumsum(axis=1)[:, ::-1]
    levels: Ints = 1 + np.argmax(edges_left[:, 1:] < max_bins, axis=1)
    return levels
