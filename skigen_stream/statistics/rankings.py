"""The statistic of retrieval metrics: the top of each query's ranked list."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple, Self

import attrs
import numpy as np

from ..errors import require_intact
from ..inputs.rows import Schema
from ..kernels.arrays import Array, Floats, Ints
from ..kernels.runs import totals_by
from .base import Block, ReadArray, Statistic
from .top_store import Page, TopStore
from .undo import NO_UNDO, Undo


class Ranks(NamedTuple):
    """An element for each rank that may hold a relevant item. Tied items share their ranks."""

    query: Ints
    rank: Floats  # From 1.
    place: Floats  # The position within its tie, from 0.
    n_tied: Floats
    n_tied_relevant: Floats
    n_relevant_above: Floats  # At ranks before its tie.
    gain: Floats  # The mean gain of its tie.


class Queries(NamedTuple):
    """Consecutive queries, numbered from 0, as formulas see them."""

    ranks: Ranks
    ideal_ranks: Callable[[], Ranks]  # Those that the items would have if sorted by gain.
    n_relevant: Ints

    def totals(self, query: Ints, amounts: Floats) -> Floats:
        """Return the sum of the amounts for each query."""
        return totals_by(query, amounts, len(self.n_relevant))


@attrs.define(slots=False, unsafe_hash=True)
class Rankings(Statistic):
    """For each slot: its best `k` distinct scores, its `k` best gains, and its number relevant."""

    kind = "rankings"
    costly_to_merge = True

    k: int | None
    gain: Literal["linear", "exponential"] = "linear"

    def allocate(self) -> None:
        self._scores = TopStore(self.n_slots, self.k, 4)  # (score, count, relevant count, gain)
        self._gains = TopStore(self.n_slots, self.k, 2)  # (gain, count)
        self._latest: tuple[Page, Ranks] | None = None
        self.n_relevant: Ints = np.zeros(self.n_slots, np.int64)

    def queries(self) -> Iterator[Queries]:
        """Yield all slots' queries in order, a page at a time, as ranks outweigh the state."""
        first, k = 0, self._scores.k
        for scores, gains in zip(self._scores.pages(), self._gains.pages(), strict=True):
            end = first + len(scores.starts) - 1
            if self._latest is None or self._latest[0] is not scores:  # Several metrics will ask.
                _, count, relevant, gain = scores.entries.T
                self._latest = scores, _ranks(k, scores.starts, count, relevant, gain)
            yield Queries(
                self._latest[1], partial(_ideal_ranks, k, gains), self.n_relevant[first:end]
            )
            first = end

    def resized(self, schema: Schema, n_slots: int, is_reordered: bool, undo: Undo) -> Self:
        larger = self.blank(schema, n_slots)
        larger._scores = self._scores.widened(n_slots)
        larger._gains = self._gains.widened(n_slots)
        larger.n_relevant[: self.n_slots] = self.n_relevant
        return larger

    def add(self, block: Block, undo: Undo) -> None:
        relevance, scores, slots = block.rows.truth, block.rows.pred, block.slots
        assert slots is not None
        self._latest = None
        gain = gain_of(relevance, self.gain)
        is_relevant, ones = relevance > 0, np.ones(len(scores), bool)
        self._scores.add(slots.copy(), [scores, ones, is_relevant, gain], scores > -np.inf, undo)
        self._gains.add(slots.copy(), [gain, ones], is_relevant, undo)
        relevant_slots = slots.compress(is_relevant)
        undo.keep_entries(self.n_relevant, relevant_slots)
        np.add.at(self.n_relevant, relevant_slots, 1)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        self._scores.merge(other._scores, sources, targets, undo)
        self._gains.merge(other._gains, sources, targets, undo)
        undo.keep_entries(self.n_relevant, targets)
        np.add.at(self.n_relevant, targets, other.n_relevant[sources])

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        lists = self._scores.to_arrays("scores", n_slots) | self._gains.to_arrays("gains", n_slots)
        return {"n_relevant": self.n_relevant[:n_slots], **lists}

    def load(self, read: ReadArray, n_slots: int) -> None:
        self.n_relevant = read("n_relevant", np.int64, (n_slots,))
        require_intact((self.n_relevant >= 0).all(), "it has a negative count")
        self._scores.load(read, "scores", n_slots)
        self._gains.load(read, "gains", n_slots)


def gain_of(relevance: Floats, gain: Literal["linear", "exponential"]) -> Floats:
    return relevance if gain == "linear" else np.exp2(relevance) - 1


def _ideal_ranks(k: int, gains: Page) -> Ranks:
    gain, count = gains.entries.T
    return _ranks(k, gains.starts, count, count, gain * count)


def _ranks(k: int, starts: Ints, count: Floats, relevant: Floats, gain: Floats) -> Ranks:
    """Spread each tie that has a relevant item over the ranks, up to `k`, that it occupies.

    A tie is the items of one query with one score. It has their count, their relevant count and
    their total gain. Query i has the ties `starts[i]:starts[i + 1]`, from the highest score down.
    """
    ties = np.flatnonzero(relevant > 0)
    query = np.arange(len(starts) - 1).repeat(np.diff(np.searchsorted(ties, starts)))

    def total_above(amounts: Floats) -> Floats:
        """Return, for each of the ties, the total over the earlier ties of its query."""
        running, first = amounts.cumsum(), starts[query]
        return np.asarray((running[ties] - amounts[ties]) - (running[first] - amounts[first]))

    above = total_above(count)
    relevant_above = total_above(relevant)
    sizes = np.clip(k - above, 0, count[ties]).astype(np.int64)
    tie = np.arange(len(ties)).repeat(sizes)
    tie_starts = np.cumsum(sizes) - sizes
    place = np.arange(len(tie), dtype=float) - tie_starts[tie]
    rows = ties[tie]
    return Ranks(
        query=query[tie],
        rank=above[tie] + place + 1,
        place=place,
        n_tied=count[rows],
        n_tied_relevant=relevant[rows],
        n_relevant_above=relevant_above[tie],
        gain=gain[rows] / count[rows],
    )
