"""The statistics that one reader feeds, under one set of wrappers."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..inputs.batch import Batch
from ..inputs.containers import shape_of
from ..inputs.parts import Model, require_same_rows
from ..inputs.ranges import Range
from ..inputs.reader import require_layout
from ..inputs.rows import Rows, Schema
from ..kernels.arrays import Array, Bools, Ints
from ..kernels.counts import count_at
from ..kernels.runs import Partition
from ..slots.axes import Axes
from ..slots.folds import FEW_FOLDS, MANY_FOLDS, NO_FOLDS, Folds
from ..slots.index import SlotIndex
from ..statistics.base import Block, Statistic
from ..statistics.undo import NO_UNDO, Undo
from ..statistics.units import UnitFingerprint
from .plan import MetricPlan

_BLOCK_VALUES = 2**18

# Many folds are for statistics of up to this size, and histograms of up to this many rows.
_SMALL_FOLD_BYTES, _FEW_ROWS = 8192, 1000


class Channel:
    def __init__(self, plans: Sequence[MetricPlan]) -> None:
        self.plans, self.reader = plans, plans[0].reader
        needs = dict.fromkeys(need for own in plans for need in own.needs)
        # Last, so that the others line up with those of the same metrics without folds.
        self.needs = sorted(needs, key=lambda need: isinstance(need, UnitFingerprint))
        self.domains = list(dict.fromkeys(domain for own in plans for domain in own.domains))
        self._may_defer_range_check = not self.domains and any(n.checks_range for n in self.needs)
        self._start(plans[0].axes)

    def _start(self, axes: Axes) -> None:
        self.axes = axes
        self.schema: Schema | None = None
        self.index = SlotIndex(axes) if axes.has_slots else None
        self.statistics: list[Statistic] = []  # One for each need, once there is a schema.
        # Rows in each slot. There may be spare slots at the end, as in the statistics.
        self.counts: Ints = np.zeros(1 if self.index is None else 0, np.int64)
        self._sites_after_eviction = 0
        self._fold_bytes: tuple[Schema | None, int] = None, 0

    def blank(self, axes: Axes | None = None) -> "Channel":
        twin = object.__new__(Channel)
        vars(twin).update(vars(self))
        twin._start(axes or self.axes)
        return twin

    def copy(self) -> "Channel":
        twin = self.blank()
        twin.schema = None if self.schema is None else self.schema.detached()
        twin.index = None if self.index is None else self.index.copy()
        twin.statistics = [statistic.copied(twin.schema) for statistic in self.statistics]
        twin.counts = self.counts.copy()
        return twin

    def empty_like(self) -> "Channel":
        """An empty channel that reads a batch as we would: it knows our labels and next step."""
        twin = self.blank()
        if self.index is not None and twin.index is not None:
            twin.index.default_step = self.index.default_step
        if self.schema is not None:
            twin._resize(self.schema.detached(), NO_UNDO)
        return twin

    def share(self, other: "Channel", statistics: list[Statistic]) -> None:
        self.schema, self.index, self.counts = other.schema, other.index, other.counts
        self.statistics = statistics

    def statistics_for(self, needs: Sequence[Statistic]) -> list[Statistic]:
        return [self.statistics[self.needs.index(need)] for need in needs if self.statistics]

    @property
    def folds(self) -> Folds:
        return NO_FOLDS if self.index is None else self.index.folds

    @property
    def n_folds(self) -> int:
        return 1 if self.index is None else self.index.folds.size

    @property
    def n_slots(self) -> int:
        if self.index is None:
            return 1
        return min(self.index.n_sites * self.index.n_folds, len(self.counts))

    @property
    def nbytes(self) -> int:
        index = 0 if self.index is None else self.index.nbytes
        return index + self.counts.nbytes + sum(statistic.nbytes for statistic in self.statistics)

    def uses(self, argument: str) -> bool:
        axes = self.axes
        needed = {"groups": axes.max_groups, "step": axes.window, "units": axes.seed}
        flags = {"per": axes.by_item, "scale": self.reader.reads_scale}
        return flags[argument] if argument in flags else needed[argument] is not None

    def part_of(self, batch: Batch) -> Batch | None:
        """What our reader is to read; None if we sit the batch out."""
        part: Batch | None = batch
        for source in self.axes.sources:
            part = part and source.part_of(part)
        return part

    def add(self, batch: Batch, undo: Undo, defer_range_check: bool) -> bool:
        """Read the batch and add its rows. Say whether it had the rows that it could have had."""
        if not self.axes.sources:
            return self._add(batch, batch, undo, defer_range_check) or self.reader.counts_omitted
        part = self.part_of(batch)
        try:
            if part is not None:
                return self._add(batch, part, undo, defer_range_check) or self.reader.counts_omitted
            if self.axes.is_compared:
                require_same_rows(batch, self._but_for_the_model(), None)
        except InputError as error:
            raise error.of_part(self.axes.sources) from None
        if self.index is not None:
            self.index.place(batch, None, undo)  # Its window moves on all the same.
        return True

    def _add(self, whole: Batch, batch: Batch, undo: Undo, defer_range_check: bool) -> bool:
        undo.keep_attributes(self)
        defer_range_check = defer_range_check and self._may_defer_range_check and self.index is None
        rows = self.reader.read(batch, self.schema, defer_range_check)
        if self.axes.is_compared:
            require_same_rows(whole, self._but_for_the_model(), rows.selection if rows else None)
        prover = None
        if rows is not None:
            if rows.schema is not self.schema:
                self.check_schema(rows.schema)
            for domain in self.domains:
                rows.require(domain)
            if rows.limit is not None and (prover := self._add_if_within(rows, undo)) is None:
                return self._add(whole, batch, undo, False)
        placed: tuple[Rows | None, Array | None, Partition | None] = rows, None, None
        if self.index is not None:
            folds = self.index.folds
            limit = FEW_FOLDS if rows is None else self._max_folds(rows.schema, len(rows.truth))
            placed = self.index.place(batch, rows, undo, limit)
            self._refold(folds)
        if rows is not None:
            self._resize(rows.schema, undo)
        if placed[0] is not None:
            self._add_rows(placed[0], placed[1], placed[2], prover, undo)
        self._evict_if_due()
        return rows is not None

    def _but_for_the_model(self) -> Hashable:
        heads = tuple(own for own in self.axes.sources if not isinstance(own, Model))
        return heads, self.reader.settings

    def _max_folds(self, schema: Schema | None, n_new_rows: int) -> int:
        if self.axes.max_folds is not None:
            return self.axes.max_folds
        if self.axes.seed is None or (self.index is not None and self.index.is_keyed):
            return FEW_FOLDS
        if schema is None or self.reader.is_skipped(schema):
            return MANY_FOLDS
        has_histogram = any(need.keeps_scores for need in self.needs)
        if has_histogram and self.counts.sum() + n_new_rows > _FEW_ROWS:
            return FEW_FOLDS
        if self._fold_bytes[0] is not schema:
            self._fold_bytes = schema, sum(need.fold_bytes(schema) for need in self.needs)
        return MANY_FOLDS if self._fold_bytes[1] <= _SMALL_FOLD_BYTES else FEW_FOLDS

    def _refold(self, old: Folds) -> None:
        """Move our contents from the folds that the index had to those that it has."""
        if old is self.folds or not len(self.counts):
            return
        sources, n_folds = self.counts.nonzero()[0], self.n_folds
        sites, within = np.divmod(sources, old.size)
        targets = sites * n_folds + self.folds.find(old.firsts)[within]
        counts = np.zeros(len(self.counts) // old.size * n_folds, np.int64)
        np.add.at(counts, targets, self.counts[sources])
        moved = [own.blank(own.schema, len(counts)) for own in self.statistics]
        for ours, theirs in zip(moved, self.statistics if len(sources) else (), strict=False):
            ours.merge(theirs, sources, targets)
        self.counts, self.statistics = counts, moved

    def _add_if_within(self, rows: Rows, undo: Undo) -> Statistic | None:
        """The statistic that has added the rows, and in that pass found them within their limit."""
        if rows.weight is None and rows.schema is self.schema:
            for statistic in self.statistics:
                if statistic.checks_range and statistic.add_if_within(rows, undo):
                    return statistic
        return None

    def _add_rows(
        self,
        rows: Rows,
        slots: Array | None,
        by_slot: Partition | None,
        but_for: Statistic | None,
        undo: Undo,
    ) -> None:
        n_samples, n_slots = len(rows.truth), len(self.counts)
        undo.keep_entries(self.counts, ... if slots is None else slots)
        if slots is None:
            self.counts[0] += n_samples
        elif by_slot is None:
            count_at.run(self.counts, slots)
        else:
            self.counts[by_slot[2]] += by_slot[1][1:] - by_slot[1][:-1]
        step = max(_BLOCK_VALUES * n_samples // rows.pred.size, 1)
        step = n_samples if self.axes.by_item else step  # No item may be cut in two.
        for start in range(0, n_samples, step):
            if step >= n_samples:
                block = Block(rows, slots, n_slots, by_slot)
            else:
                own = slice(start, start + step)
                block = Block(rows.take(own), None if slots is None else slots[own], n_slots)
            for statistic in self.statistics:
                if statistic is not but_for:
                    statistic.add(block, undo)

    def add_partials(self, schema: Schema, n_rows: int, parts: Sequence[Any]) -> None:
        """Fill a private channel with what a device has reduced: a partial result for each need."""
        self.check_schema(schema)
        self._resize(schema, NO_UNDO)
        self.counts += n_rows
        for statistic, part in zip(self.statistics, parts, strict=True):
            statistic.add_partial(part)

    def check_schema(self, schema: Schema) -> None:
        self.reader.check_schema(schema)
        if not self.reader.is_skipped(schema):
            for plan in self.plans:
                plan.check_schema(schema)
            for need in self.needs:
                need.check_schema(schema)

    def safe_ranges(self, batch: Batch) -> list[tuple[Any, Range]] | None:
        """As the reader's, for a batch just added, and each beside the array that it is for."""
        if (part := self.part_of(batch)) is None or self.reader.counts_omitted:
            return []
        if (
            self.axes.is_compared
            and self.reader.ignore_index is not None
            and part.y_true is not batch.y_true
        ):
            return None  # The models might then drop different rows.
        if any(need.may_refuse for need in self.needs) or (
            self.axes.by_item and (part.per is not None or len(shape_of(part.units, "units")) > 1)
        ):
            return None  # Only adding them tells whether such rows are refused.
        ranges = None if self.schema is None else self.reader.safe_ranges(part, self.schema)
        if ranges is None:
            return None
        ranges += [
            (domain.argument, Range(domain.lowest, domain.highest)) for domain in self.domains
        ]
        ranges += [] if self.index is None else self.index.safe_ranges()
        return [(getattr(part, argument), own) for argument, own in ranges]

    def spare_rows(self, spare_bytes: int) -> float:
        """How many rows could each open a site, and pass no limit."""
        if self.index is None or not self.index.is_keyed:
            return math.inf
        site = self.n_folds * sum(statistic.slot_bytes for statistic in self.statistics)
        return min(self.index.spare_groups, (spare_bytes - self.nbytes) // (site + 64))

    def _resize(self, schema: Schema, undo: Undo, is_reordered: bool = False) -> None:
        """Make the statistics fit the schema and the index's sites."""
        held = n_slots = len(self.counts)
        if self.index is not None and self.index.n_sites * self.n_folds > held:
            n_slots = max(self.index.n_sites, held // self.n_folds * 3 // 2) * self.n_folds
        elif schema is self.schema:
            return
        try:
            if self.schema is None and not self.reader.is_skipped(schema):
                self.statistics = [need.blank(schema, n_slots) for need in self.needs]
            self.statistics = [
                own.resized(schema, n_slots, is_reordered, undo) for own in self.statistics
            ]
            if n_slots > held:
                self.counts = np.concatenate([self.counts, np.zeros(n_slots - held, np.int64)])
        except MemoryError:
            raise MemoryError(self._too_big(schema)) from None
        self.schema = schema

    def _too_big(self, schema: Schema) -> str:
        factors = {} if self.index is None else self.index.factors()
        factors |= {"classes": schema.n_classes} if schema.n_classes else {"outputs": schema.width}
        product = " x ".join(f"{count:,} {name}" for name, count in factors.items())
        return (
            f"There is not enough memory for {product}. The accumulator is as it was. "
            "Is one of those an id column? If not, evaluate a share of them at a time."
        )

    def tidy(self, undo: Undo) -> None:
        """Sort the classes, and drop their spare room."""
        if self.schema is not None and not self.schema.vocabulary.is_tidy:
            undo.keep_attributes(self)
            self._resize(self.schema.with_labels(self.schema.vocabulary.tidied()), undo, True)

    def _evict_if_due(self) -> None:
        """Steps that left the window are only ignored until enough have gathered."""
        index = self.index
        if index is None or index.axes.window is None:
            return
        if index.n_sites > self._sites_after_eviction * 3 // 2 + 2:
            if not index.in_window(index.keys).all():
                vars(self).update(vars(self.projected(self.axes)))
            self._sites_after_eviction = len(self.live_sites())

    def site_counts(self) -> Ints:
        counts = self.counts
        return counts if self.n_folds == 1 else counts.reshape(-1, self.n_folds).sum(axis=1)

    def live_sites(self) -> Ints:
        """The sites that hold rows and are inside the window."""
        if self.index is None:
            return self.counts.nonzero()[0]
        filled = self.site_counts()[: self.index.n_sites] > 0
        return np.flatnonzero(filled & self.index.in_window(self.index.keys[: len(filled)]))

    def n_samples(self) -> int:
        return int(self.site_counts()[self.live_sites()].sum())

    def merge(
        self,
        other: "Channel",
        undo: Undo,
        wanted: Callable[["Channel"], Bools] | None = None,
        group_names: Sequence[str] | None = None,
    ) -> None:
        """Add the other's `wanted` sites, pooled over the axes and group columns that we lack."""
        undo.keep_attributes(self)
        schema = _joined(self.schema, other.schema)
        if schema is not None and schema is not self.schema:
            self.check_schema(schema)
        sites = other.live_sites()
        sites = sites if wanted is None else sites[wanted(other)[sites]]
        sources = (sites[:, None] * other.n_folds + np.arange(other.n_folds)).ravel()
        targets = np.zeros(len(sources), np.int64)
        if self.index is not None and other.index is not None:
            folds, limit = (
                self.index.folds,
                self._max_folds(schema, int(other.counts[sources].sum())),
            )
            targets = self.index.merge(other.index, sites, group_names, undo, limit)
            self._refold(folds)
        if schema is not None:
            self._resize(schema, undo)
        if len(sources):
            undo.keep_entries(self.counts, targets)
            np.add.at(self.counts, targets, other.counts[sources])
            for ours, theirs in zip(self.statistics, other.statistics, strict=False):
                ours.merge(theirs, sources, targets, undo)
        self._evict_if_due()

    def projected(self, axes: Axes) -> "Channel":
        """A new channel with our live sites, pooled over the axes that it lacks."""
        channel = self.blank(axes)
        channel.merge(self, NO_UNDO)
        return channel


def _joined(ours: Schema | None, theirs: Schema | None) -> Schema | None:
    if theirs is None or ours is theirs:
        return ours
    if ours is None:
        return theirs.detached()
    require_layout(ours, theirs.layout, theirs.width)
    vocabulary = ours.vocabulary.union(theirs.vocabulary)
    return ours if vocabulary is ours.vocabulary else ours.with_labels(vocabulary)
