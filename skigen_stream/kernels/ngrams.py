"""Counts the n-grams that a hypothesis shares with its references. No count rests on a hash."""

import numpy as np

from .arrays import Ints
from .backend import Kernel


@Kernel
def count_matches(tokens: Ints, offsets: Ints, groups: Ints, max_order: int) -> Ints:
    """Return the matches of each group for each order from 1, as a matrix.

    An n-gram matches at most as often as it occurs in any one reference.

    Args:
        tokens: the ids of all texts end to end, from 0 to below 2**31.
        offsets: where each text starts in `tokens`, and where the last ends.
        groups: where each group starts among the texts, and where the last ends. A group is a
            hypothesis and then its references.
        max_order: the length of the longest n-grams.
    """
    n_groups, group_sizes, lengths = len(groups) - 1, np.diff(groups), np.diff(offsets)
    matches = np.zeros((n_groups, max_order), np.int64)
    if not len(tokens):
        return matches
    ranks = np.cumsum(np.bincount(tokens) > 0) - 1
    tokens, n_distinct = ranks[tokens], int(ranks[-1]) + 1
    group_of_text = np.arange(n_groups).repeat(group_sizes)
    members = (np.arange(len(lengths)) - groups[group_of_text]).repeat(lengths)
    member_bits = int(group_sizes.max() - 1).bit_length()
    n_following = offsets[1:].repeat(lengths) - np.arange(1, len(tokens) + 1)

    # A key's digits are its group and then its tokens, so sorting keeps each group together.
    keys, key_limit = group_of_text.repeat(lengths), n_groups
    for order in range(min(max_order, int(lengths.max()))):
        if (key_limit * n_distinct) << member_bits >= 2**63:
            keys, key_limit = np.unique(keys, return_inverse=True)[1], len(keys)
        n_keys = len(tokens) - order
        keys, key_limit = keys[:n_keys] * n_distinct + tokens[order:], key_limit * n_distinct
        entries = ((keys << member_bits) | members[:n_keys])[n_following[:n_keys] >= order]
        entries.sort()
        positions, counts = _clipped_counts(entries, member_bits)
        group_ends = np.maximum(lengths - order, 0).cumsum()[groups[1:] - 1]
        running_total = np.concatenate([[0], counts.cumsum()])
        matches[:, order] = np.diff(running_total[positions.searchsorted(group_ends)], prepend=0)
    return matches


def _clipped_counts(entries: Ints, member_bits: int) -> tuple[Ints, Ints]:
    """Return a position among the sorted entries for each shared n-gram, and its matches."""
    run_edges = np.flatnonzero(np.concatenate([[True], entries[1:] != entries[:-1], [True]]))
    runs, run_lengths = entries[run_edges[:-1]], np.diff(run_edges)
    ngrams = runs >> member_bits
    goes_on = ngrams[1:] == ngrams[:-1]  # Whether the next run has it too, from another text.
    if member_bits == 1:
        shared = np.flatnonzero(goes_on)
        return run_edges[shared], np.minimum(run_lengths[shared], run_lengths[shared + 1])
    firsts = np.flatnonzero(np.concatenate([[True], ~goes_on]))
    in_hypothesis = np.where(runs == ngrams << member_bits, run_lengths, 0)
    in_one_reference = np.maximum.reduceat(run_lengths - in_hypothesis, firsts)
    return run_edges[firsts], np.minimum(in_hypothesis[firsts], in_one_reference)
