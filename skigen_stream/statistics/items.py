"""One value for each image, user, series or query, and the mean of those."""

from collections.abc import Callable, Sequence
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

# What an item with an id takes beside its statistics: its key, counts, weights and unit.
_ITEM_BYTES = 128
_ODD_FACTOR = 0x2545F4914F6CDD1D


class Items(NamedTuple):
    """Statistics with a slot for each item. There may be empty items, which have no rows."""

    schema: Schema
    slots: Ints  # Each item's slot in the channel, by its group, step and fold.
    counts: Ints
    weights: Floats
    statistics: tuple[Statistic, ...]


def _add_to_items(
    statistics: Sequence[Statistic], counts: Ints, weight_sums: Floats, block: Block, undo: Undo
) -> None:
    """Add a block whose slots are items.

    `weight_sums` has two running sums an item: of its rows' weights, and of the rows that had one.
    """
    items = block.slots
    assert items is not None
    undo.keep_entries(counts, items)
    count_at.run(counts, items)
    if block.sample_weights is not None:
        undo.keep_entries(weight_sums, items)
        running_sums = weight_sums.reshape(-1, 2)
        add_at.run(running_sums, 2 * items, block.sample_weights)
        add_at.run(running_sums, 2 * items + 1, np.ones(len(items)))
    for statistic in statistics:
        statistic.add(block, undo)


def _total_weights(counts: Ints, weight_sums: Floats) -> Floats:
    """Return each item's weight, where a row that had none weighs 1."""
    weight, n_weighted_rows = weight_sums.sum(axis=2).T
    return np.asarray(weight + (counts - n_weighted_rows))


def _whole_items(block: Block, needs: tuple[Statistic, ...]) -> Items:
    """Summarise each item of a block whose items are whole."""
    rows = block.rows
    assert rows.items is not None
    item_of_row, n_items = rows.items, int(rows.items[-1]) + 1
    slot_of_item = np.zeros(n_items, np.int64)
    if block.slots is not None:
        slot_of_item[item_of_row] = block.slots
        if (slot_of_item[item_of_row] != block.slots).any():
            # An item lies in several groups or steps. Each piece counts as an item of its own.
            pieces, item_of_row = np.unique(
                block.slots * n_items + item_of_row, return_inverse=True
            )
            slot_of_item, n_items = pieces // n_items, len(pieces)
    statistics = tuple(need.blank(rows.schema, n_items) for need in needs)
    counts, weight_sums = np.zeros(n_items, np.int64), np.zeros((n_items, 2, 2))
    _add_to_items(statistics, counts, weight_sums, Block(rows, item_of_row, n_items), NO_UNDO)
    return Items(rows.schema, slot_of_item, counts, _total_weights(counts, weight_sums), statistics)


@attrs.define(slots=False, unsafe_hash=True)
class FinishedItems(Sums):
    """Sums a few numbers over the items that arrive whole, and keeps nothing else of them."""

    kind = "finished_items"

    needs: tuple[Statistic, ...]  # What is worked out for each item.
    fields_of: Callable[[Items], Floats]  # Gives those numbers, as (item, column, field).
    n_fields: int
    by_class: bool  # Whether there is a column for each class or output, and not just one.
    refuses_items: bool = False  # Whether `fields_of` may raise for an item.

    @property
    def has_class_axis(self) -> bool:  # type: ignore[override]
        return self.by_class

    def slot_shape(self) -> tuple[int, ...]:
        n_columns = max(self.schema.room, self.schema.width) if self.by_class else 1
        return n_columns, self.n_fields

    def field(self, position: int) -> Floats:
        """Return one field's sums. An infinite one stays so, though its rounding error is NaN."""
        rounded = self.sums[..., position, 0]
        return np.where(np.isinf(rounded), rounded, super().field(position))

    def check_schema(self, schema: Schema) -> None:
        for need in self.needs:
            need.check_schema(schema)

    def add(self, block: Block, undo: Undo) -> None:
        batch = block.rows.selection.batch
        if batch.has("per"):
            return
        if self.refuses_items:
            batch.log.forbid_queueing()
        items = block.shared.get(self.needs)
        if not isinstance(items, Items):
            items = block.shared[self.needs] = _whole_items(block, self.needs)
        self.add_items(items, undo)

    def add_items(self, items: Items, undo: Undo) -> None:
        """Add the numbers of each item that has rows to the sums of its slot."""
        with_rows = np.flatnonzero(items.counts)
        if not len(with_rows):
            return
        fields, slots = self.fields_of(items), items.slots
        if len(with_rows) < len(slots):
            fields, slots = fields[with_rows], slots[with_rows]
        if slots.min() == slots.max():  # NumPy sums pairwise, but only along contiguous memory.
            by_field = np.ascontiguousarray(fields.transpose(1, 2, 0))
            fields, slots = by_field.sum(axis=-1)[None], slots[:1]
        sums_a_slot = self.sums[0].size // 2
        positions = (slots[:, None] * sums_a_slot + np.arange(fields[0].size)).ravel()
        undo.keep_entries(self.sums, slots)
        add_at.run(self.sums.reshape(-1, 2), positions, fields.ravel())

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        if not self.by_class or not self.schema.n_classes:
            super().merge(other, sources, targets, undo)
            return
        slots, sums = sum_by_target(other.sums, sources, targets)
        columns = self.schema.positions_of(other.schema)
        add_pairs(self.sums, np.ix_(slots, columns), sums[:, : len(columns)], undo)


@attrs.define(slots=False, unsafe_hash=True)
class OpenItems(Statistic):
    """Keeps the `needs` of each item whose rows come with its id, since more of them may follow."""

    kind = "open_items"
    costly_to_merge = True

    needs: tuple[Statistic, ...]
    max_items: int

    def allocate(self) -> None:
        self._keys = KeyTable(2)  # Numbers the items, each by its slot and its id.
        # These have an entry for each item, and may have spare ones at the end.
        self._by_item = [need.blank(self.schema, 0) for need in self.needs]
        self._counts: Ints = np.zeros(0, np.int64)
        self._weight_sums: Floats = np.zeros((0, 2, 2))
        self._units: Ints = np.zeros(0, np.int64)  # The hash of its unit, or 0.
        # As each id may have only one unit, these two must always be as many.
        self._distinct_ids, self._distinct_id_units = KeyTable(1), KeyTable(2)

    def items(self) -> Items:
        slots = np.zeros(len(self._counts), np.int64)
        slots[: self.n_items] = self._keys.keys[:, 0]
        weights = _total_weights(self._counts, self._weight_sums)
        return Items(self.schema, slots, self._counts, weights, tuple(self._by_item))

    def id_sums(self) -> Ints:
        """Return, for each slot, a sum of its items' hashed ids."""
        slots, ids = self._keys.keys.T
        hashes, sums = ids * _ODD_FACTOR, np.zeros(self.n_slots, np.int64)
        np.add.at(sums, slots, (hashes ^ (hashes >> 29)) * _ODD_FACTOR)
        return sums

    @property
    def n_items(self) -> int:
        return self._keys.size

    @property
    def spare_items(self) -> int:
        """Return how many more items stay within `max_items`."""
        return self.max_items - self.n_items

    @property
    def item_bytes(self) -> int:
        """Return about what one more item would cost."""
        return _ITEM_BYTES + sum(statistic.slot_bytes for statistic in self._by_item)

    @property
    def nbytes(self) -> int:
        return super().nbytes + sum(statistic.nbytes for statistic in self._by_item)

    @property
    def slot_bytes(self) -> int:
        return 0

    def fold_bytes(self, schema: Schema) -> int:
        return 0

    def copied(self, schema: Schema | None) -> Self:
        twin = super().copied(schema)
        twin._by_item = [statistic.copied(schema) for statistic in self._by_item]
        return twin

    def resized(self, schema: Schema, n_slots: int, is_reordered: bool, undo: Undo) -> Self:
        undo.keep_attributes(self)
        self.schema, self.n_slots = schema, n_slots
        self._by_item = [
            statistic.resized(schema, statistic.n_slots, is_reordered, undo)
            for statistic in self._by_item
        ]
        return self

    def add(self, block: Block, undo: Undo) -> None:
        rows = block.rows
        batch = rows.selection.batch
        if not batch.has("per"):
            return
        assert rows.items is not None
        slots = np.zeros(len(rows.items), np.int64) if block.slots is None else block.slots
        items = self._open_items(slots, rows.items, undo)
        if rows.units is not None and batch.has("units"):
            batch.log.forbid_queueing()
            self._set_units(items, rows.units.view(np.int64), undo)
        by_item = Block(rows, items, len(self._counts))
        _add_to_items(self._by_item, self._counts, self._weight_sums, by_item, undo)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        target_of_slot = np.full(other.n_slots, -1)
        target_of_slot[sources] = targets
        their_slots, their_ids = other._keys.keys.T
        theirs = np.flatnonzero(target_of_slot[their_slots] >= 0)
        if not len(theirs):
            return
        ours = self._open_items(target_of_slot[their_slots[theirs]], their_ids[theirs], undo)
        self._set_units(ours, other._units[theirs], undo)
        undo.keep_entries(self._counts, ours)
        np.add.at(self._counts, ours, other._counts[theirs])
        undo.keep_entries(self._weight_sums, ours)
        np.add.at(self._weight_sums, ours, other._weight_sums[theirs])
        for statistic, added in zip(self._by_item, other._by_item, strict=True):
            statistic.merge(added, theirs, ours, undo)

    def _open_items(self, slots: Ints, ids: Ints, undo: Undo) -> Ints:
        """Return the number of the item with each slot and id, and make room for the new ones."""
        undo.keep_attributes(self)
        undo.keep_attributes(self._keys)
        items = self._keys.number(np.column_stack([slots, ids]))
        if self.spare_items < 0:
            raise InputError(
                f"That would make {self.n_items:,} items, and max_items is {self.max_items:,}. "
                "Is per an id of rows?",
                Remedy.MAX_ITEMS,
            )
        n_allocated = len(self._counts)
        if self.n_items > n_allocated:
            size = max(self.n_items, n_allocated * 3 // 2)
            n_more = size - n_allocated
            self._by_item = [
                statistic.resized(self.schema, size, False, undo) for statistic in self._by_item
            ]
            self._counts = np.pad(self._counts, (0, n_more))
            self._units = np.pad(self._units, (0, n_more))
            self._weight_sums = np.pad(self._weight_sums, ((0, n_more), (0, 0), (0, 0)))
        return items

    def _set_units(self, items: Ints, units: Ints, undo: Undo) -> None:
        """Note each item's unit, unless that is 0. Raise if an id has had another."""
        items, units = items[units != 0], units[units != 0]
        if not len(items):
            return
        undo.keep_attributes(self._distinct_ids)
        undo.keep_attributes(self._distinct_id_units)
        ids = self._keys.keys[items, 1]
        self._distinct_ids.number(ids[:, None])
        self._distinct_id_units.number(np.column_stack([ids, units]))
        if self._distinct_id_units.size > self._distinct_ids.size:
            raise InputError(SPLIT_ITEM)
        undo.keep_entries(self._units, items)
        self._units[items] = units

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        n_items = self.n_items
        arrays: dict[str, Array] = {
            "keys": self._keys.keys,
            "rows": self._counts[:n_items],
            "weights": self._weight_sums[:n_items],
            "units": self._units[:n_items],
        }
        for number, statistic in enumerate(self._by_item):
            for name, array in statistic.to_arrays(n_items).items():
                arrays[f"{number}.{name}"] = array
        return arrays

    def load(self, read: ReadArray, n_slots: int) -> None:
        keys = read("keys", np.int64, (None, 2))
        n_items, slots = len(keys), keys[:, 0]
        self._counts = read("rows", np.int64, (n_items,))
        is_in_a_slot = ((slots >= 0) & (slots < n_slots) & (self._counts > 0)).all()
        is_distinct = not n_items or len(distinct_rows(keys)) == n_items
        is_sound = is_in_a_slot and is_distinct and n_items <= self.max_items
        require_intact(is_sound, "its items are malformed")
        self._keys.add(keys)
        self._weight_sums = read("weights", np.float64, (n_items, 2, 2))
        self._units = np.zeros(n_items, np.int64)
        self._set_units(np.arange(n_items), read("units", np.int64, (n_items,)), NO_UNDO)
        for number, statistic in enumerate(self._by_item):
            statistic.load(partial(read_within, read, f"{number}."), n_items)
            statistic.n_slots = n_items
