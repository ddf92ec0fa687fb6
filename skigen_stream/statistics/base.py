"""What every statistic can do, and the rows that it is given."""

from collections.abc import Callable
from functools import cached_property
from typing import ClassVar, NamedTuple, Self, TypeAlias

import attrs
import numpy as np

from ..arrays import NO_FLOATS, Array, Floats, Ints
from ..inputs.rows import Rows, Schema
from ..inputs.selection import Selection
from ..kernels.runs import Partition, partition, reordered, sorted_runs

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

    @cached_property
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

    @cached_property
    def weights(self) -> Floats | None:
        """The weight of each kept element."""
        return None if self.rows.weight is None else self.elements(self.rows.weight)

    @cached_property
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

    @cached_property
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

    def blank(self, schema: Schema, n_slots: int) -> Self:
        live = attrs.evolve(self)
        live.schema, live.n_slots = schema, n_slots
        live.allocate()
        return live

    def __attrs_post_init__(self) -> None:
        self.schema: Schema
        self.n_slots = 0

    def check_schema(self, schema: Schema) -> None:
        """Raise `InputError` if a stream of this form cannot be summarised."""

    def allocate(self) -> None:
        raise NotImplementedError

    def add(self, block: Block) -> None:
        """Cannot fail."""
        raise NotImplementedError

    def add_if_within(self, truth: Array, pred: Array, limit: float) -> bool:
        """Add unchecked vectors to the only slot, if doing so proves that none is beyond `limit`.

        That saves a pass over memory. Declining is always allowed, and changes nothing.
        """
        return False

    def merge(self, other: Self, sources: Ints, targets: Ints) -> None:
        """Add each of the other's `sources` slots to our slot in `targets`, which may repeat."""
        raise NotImplementedError

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        """What the first slots mean, for saving. The arrays may be our own."""
        raise NotImplementedError

    def load(self, read: ReadArray, n_slots: int) -> None:
        """Take over saved arrays, having been allocated with no slots."""
        raise NotImplementedError

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.to_arrays(self.n_slots).values())


# Raises for rows outside a metric's domain, through `Selection.refuse`.
DomainCheck: TypeAlias = Callable[[Rows, Selection], None]


def sum_by_target(values: Array, sources: Ints, targets: Ints) -> tuple[Ints, Array]:
    """The distinct targets, and for each the sum of its sources' entries of `values`."""
    order, starts, distinct = sorted_runs(targets, int(targets.max()))
    taken = values[sources[order]]
    return distinct, taken if len(distinct) == len(order) else np.add.reduceat(taken, starts[:-1])


def column_moves(sources: Ints, targets: Ints, width: int) -> tuple[Ints, Ints]:
    """Moves between slots as moves between their (slot, column) cells."""
    columns = np.arange(width)
    return (sources[:, None] * width + columns).ravel(), (
        targets[:, None] * width + columns
    ).ravel()
