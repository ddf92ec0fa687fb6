"""The statistic of retrieval metrics that read ids: where each query's relevant ids were ranked."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, Self

import attrs
import numpy as np

from ..errors import require_intact
from ..inputs.id_reader import QuerySelection
from ..inputs.rows import Schema
from ..kernels.arrays import Array, Floats, Ints
from ..kernels.runs import starts_of_sizes
from .base import Block, ReadArray, Statistic
from .rankings import Queries, Ranks, gain_of
from .undo import NO_UNDO, Undo


@attrs.define(slots=False, unsafe_hash=True)
class RankedIds(Statistic):
    """The hits of one block's queries, each in a slot of its own.

    Such a query always comes whole, and is scored at once. So nothing here is merged or saved.
    """

    kind = "ranked_ids"

    k: int | None
    gain: Literal["linear", "exponential"] = "linear"

    def allocate(self) -> None:
        self.n_relevant: Ints = np.zeros(self.n_slots, np.int64)
        self._queries: Queries | None = None

    def queries(self) -> Iterator[Queries]:
        assert self._queries is not None
        yield self._queries

    def add(self, block: Block, undo: Undo) -> None:
        selection = block.rows.selection
        assert isinstance(selection, QuerySelection)
        assert block.slots is not None
        hits = selection.hits
        slot_of_query = np.full(hits.n_queries, -1)  # A window may have left some out.
        slot_of_query[block.rows.pred] = block.slots
        n_relevant = np.bincount(hits.ideal_query, minlength=hits.n_queries)
        self.n_relevant[block.slots] = n_relevant[block.rows.pred]
        self._queries = Queries(
            self._ranks(slot_of_query, hits.query, hits.relevance, hits.rank),
            partial(self._ranks, slot_of_query, hits.ideal_query, hits.ideal_relevance),
            self.n_relevant,
        )

    def _ranks(
        self, slot_of_query: Ints, query: Ints, relevance: Floats, rank: Ints | None = None
    ) -> Ranks:
        """Return the relevant ids down to rank `k`. Without a `rank`, they take the top ranks."""
        counts = np.bincount(query, minlength=len(slot_of_query))
        n_above = np.arange(len(query)) - starts_of_sizes(counts)[query]
        rank = n_above + 1 if rank is None else rank
        slots = slot_of_query[query]
        is_kept = slots >= 0
        if self.k is not None:
            is_kept &= rank <= self.k
        kept = np.flatnonzero(is_kept)
        ones = np.ones(len(kept))  # A list of ids has no ties.
        return Ranks(
            query=slots[kept],
            rank=rank[kept].astype(np.float64),
            place=np.zeros(len(kept)),
            n_tied=ones,
            n_tied_relevant=ones,
            n_relevant_above=n_above[kept].astype(np.float64),
            gain=gain_of(relevance[kept], self.gain),
        )

    def resized(self, schema: Schema, n_slots: int, is_reordered: bool, undo: Undo) -> Self:
        return self.blank(schema, n_slots)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        pass

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        return {}

    def load(self, read: ReadArray, n_slots: int) -> None:
        require_intact(not n_slots, "it has queries of ids that are not whole")
