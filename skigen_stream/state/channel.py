"""The statistics that one reader feeds, under one set of wrappers."""

from collections.abc import Sequence

import numpy as np

from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..kernels.arrays import Ints
from ..slots.axes import Axes
from ..slots.folds import NO_FOLDS, Folds
from ..slots.index import SlotIndex
from ..statistics.base import Statistic
from ..statistics.undo import NO_UNDO, Undo
from .plan import ChannelPlan


class Channel:
    """Holds the statistics, the number of rows in each slot, and the index of those slots.

    `adding`, `merging` and `windows` change it, and tell an `Undo` first.
    """

    def __init__(self, plan: ChannelPlan, axes: Axes | None = None) -> None:
        """Make an empty channel. Fewer `axes` than the plan's are for pooling over the others."""
        self.plan = plan
        self.axes = axes or plan.metrics[0].axes
        self.schema: Schema | None = None
        self.index = SlotIndex(self.axes) if self.axes.has_slots else None
        self.statistics: list[Statistic] = []  # One for each need, once there is a schema.
        # Rows in each slot. There may be spare slots at the end, as in the statistics.
        self.counts: Ints = np.zeros(1 if self.index is None else 0, np.int64)
        self.n_sites_after_eviction = 0
        self.bytes_a_fold: int | None = None  # As last worked out by `fold_budget`.

    def blank(self) -> "Channel":
        return Channel(self.plan, self.axes)

    def copy(self) -> "Channel":
        twin = self.blank()
        twin.schema = None if self.schema is None else self.schema.detached()
        twin.index = None if self.index is None else self.index.copy()
        twin.statistics = [statistic.copied(twin.schema) for statistic in self.statistics]
        twin.counts = self.counts.copy()
        return twin

    def empty_like(self) -> "Channel":
        """Return an empty channel that reads a batch as we would, with our labels and next step."""
        twin = self.blank()
        if self.index is not None and twin.index is not None:
            twin.index.default_step = self.index.default_step
        if self.schema is not None:
            twin.resize(self.schema.detached(), NO_UNDO)
        return twin

    def share(self, other: "Channel", statistics: list[Statistic]) -> None:
        """Take on the other's contents, without copying them, and these of its statistics."""
        self.schema, self.index, self.counts = other.schema, other.index, other.counts
        self.statistics = statistics

    # What it holds

    @property
    def reader(self) -> Reader:
        return self.plan.reader

    @property
    def needs(self) -> Sequence[Statistic]:
        return self.plan.needs

    def statistics_for(self, needs: Sequence[Statistic]) -> list[Statistic]:
        """Return the live statistic for each of these needs; none if it has none yet."""
        if not self.statistics:
            return []
        return [self.statistics[self.plan.needs.index(need)] for need in needs]

    @property
    def folds(self) -> Folds:
        return NO_FOLDS if self.index is None else self.index.folds

    @property
    def n_folds(self) -> int:
        return 1 if self.index is None else self.index.folds.size

    @property
    def n_slots(self) -> int:
        """Return the number of slots that are in use."""
        if self.index is None:
            return 1
        return min(self.index.n_sites * self.index.n_folds, len(self.counts))

    @property
    def nbytes(self) -> int:
        index = 0 if self.index is None else self.index.nbytes
        return index + self.counts.nbytes + sum(statistic.nbytes for statistic in self.statistics)

    def site_counts(self) -> Ints:
        """Return the number of rows in each site."""
        if self.n_folds == 1:
            return self.counts
        return np.asarray(self.counts.reshape(-1, self.n_folds).sum(axis=1))

    def live_sites(self) -> Ints:
        """Return the sites that hold rows and are inside the window."""
        if self.index is None:
            return self.counts.nonzero()[0]
        has_rows = self.site_counts()[: self.index.n_sites] > 0
        return np.flatnonzero(has_rows & self.index.in_window(self.index.keys[: len(has_rows)]))

    def n_samples(self) -> int:
        return int(self.site_counts()[self.live_sites()].sum())

    # Making room

    def resize(self, schema: Schema, undo: Undo, is_reordered: bool = False) -> None:
        """Make the statistics fit the schema and the index's sites.

        `is_reordered` says that the schema has our classes in another order.
        """
        n_slots = n_allocated = len(self.counts)
        if self.index is not None and self.index.n_sites * self.n_folds > n_allocated:
            n_sites = max(self.index.n_sites, n_allocated // self.n_folds * 3 // 2)
            n_slots = n_sites * self.n_folds
        elif schema is self.schema:
            return
        try:
            if self.schema is None and not self.reader.is_skipped(schema):
                self.statistics = [need.blank(schema, n_slots) for need in self.plan.needs]
            self.statistics = [
                statistic.resized(schema, n_slots, is_reordered, undo)
                for statistic in self.statistics
            ]
            if n_slots > n_allocated:
                self.counts = np.concatenate(
                    [self.counts, np.zeros(n_slots - n_allocated, np.int64)]
                )
        except MemoryError:
            raise MemoryError(self._out_of_memory_message(schema)) from None
        self.schema = schema

    def _out_of_memory_message(self, schema: Schema) -> str:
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
            tidy_schema = self.schema.with_labels(self.schema.vocabulary.tidied())
            self.resize(tidy_schema, undo, is_reordered=True)
