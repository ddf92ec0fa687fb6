"""What every statistic can do, and the rows that it is given."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import attrs
import numpy as np

from ..inputs.cached import cached
from ..inputs.rows import Rows, Schema
from ..kernels.arrays import NO_FLOATS, Array, Floats, Ints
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
    """Rows, and the slot of each. Without `slots`, all belong to the only slot."""

    def __init__(
        self, rows: Rows, slots: Array | None, n_slots: int, by_slot: Partition | None = None
    ) -> None:
        self.rows, self._slots, self.n_slots, self._by_slot = rows, slots, n_slots, by_slot
        self.shared: dict[Any, Any] = {}  # What one statistic has worked out for others.

    @cached
    def slots(self) -> Ints | None:
        return None if self._slots is None else np.asarray(self._slots, np.int64)

    def cells(self, within_slot: Array, per_slot: int) -> Array:
        """Positions within each row's slot, as positions among those of all slots."""
        if self.slots is None:
            return within_slot
        return within_slot + (self.slots * per_slot).reshape(-1, *[1] * (within_slot.ndim - 1))

    def elements(self, values: Array) -> Array:
        """The kept elements of an array in the shape of the truth, as a vector."""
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
        """The (slot, column) cell of each kept element of a truth with columns."""
        shape = self.rows.truth.shape
        return self.elements(self.cells(np.tile(np.arange(shape[1]), (shape[0], 1)), shape[1]))

    @cached
    def runs(self) -> Runs:
        """Sorted once for all the statistics that sum by (slot, column)."""
        truth, pred = self.rows.truth, self.rows.pred
        weight = NO_FLOATS if self.weights is None else self.weights
        if truth.ndim == 2:
            places, starts, cells = partition.run(
                self.column_cells(), self.n_slots * truth.shape[1]
            )
        elif self._slots is not None:
            places, starts, cells = self._by_slot or partition.run(
                np.asarray(self.slots), self.n_slots
            )
        else:
            return Runs(truth, pred, weight, np.array([0, len(truth)]), _FIRST_CELL)
        truth, pred = (reordered(self.elements(values), places) for values in (truth, pred))
        return Runs(
            truth, pred, reordered(weight, places) if len(weight) else weight, starts, cells
        )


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
        live = object.__new__(type(self))
        vars(live).update(vars(self), schema=schema, n_slots=n_slots)
        live.allocate()
        return live

    def copied(self, schema: Schema | None) -> Self:
        twin = object.__new__(type(self))
        contents = {name: own.copy() for name, own in vars(self).items() if hasattr(own, "nbytes")}
        vars(twin).update(vars(self), **contents, schema=schema)
        return twin

    def resized(self, schema: Schema, n_slots: int, is_reordered: bool, undo: Undo) -> Self:
        """Our contents under a schema with more labels, in this many slots."""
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

    @property
    def may_refuse(self) -> bool:
        """Whether `add` may raise for rows that the reader has passed."""
        return False

    def check_schema(self, schema: Schema) -> None:
        """Raise `InputError` if a stream of this form cannot be summarised."""

    def allocate(self) -> None:
        raise NotImplementedError

    def add(self, block: Block, undo: Undo) -> None:
        raise NotImplementedError

    def add_if_within(self, rows: Rows, undo: Undo) -> bool:
        """Add unweighted vectors to the only slot, if doing so proves them within `rows.limit`.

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
        """Some numbers a slot, which are all equal only where two statistics hold the same."""
        raise NotImplementedError

    def slot_weights(self) -> Floats | None:
        """The weight that each slot's value rests on, if it is kept. It is alike for any model."""
        return None

    def fold_bytes(self, schema: Schema) -> int:
        """What one more fold is reckoned to cost."""
        return self.blank(schema, 1).nbytes

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        """What the first slots mean, for saving. The arrays may be our own."""
        raise NotImplementedError

    def load(self, read: ReadArray, n_slots: int) -> None:
        """Take over saved arrays, having been allocated with no slots."""
        raise NotImplementedError

    @property
    def nbytes(self) -> int:
        return sum(getattr(own, "nbytes", 0) for own in vars(self).values())

    @property
    def slot_bytes(self) -> int:
        """What one more slot would cost, if it were empty."""
        return self.nbytes // max(self.n_slots, 1)


def read_within(read: Callable[..., Array], prefix: str, name: str, *form: Any) -> Array:
    return read(prefix + name, *form)


def sum_by_target(values: Array, sources: Ints, targets: Ints) -> tuple[Ints, Array]:
    """The distinct targets, and for each the sum of its sources' entries of `values`."""
    if len(targets) == 1:
        return targets, values[sources]
    order, starts, distinct = sorted_runs(targets, int(targets.max()))
    taken = values[sources[order]]
    return distinct, taken if len(distinct) == len(order) else np.add.reduceat(taken, starts[:-1])


def column_moves(sources: Ints, targets: Ints, width: int) -> tuple[Ints, Ints]:
    """Moves between slots as moves between their (slot, column) cells."""
    columns = np.arange(width)
    return (sources[:, None] * width + columns).ravel(), (
        targets[:, None] * width + columns
    ).ravel()
