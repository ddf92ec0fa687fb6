"""Maps groups, steps and folds to slots.

A site is one combination of group and step. It has one slot, or one for each fold.
"""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ..archive import require
from ..arrays import Bools, Ints
from ..errors import InputError
from ..inputs.batch import Batch
from ..inputs.rows import Rows
from ..kernels.key_table import KeyTable, distinct_rows
from ..kernels.runs import Partition
from .arguments import MAX_STEP, group_columns, read_steps
from .axes import Axes, Course
from .folds import N_FOLDS, Dealer, unit_folds
from .group_keys import Additions, KeyBook, key_from_json, key_to_json, read_keys


@attrs.define(eq=False)
class Change:
    """What an index will become, once every check of the update or merge has passed."""

    course: Course
    books: list[KeyBook]
    additions: list[Additions]
    keys: Ints | None = None


class SlotIndex:
    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self.n_folds = 1 if axes.seed is None else N_FOLDS
        self.course = Course()
        self.default_step = 0
        self.dealer = Dealer(axes.seed or 0)
        self.books: list[KeyBook] = []
        self.is_keyed = axes.max_groups is not None or axes.window is not None
        self._start_tables()

    def _start_tables(self) -> None:
        self._sites = KeyTable(max(len(self.books) + (self.axes.window is not None), 1))
        self._groups = self._sites if self.axes.window is None else KeyTable(len(self.books) or 1)

    @property
    def n_sites(self) -> int:
        return self._sites.size if self.is_keyed else 1

    @property
    def places_bare_rows(self) -> bool:
        """Whether rows need no group, step or unit, and adding them leaves the course as it is."""
        return not self.is_keyed and self.course.units_given is False

    @property
    def nbytes(self) -> int:
        return self._sites.nbytes

    @property
    def keys(self) -> Ints:
        """A row for each site: its group's tokens, then its step."""
        return self._sites.keys if self.is_keyed else np.zeros((1, 0), np.int64)

    def in_window(self, keys: Ints, course: Course | None = None) -> Bools:
        latest = (course or self.course).latest_step
        if self.axes.window is None or latest is None:
            return np.ones(len(keys), bool)
        return keys[:, -1] >= max(latest - self.axes.window + 1, -MAX_STEP - 1)

    def groups_of(self, keys: Ints) -> list[Any]:
        columns = [book.keys_of(tokens) for book, tokens in zip(self.books, keys.T, strict=False)]
        return list(zip(*columns, strict=True)) if self.course.group_names else [*columns, []][0]

    def sites_in_group(self, group: Any) -> Bools:
        parts = group if self.course.group_names and isinstance(group, tuple) else (group,)
        if len(parts) != len(self.books):
            return np.zeros(self.n_sites, bool)
        tokens = [
            book.tokens_of([part], Additions())[0]
            for book, part in zip(self.books, parts, strict=True)
        ]
        return np.asarray((self.keys[:, : len(tokens)] == tokens).all(axis=1))

    def plan_update(self, batch: Batch, rows: Rows | None) -> Change:
        """Check the batch's wrapper arguments, and give the rows their keys and folds."""
        selection = None if rows is None else rows.selected(batch).by_sample()
        columns: dict[Any, Any] = {}
        names = steps = latest = steps_given = units_given = None
        if self.axes.max_groups is not None and selection is not None:
            columns = group_columns(batch.groups)
            names = () if None in columns else tuple(columns)
        if self.axes.window is not None:
            steps, latest = read_steps(batch, selection, self.default_step)
            steps_given = None if latest is None else batch.step is not None
        if self.axes.seed is not None and selection is not None:
            units_given = batch.units is not None
        change = self._change(Course(names, steps_given, units_given, latest))
        if rows is None or selection is None:
            return change
        tokens = [
            book.read(read_keys(columns[name], selection, "groups"), additions)
            for name, book, additions in zip(
                change.course.group_names or [None], change.books, change.additions, strict=False
            )
        ] + ([] if steps is None else [steps])
        if tokens:
            keys = tokens[0][:, None] if len(tokens) == 1 else np.column_stack(tokens)
            rows.keys = change.keys = keys
        if units_given:
            rows.folds = unit_folds(selection, self.dealer.seed)
        return change

    def plan_merge(self, other: "SlotIndex", sites: Ints, names: Sequence[str] | None) -> Change:
        """Key the other's `sites` as we would. With `names`, only those group columns count."""
        course = other.course
        if self.axes.window is None:
            course = attrs.evolve(course, steps_given=None, latest_step=None)
        if self.axes.max_groups is None:
            course = attrs.evolve(course, group_names=None)
        elif names is not None and course.group_names is not None:
            course = attrs.evolve(course, group_names=tuple(names) if len(names) > 1 else ())
        change, keys = self._change(course), other.keys[sites]
        if not len(sites) or not self.is_keyed:
            return change
        held = other.course.group_names or ()
        picked = [held.index(name) for name in names or change.course.group_names or ()] or [0]
        tokens = [
            book.translate(other.books[column], keys[:, column], additions)
            for column, book, additions in zip(picked, change.books, change.additions, strict=False)
        ]
        change.keys = np.column_stack(tokens + ([] if self.axes.window is None else [keys[:, -1]]))
        return change

    def _change(self, news: Course) -> Change:
        course, books = self.course.joined(news), self.books
        if not books and course.group_names is not None:
            books = [KeyBook() for _ in course.group_names or [None]]
        return Change(course, books, [Additions() for _ in books])

    def may_overflow(self, change: Change, n_waiting: int) -> bool:
        limit = self.axes.max_groups
        if limit is None or change.keys is None:
            return False
        return self._groups.size + n_waiting + len(change.keys) > limit

    def check_group_count(self, change: Change) -> None:
        assert change.keys is not None
        assert self.axes.max_groups is not None
        groups = np.ascontiguousarray(change.keys[:, : len(change.books)])
        count = self._groups.size + len(
            self._groups.unknown(groups) if self.books else distinct_rows(groups)
        )
        if count > self.axes.max_groups and self.axes.window is not None:
            keys = np.concatenate([self.keys, change.keys]) if self.books else change.keys
            count = self._n_groups_in_window(keys, change.course)
        if count > self.axes.max_groups:
            raise InputError(
                f"That would make {count:,} groups, and max_groups is {self.axes.max_groups:,}. "
                "Is groups an id column? If you do want this many, raise max_groups."
            )

    def _n_groups_in_window(self, keys: Ints, course: Course) -> int:
        n_columns = len(course.group_names or [None])
        return len(distinct_rows(keys[self.in_window(keys, course), :n_columns]))

    def commit(self, change: Change) -> None:
        self.course = change.course
        if change.books is not self.books:
            self.books = change.books
            self._start_tables()
        for book, additions in zip(self.books, change.additions, strict=True):
            book.learn(additions)

    def sites_of(self, keys: Ints) -> Ints:
        """Each key's site, which is opened if it is new."""
        n_before = self._sites.size
        sites = self._sites.number(keys)
        if self._groups is not self._sites and self.books and self._sites.size > n_before:
            self._groups.number(np.ascontiguousarray(self._sites.keys[n_before:, :-1]))
        return sites

    def slots_of(self, rows: Rows) -> tuple[Ints, Partition | None]:
        """Each row's slot, and their partition if that is known already."""
        if self.n_folds == 1 and rows.keys is not None:
            return self.sites_of(rows.keys), None
        folds, by_fold = rows.folds, None
        if folds is None:
            folds, by_fold, self.dealer = self.dealer.salted(rows).deal(len(rows.truth))
        if rows.keys is None:
            return folds, by_fold
        return self.sites_of(rows.keys) * N_FOLDS + folds, None

    def to_header(self) -> dict[str, Any]:
        return {
            **attrs.asdict(self.course),
            "default_step": self.default_step,
            "salt": self.dealer.salt,
            "n_dealt": self.dealer.n_dealt,
            "key_books": [
                {"keys": list(map(key_to_json, book.tokens)), "has_integers": book.has_integers}
                for book in self.books
            ],
        }

    def load(self, header: dict[str, Any], keys: Ints) -> None:
        names, latest = header["group_names"], header["latest_step"]
        counters = [header[name] for name in ("default_step", "salt", "n_dealt")]
        flags = header["steps_given"], header["units_given"]
        require(
            all(type(count) is int and 0 <= count < MAX_STEP for count in counters)
            and all(flag is None or type(flag) is bool for flag in flags)
            and (latest is None or (type(latest) is int and abs(latest) <= MAX_STEP))
            and (names is None or self.axes.max_groups is not None)
            and all(type(name) is str for name in names or ())
            and len(set(names or ())) == len(names or ()),
            "its groups or steps are malformed",
        )
        change = self._change(Course(None if names is None else tuple(names), *flags, latest))
        for saved, book, additions in zip(
            header["key_books"], change.books, change.additions, strict=True
        ):
            book.tokens_of([key_from_json(key) for key in saved["keys"]], additions)
            require(len(additions.tokens) == len(saved["keys"]), "a group key is repeated")
            additions.has_integers = saved["has_integers"] is True
        self.commit(change)
        self.default_step, self.dealer = counters[0], Dealer(self.dealer.seed, *counters[1:])
        if self.is_keyed and len(keys):
            require(
                keys.shape[1] == self.keys.shape[1]
                and (self.axes.max_groups is None or self.books)
                and all(book.holds(keys[:, column]) for column, book in enumerate(self.books))
                and (self.axes.window is None or keys[:, -1].max() <= latest)
                and len(distinct_rows(keys)) == len(keys),
                "its groups or steps are malformed",
            )
            if self.axes.max_groups is not None and len(keys) > self.axes.max_groups:
                n_groups = self._n_groups_in_window(keys, self.course)
                require(n_groups <= self.axes.max_groups, "it has more than max_groups groups")
            self._sites.add(keys)
            if self._groups is not self._sites and self.books:
                self._groups.number(np.ascontiguousarray(keys[:, :-1]))
