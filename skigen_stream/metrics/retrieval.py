"""Metrics of search and recommendation. Tied scores give the mean over all their orders."""

import math
from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np

from ..errors import InputError, Remedy
from ..inputs.constraints import ArgumentConstraint, Constraint
from ..inputs.id_reader import IdReader
from ..inputs.list_reader import ListReader
from ..inputs.reader import Reader
from ..kernels.arrays import Floats, Ints
from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.base import Statistic
from ..statistics.items import Items
from ..statistics.ranked_ids import RankedIds
from ..statistics.rankings import Queries, Rankings, Ranks
from .items import ItemMetric

_MAX_EXPONENT = 400  # Beyond this, sums of gains could leave the range of float64.


@with_settings
class RetrievalMetric(ItemMetric):
    """The mean over queries, each of which is a row of lists, or the rows with one `per` id.

    k: only this many of the best scored items count. None takes them all.
    empty: what a query with no relevant item counts: "zero", "skip" or "raise".
    ids: take each query's relevant ids and its ranked ids, in place of relevance and scores.
    """

    _result: ClassVar[float]

    k: int | None = setting(
        default=None, check=checks.allowing(checks.whole_number(1), None), kw_only=False
    )
    empty: Literal["zero", "skip", "raise"] = setting(
        default="zero", check=checks.one_of("zero", "skip", "raise")
    )
    ids: bool = setting(default=False, check=checks.flag)

    _limits = (0.0, 1.0)
    _warns_of_left_out = False
    _undefined_when = "no query has a relevant item"

    def _of_queries(self, queries: Queries) -> Floats:
        """Return each query's value. That of a query without a relevant item is not used."""
        raise NotImplementedError

    def _own_name(self) -> str:
        return self._default_name().removesuffix("_at_k") + (f"_at_{self.k}" if self.k else "")

    def _reader(self) -> Reader:
        return self._reader_of(IdReader if self.ids else ListReader)

    @property
    def _rankings_class(self) -> type[Rankings] | type[RankedIds]:
        return RankedIds if self.ids else Rankings

    @property
    def _item_needs(self) -> tuple[Statistic, ...]:
        return (self._rankings_class(self.k),)

    @property
    def _may_refuse_items(self) -> bool:
        return self.empty == "raise"

    def _item_weights(self, items: Items) -> Floats:
        return items.weights / items.counts

    def _of_items(self, items: Summary) -> Values:
        rankings = items.statistic(RankedIds) if self.ids else items.statistic(Rankings)
        is_empty = rankings.n_relevant == 0
        count = np.count_nonzero(is_empty & (items.counts > 0)) if self.empty == "raise" else 0
        if count:
            raise InputError(
                f'{count:,} of the queries have no relevant item, and empty is "raise". Add their '
                'relevant items, or build the metric with empty="zero" or "skip".'
            )
        values = np.concatenate([self._of_queries(queries) for queries in rankings.queries()])
        return Values(np.where(is_empty, math.nan if self.empty == "skip" else 0.0, values))


def _discounted_gain(queries: Queries, ranks: Ranks) -> Floats:
    return queries.totals(ranks.query, ranks.gain / np.log2(ranks.rank + 1))


@with_settings
class _GainMetric(RetrievalMetric):
    """gain: of an item: its relevance ("linear"), or 2 ** relevance - 1 ("exponential")."""

    gain: Literal["linear", "exponential"] = setting(
        default="linear", check=checks.one_of("linear", "exponential"), kw_only=False
    )

    @property
    def _item_needs(self) -> tuple[Statistic, ...]:
        return (self._rankings_class(self.k, self.gain),)

    def _constraints(self) -> tuple[ArgumentConstraint, ...]:
        if self.gain == "linear":
            return ()
        remedy = 'Use gain="linear" for these.', Remedy.CLIP_OR_MASK
        not_too_large = Constraint("values too large", remedy, highest=_MAX_EXPONENT)
        return (ArgumentConstraint("y_true", not_too_large),)


class Ndcg(_GainMetric):
    """The discounted cumulative gain, as a share of that of the best possible order.

    >>> round(Ndcg(10).update([[1, 0, 0]], [[0.2, 0.9, 0.1]]).compute(), 4)
    0.6309
    >>> round(Ndcg(10, ids=True).update([{"a"}], [["x", "a", "y"]]).compute(), 4)
    0.6309
    """

    def _of_queries(self, queries: Queries) -> Floats:
        ideal = _discounted_gain(queries, queries.ideal_ranks())
        return np.minimum(_discounted_gain(queries, queries.ranks) / ideal, 1.0)


@with_settings
class Dcg(_GainMetric):
    """The sum of each item's gain over the logarithm of its rank plus 1.

    log_base: of that logarithm.

    >>> Dcg().update([[3, 0, 2]], [[0.9, 0.5, 0.1]]).compute()
    4.0
    """

    log_base: float = setting(
        default=2.0, check=checks.number("a number above 1", lambda base: 1 < base < math.inf)
    )

    _limits = (0.0, math.inf)

    def _of_queries(self, queries: Queries) -> Floats:
        return _discounted_gain(queries, queries.ranks) * math.log2(self.log_base)


class MeanAveragePrecision(RetrievalMetric):
    """The sum of the precision at each relevant item's rank, over the number of all relevant items.

    >>> MeanAveragePrecision(10).update([[0, 1, 1]], [[2, 1, -np.inf]]).compute()
    0.25
    """

    def _of_queries(self, queries: Queries) -> Floats:
        ranks = queries.ranks
        chance_relevant = ranks.n_tied_relevant / ranks.n_tied
        # Given that this rank holds a relevant item: the expected number of those down to it.
        earlier_in_tie = ranks.place * (ranks.n_tied_relevant - 1) / np.maximum(ranks.n_tied - 1, 1)
        n_hits = ranks.n_relevant_above + 1 + earlier_in_tie
        precisions = queries.totals(ranks.query, chance_relevant * n_hits / ranks.rank)
        return precisions / queries.n_relevant


def _first_hits(queries: Queries) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Yield queries, a rank of each, and the chance that it holds their first relevant item.

    That item lies in the query's first tie that has any. Each round goes one place down those ties.
    """
    ranks = queries.ranks
    current = np.flatnonzero((ranks.n_relevant_above == 0) & (ranks.place == 0))
    no_hit_yet = np.ones(len(current))
    places = np.append(ranks.place, 0)  # With one after the last, at which every tie has ended.
    place = 0
    while len(current):
        chance = ranks.n_tied_relevant[current] / (ranks.n_tied[current] - place)
        yield ranks.query[current], ranks.rank[current], no_hit_yet * chance
        no_hit_yet = no_hit_yet * (1 - chance)
        place += 1
        tie_goes_on = (places[current + 1] == place) & (no_hit_yet > 1e-18)
        current, no_hit_yet = current[tie_goes_on] + 1, no_hit_yet[tie_goes_on]


class MeanReciprocalRank(RetrievalMetric):
    """One over the rank of the first relevant item; 0 if there is none.

    >>> MeanReciprocalRank().update([1], [[-1, -2, -3]]).compute()
    0.5
    """

    def _of_queries(self, queries: Queries) -> Floats:
        values = np.zeros(len(queries.n_relevant))
        for query, rank, chance in _first_hits(queries):
            values[query] += chance / rank
        return values


@with_settings
class _AtK(RetrievalMetric):
    k: int = setting(check=checks.whole_number(1), kw_only=False)


def _n_found(queries: Queries) -> Floats:
    """Return the expected number of relevant items among each query's best `k`."""
    ranks = queries.ranks
    return queries.totals(ranks.query, ranks.n_tied_relevant / ranks.n_tied)


class PrecisionAtK(_AtK):
    """The relevant items among the best `k`, over `k`.

    >>> PrecisionAtK(4).update([1, 0, 1], [3, 2, 1], per=["a", "a", "a"]).compute()
    0.5
    """

    def _of_queries(self, queries: Queries) -> Floats:
        return _n_found(queries) / self.k


class RecallAtK(_AtK):
    """The share of the relevant items that are among the best `k`.

    >>> RecallAtK(2).update([[1, 0, 1]], [[3, 2, 1]]).compute()
    0.5
    """

    def _of_queries(self, queries: Queries) -> Floats:
        return _n_found(queries) / queries.n_relevant


class HitRate(_AtK):
    """Whether any of the best `k` is relevant.

    >>> HitRate(1).update([[1, 0], [0, 1, 0]], [[2, 1], [3, 2, 1]]).compute()
    0.5
    """

    def _of_queries(self, queries: Queries) -> Floats:
        values = np.zeros(len(queries.n_relevant))
        for query, _, chance in _first_hits(queries):
            values[query] += chance
        return np.minimum(values, 1.0)
