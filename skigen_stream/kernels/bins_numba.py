"""Numba twins of `bins`."""

from typing import Any

import numpy as np
from numba import types

from .arrays import Array, Floats, Ints
from .bins import HALF_KEY, HIGH, LOW, MAGNITUDE, MAX_LEVEL, NEGATIVE, ONE_KEY, POSITIVE
from .bits_numba import bit_length, float_bits, ordered
from .hashing_numba import mix, shift_and_mask
from .jit import FLOAT, FLOATS, INT, INTS, compiled, helper, reads, writes
from .sorting_numba import sort_by_key
from .sums import two_sum

# Scores that are located together, while their bins are still in the first cache.
_CHUNK = 512


@helper()
def bin_key(score: float, level: int) -> Any:
    bits = float_bits(score)
    halved = (bits & MAGNITUDE) >> 1
    # Masks, not branches: which side of a half a score is on cannot be predicted.
    above_half = ((2 * HALF_KEY - bits) & ~bits) >> 63
    key = halved ^ (bits >> 63)
    key ^= (key ^ (2 * HALF_KEY - (float_bits(1.0 - score) >> 1))) & above_half
    key ^= (key ^ (halved + (2 * HALF_KEY - ONE_KEY))) & -np.int64(score >= 1.0)
    return key >> (level - 1) if level else bits


@helper()
def _fill_keys(scores: Floats, levels: Ints, cells: Ints, keys: Ints) -> None:
    level = levels[0]
    if len(cells):
        for row in range(len(scores)):
            keys[row] = bin_key(scores[row] + 0.0, levels[cells[row]])
    else:
        for row in range(len(scores)):
            keys[row] = bin_key(scores[row] + 0.0, level)


@helper()
def _first_probes(
    table: Array, flat: Floats, cells: Ints, keys: Ints, found: Ints, lows: Floats
) -> None:
    shift, _ = shift_and_mask(table)
    for row in range(len(found)):
        found[row] = table[
            mix(mix(np.uint64(0), cells[row] if len(cells) else 0), keys[row]) >> shift
        ]
    for row in range(len(found)):
        lows[row] = flat[np.uint64(4 * max(found[row], 0) + LOW)]


@helper()
def _probe(table: Array, starts: Ints, flat: Floats, cell: int, level: int, key: int) -> Any:
    shift, mask = shift_and_mask(table)
    place = mix(mix(np.uint64(0), cell), key) >> shift
    while table[place] >= 0:
        entry = table[place]
        if (
            starts[cell] <= entry < starts[cell + 1]
            and bin_key(flat[4 * entry + LOW], level) == key
        ):
            break
        place = (place + np.uint64(1)) & mask
    return table[place]


@compiled(writes(FLOAT, 2), INTS, FLOATS, INTS)
def stretch_bins(bins: Floats, found: Ints, scores: Floats, sides: Ints) -> None:
    flat = bins.reshape(-1)
    for row in range(len(found)):
        if found[row] >= 0:
            first, score = 4 * found[row], scores[row] + 0.0
            flat[np.uint64(first + LOW)] = min(flat[np.uint64(first + LOW)], score)
            flat[np.uint64(first + HIGH)] = max(flat[np.uint64(first + HIGH)], score)
            if len(sides):
                flat[np.uint64(first + NEGATIVE + sides[row])] += 1.0


@compiled(reads(types.int32), INTS, reads(FLOAT, 2), INTS, INTS, FLOATS)
def find_bins(
    table: Array, starts: Ints, bins: Floats, levels: Ints, cells: Ints, scores: Floats
) -> Ints:
    found, flat = np.empty(len(scores), np.int64), bins.reshape(-1)
    keys, held, lows = np.empty(_CHUNK, np.int64), np.empty(_CHUNK, np.int64), np.empty(_CHUNK)
    # Short loops, each of independent steps, let the cache misses overlap. One loop does not.
    for a in range(0, len(scores), _CHUNK):
        own, own_cells, entries = (
            scores[a : a + _CHUNK],
            cells[a : a + _CHUNK],
            found[a : a + _CHUNK],
        )
        _fill_keys(own, levels, own_cells, keys)
        _first_probes(table, flat, own_cells, keys, entries, lows)
        _fill_keys(lows[: len(own)], levels, own_cells, held)
        for row in range(len(own)):
            if held[row] != keys[row] or (
                len(cells)
                and not starts[own_cells[row]] <= entries[row] < starts[own_cells[row] + 1]
            ):
                cell = own_cells[row] if len(cells) else 0
                entries[row] = _probe(table, starts, flat, cell, levels[cell], keys[row])
    return found


@helper()
def _collapse(bins: Floats, keys: Ints) -> int:
    """Join, in place, the neighbouring bins that have equal keys."""
    last, lost_negative, lost_positive = 0, 0.0, 0.0
    low, high, negative, positive = bins[0, LOW], bins[0, HIGH], 0.0, 0.0
    key = keys[0]
    for row in range(len(bins)):
        # Arithmetic in place of a branch, which would be mispredicted at every other row.
        is_new = keys[row] != key
        kept, key, last = 1.0 - is_new, keys[row], last + is_new
        low, high = bins[row, LOW] if is_new else low, max(high, bins[row, HIGH])
        negative, dropped = two_sum(negative * kept, bins[row, NEGATIVE])
        lost_negative = lost_negative * kept + dropped
        positive, dropped = two_sum(positive * kept, bins[row, POSITIVE])
        lost_positive = lost_positive * kept + dropped
        bins[last, LOW], bins[last, HIGH] = low, high
        bins[last, NEGATIVE], bins[last, POSITIVE] = (
            negative + lost_negative,
            positive + lost_positive,
        )
    return last + 1


@helper()
def _keys_of(bins: Floats, level: int, keys: Ints) -> int:
    """Fill in the keys, and count the distinct ones."""
    distinct = 1
    for row in range(len(bins)):
        keys[row] = bin_key(bins[row, LOW], level)
    for row in range(1, len(bins)):
        distinct += keys[row] != keys[row - 1]
    return distinct


@helper()
def _fitting_level(keys: Ints, max_bins: int, edges: Ints) -> int:
    """From the keys of level 1."""
    edges[:] = 0
    for row in range(1, len(keys)):
        edges[bit_length(keys[row] ^ keys[row - 1])] += 1
    level, edges_left = 1, len(keys) - 1 - edges[0]
    while edges_left >= max_bins:
        edges_left -= edges[level]
        level += 1
    return level


@helper()
def _copy_bin(source: Floats, row: int, target: Floats, place: int) -> None:
    for field in range(4):
        target[np.uint64(place), field] = source[np.uint64(row), field]


@helper()
def _interleave(held: Floats, extra: Floats, target: Floats, work: Ints) -> None:
    """Write ordered `held` and unordered `extra` bins to `target`, in order."""
    keys, order, places = work[0, : len(extra)], work[1, : len(extra)], work[2]
    for row in range(len(extra)):
        keys[row], order[row] = ordered(float_bits(extra[row, LOW])), row
    sort_by_key(keys, order, work[2], work[3], work[4], work[5])
    taken = rank = 0
    while rank < len(extra) and taken < len(held):
        # Each held bin is written until it is the next in order: again, no branch to mispredict.
        _copy_bin(held, taken, target, taken + rank)
        places[rank] = taken + rank
        is_next = ordered(float_bits(held[taken, LOW])) <= keys[rank]
        taken, rank = taken + is_next, rank + 1 - is_next
    for row in range(taken, len(held)):
        _copy_bin(held, row, target, row + len(extra))
    for row in range(len(extra)):
        _copy_bin(extra, order[row], target, places[row] if row < rank else len(held) + row)


@helper()
def _sort_by_cell(cells: Ints, extra: Floats, cursor: Ints, target: Floats) -> None:
    for row, cell in enumerate(cells):
        place = cursor[cell]
        cursor[cell] += 1
        if extra.shape[1] == 4:
            _copy_bin(extra, row, target, place)
        else:
            positive = max(extra[row, 1], 0.0)
            target[place, LOW] = target[place, HIGH] = extra[row, 0]
            target[place, NEGATIVE], target[place, POSITIVE] = positive - extra[row, 1], positive


@helper()
def _fit(bins: Floats, levels: Ints, cell: int, max_bins: int, keys: Ints, edges: Ints) -> int:
    """Collapse one cell's ordered bins in place, at the level that fits, and count them."""
    distinct = _keys_of(bins, levels[cell], keys)
    if distinct > max_bins:
        _keys_of(bins, 1, keys)
        levels[cell] = _fitting_level(keys[: len(bins)], max_bins, edges)
        distinct = _keys_of(bins, levels[cell], keys)
    return _collapse(bins, keys) if distinct < len(bins) else distinct


@compiled(
    INTS,
    reads(FLOAT, 2),
    writes(INT),
    INTS,
    reads(FLOAT, 2),
    INT,
    INTS,
    writes(FLOAT, 2),
    writes(INT, 2),
    writes(INT),
)
def _merge_cells(
    starts: Ints,
    bins: Floats,
    levels: Ints,
    cells: Ints,
    extra: Floats,
    max_bins: int,
    n_extra: Ints,
    merged: Floats,
    work: Ints,
    keys: Ints,
) -> Ints:
    merged_starts, edges = np.zeros_like(starts), np.empty(MAX_LEVEL + 1, np.int64)
    has_cells, firsts = len(levels) > 1, len(bins) + np.cumsum(n_extra) - n_extra
    taken_out = np.empty((n_extra.max() * has_cells, 4))
    if has_cells:
        # Into the end of the result, which the merge reaches no sooner than it has read them.
        _sort_by_cell(cells, extra, firsts.copy(), merged)
    for cell in range(len(levels)):
        held, size = bins[starts[cell] : starts[cell + 1]], n_extra[cell]
        target = merged[merged_starts[cell] : merged_starts[cell] + len(held) + size]
        for row in range(size * has_cells):
            _copy_bin(merged, firsts[cell] + row, taken_out, row)
        _interleave(held, taken_out[:size] if has_cells else extra, target, work)
        count = _fit(target, levels, cell, max_bins, keys, edges) if size else len(held)
        merged_starts[cell + 1] = merged_starts[cell] + count
    return merged_starts


def merge_bins(
    starts: Ints, bins: Floats, levels: Ints, cells: Ints, extra: Floats, max_bins: int
) -> tuple[Ints, Floats]:
    n_cells = len(levels)
    n_extra = np.bincount(cells, minlength=n_cells) if n_cells > 1 else np.array([len(cells)])
    most = len(cells) if n_cells == 1 else n_extra.max()
    # NumPy allocates, since it asks for huge pages: first touches would otherwise cost the most.
    merged, work = np.empty((len(bins) + len(extra), 4)), np.empty((6, most + 2), np.int64)
    keys = np.empty(len(merged) if n_cells == 1 else (np.diff(starts) + n_extra).max(), np.int64)
    starts = _merge_cells(starts, bins, levels, cells, extra, max_bins, n_extra, merged, work, keys)
    has_slack = starts[-1] < 0.85 * len(merged)
    return starts, merged[: starts[-1]].copy() if has_slack else merged[: starts[-1]]
