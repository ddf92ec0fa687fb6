"""Numba twins of `bins`."""

import numpy as np

from .arrays import Array, Floats, Ints
from .bins import HALF_KEY, HIGH, LOW, MAGNITUDE, MAX_LEVEL, NEGATIVE, ONE_KEY, POSITIVE
from .bits_numba import bit_length, float_bits
from .hashing_numba import mix, shift_and_mask
from .instructions_numba import AHEAD, prefetch, use_widest_vectors
from .jit import FLOAT, FLOATS, INT, INTS, compiled, helper, reads, writes
from .score_words_numba import WORD_TYPES, score_at
from .sums import two_sum

_CHUNK = 1024  # Scores whose keys are held at once, in the first cache.


@helper()
def _score_key(score: float) -> int:
    bits: int = float_bits(score)
    halved = (bits & MAGNITUDE) >> 1
    key = halved ^ (bits >> 63)
    key = 2 * HALF_KEY - (float_bits(1.0 - score) >> 1) if score > 0.5 else key
    return halved + (2 * HALF_KEY - ONE_KEY) if score >= 1.0 else key


@helper()
def _fill_partings(scores: Floats, partings: Array, keys: Ints) -> None:
    """Find the parting level of each score and the next, for up to a chunk of them."""
    use_widest_vectors()
    for i in range(len(scores)):
        keys[i] = _score_key(scores[i] + 0.0)
    for i in range(len(scores) - 1):
        partings[i] = bit_length(keys[i] ^ keys[i + 1]) - (scores[i] == scores[i + 1])


@helper()
def _unpack(words: Array, scores: Floats) -> None:
    use_widest_vectors()
    for i in range(len(words)):
        scores[i] = score_at(words, i)


@helper()
def _count_apart(partings: Array, level: int) -> int:
    use_widest_vectors()
    count, lowest = 0, np.int8(level)
    for start in range(0, len(partings), 2**14):  # A narrow count has more lanes to a vector.
        chunk, narrow = partings[start : start + 2**14], np.int16(0)
        for i in range(len(chunk)):
            narrow = np.int16(narrow + (chunk[i] >= lowest))
        count += int(narrow)
    return count


@helper()
def _fitting_level(partings: Array, level: int, max_bins: int) -> int:
    too_low, fitting = level - 1, level if len(partings) < max_bins else MAX_LEVEL + 1
    while fitting - too_low > 1:
        middle = (too_low + fitting) // 2
        if _count_apart(partings, middle) < max_bins:
            fitting = middle
        else:
            too_low = middle
    return fitting


@compiled([reads(word) for word in WORD_TYPES], INT, INT, writes(FLOAT, 2))
def bin_sorted_words(words: Array, level: int, max_bins: int, bins: Floats) -> tuple[int, int]:
    partings = np.empty(len(words), np.int8)
    scores, keys = np.empty(_CHUNK + 1), np.empty(_CHUNK + 1, np.int64)
    for start in range(0, len(words), _CHUNK):
        chunk = words[start : start + _CHUNK + 1]
        _unpack(chunk, scores)
        _fill_partings(scores[: len(chunk)], partings[start:], keys)
    level = _fitting_level(partings[:-1], level, max_bins)
    partings[-1] = -1  # The last score has no next one.

    # Each score is noted as its bin's last until the next one is. That needs no branch.
    ends = np.empty((min(len(words), max_bins), 2), np.int32)
    last_bin = n_positive = 0
    for i in range(len(words)):
        n_positive += (words[i] & 1) != 0
        ends[np.uint64(last_bin), 0], ends[np.uint64(last_bin), 1] = i + 1, n_positive
        last_bin += partings[i] >= level

    flat, start, n_before = bins.reshape(-1), 0, 0
    for row in range(last_bin + 1):
        prefetch(flat, 4 * row + AHEAD)
        end, n_positive = ends[row, 0], ends[row, 1]
        bins[row, LOW] = score_at(words, start)
        bins[row, HIGH] = score_at(words, end - 1)
        bins[row, NEGATIVE] = (end - start) - (n_positive - n_before)
        bins[row, POSITIVE] = n_positive - n_before
        start, n_before = end, n_positive
    return last_bin + 1, level


@helper()
def _fill_keys(scores: Floats, level: int, keys: Ints) -> None:
    """Find, for each score, the part of its key that all scores of its bin share."""
    use_widest_vectors()
    for i in range(len(scores)):
        keys[i] = _score_key(scores[i] + 0.0) >> (level - 1)


@compiled([reads(word) for word in WORD_TYPES], INT, writes(FLOAT, 2))
def add_to_known_bins(words: Array, level: int, bins: Floats) -> Array:
    known = np.empty(len(bins), np.int64)
    _fill_keys(bins[:, LOW].copy(), level, known)
    table = np.full(4 << bit_length(len(bins) - 1), -1, np.int32)  # At most a quarter is used.
    shift, mask = shift_and_mask(table)
    for row in range(len(bins)):
        place = mix(np.uint64(0), known[row]) >> shift
        while table[place] >= 0:
            place = (place + np.uint64(1)) & mask
        table[place] = row

    others, n_others = np.empty(len(words), words.dtype), 0
    scores, keys = np.empty(_CHUNK), np.empty(_CHUNK, np.int64)
    rows = np.empty(_CHUNK, np.int32)
    for start in range(0, len(words), _CHUNK):
        chunk = words[start : start + _CHUNK]
        _unpack(chunk, scores)
        _fill_keys(scores[: len(chunk)], level, keys)
        # Finding and adding are two loops, so that the cache misses of each overlap.
        for i in range(len(chunk)):
            place = mix(np.uint64(0), keys[i]) >> shift
            while table[place] >= 0 and known[np.uint64(table[place])] != keys[i]:
                place = (place + np.uint64(1)) & mask
            rows[i] = table[place]
        for i in range(len(chunk)):
            if rows[i] < 0:
                others[n_others] = chunk[i]
                n_others += 1
                continue
            found = np.uint64(rows[i])
            bins[found, LOW] = min(bins[found, LOW], scores[i])
            bins[found, HIGH] = max(bins[found, HIGH], scores[i])
            bins[found, NEGATIVE + ((chunk[i] & 1) != 0)] += 1.0
    return others[:n_others]


@helper()
def _copy_bin(source: Floats, row: int, target: Floats, place: int) -> None:
    for field in range(4):
        target[np.uint64(place), field] = source[np.uint64(row), field]


@helper()
def _interleave(first: Floats, second: Floats, target: Floats, lows: Floats) -> None:
    """Write two ordered lists of bins to `target` in order, and their lowest scores to `lows`."""
    i = j = 0
    for place in range(len(target)):
        if j == len(second) or (
            i < len(first) and first[np.uint64(i), LOW] <= second[np.uint64(j), LOW]
        ):
            _copy_bin(first, i, target, place)
            i += 1
        else:
            _copy_bin(second, j, target, place)
            j += 1
        lows[place] = target[place, LOW]


@helper()
def _collapse(bins: Floats, partings: Array, level: int) -> int:
    """Join, in place, the neighbours that share a bin at this level. Return how many are left."""
    if _count_apart(partings[: len(bins) - 1], level) == len(bins) - 1:
        return len(bins)
    last, lost_negative, lost_positive = 0, 0.0, 0.0
    low, high = bins[0, LOW], bins[0, HIGH]
    negative, positive = bins[0, NEGATIVE], bins[0, POSITIVE]
    for row in range(1, len(bins)):
        # Arithmetic stands in for a branch, which would be mispredicted at every other row.
        is_new = partings[np.uint64(row - 1)] >= level
        kept, last = 1.0 - is_new, last + is_new
        low, high = bins[row, LOW] if is_new else low, max(high, bins[row, HIGH])
        negative, dropped = two_sum(negative * kept, bins[row, NEGATIVE])
        lost_negative = lost_negative * kept + dropped
        positive, dropped = two_sum(positive * kept, bins[row, POSITIVE])
        lost_positive = lost_positive * kept + dropped
        place = np.uint64(last)
        bins[place, LOW], bins[place, HIGH] = low, high
        bins[place, NEGATIVE] = negative + lost_negative
        bins[place, POSITIVE] = positive + lost_positive
    return last + 1


@compiled(
    INTS, reads(FLOAT, 2), INTS, reads(FLOAT, 2), writes(INT), INT, writes(INT), writes(FLOAT, 2)
)
def _merge_cells(
    starts: Ints,
    bins: Floats,
    added_starts: Ints,
    added: Floats,
    levels: Ints,
    max_bins: int,
    merged_starts: Ints,
    merged: Floats,
) -> None:
    largest = np.diff(starts + added_starts).max()
    lows, partings = np.empty(largest), np.empty(largest, np.int8)
    keys = np.empty(_CHUNK + 1, np.int64)
    for cell in range(len(levels)):
        held = bins[starts[cell] : starts[cell + 1]]
        new = added[added_starts[cell] : added_starts[cell + 1]]
        size = len(held) + len(new)
        target = merged[merged_starts[cell] : merged_starts[cell] + size]
        _interleave(held, new, target, lows)
        if len(new):
            for start in range(0, size, _CHUNK):
                _fill_partings(lows[start : min(start + _CHUNK + 1, size)], partings[start:], keys)
            levels[cell] = _fitting_level(partings[: size - 1], levels[cell], max_bins)
            size = _collapse(target, partings, levels[cell])
        merged_starts[cell + 1] = merged_starts[cell] + size


def merge_bins(
    starts: Ints, bins: Floats, added_starts: Ints, added: Floats, levels: Ints, max_bins: int
) -> tuple[Ints, Floats]:
    # NumPy allocates, since it asks for huge pages: first touches would otherwise cost the most.
    merged_starts, merged = np.zeros_like(starts), np.empty((len(bins) + len(added), 4))
    _merge_cells(starts, bins, added_starts, added, levels, max_bins, merged_starts, merged)
    merged.resize((merged_starts[-1], 4), refcheck=False)
    return merged_starts, merged


@compiled(FLOATS, FLOATS, INTS, INTS, INTS, writes(INT), writes(FLOAT, 2))
def _bin_each_cell(
    scores: Floats,
    signed_weights: Floats,
    order: Ints,
    starts: Ints,
    levels: Ints,
    bin_starts: Ints,
    bins: Floats,
) -> None:
    lows, keys = np.empty(_CHUNK + 1), np.empty(_CHUNK + 1, np.int64)
    partings, n_bins = np.empty(_CHUNK, np.int8), 0
    for cell in range(len(levels)):
        for start in range(starts[cell], starts[cell + 1], _CHUNK):
            rows = order[start : min(start + _CHUNK, starts[cell + 1])]
            n_open = int(start > starts[cell])  # The last bin so far may get more scores.
            first = n_bins - n_open
            chunk = bins[first : n_bins + len(rows)]
            lows[0] = chunk[0, LOW]
            for i in range(len(rows)):
                place, row = np.uint64(n_open + i), np.uint64(rows[i])
                positive = max(signed_weights[row], 0.0)
                chunk[place, LOW] = chunk[place, HIGH] = lows[place] = scores[row]
                chunk[place, NEGATIVE] = positive - signed_weights[row]
                chunk[place, POSITIVE] = positive
            _fill_partings(lows[: len(chunk)], partings, keys)
            n_bins = first + _collapse(chunk, partings, levels[cell])
        bin_starts[cell + 1] = n_bins


def bin_ordered_scores(
    scores: Floats, signed_weights: Floats, order: Ints, starts: Ints, levels: Ints
) -> tuple[Ints, Floats]:
    bin_starts, bins = np.zeros_like(starts), np.empty((len(order), 4))
    _bin_each_cell(scores, signed_weights, order, starts, levels, bin_starts, bins)
    return bin_starts, bins[: bin_starts[-1]]
