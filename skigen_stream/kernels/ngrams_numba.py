"""Numba twin of `ngrams`."""

import numpy as np
from numba import int64, uint64

from .arrays import Ints
from .hashing import GOLDEN
from .jit import INT, INTS, compiled, helper

_FREE = -1
# What the table holds for an n-gram of the hypothesis, beside its key.
_WANTED, _MATCHED, _SEEN, _SEEN_IN = range(4)


@helper()
def _table_bits(n_keys: int) -> int:
    bits = 4
    while 1 << bits < 4 * n_keys:
        bits += 1
    return bits


@helper()
def _place_of(keys: Ints, bits: int, key: int) -> int:
    """Return the place that has the key, or the free one where it would go."""
    place: int = int64((uint64(key) * GOLDEN) >> uint64(64 - bits))
    while keys[uint64(place)] != key and keys[uint64(place)] != _FREE:
        place = (place + 1) & ((1 << bits) - 1)
    return place


@compiled(INTS, INTS, INTS, INT)
def count_matches(tokens: Ints, offsets: Ints, groups: Ints, max_order: int) -> Ints:
    matches = np.zeros((len(groups) - 1, max_order), np.int64)
    longest = 0
    for text in groups[:-1]:
        longest = max(longest, offsets[text + 1] - offsets[text])
    keys = np.empty(1 << _table_bits(longest), np.int64)
    counts = np.empty((len(keys), 4), np.int64)
    # An n-gram's key is its last token and the place that the tokens before it had in the table.
    prefixes = np.zeros(len(tokens), np.int64)

    for group in range(len(groups) - 1):
        hypothesis = groups[group]
        bits = _table_bits(offsets[hypothesis + 1] - offsets[hypothesis])
        for order in range(max_order):
            keys[: 1 << bits] = _FREE
            for at in range(offsets[hypothesis], offsets[hypothesis + 1] - order):
                key = prefixes[uint64(at)] << 31 | tokens[uint64(at + order)]
                place = uint64(_place_of(keys, bits, key))
                if keys[place] == _FREE:
                    keys[place] = key
                    counts[place, _WANTED] = counts[place, _MATCHED] = counts[place, _SEEN_IN] = 0
                counts[place, _WANTED] += 1
                prefixes[uint64(at)] = place

            n_matches = 0
            for text in range(hypothesis + 1, groups[group + 1]):
                for at in range(offsets[text], offsets[text + 1] - order):
                    if prefixes[uint64(at)] == _FREE:
                        continue
                    key = prefixes[uint64(at)] << 31 | tokens[uint64(at + order)]
                    place = uint64(_place_of(keys, bits, key))
                    if keys[place] == _FREE:
                        prefixes[uint64(at)] = _FREE
                        continue
                    prefixes[uint64(at)] = place
                    seen = counts[place, _SEEN] * (counts[place, _SEEN_IN] == text) + 1
                    counts[place, _SEEN], counts[place, _SEEN_IN] = seen, text
                    is_match = (counts[place, _MATCHED] < seen) & (seen <= counts[place, _WANTED])
                    counts[place, _MATCHED] += is_match
                    n_matches += is_match
            matches[group, order] = n_matches
    return matches
