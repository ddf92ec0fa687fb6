"""One value for each image, user, series or query, and the mean of those."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import attrs
import numpy as np

from ..errors import SPLIT_ITEM, InputError, Remedy, require_intact
from ..inputs.rows import Schema
from ..kernels.arrays import Array, Floats, Ints
from ..kernels.counts import count_at
from ..kernels.key_table import KeyTable, distinct_rows
from ..kernels.sums import add_at
from .base import Block, ReadArray, Statistic, read_within, sum_by_target
from .sums import Sums, add_pairs
from .undo import NO_UNDO, Undo


class Items(NamedTuple):
    """Statistics with a slot for each item. There may be empty ones, which have no rows."""

    schema: Schema
    slots: Ints  # Outside: the item's group, step and fold.
    counts: Ints
    weights: Floats
    statistics: tuple[Statistic, ...]


def _fill(
    statistics: list[Statistic], counts: Ints, weights: Floats, block: Block, undo: Undo
) -> None:
    """Add a block whose slots are items. `weights` sums theirs, and the rows that had one."""
    assert block.slots is not None
    undo.keep_entries(counts, block.slots)
    count_at.run(counts, block.slots)
    if block.sample_weights is not None:
        undo.keep_entries(weights, block.slots)
        for at, own in enumerate((block.sample_weights, np.ones(len(block.slots)))):
            add_at.run(weights.reshape(-1, 2), 2 * block.slots + at, own)
    for statistic in statistics:
        statistic.add(block, undo)


def _total(counts: Ints, weights: Floats) -> Floats:
    weight, n_weighted = weights.sum(axis=2).T
    return np.asarray(weight + (counts - n_weighted))


def _whole_items(block: Block, needs: tuple[Statistic, ...]) -> Items:
    rows = block.rows
    assert rows.items is not None
    cells, n_items = rows.items, int(rows.items[-1]) + 1
    slots = np.zeros(n_items, np.int64)
    if block.slots is not None:
        slots[cells] = block.slots
        if (slots[cells] != block.slots).any():  # An item lies in several groups or steps.
            distinct, cells = np.unique(block.slots * n_items + cells, return_inverse=True)
            slots = distinct // n_items
    statistics = [need.blank(rows.schema, len(slots)) for need in needs]
    counts, weights = np.zeros(len(slots), np.int64), np.zeros((len(slots), 2, 2))
    _fill(statistics, counts, weights, Block(rows, cells, len(slots)), NO_UNDO)
    return Items(rows.schema, slots, counts, _total(counts, weights), tuple(statistics))


@attrs.define(slots=False, unsafe_hash=True)
class FinishedItems(Sums):
    """Totals over items of `fields_of` each, which is an array of (item, column, field).

    It takes the items that arrive whole. `by_class` makes a column of each class or output.
    """

    kind = "finished_items"

    needs: tuple[Statistic, ...]
    fields_of: Callable[[Items], Floats]
    n_fields: int
    by_class: bool
    refuses: bool = False

    @property
    def has_class_axis(self) -> bool:  # type: ignore[override]
        return self.by_class

    @property
    def may_refuse(self) -> bool:
        return self.refuses

    def slot_shape(self) -> tuple[int, ...]:
        return max(self.schema.room, self.schema.width) if self.by_class else 1, self.n_fields

    def check_schema(self, schema: Schema) -> None:
        for need in self.needs:
            need.check_schema(schema)

    def add(self, block: Block, undo: Undo) -> None:
        if block.rows.selection.batch.per is None:
            if self.needs not in block.shared:
                block.shared[self.needs] = _whole_items(block, self.needs)
            self.add_items(block.shared[self.needs], undo)

    def add_items(self, items: Items, undo: Undo) -> None:
        held = np.flatnonzero(items.counts)
        if len(held):
            fields, per_slot = self.fields_of(items)[held], self.sums[0].size // 2
            columns = np.arange(fields[0].size)
            places = (items.slots[held, None] * per_slot + columns).ravel()
            undo.keep_entries(self.sums, items.slots[held])
            add_at.run(self.sums.reshape(-1, 2), places, fields.ravel())

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        if not self.by_class or not self.schema.n_classes:
            return super().merge(other, sources, targets, undo)
        slots, sums = sum_by_target(other.sums, sources, targets)
        positions = self.schema.positions_of(other.schema)
        return add_pairs(self.sums, np.ix_(slots, positions), sums[:, : len(positions)], undo)


@attrs.define(slots=False, unsafe_hash=True)
class OpenItems(Statistic):
    """The `needs` of each item whose rows come with its id, since more of them may follow."""

    kind = "open_items"
    costly_to_merge = True

    needs: tuple[Statistic, ...]
    max_items: int

    def items(self) -> Items:
        slots = np.zeros(len(self._counts), np.int64)
        slots[: self._keys.size] = self._keys.keys[:, 0]
        weights = _total(self._counts, self._weights)
        return Items(self.schema, slots, self._counts, weights, tuple(self._held))

    def allocate(self) -> None:
        self._keys = KeyTable(2)  # (slot, id)
        self._held = [need.blank(self.schema, 0) for need in self.needs]
        self._counts: Ints = np.zeros(0, np.int64)
        self._weights: Floats = np.zeros((0, 2, 2))
        # Each item's unit or 0; and the distinct ids and (id, unit)s, which must be as many.
        self._units: Ints = np.zeros(0, np.int64)
        self._ids, self._pairs = KeyTable(1), KeyTable(2)

    @property
    def nbytes(self) -> int:
        return super().nbytes + sum(own.nbytes for own in self._held)

    @property
    def slot_bytes(self) -> int:
        return 0

    def fold_bytes(self, schema: Schema) -> int:
        return 0

    def copied(self, schema: Schema | None) -> Self:
        twin = super().copied(schema)
        twin._held = [own.copied(schema) for own in self._held]
        return twin

    def resized(self, schema: Schema, n_slots: int, is_reordered: bool, undo: Undo) -> Self:
        undo.keep_attributes(self)
        self.schema, self.n_slots = schema, n_slots
        self._held = [own.resized(schema, own.n_slots, is_reordered, undo) for own in self._held]
        return self

    def add(self, block: Block, undo: Undo) -> None:
        rows = block.rows
        if rows.selection.batch.per is not None:
            assert rows.items is not None
            slots = np.zeros(len(rows.items), np.int64) if block.slots is None else block.slots
            cells = self._open(slots, rows.items, undo)
            if rows.units is not None and rows.selection.batch.units is not None:
                self._claim(cells, rows.units.view(np.int64), undo)
            _fill(
                self._held, self._counts, self._weights, Block(rows, cells, len(self._counts)), undo
            )

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        moves, keys = np.full(other.n_slots, -1), other._keys.keys
        moves[sources] = targets
        theirs = np.flatnonzero(moves[keys[:, 0]] >= 0)
        if not len(theirs):
            return
        ours = self._open(moves[keys[theirs, 0]], keys[theirs, 1], undo)
        self._claim(ours, other._units[theirs], undo)
        for array, added in ((self._counts, other._counts), (self._weights, other._weights)):
            undo.keep_entries(array, ours)
            np.add.at(array, ours, added[theirs])
        for own, added_own in zip(self._held, other._held, strict=True):
            own.merge(added_own, theirs, ours, undo)

    def _open(self, slots: Ints, ids: Ints, undo: Undo) -> Ints:
        for owner in (self, self._keys):
            undo.keep_attributes(owner)
        cells, held = self._keys.number(np.column_stack([slots, ids])), len(self._counts)
        if self._keys.size > self.max_items:
            raise InputError(
                f"That would make {self._keys.size:,} items, and max_items is {self.max_items:,}. "
                "Is per an id of rows?",
                Remedy.MAX_ITEMS,
            )
        if self._keys.size > held:
            size = max(self._keys.size, held * 3 // 2)
            self._held = [own.resized(self.schema, size, False, undo) for own in self._held]
            self._counts, self._units = (
                np.pad(a, (0, size - held)) for a in (self._counts, self._units)
            )
            self._weights = np.pad(self._weights, ((0, size - held), (0, 0), (0, 0)))
        return cells

    def _claim(self, cells: Ints, units: Ints, undo: Undo) -> None:
        cells, units = cells[units != 0], units[units != 0]
        if not len(cells):
            return
        for table in (self._ids, self._pairs):
            undo.keep_attributes(table)
        ids = self._keys.keys[cells, 1]
        self._ids.number(ids[:, None])
        self._pairs.number(np.column_stack([ids, units]))
        if self._pairs.size > self._ids.size:
            raise InputError(SPLIT_ITEM)
        undo.keep_entries(self._units, cells)
        self._units[cells] = units

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        size = self._keys.size
        arrays: dict[str, Array] = {"keys": self._keys.keys, "rows": self._counts[:size]}
        arrays |= {"weights": self._weights[:size], "units": self._units[:size]}
        for number, own in enumerate(self._held):
            arrays |= {f"{number}.{name}": array for name, array in own.to_arrays(size).items()}
        return arrays

    def load(self, read: ReadArray, n_slots: int) -> None:
        keys = read("keys", np.int64, (None, 2))
        size, self._counts = len(keys), read("rows", np.int64, (len(keys),))
        is_placed = ((keys[:, 0] >= 0) & (keys[:, 0] < n_slots) & (self._counts > 0)).all()
        is_distinct = not size or len(distinct_rows(keys)) == size <= self.max_items
        require_intact(is_placed and is_distinct, "its items are malformed")
        self._keys.add(keys)
        self._weights, self._units = (
            read("weights", np.float64, (size, 2, 2)),
            np.zeros(size, np.int64),
        )
        self._claim(np.arange(size), read("units", np.int64, (size,)), NO_UNDO)
        for number, own in enumerate(self._held):
            own.load(partial(read_within, read, f"{number}."), size)
            own.n_slots = size
