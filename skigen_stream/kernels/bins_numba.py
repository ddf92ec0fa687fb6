"""Numba twins of `bins`."""

from typing import Any

import numpy as np
from numba import types

from ..arrays import Array, Floats, Ints
from .bins import HALF_KEY, HIGH, LOW, MAGNITUDE, MAX_LEVEL, NEGATIVE, ONE_KEY, POSITIVE
from .bits_numba import bit_length, float_bits, ordered
from .hashing_numba import mix, shift_and_mask
from .jit import FLOAT, FLOATS, INT, INTS, compiled, helper, reads, writes
from .sorting_numba import sort_by_key
from .sums_numba import two_sum

# Scores that are located together, then counted while their bins are still in the first cache.
_CHUNK = 256


@helper()
def _bin_key(score: float, level: int) -> Any:
    bits = float_bits(score)
    halved = (bits & MAGNITUDE) >> 1
    # Masks, not branches: which side of a half a score is on cannot be predicted.
    above_half = ((2 * HALF_KEY - bits) & ~bits) >> 63
    key = halved ^ (bits >> 63)
    key ^= (key ^ (2 * HALF_KEY - (float_bits(1.0 - score) >> 1))) & above_half
    key ^= (key ^ (halved + (2 * HALF_KEY - ONE_KEY))) & -np.int64(score >= 1.0)
    return key >> (level - 1) if level else bits


@helper()
def _locate(
    table: Array, starts: Ints, flat: Floats, levels: Ints, cells: Ints, scores: Floats, found: Ints
) -> None:
    shift, mask = shift_and_mask(table)
    first_level = levels[0]
    for row in range(len(scores)):
        found[row] = _bin_key(scores[row] + 0.0, levels[cells[row]] if len(cells) else first_level)
    for row in range(len(scores)):
        cell, score, key = cells[row] if len(cells) else 0, scores[row], found[row]
        place = mix(mix(np.uint64(0), cell), key) >> shift
        entry = table[place]
        while entry >= 0:
            if len(cells) == 0 or starts[cell] <= entry < starts[cell + 1]:
                low, high = flat[np.uint64(4 * entry + LOW)], flat[np.uint64(4 * entry + HIGH)]
                if (low <= score) & (score <= high) or _bin_key(low, levels[cell]) == key:
                    break
            place = (place + np.uint64(1)) & mask
            entry = table[place]
        found[row] = entry


@helper()
def _stretch(flat: Floats, found: Ints, scores: Floats, sides: Ints) -> None:
    for row in range(len(found)):
        if found[row] >= 0:
            first, score = 4 * found[row], scores[row] + 0.0
            flat[np.uint64(first + LOW)] = min(flat[np.uint64(first + LOW)], score)
            flat[np.uint64(first + HIGH)] = max(flat[np.uint64(first + HIGH)], score)
            if len(sides):
                flat[np.uint64(first + NEGATIVE + sides[row])] += 1.0


@compiled(reads(types.int32), INTS, writes(FLOAT, 2), INTS, INTS, FLOATS, INTS)
def absorb_scores(
    table: Array, starts: Ints, bins: Floats, levels: Ints, cells: Ints, scores: Floats, sides: Ints
) -> Ints:
    found, flat = np.empty(len(scores), np.int64), bins.reshape(-1)
    # Two passes: in one, each store would hold up the loads behind it, at five times the cost.
    for a in range(0, len(scores), _CHUNK):
        b = a + _CHUNK
        _locate(table, starts, flat, levels, cells[a:b], scores[a:b], found[a:b])
        _stretch(flat, found[a:b], scores[a:b], sides[a:b])
    return found


@helper()
def _collapse(source: Floats, target: Floats, level: int) -> int:
    """Write ordered bins to `target`, which may be `source`, joining those that share a key."""
    count, row = 0, 0
    while row < len(source):
        low, high = source[row, LOW], source[row, HIGH]
        negative, positive = source[row, NEGATIVE], source[row, POSITIVE]
        key, lost_negative, lost_positive = _bin_key(low, level), 0.0, 0.0
        row += 1
        while row < len(source) and _bin_key(source[row, LOW], level) == key:
            high = max(high, source[row, HIGH])
            negative, dropped = two_sum(negative, source[row, NEGATIVE])
            lost_negative += dropped
            positive, dropped = two_sum(positive, source[row, POSITIVE])
            lost_positive += dropped
            row += 1
        target[count, LOW], target[count, HIGH] = low, high
        target[count, NEGATIVE] = negative + lost_negative
        target[count, POSITIVE] = positive + lost_positive
        count += 1
    return count


@helper()
def _fitting_level(bins: Floats, max_bins: int, edges: Ints) -> int:
    edges[:] = 0
    for row in range(1, len(bins)):
        edges[bit_length(_bin_key(bins[row, LOW], 1) ^ _bin_key(bins[row - 1, LOW], 1))] += 1
    level, edges_left = 1, len(bins) - 1 - edges[0]
    while edges_left >= max_bins:
        edges_left -= edges[level]
        level += 1
    return level


@helper()
def _copy_bin(source: Floats, row: int, target: Floats, place: int) -> None:
    for field in range(4):
        target[place, field] = source[row, field]


@helper()
def _interleave(held: Floats, extra: Floats, target: Floats, work: Ints) -> None:
    """Write ordered `held` and unordered `extra` bins to `target`, in order."""
    keys, order = work[0, : len(extra)], work[1, : len(extra)]
    for row in range(len(extra)):
        keys[row], order[row] = ordered(float_bits(extra[row, LOW])), row
    sort_by_key(keys, order, work[2], work[3], work[4], work[5])
    taken = 0
    for rank, row in enumerate(order):
        while taken < len(held) and held[taken, LOW] <= extra[row, LOW]:
            _copy_bin(held, taken, target, taken + rank)
            taken += 1
        _copy_bin(extra, row, target, taken + rank)
    for row in range(taken, len(held)):
        _copy_bin(held, row, target, row + len(extra))


@compiled(INTS, reads(FLOAT, 2), writes(INT), INTS, reads(FLOAT, 2), INT)
def merge_bins(
    starts: Ints, bins: Floats, levels: Ints, cells: Ints, extra: Floats, max_bins: int
) -> tuple[Ints, Floats]:
    ends = np.zeros(len(levels) + 1, np.int64)
    for cell in cells:
        ends[cell + 1] += 1
    most_extra, sizes = ends.max(), starts[1:] - starts[:-1] + ends[1:]
    ends = np.cumsum(ends)
    by_cell = np.empty_like(extra)
    for row, cell in enumerate(cells):
        _copy_bin(extra, row, by_cell, ends[cell])
        ends[cell] += 1

    merged = np.empty((np.minimum(sizes, max_bins).sum(), 4))
    merged_starts = np.zeros_like(starts)
    scratch, work = np.empty((sizes.max(), 4)), np.empty((6, most_extra + 2), np.int64)
    edges = np.empty(MAX_LEVEL + 1, np.int64)
    for cell in range(len(levels)):
        own = by_cell[ends[cell - 1] if cell else 0 : ends[cell]]
        _interleave(bins[starts[cell] : starts[cell + 1]], own, scratch, work)
        count = sizes[cell]
        if count > max_bins:
            count = _collapse(scratch[:count], scratch, levels[cell])
        if count > max_bins:
            levels[cell] = _fitting_level(scratch[:count], max_bins, edges)
        count = _collapse(scratch[:count], merged[merged_starts[cell] :], levels[cell])
        merged_starts[cell + 1] = merged_starts[cell] + count
    return merged_starts, merged[: merged_starts[-1]]
