"""The base class of statistics, and the blocks of rows that they are given."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import attrs
import numpy as np

from ..inputs.cached import cached
from ..inputs.rows import Rows, Schema
from ..kernels.arrays import NO_FLOATS, Array, Bools, Floats, Ints
from ..kernels.runs import Partition, partition, reordered, sorted_runs
from .undo import NO_UNDO, Undo

# (name, dtype, shape) -> a saved array, which is known to have that type and shape.
ReadArray: TypeAlias = Callable[[str, type, tuple[int | None, ...]], Array]

_FIRST_CELL = np.zeros(1, np.int64)


class Runs(NamedTuple):
    """Kept elements, sorted by cell: run i is `starts[i]:starts[i + 1]`, of `cells[i]`."""

    truth: Array
    pred: Array
    weight: Floats
    starts: Ints
    cells: Ints


class Block:
    """Checked rows, and the slot of each. Without `slots`, all belong to the only slot.

    A cell is a position in an array of (slot, column or class), flattened.
    """

    def __init__(
        self, rows: Rows, slots: Array | None, n_slots: int, by_slot: Partition | None = None
    ) -> None:
        self.rows = rows
        self.n_slots = n_slots
        self._slots = slots
        self._by_slot = by_slot
        # What one statistic has worked out for others. Each knows the type under its own key.
        self.shared: dict[object, object] = {}

    @cached
    def slots(self) -> Ints | None:
        return None if self._slots is None else np.asarray(self._slots, np.int64)

    def cells(self, within_slot: Array, per_slot: int) -> Array:
        """Turn positions within each row's slot into positions among those of all slots."""
        if self.slots is None:
            return within_slot
        offsets = self.slots * per_slot
        return within_slot + offsets.reshape(-1, *[1] * (within_slot.ndim - 1))

    def only(self, samples: Bools) -> "Block":
        """Return a block with just the marked samples."""
        slots = None if self._slots is None else self._slots[samples]
        return Block(self.rows.take(samples), slots, self.n_slots)

    def elements(self, values: Array) -> Array:
        """Return the kept elements of an array in the shape of the truth, as a vector."""
        keep = self.rows.keep
        return values.reshape(-1) if keep is None else values[keep]

    @cached
    def weights(self) -> Floats | None:
        """The weight of each kept element."""
        return None if self.rows.weight is None else self.elements(self.rows.weight)

    @cached
    def sample_weights(self) -> Floats | None:
        """The weight of each sample; where its elements differ, the mean of those kept."""
        weight = self.rows.weight
        if weight is None or weight.ndim == 1:
            return weight
        mean: Floats = weight.sum(axis=1) / np.count_nonzero(weight, axis=1)
        return mean

    def column_cells(self) -> Ints:
        """Return the (slot, column) cell of each kept element of a truth with columns."""
        n_rows, n_columns = self.rows.truth.shape
        columns = np.tile(np.arange(n_columns), (n_rows, 1))
        return self.elements(self.cells(columns, n_columns))

    @cached
    def runs(self) -> Runs:
        """The elements in the order of their cells, sorted once for all the statistics."""
        truth, pred = self.rows.truth, self.rows.pred
        weight = NO_FLOATS if self.weights is None else self.weights
        if truth.ndim == 2:
            by_cell = partition.run(self.column_cells(), self.n_slots * truth.shape[1])
        elif self._slots is None:
            return Runs(truth, pred, weight, np.array([0, len(truth)]), _FIRST_CELL)
        elif self._by_slot is None:
            by_cell = partition.run(np.asarray(self.slots), self.n_slots)
        else:
            by_cell = self._by_slot
        places, starts, cells = by_cell
        truth = reordered(self.elements(truth), places)
        pred = reordered(self.elements(pred), places)
        if len(weight):
            weight = reordered(weight, places)
        return Runs(truth, pred, weight, starts, cells)


@attrs.define(slots=False, unsafe_hash=True)
class Statistic:
    """A summary with a leading slot axis.

    Its fields are its parameters. As declared in a metric's `needs` it holds nothing, and equal
    declarations share one live statistic, which `blank` makes.
    """

    kind: ClassVar[str]  # Its name in saved state.
    has_class_axis: ClassVar[bool] = False
    costly_to_merge: ClassVar[bool] = False
    keeps_scores: ClassVar[bool] = False  # It grows with the first rows, up to a limit.
    checks_range: ClassVar[bool] = False  # Whether it has `add_if_within`.

    def __attrs_post_init__(self) -> None:
        self.schema: Schema
        self.n_slots = 0

    def blank(self, schema: Schema, n_slots: int) -> Self:
        """Return a live statistic with our parameters, and this many empty slots."""
        live = self._shallow_copy()
        live.schema = schema
        live.n_slots = n_slots
        live.allocate()
        return live

    def copied(self, schema: Schema | None) -> Self:
        """Return a copy under this schema, which shares no array or store with us."""
        twin = self._shallow_copy()
        for name, value in self.__dict__.items():
            if hasattr(value, "nbytes"):
                setattr(twin, name, value.copy())
        twin.schema = schema  # type: ignore[assignment]
        return twin

    def _shallow_copy(self) -> Self:
        """Do as `copy.copy` does, several times faster. Every merge and `compute` comes here."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def resized(self, schema: Schema, n_slots: int, is_reordered: bool, undo: Undo) -> Self:
        """Return our contents in this many slots, under a schema that may have more labels."""
        is_moved = self.has_class_axis and (is_reordered or schema.room != self.schema.room)
        if n_slots == self.n_slots and not is_moved:
            undo.keep_attribute(self, "schema")
            self.schema = schema
            return self
        larger, slots = self.blank(schema, n_slots), np.arange(self.n_slots)
        if len(slots):
            with np.errstate(all="ignore"):
                larger.merge(self, slots, slots)
        return larger

    def check_schema(self, schema: Schema) -> None:
        """Raise `InputError` if a stream of this form cannot be summarised."""

    def allocate(self) -> None:
        """Create the empty arrays for `n_slots` slots of our `schema`."""
        raise NotImplementedError

    def add(self, block: Block, undo: Undo) -> None:
        """Add a block's rows to their slots, after telling `undo` what will be overwritten."""
        raise NotImplementedError

    def add_if_within(self, rows: Rows, undo: Undo) -> bool:
        """Add unweighted vectors to the only slot, if that proves them within their limit.

        That saves a pass over memory. Declining is always allowed, and changes nothing.
        """
        raise NotImplementedError

    def add_partial(self, part: Any) -> None:
        """Add to the only slot what a device has reduced. Not every statistic can."""
        raise NotImplementedError

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        """Add each of the other's `sources` slots to our slot in `targets`, which may repeat."""
        raise NotImplementedError

    def digest(self) -> Floats:
        """Return a few numbers a slot, which all agree only where two statistics are equal."""
        raise NotImplementedError

    def slot_weights(self) -> Floats | None:
        """Return the weight behind each slot's value, if it is kept. No model changes it."""
        return None

    def fold_bytes(self, schema: Schema) -> int:
        """Estimate the memory that one more fold would take."""
        return self.blank(schema, 1).nbytes

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        """Return the contents of the first slots, for saving. The arrays may be the live ones."""
        raise NotImplementedError

    def load(self, read: ReadArray, n_slots: int) -> None:
        """Take over saved arrays, having been allocated with no slots."""
        raise NotImplementedError

    @property
    def nbytes(self) -> int:
        """The memory that our arrays and stores take."""
        return sum(getattr(value, "nbytes", 0) for value in self.__dict__.values())

    @property
    def slot_bytes(self) -> int:
        """The memory that one more empty slot would take."""
        return self.nbytes // max(self.n_slots, 1)


def read_within(
    read: ReadArray, prefix: str, name: str, dtype: type, shape: tuple[int | None, ...]
) -> Array:
    """Read a saved array whose name has this prefix."""
    return read(prefix + name, dtype, shape)


def sum_by_target(values: Array, sources: Ints, targets: Ints) -> tuple[Ints, Array]:
    """Return the distinct targets, and for each the sum of its sources' entries of `values`."""
    if len(targets) == 1:
        return targets, values[sources]
    order, starts, distinct = sorted_runs(targets, int(targets.max()))
    taken = values[sources[order]]
    if len(distinct) == len(order):
        return distinct, taken
    return distinct, np.add.reduceat(taken, starts[:-1])


def column_moves(sources: Ints, targets: Ints, width: int) -> tuple[Ints, Ints]:
    """Turn source and target slots into their (slot, column) cells."""
    columns = np.arange(width)
    source_cells = sources[:, None] * width + columns
    target_cells = targets[:, None] * width + columns
    return source_cells.ravel(), target_cells.ravel()
