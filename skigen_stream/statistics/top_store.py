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

# A merge copies what it merges into, so lists are stored, merged and read this many at a time.
_PAGE_LISTS = 2**12
_MIN_WAITING = 2**16


class Page(NamedTuple):
    """Consecutive lists, as `kernels.top_scores` lays them out."""

    starts: Ints
    entries: Floats

    def widened(self, n_lists: int) -> "Page":
        """Return the page with empty lists added, to make this many."""
        n_more = n_lists + 1 - len(self.starts)
        if not n_more:
            return self
        return Page(np.pad(self.starts, (0, n_more), "edge"), self.entries)


class _Waiting(NamedTuple):
    """A batch of entries that are not merged yet, with the list of each, linked to those before."""

    lists: Ints
    entries: Floats
    earlier: "_Waiting | None"


class TopStore:
    """The best `k` entries of each list. New entries wait, so that one merge serves many batches.

    No array is ever changed in place, so restoring the attributes undoes a change.
    """

    def __init__(self, n_lists: int, k: int | None, width: int) -> None:
        self.k = k or 2**62
        self._width = width
        self._pages: list[Page] = []
        self._n_entries = self._n_waiting = 0
        self._waiting: _Waiting | None = None
        # If merging the waiting entries was cut short, this many pages have theirs already.
        self._n_merged_pages = 0
        self._widen(n_lists)

    @property
    def nbytes(self) -> int:
        n_values = (self._n_entries + self._n_waiting) * self._width + self._n_waiting
        return 8 * (n_values + 2 * self._n_lists)

    def copy(self) -> "TopStore":
        return copy.copy(self)

    def widened(self, n_lists: int) -> "TopStore":
        """Return a copy with empty lists added, to make this many."""
        twin = self.copy()
        twin._widen(n_lists)
        return twin

    def _widen(self, n_lists: int) -> None:
        sizes = [min(n_lists - first, _PAGE_LISTS) for first in _first_lists(n_lists)]
        empty = Page(np.zeros(sizes[0] + 1, np.int64), np.empty((0, self._width)))
        existing = [page.widened(size) for page, size in zip(self._pages, sizes, strict=False)]
        new = [empty._replace(starts=empty.starts[: size + 1]) for size in sizes[len(existing) :]]
        self._pages, self._n_lists = existing + new, n_lists
        self._floors: Floats | None = None  # Below these, a score cannot enter its list.

    def add(self, lists: Ints, columns: list[Array], wanted: Array, undo: Undo) -> None:
        """Add an entry for each `wanted` row of the columns, of which the first has the scores."""
        self._flush_if_due()
        if self._floors is not None:
            wanted = wanted & (columns[0] >= self._floors.take(lists))
        if not wanted.all():
            rows = np.flatnonzero(wanted)
            lists, columns = lists.take(rows), [column.take(rows) for column in columns]
        entries = np.empty((len(lists), len(columns)))
        for field, values in enumerate(columns):
            entries[:, field] = values
        self._enqueue(lists, entries, undo)

    def merge(self, other: "TopStore", sources: Ints, targets: Ints, undo: Undo) -> None:
        """Add the entries of each of the other's `sources` lists to our list in `targets`."""
        self._flush_if_due()
        starts, entries = other._as_one_page()
        rows, sizes = rows_of_runs(starts, sources)
        self._enqueue(targets.repeat(sizes), entries.take(rows, axis=0), undo)

    def pages(self) -> list[Page]:
        """Merge the entries that wait, and return all the lists."""
        self._flush()
        return self._pages

    def _as_one_page(self) -> Page:
        sizes = np.concatenate([[0], *(np.diff(page.starts) for page in self.pages())])
        return Page(sizes.cumsum(), np.concatenate([page.entries for page in self._pages]))

    def _enqueue(self, lists: Ints, entries: Floats, undo: Undo) -> None:
        if len(lists):
            undo.keep_attributes(self)
            self._waiting = _Waiting(lists, entries, self._waiting)
            self._n_waiting += max(len(lists), 64)

    def _flush_if_due(self) -> None:
        """Flush ahead of a change, so that its `Undo` does not keep the replaced pages alive."""
        max_waiting = max(self._n_entries // 8, self._n_lists // 2, _MIN_WAITING)
        if self._n_merged_pages or self._n_waiting > max_waiting:
            self._flush()

    def _flush(self) -> None:
        """Merge the waiting entries into their pages. It may be cut short at any step."""
        if self._waiting is None:
            return
        if self._waiting.earlier is not None:
            self._waiting = _joined(self._waiting)
        lists, entries = self._waiting.lists, self._waiting.entries
        for number, rows in _by_page(lists, len(self._pages)):
            if number >= self._n_merged_pages:
                pages = self._pages.copy()
                lists_in_page = lists[rows] - number * _PAGE_LISTS
                added = entries if isinstance(rows, slice) else entries.take(rows, axis=0)
                pages[number] = Page(*merge_top.run(*pages[number], lists_in_page, added, self.k))
                # Each of these updates is one step, which Ctrl-C cannot split.
                vars(self).update(_pages=pages, _n_merged_pages=number + 1)
        vars(self).update(
            _floors=np.concatenate([self._floors_of(page) for page in self._pages]),
            _n_entries=sum(len(page.entries) for page in self._pages),
            _waiting=None,
            _n_waiting=0,
            _n_merged_pages=0,
        )

    def _floors_of(self, page: Page) -> Floats:
        """Return the lowest score of each full list, and minus infinity for the others."""
        floors = np.full(len(page.starts) - 1, -np.inf)
        is_full = np.diff(page.starts) == self.k
        floors[is_full] = page.entries[page.starts[1:][is_full] - 1, 0]
        return floors

    def to_arrays(self, name: str, n_lists: int) -> dict[str, Array]:
        """Return the sizes of the first lists, and their entries, for saving."""
        starts, entries = self._as_one_page()
        return {f"{name}_sizes": np.diff(starts[: n_lists + 1]), name: entries}

    def load(self, read: ReadArray, name: str, n_lists: int) -> None:
        """Take over saved lists, after checking their sizes, order and counts."""
        sizes = read(f"{name}_sizes", np.int64, (n_lists,))
        entries = read(name, np.float64, (None, self._width))
        fault = "its ranked lists are malformed"
        is_sized = ((sizes >= 0) & (sizes <= min(self.k, len(entries)))).all()
        require_intact(is_sized and sizes.sum() == len(entries), fault)
        starts_new_list = np.diff(np.arange(n_lists).repeat(sizes)) > 0
        is_ordered = (starts_new_list | (entries[:-1, 0] > entries[1:, 0])).all()
        is_counted = (entries[:, 1] >= 1).all() and (entries[:, 1:] >= 0).all()
        require_intact(is_ordered and is_counted and np.isfinite(entries).all(), fault)
        starts = np.concatenate([[0], np.cumsum(sizes)])
        self._pages = []
        for first in _first_lists(n_lists):
            bounds = starts[first : first + _PAGE_LISTS + 1]
            self._pages.append(Page(bounds - bounds[0], entries[bounds[0] : bounds[-1]]))
        self._n_lists, self._n_entries = n_lists, len(entries)


def _first_lists(n_lists: int) -> range:
    """Return the number of the first list of each page. There is always one page."""
    return range(0, n_lists or 1, _PAGE_LISTS)


def _joined(waiting: _Waiting | None) -> _Waiting:
    """Return a chain of waiting batches as one."""
    lists, entries = [], []
    while waiting is not None:
        lists.append(waiting.lists)
        entries.append(waiting.entries)
        waiting = waiting.earlier
    return _Waiting(np.concatenate(lists), np.concatenate(entries), None)


def _by_page(lists: Ints, n_pages: int) -> list[tuple[int, Ints | slice]]:
    """Return the number of each page that any of the lists is on, with their positions."""
    if n_pages == 1:
        return [(0, slice(None))]
    order, starts, numbers = sorted_runs(lists // _PAGE_LISTS, n_pages)
    return list(zip(numbers.tolist(), np.split(order, starts[1:-1]), strict=True))
