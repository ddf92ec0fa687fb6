"""The best distinct scores of many lists, quick to add to."""

import copy
from typing import NamedTuple

import numpy as np

from ..errors import require_intact
from ..kernels.arrays import Array, Floats, Ints
from ..kernels.runs import rows_of_runs
from ..kernels.top_scores import merge_top
from .base import ReadArray
from .undo import Undo

_MIN_WAITING = 2**16


class _Waiting(NamedTuple):
    lists: Ints
    entries: Floats
    earlier: "_Waiting | None"


class TopStore:
    """The entries of `kernels.top_scores`. New ones wait, so that one merge serves many.

    No array changes once it is held, so putting back the attributes takes a change back.
    """

    def __init__(self, n_lists: int, k: int | None, width: int) -> None:
        self.k = k or 2**62
        self.starts: Ints = np.zeros(n_lists + 1, np.int64)
        self.entries: Floats = np.empty((0, width))
        self._floors: Floats | None = None  # Below these, a score cannot enter its list.
        self._waiting: _Waiting | None = None
        self._n_waiting = 0

    @property
    def nbytes(self) -> int:
        waiting = self._n_waiting * 8 * (1 + self.entries.shape[1])
        return int(self.starts.nbytes * 2 + self.entries.nbytes + waiting)

    def copy(self) -> "TopStore":
        return copy.copy(self)

    def widened(self, n_lists: int) -> "TopStore":
        twin, n_more = self.copy(), n_lists + 1 - len(self.starts)
        twin.starts, twin._floors = np.pad(self.starts, (0, n_more), "edge"), None
        return twin

    def add(self, lists: Ints, columns: list[Array], wanted: Array, undo: Undo) -> None:
        """An entry for each `wanted` row of the columns, of which the first holds the scores."""
        if self._floors is not None:
            wanted = wanted & (columns[0] >= self._floors.take(lists))
        if not wanted.all():
            rows = np.flatnonzero(wanted)
            lists, columns = lists.take(rows), [own.take(rows) for own in columns]
        entries = np.empty((len(lists), len(columns)))
        for field, values in enumerate(columns):
            entries[:, field] = values
        self._set_aside(lists, entries, undo)

    def merge(self, other: "TopStore", sources: Ints, targets: Ints, undo: Undo) -> None:
        other.settle()
        rows, sizes = rows_of_runs(other.starts, sources)
        self._set_aside(targets.repeat(sizes), other.entries.take(rows, axis=0), undo)

    def _set_aside(self, lists: Ints, entries: Floats, undo: Undo) -> None:
        if len(lists):
            undo.keep_attributes(self)
            self._waiting = _Waiting(lists, entries, self._waiting)
            self._n_waiting += max(len(lists), 64)
            if self._n_waiting > max(len(self.entries) // 5, len(self.starts), _MIN_WAITING):
                self.settle()

    def settle(self) -> None:
        """Bring `starts` and `entries` up to date, in one step at the end."""
        parts, waiting = [], self._waiting
        while waiting is not None:
            parts.append(waiting[:2])
            waiting = waiting.earlier
        if not parts:
            return
        lists, extra = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        starts, entries = merge_top.run(self.starts, self.entries, lists, extra, self.k)
        floors = np.where(np.diff(starts) == self.k, entries[starts[1:] - 1, 0], -np.inf)
        vars(self).update(
            starts=starts, entries=entries, _floors=floors, _waiting=None, _n_waiting=0
        )

    def to_arrays(self, name: str, n_lists: int) -> dict[str, Array]:
        self.settle()
        return {f"{name}_sizes": np.diff(self.starts[: n_lists + 1]), name: self.entries}

    def load(self, read: ReadArray, name: str, n_lists: int) -> None:
        sizes = read(f"{name}_sizes", np.int64, (n_lists,))
        entries = read(name, np.float64, (None, self.entries.shape[1]))
        fault = "its ranked lists are malformed"
        is_sized = ((sizes >= 0) & (sizes <= min(self.k, len(entries)))).all()
        require_intact(is_sized and sizes.sum() == len(entries), fault)
        is_next = np.diff(np.arange(n_lists).repeat(sizes)) > 0
        is_ordered = (is_next | (entries[:-1, 0] > entries[1:, 0])).all()
        is_counted = (entries[:, 1] >= 1).all() and (entries[:, 1:] >= 0).all()
        require_intact(is_ordered and is_counted and np.isfinite(entries).all(), fault)
        self.starts, self.entries = np.concatenate([[0], np.cumsum(sizes)]), entries
