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
_CELL_BYTES = 32


class Cells(NamedTuple):
    """The weight of each (slot, true label, predicted label). Without weights, each counts 1."""

    slots: Ints
    truth: Ints
    pred: Ints
    weights: Floats


class Contingency(Statistic):
    """The weight of each pair of a true and a predicted cluster that has occurred.

    New rows wait, so that one pass sums many batches. No array is ever changed in place.
    """

    kind = "contingency"
    costly_to_merge = keeps_scores = True

    def cells(self) -> Cells:
        """Sum the rows that wait, and return the distinct cells in order."""
        if self._waiting:
            joined = _summed([self._cells, *self._waiting], self.n_slots)
            # One step, so that Ctrl-C cannot leave the rows both summed and waiting.
            vars(self).update(_cells=joined, _waiting=(), _n_waiting=0)
        return self._cells

    def allocate(self) -> None:
        self._cells = Cells(NO_INTS, NO_INTS, NO_INTS, NO_FLOATS)
        self._waiting: tuple[Cells, ...] = ()
        self._n_waiting = 0

    @property
    def nbytes(self) -> int:
        return _CELL_BYTES * (len(self._cells.slots) + self._n_waiting)

    @property
    def slot_bytes(self) -> int:
        return _CELL_BYTES

    def add(self, block: Block, undo: Undo) -> None:
        rows = block.rows
        slots = NO_INTS if block.slots is None else block.slots.copy()
        weights = NO_FLOATS if rows.weight is None else rows.weight.copy()
        self._enqueue(Cells(slots, rows.truth.copy(), rows.pred.copy(), weights), undo)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        theirs = other.cells()
        starts = np.searchsorted(theirs.slots, np.arange(other.n_slots + 1))
        rows, sizes = rows_of_runs(starts, sources)
        moved = Cells(
            targets.repeat(sizes), theirs.truth[rows], theirs.pred[rows], theirs.weights[rows]
        )
        self._enqueue(moved, undo)

    def _enqueue(self, cells: Cells, undo: Undo) -> None:
        """Let these cells wait, and sum all that wait once they outnumber the table."""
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
        cells = self.cells()
        label_hashes = np.sin(cells.truth % 2**31 + 0.5) * np.cos(cells.pred % 2**31 + 0.5) + 2
        return totals_by(cells.slots, label_hashes * cells.weights, self.n_slots)[:, None]

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        return self.cells()._asdict()

    def load(self, read: ReadArray, n_slots: int) -> None:
        weights = read("weights", np.float64, (None,))
        slots = read("slots", np.int64, weights.shape)
        truth = read("truth", np.int64, weights.shape)
        pred = read("pred", np.int64, weights.shape)
        is_sound = ((slots >= 0) & (slots < n_slots) & (weights > 0)).all()
        require_intact(is_sound, "its table of labels is malformed")
        if len(weights):
            self._waiting = (Cells(slots, truth, pred, weights),)


def _summed(parts: list[Cells], n_slots: int) -> Cells:
    """Return the distinct cells of all the parts in order, each with its total weight."""
    parts = [part for part in parts if len(part.truth)]
    # Each (slot, true label, predicted label) becomes one integer key.
    true_labels, keys = dense_codes([part.truth for part in parts])
    pred_labels, pred_codes = dense_codes([part.pred for part in parts])
    keys *= len(pred_labels)
    keys += pred_codes
    n_pairs, pairs = len(true_labels) * len(pred_labels), NO_INTS
    if n_slots > 1:
        if n_pairs * n_slots >= 2**63:  # Then only the pairs that occur are numbered.
            pairs, keys = dense_codes([keys])
            n_pairs = len(pairs)
        keys += n_pairs * np.concatenate([part.slots for part in parts])
    weights = np.concatenate(
        [part.weights if len(part.weights) else np.ones(len(part.truth)) for part in parts]
    )
    if n_pairs * n_slots <= 2 * len(keys):
        totals = totals_by(keys, weights, 0)
        keys = np.flatnonzero(totals)
        totals = totals[keys]
    else:
        order = np.argsort(keys)
        keys = keys[order]
        firsts = run_starts(keys)[:-1]
        keys, totals = keys[firsts], np.add.reduceat(weights[order], firsts)
    slots, keys = np.divmod(keys, n_pairs)
    truth, pred = np.divmod(pairs[keys] if len(pairs) else keys, len(pred_labels))
    return Cells(slots, true_labels[truth], pred_labels[pred], totals)
