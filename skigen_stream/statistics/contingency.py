"""A sparse table of two labellings."""

from typing import NamedTuple, Self

import numpy as np

from ..errors import require_intact
from ..kernels.arrays import NO_FLOATS, NO_INTS, Array, Floats, Ints
from ..kernels.key_table import dense_codes
from ..kernels.runs import rows_of_runs, run_starts, totals_by
from .base import Block, ReadArray, Statistic
from .undo import NO_UNDO, Undo

_MIN_WAITING = 2**20


class Cells(NamedTuple):
    """The weight of each (slot, true label, predicted label). Without weights, each counts 1."""

    slots: Ints
    truth: Ints
    pred: Ints
    weights: Floats


class Contingency(Statistic):
    """New rows wait, so that one pass serves many. No array changes once it is held."""

    kind = "contingency"
    costly_to_merge = keeps_scores = True

    def cells(self) -> Cells:
        """Distinct and in order."""
        if self._waiting:
            joined = _summed([self._cells, *self._waiting], self.n_slots)
            vars(self).update(_cells=joined, _waiting=(), _n_waiting=0)
        return self._cells

    def allocate(self) -> None:
        self._cells = Cells(NO_INTS, NO_INTS, NO_INTS, NO_FLOATS)
        self._waiting: tuple[Cells, ...] = ()
        self._n_waiting = 0

    @property
    def nbytes(self) -> int:
        return 32 * (len(self._cells.slots) + self._n_waiting)

    @property
    def slot_bytes(self) -> int:
        return 32

    def add(self, block: Block, undo: Undo) -> None:
        rows, slots = block.rows, NO_INTS if block.slots is None else block.slots.copy()
        weights = NO_FLOATS if rows.weight is None else rows.weight.copy()
        self._set_aside(Cells(slots, rows.truth.copy(), rows.pred.copy(), weights), undo)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        theirs = other.cells()
        starts = np.searchsorted(theirs.slots, np.arange(other.n_slots + 1))
        rows, sizes = rows_of_runs(starts, sources)
        moved = Cells(
            targets.repeat(sizes), theirs.truth[rows], theirs.pred[rows], theirs.weights[rows]
        )
        self._set_aside(moved, undo)

    def _set_aside(self, cells: Cells, undo: Undo) -> None:
        if len(cells.truth):
            undo.keep_attributes(self)
            self._waiting += (cells,)
            self._n_waiting += max(len(cells.truth), 4096)
            if self._n_waiting > max(2 * len(self._cells.slots), _MIN_WAITING):
                self.cells()

    def slot_weights(self) -> Floats:
        cells = self.cells()
        return totals_by(cells.slots, cells.weights, self.n_slots)

    def digest(self) -> Floats:
        slots, truth, pred, weights = self.cells()
        marks = np.sin(truth % 2**31 + 0.5) * np.cos(pred % 2**31 + 0.5) + 2
        return totals_by(slots, marks * weights, self.n_slots)[:, None]

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        return self.cells()._asdict()

    def load(self, read: ReadArray, n_slots: int) -> None:
        weights = read("weights", np.float64, (None,))
        slots, truth, pred = (read(name, np.int64, weights.shape) for name in Cells._fields[:3])
        is_sound = ((slots >= 0) & (slots < n_slots) & (weights > 0)).all()
        require_intact(is_sound, "its table of labels is malformed")
        self._waiting = (Cells(slots, truth, pred, weights),) * (len(weights) > 0)


def _summed(parts: list[Cells], n_slots: int) -> Cells:
    parts = [own for own in parts if len(own.truth)]
    labels, keys = dense_codes([own.truth for own in parts])
    others, codes = dense_codes([own.pred for own in parts])
    keys *= len(others)
    keys += codes
    size, pairs = len(labels) * len(others), NO_INTS
    if n_slots > 1:
        if size * n_slots >= 2**63:  # Then only the pairs that occur are numbered.
            pairs, keys = dense_codes([keys])
            size = len(pairs)
        keys += size * np.concatenate([own.slots for own in parts])
    weights = np.concatenate(
        [own.weights if len(own.weights) else np.ones(len(own.truth)) for own in parts]
    )
    if size * n_slots <= 2 * len(keys):
        totals = totals_by(keys, weights, 0)
        keys = np.flatnonzero(totals)
        totals = totals[keys]
    else:
        order = np.argsort(keys)
        firsts = run_starts(keys := keys[order])[:-1]
        keys, totals = keys[firsts], np.add.reduceat(weights[order], firsts)
    slots, keys = np.divmod(keys, size)
    truth, pred = np.divmod(pairs[keys] if len(pairs) else keys, len(others))
    return Cells(slots, labels[truth], others[pred], totals)
