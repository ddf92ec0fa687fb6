"""The best distinct scores of many lists, quick to add to."""

import copy
from typing import NamedTuple

import numpy as np

from ..errors import require_intact
from ..kernels.arrays import Array, Floats, Ints
from ..kernels.runs import rows_of_runs, sorted_runs
from ..kernels.top_scores import merge_top
from .base import ReadArray
from .undo import Undo

# A merge copies what it merges into, so lists are held, merged and read this many at a time.
_PAGE_LISTS = 2**12
_MIN_WAITING = 2**16


class Page(NamedTuple):
    """Consecutive lists, as `kernels.top_scores` lays them out."""

    starts: Ints
    entries: Floats

    def widened(self, n_lists: int) -> "Page":
        n_more = n_lists + 1 - len(self.starts)
        return Page(np.pad(self.starts, (0, n_more), "edge"), self.entries) if n_more else self


class _Waiting(NamedTuple):
    lists: Ints
    entries: Floats
    earlier: "_Waiting | None"


class TopStore:
    """New entries wait, so that one merge serves many.

    No array changes once it is held, so putting back the attributes takes a change back.
    """

    def __init__(self, n_lists: int, k: int | None, width: int) -> None:
        self.k, self._width = k or 2**62, width
        self._pages: list[Page] = []
        self._n_entries = self._n_waiting = 0
        self._waiting: _Waiting | None = None
        self._n_settled = 0  # Pages that hold what waits already, as a merge was cut short.
        self._widen(n_lists)

    @property
    def nbytes(self) -> int:
        n_values = (self._n_entries + self._n_waiting) * self._width + self._n_waiting
        return 8 * (n_values + 2 * self._n_lists)

    def copy(self) -> "TopStore":
        return copy.copy(self)

    def widened(self, n_lists: int) -> "TopStore":
        twin = self.copy()
        twin._widen(n_lists)
        return twin

    def _widen(self, n_lists: int) -> None:
        sizes = [min(n_lists - at, _PAGE_LISTS) for at in range(0, n_lists or 1, _PAGE_LISTS)]
        empty = Page(np.zeros(sizes[0] + 1, np.int64), np.empty((0, self._width)))
        held = [page.widened(size) for page, size in zip(self._pages, sizes, strict=False)]
        new = [empty._replace(starts=empty.starts[: size + 1]) for size in sizes[len(held) :]]
        self._pages, self._n_lists = held + new, n_lists
        self._floors: Floats | None = None  # Below these, a score cannot enter its list.

    def add(self, lists: Ints, columns: list[Array], wanted: Array, undo: Undo) -> None:
        """An entry for each `wanted` row of the columns, of which the first holds the scores."""
        self._settle_if_due()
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
        self._settle_if_due()
        starts, entries = other._whole()
        rows, sizes = rows_of_runs(starts, sources)
        self._set_aside(targets.repeat(sizes), entries.take(rows, axis=0), undo)

    def pages(self) -> list[Page]:
        self._settle()
        return self._pages

    def _whole(self) -> Page:
        sizes = np.concatenate([[0], *(np.diff(page.starts) for page in self.pages())])
        return Page(sizes.cumsum(), np.concatenate([page.entries for page in self._pages]))

    def _set_aside(self, lists: Ints, entries: Floats, undo: Undo) -> None:
        if len(lists):
            undo.keep_attributes(self)
            self._waiting = _Waiting(lists, entries, self._waiting)
            self._n_waiting += max(len(lists), 64)

    def _settle_if_due(self) -> None:
        """Ahead of a change, so that its `Undo` does not hold on to the pages that are replaced."""
        patience = max(self._n_entries // 8, self._n_lists // 2, _MIN_WAITING)
        if self._n_settled or self._n_waiting > patience:
            self._settle()

    def _settle(self) -> None:
        """It changes nothing that can be seen, and may be cut short between any two steps."""
        if self._waiting is None:
            return
        if self._waiting.earlier is not None:
            self._waiting = _joined(self._waiting)
        lists, extra, _ = self._waiting
        for number, rows in _by_page(lists, len(self._pages)):
            if number >= self._n_settled:
                pages, within = self._pages.copy(), lists[rows] - number * _PAGE_LISTS
                added = extra if isinstance(rows, slice) else extra.take(rows, axis=0)
                pages[number] = Page(*merge_top.run(*pages[number], within, added, self.k))
                vars(self).update(_pages=pages, _n_settled=number + 1)
        vars(self).update(
            _floors=np.concatenate([self._floors_of(page) for page in self._pages]),
            _n_entries=sum(len(page.entries) for page in self._pages),
            _waiting=None,
            _n_waiting=0,
            _n_settled=0,
        )

    def _floors_of(self, page: Page) -> Floats:
        floors, full = np.full(len(page.starts) - 1, -np.inf), np.diff(page.starts) == self.k
        floors[full] = page.entries[page.starts[1:][full] - 1, 0]
        return floors

    def to_arrays(self, name: str, n_lists: int) -> dict[str, Array]:
        starts, entries = self._whole()
        return {f"{name}_sizes": np.diff(starts[: n_lists + 1]), name: entries}

    def load(self, read: ReadArray, name: str, n_lists: int) -> None:
        sizes = read(f"{name}_sizes", np.int64, (n_lists,))
        entries = read(name, np.float64, (None, self._width))
        fault = "its ranked lists are malformed"
        is_sized = ((sizes >= 0) & (sizes <= min(self.k, len(entries)))).all()
        require_intact(is_sized and sizes.sum() == len(entries), fault)
        is_next = np.diff(np.arange(n_lists).repeat(sizes)) > 0
        is_ordered = (is_next | (entries[:-1, 0] > entries[1:, 0])).all()
        is_counted = (entries[:, 1] >= 1).all() and (entries[:, 1:] >= 0).all()
        require_intact(is_ordered and is_counted and np.isfinite(entries).all(), fault)
        starts = np.concatenate([[0], np.cumsum(sizes)])
        cut = (starts[at : at + _PAGE_LISTS + 1] for at in range(0, n_lists or 1, _PAGE_LISTS))
        self._pages = [Page(own - own[0], entries[own[0] : own[-1]]) for own in cut]
        self._n_lists, self._n_entries = n_lists, len(entries)


def _joined(waiting: _Waiting | None) -> _Waiting:
    parts = []
    while waiting is not None:
        parts.append(waiting[:2])
        waiting = waiting.earlier
    lists, entries = map(np.concatenate, zip(*parts, strict=True))
    return _Waiting(lists, entries, None)


def _by_page(lists: Ints, n_pages: int) -> list[tuple[int, Ints | slice]]:
    """Each page that any of the lists is on, with their positions."""
    if n_pages == 1:
        return [(0, slice(None))]
    order, starts, numbers = sorted_runs(lists // _PAGE_LISTS, n_pages)
    return list(zip(numbers.tolist(), np.split(order, starts[1:-1]), strict=True))
