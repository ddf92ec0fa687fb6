"""The statistics that one reader feeds, under one set of wrappers."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from ..arrays import Array, Bools, Ints
from ..inputs.batch import Batch
from ..inputs.reader import Range, Reader, require_layout
from ..inputs.rows import Rows, Schema, concatenate
from ..kernels.counts import count_at
from ..statistics.base import Block, DomainCheck, Statistic
from .axes import Axes
from .slot_index import Change, SlotIndex

NO_AXES = Axes()

# Small batches wait until they hold this many values, so that their fixed costs are shared.
_WAITING_VALUES = 16384
_VALUES_PER_BATCH = 128  # What a waiting batch costs in itself.
_BLOCK_VALUES = 2**17


@attrs.define(eq=False)
class Recipe:
    """What a channel is for. It follows from settings alone."""

    reader: Reader
    axes: Axes
    needs: list[Statistic] = attrs.Factory(list)
    schema_checks: list[Callable[[Schema], None]] = attrs.Factory(list)
    domain_checks: list[DomainCheck] = attrs.Factory(list)

    def check_schema(self, schema: Schema) -> None:
        self.reader.check_schema(schema)
        if not self.reader.sits_out(schema):
            for check in (*self.schema_checks, *(need.check_schema for need in self.needs)):
                check(schema)


class Transfer(NamedTuple):
    """A merge that has passed its checks."""

    other: "Channel"
    statistics: Sequence[int]
    schema: Schema | None
    sites: Ints
    change: Change | None


class Channel:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.schema: Schema | None = None
        self.index = None if recipe.axes == NO_AXES else SlotIndex(recipe.axes)
        self.n_folds = 1 if self.index is None else self.index.n_folds
        self.statistics: list[Statistic] = []
        # Rows in each slot. There may be spare slots at the end, as in the statistics.
        self.counts: Ints = np.zeros(1 if self.index is None else 0, np.int64)
        self._waiting: list[Rows] = []
        self._n_waiting = 0
        self._sites_after_eviction = 0

    @property
    def n_slots(self) -> int:
        if self.index is None:
            return 1
        return min(self.index.n_sites * self.index.n_folds, len(self.counts))

    @property
    def nbytes(self) -> int:
        index = 0 if self.index is None else self.index.nbytes
        return index + self.counts.nbytes + sum(statistic.nbytes for statistic in self.statistics)

    def safe_ranges(self) -> tuple[Range, Range] | None:
        if self.schema is None or self.recipe.domain_checks:
            return None
        if self.index is not None:
            may_grow = any(need.costly_to_merge for need in self.recipe.needs)
            if may_grow or not self.index.places_bare_rows:  # Only the long way warns of size.
                return None
        return self.recipe.reader.safe_ranges(self.schema)

    def passes_through(self) -> bool:
        reader = self.recipe.reader
        return (
            self.schema is not None
            and reader.ignore_index is None
            and reader.passes_through(self.schema)
        )

    def add_as_they_are(self, truth: Array, pred: Array) -> None:
        """For a channel that passes rows through, and vectors within its safe ranges."""
        assert self.schema is not None
        self._add_now(Rows(self.schema, truth, pred))

    def add_if_within(self, truth: Array, pred: Array, limit: float) -> bool:
        """The same for vectors not yet checked, if a statistic finds them safe as it adds them."""
        assert self.schema is not None
        for statistic in self.statistics if self.index is None else ():
            if statistic.add_if_within(truth, pred, limit):
                self._add_now(Rows(self.schema, truth, pred), but_for=statistic)
                return True
        return False

    def read(self, batch: Batch) -> tuple[Rows | None, Change | None]:
        """Run every check. Nothing that can be observed changes."""
        if self.index is not None:
            self._evict_if_due()  # Only here: it renumbers the tokens that rows are about to carry.
        recipe = self.recipe
        rows = recipe.reader.read(batch, self.schema)
        if rows is not None:
            if rows.schema is not self.schema:
                recipe.check_schema(rows.schema)
            for check in recipe.domain_checks:
                check(rows, rows.selected(batch))
        if self.index is None:
            return rows, None
        change = self.index.plan_update(batch, rows)
        if self.index.may_overflow(change, self._n_waiting):
            self.settle()
            self.index.check_group_count(change)
        return rows, change

    def add(self, rows: Rows | None, change: Change | None) -> None:
        """Take in what `read` returned. Cannot fail."""
        if change is not None and self.index is not None:
            self.index.commit(change)
        if rows is None:
            return
        if rows.schema is not self.schema:
            self.settle()
            self._adopt(rows.schema)
        size, waiting = rows.pred.size, self._waiting
        if size >= _WAITING_VALUES // 4:
            self._add_now(rows)
            return
        if waiting and (
            (waiting[0].weight is None) != (rows.weight is None)
            or (waiting[0].keep is None) != (rows.keep is None)
        ):
            self.settle()
        self._waiting.append(rows.copy())
        self._n_waiting += size + _VALUES_PER_BATCH
        if self._n_waiting >= _WAITING_VALUES:
            self.settle()

    def settle(self) -> None:
        """Bring counts and statistics up to date, ahead of any reading of them."""
        if self._waiting:
            rows = concatenate(self._waiting)
            self._waiting, self._n_waiting = [], 0
            self._add_now(rows)

    def _add_now(self, rows: Rows, but_for: Statistic | None = None) -> None:
        if self.index is not None and self.index.axes.window is not None and rows.keys is not None:
            current = self.index.in_window(rows.keys)
            rows = rows if current.all() else rows.take(current)
        n_samples = len(rows.truth)
        step = max(_BLOCK_VALUES * n_samples // max(rows.pred.size, 1), 1)
        with np.errstate(all="ignore"):
            for start in range(0, n_samples, step):
                own = rows if step >= n_samples else rows.take(slice(start, start + step))
                block = self._counted(own)
                for statistic in self.statistics:
                    if statistic is not but_for:
                        statistic.add(block)

    def _counted(self, rows: Rows) -> Block:
        """Give the rows their slots, and count them there."""
        slots = by_slot = None
        if self.index is None:
            self.counts[0] += len(rows.truth)
        else:
            slots, by_slot = self.index.slots_of(rows)
            self._make_room()
            if by_slot is None:
                count_at.run(self.counts, slots)
            else:
                self.counts[by_slot[2]] += by_slot[1][1:] - by_slot[1][:-1]
        return Block(rows, slots, len(self.counts), by_slot)

    def _adopt(self, schema: Schema) -> None:
        if self.schema is None and not self.recipe.reader.sits_out(schema):
            self.statistics = [need.blank(schema, len(self.counts)) for need in self.recipe.needs]
        for position, statistic in enumerate(self.statistics):
            if statistic.has_class_axis and statistic.schema.n_classes != schema.n_classes:
                self.statistics[position] = _rehoused(statistic, schema, len(self.counts))
            statistic.schema = schema
        self.schema = schema

    def _make_room(self) -> None:
        assert self.index is not None
        held, n_folds = len(self.counts), self.index.n_folds
        if self.index.n_sites * n_folds > held:
            n_slots = max(self.index.n_sites, held // n_folds * 3 // 2) * n_folds
            self.statistics = [_rehoused(old, old.schema, n_slots) for old in self.statistics]
            self.counts = np.concatenate([self.counts, np.zeros(n_slots - held, np.int64)])

    def _evict_if_due(self) -> None:
        """Steps that left the window are only ignored until enough have gathered."""
        index = self.index
        if index is None or index.axes.window is None:
            return
        if index.n_sites > self._sites_after_eviction * 3 // 2 + 2:
            if not index.in_window(index.keys).all():
                fresh = self.projected(index.axes)
                self.index, self.counts = fresh.index, fresh.counts
                self.statistics = fresh.statistics
            self._sites_after_eviction = len(self.live_sites())

    def live_sites(self) -> Ints:
        """The sites that hold rows and are inside the window."""
        if self.index is None:
            return np.flatnonzero(self.counts)
        filled = self.counts[: self.n_slots].reshape(-1, self.n_folds).sum(axis=1) > 0
        return np.flatnonzero(filled & self.index.in_window(self.index.keys[: len(filled)]))

    def n_samples(self) -> int:
        self.settle()
        return int(self.counts.reshape(-1, self.n_folds)[self.live_sites()].sum())

    def plan_merge(
        self,
        other: "Channel",
        statistics: Sequence[int],
        wanted: Callable[["Channel"], Bools] | None = None,
        group_names: Sequence[str] | None = None,
    ) -> Transfer:
        """Check a merge of the other's `wanted` sites, and of those of its `statistics`."""
        self.settle()
        other.settle()
        schema = _joined(self.schema, other.schema)
        if schema is not None and schema is not self.schema:
            self.recipe.check_schema(schema)
        sites, change = other.live_sites(), None
        sites = sites if wanted is None else sites[wanted(other)[sites]]
        if self.index is not None and other.index is not None:
            change = self.index.plan_merge(other.index, sites, group_names)
            if self.index.may_overflow(change, 0):
                self.index.check_group_count(change)
        return Transfer(other, statistics, schema, sites, change)

    def merge(self, transfer: Transfer) -> None:
        """Cannot fail."""
        self._take_over(transfer)
        self._evict_if_due()

    def _take_over(self, transfer: Transfer) -> None:
        other, positions, schema, sources, change = transfer
        if schema is not None and schema is not self.schema:
            self._adopt(schema)
        targets, rotation = np.zeros(len(sources), np.int64), 0
        if self.index is not None and other.index is not None and change is not None:
            index = self.index
            index.commit(change)
            index.default_step = max(index.default_step, other.index.default_step)
            rotation, index.dealer = index.dealer.joined(other.index.dealer)
            if change.keys is not None:
                targets = index.sites_of(change.keys)
            self._make_room()
        if not len(sources):
            return
        folds = np.arange(other.n_folds)
        sources = (sources[:, None] * other.n_folds + folds).ravel()
        targets = (targets[:, None] * self.n_folds + (folds + rotation) % self.n_folds).ravel()
        np.add.at(self.counts, targets, other.counts[sources])
        with np.errstate(all="ignore"):
            for statistic, position in zip(self.statistics, positions, strict=False):
                statistic.merge(other.statistics[position], sources, targets)

    def projected(self, axes: Axes) -> "Channel":
        """A new channel with our live sites, pooled over the axes that it lacks."""
        channel = Channel(attrs.evolve(self.recipe, axes=axes))
        channel._take_over(channel.plan_merge(self, range(len(self.recipe.needs))))
        return channel

    def successor(self, recipe: Recipe) -> "Channel":
        """An empty channel that knows our layout and labels, and which default step is next."""
        channel = Channel(recipe)
        if self.schema is not None:
            channel._adopt(self.schema)
        if self.index is not None and channel.index is not None:
            channel.index.default_step = self.index.default_step
        return channel

    def become(self, other: "Channel") -> None:
        """Take the other's contents, staying the object that views hold."""
        vars(self).update(vars(other), recipe=self.recipe)


def add_to_all(channels: Sequence[Channel], batch: Batch) -> None:
    """Check all, then add all: that is all or nothing, with no copy."""
    readings = [channel.read(batch) for channel in channels]
    for channel, reading in zip(channels, readings, strict=True):
        channel.add(*reading)


def _rehoused(statistic: Statistic, schema: Schema, n_slots: int) -> Statistic:
    larger, slots = statistic.blank(schema, n_slots), np.arange(statistic.n_slots)
    if len(slots):
        with np.errstate(all="ignore"):
            larger.merge(statistic, slots, slots)
    return larger


def _joined(ours: Schema | None, theirs: Schema | None) -> Any:
    if ours is None or theirs is None or ours is theirs:
        return ours or theirs
    require_layout(ours, theirs.layout, theirs.width)
    vocabulary = ours.vocabulary.union(theirs.vocabulary.labels)
    return ours if vocabulary is ours.vocabulary else attrs.evolve(ours, vocabulary=vocabulary)
