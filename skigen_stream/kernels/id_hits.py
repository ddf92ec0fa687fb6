"""Finds the relevant ids in each query's ranked list."""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints
from .runs import starts_of_sizes


class Hits(NamedTuple):
    """What retrieval metrics need of some queries. Each array is in the order of the queries."""

    n_queries: int
    # For each relevant id that was retrieved, from the best rank down.
    query: Ints
    rank: Ints  # From 1.
    relevance: Floats
    # For each relevant id, retrieved or not, from the most relevant down.
    ideal_query: Ints
    ideal_relevance: Floats


def find_hits(
    relevant_ids: Ints, n_relevant: Ints, relevance: Floats, ranked_ids: Ints, n_ranked: Ints
) -> Hits:
    """Match lists of ids, which lie end to end. An id that comes again in a list counts once."""
    n_queries = len(n_relevant)
    queries = np.arange(n_queries)
    relevant_query = queries.repeat(n_relevant)
    candidates = _possible_hits(relevant_query, relevant_ids, ranked_ids, n_ranked)
    candidate_query = queries.repeat(n_ranked)[candidates]

    # One sort brings equal ids of a query together: the relevant first, and then by rank.
    query = np.concatenate([relevant_query, candidate_query])
    keys = _keys(query, np.concatenate([relevant_ids, ranked_ids[candidates]]), n_queries)
    order = np.argsort(keys, kind="stable")
    keys, is_ranked = keys[order], order >= len(relevant_ids)
    is_as_before = keys[1:] == keys[:-1]
    before_hits = np.flatnonzero(is_as_before & is_ranked[1:] & ~is_ranked[:-1])
    is_last_copy = ~is_ranked
    is_last_copy[:-1] &= ~is_as_before | is_ranked[1:]

    relevance_of_candidate = np.zeros(len(candidates))
    hit_candidates = order[before_hits + 1] - len(relevant_ids)
    relevance_of_candidate[hit_candidates] = relevance[order[before_hits]]
    hits = np.flatnonzero(relevance_of_candidate > 0)
    hit_query = candidate_query[hits]
    rank = candidates[hits] - starts_of_sizes(n_ranked)[hit_query] + 1

    ideal = order[is_last_copy]
    if len(ideal) and relevance.min() < relevance.max():
        ideal = ideal[np.lexsort((-relevance[ideal], relevant_query[ideal]))]
    return Hits(
        n_queries,
        hit_query,
        rank,
        relevance_of_candidate[hits],
        relevant_query[ideal],
        relevance[ideal],
    )


def _possible_hits(
    relevant_query: Ints, relevant_ids: Ints, ranked_ids: Ints, n_ranked: Ints
) -> Ints:
    """Return the positions of the ranked ids whose last six bits a relevant id of their query has.

    That rules out most misses, which then need no sorting.
    """
    bits = np.zeros(len(n_ranked), np.int64)
    np.bitwise_or.at(bits, relevant_query, 1 << (relevant_ids & 63))
    has_bit = bits.repeat(n_ranked)
    has_bit >>= ranked_ids & 63
    has_bit &= 1
    return np.flatnonzero(has_bit.astype(bool))


def _keys(query: Ints, ids: Ints, n_queries: int) -> Ints:
    """Return an integer for each pair of query and id, which sorts by query."""
    lowest, highest = int(ids.min(initial=0)), int(ids.max(initial=0))
    if (highest - lowest + 1) * n_queries >= 2**63:
        ids, lowest, highest = np.unique(ids, return_inverse=True)[1], 0, len(ids)
    return query * (highest - lowest + 1) + (ids - lowest)
