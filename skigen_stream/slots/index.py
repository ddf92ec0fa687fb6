"""Maps groups, steps and folds to slots.

A site is one combination of group and step. It has one slot, or one for each fold.
"""

import copy
import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ..errors import InputError, Remedy, require_intact
from ..inputs.batch import Batch
from ..inputs.keys import key_from_json, key_to_json, read_keys
from ..inputs.ranges import Range
from ..inputs.rows import Rows
from ..kernels.arrays import Array, Bools, Ints
from ..kernels.key_table import KeyTable, distinct_rows
from ..kernels.runs import Partition
from ..statistics.undo import NO_UNDO, Undo
from .arguments import (
    MAX_STEP,
    SAFE_KEYS,
    SAFE_STEPS,
    group_columns,
    read_ids,
    read_steps,
    whole_items,
)
from .axes import Axes, StreamUsage
from .fold_assigner import FoldAssigner
from .folds import FEW_FOLDS, NO_FOLDS, NO_HASHES, Folds, unit_hashes
from .group_keys import KeyEncoder


class SlotIndex:
    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self.usage = StreamUsage()
        self.default_step = 0
        self.dealer = FoldAssigner(axes.seed or 0)
        self.books: list[KeyEncoder] = []
        self.is_keyed = axes.max_groups is not None or axes.window is not None
        is_dense = self.is_keyed and axes.seed is not None
        self.folds = Folds.dense(axes.max_folds or FEW_FOLDS) if is_dense else NO_FOLDS
        self._start_tables()

    def _start_tables(self) -> None:
        self._sites = KeyTable(max(len(self.books) + (self.axes.window is not None), 1))
        self._groups = self._sites if self.axes.window is None else KeyTable(len(self.books) or 1)

    def copy(self) -> "SlotIndex":
        twin = copy.copy(self)
        twin.books, twin._sites = [book.copy() for book in self.books], self._sites.copy()
        twin._groups = twin._sites if self._groups is self._sites else self._groups.copy()
        return twin

    @property
    def n_folds(self) -> int:
        return self.folds.size

    @property
    def n_sites(self) -> int:
        return self._sites.size if self.is_keyed else 1

    @property
    def spare_groups(self) -> float:
        limit = self.axes.max_groups
        return math.inf if limit is None else limit - self._groups.size

    def safe_ranges(self) -> list[tuple[str, Range]]:
        return [("groups", SAFE_KEYS), ("units", SAFE_KEYS), ("step", SAFE_STEPS)]

    def factors(self) -> dict[str, int]:
        """What the number of slots is the product of."""
        n_groups = max(self._groups.size, 1) if self.books else 1
        counts = {"groups": n_groups, "steps": self.n_sites // n_groups, "folds": self.n_folds}
        return {name: count for name, count in counts.items() if count > 1}

    @property
    def nbytes(self) -> int:
        return self._sites.nbytes

    @property
    def keys(self) -> Ints:
        """A row for each site: its group's tokens, then its step."""
        return self._sites.keys if self.is_keyed else np.zeros((1, 0), np.int64)

    def in_window(self, keys: Ints) -> Bools:
        if self.axes.window is None or self.usage.latest_step is None:
            return np.ones(len(keys), bool)
        return keys[:, -1] >= max(self.usage.latest_step - self.axes.window + 1, -MAX_STEP - 1)

    def groups_of(self, keys: Ints) -> list[Any]:
        columns = [book.keys_of(tokens) for book, tokens in zip(self.books, keys.T, strict=False)]
        return list(zip(*columns, strict=True)) if self.usage.group_names else [*columns, []][0]

    def sites_in_group(self, group: Any) -> Bools:
        parts = group if self.usage.group_names and isinstance(group, tuple) else (group,)
        if len(parts) != len(self.books):
            return np.zeros(self.n_sites, bool)
        tokens = [book.peek(part) for book, part in zip(self.books, parts, strict=True)]
        return np.asarray((self.keys[:, : len(tokens)] == tokens).all(axis=1))

    def place(
        self, batch: Batch, rows: Rows | None, undo: Undo, max_folds: int = FEW_FOLDS
    ) -> tuple[Rows | None, Array | None, Partition | None]:
        """The rows that are inside the window, their slots, and their partition if it is known."""
        keys = self._read(batch, rows, undo)
        if rows is None:
            return None, None, None
        if self.axes.window is not None and not (current := self.in_window(keys)).all():
            if not current.any():
                return None, None, None
            rows, keys = rows.take(current), keys[current]
        folds, by_fold = (None, None) if self.axes.seed is None else self._fold(rows, max_folds)
        if not self.is_keyed:
            return rows, folds, by_fold
        sites = self._sites_of(keys)
        return rows, sites if folds is None else sites * self.n_folds + folds, None

    def _fold(self, rows: Rows, max_folds: int) -> tuple[Array, Partition | None]:
        hashes = rows.units
        n_rows = len(rows.truth) if rows.items is None else int(rows.items[-1]) + 1
        if hashes is None:
            # Compared models must get the same folds, so their rows cannot salt them.
            dealer = self.dealer if self.axes.is_compared else self.dealer.salted(rows)
            self.dealer = dealer.after(n_rows)
            if self.folds.is_dense and rows.items is None:
                self.folds = self.folds.holding(NO_HASHES, max_folds)
                return dealer.deal(n_rows, self.folds)
            hashes = dealer.hashes(n_rows)[slice(None) if rows.items is None else rows.items]
        self.folds = self.folds.holding(hashes, max_folds)
        return self.folds.find(hashes), None

    def _read(self, batch: Batch, rows: Rows | None, undo: Undo) -> Any:
        """Each row's key, as far as the batch has them. It gives the rows their units."""
        selection = None if rows is None else rows.selection.by_sample()
        columns: dict[Any, Any] = {}
        names = steps = latest = steps_given = units_given = per_given = None
        if self.axes.max_groups is not None and selection is not None:
            columns = group_columns(batch.groups)
            names = () if None in columns else tuple(columns)
        if self.axes.window is not None:
            steps, latest = read_steps(batch, selection, self.default_step)
            steps_given = None if latest is None else batch.step is not None
        if self.axes.seed is not None and selection is not None:
            units_given = batch.units is not None
        if self.axes.by_item and selection is not None:
            per_given = batch.per is not None
        self._follow(StreamUsage(names, steps_given, units_given, latest, per_given), undo)
        if steps_given is False and latest is not None and batch.ends_update:
            self.default_step = latest + 1
        if rows is None or selection is None:
            return None
        if units_given:
            rows.units = unit_hashes(read_ids(selection, "units"), self.dealer.seed)
        if self.axes.by_item:
            rows.items = (
                read_ids(selection, "per") if per_given else whole_items(selection, rows.units)
            )
            if per_given and units_given is False:
                rows.units = unit_hashes(rows.items, self.dealer.seed)
        tokens = [
            book.read(read_keys(columns[name], selection, "groups"))
            for name, book in zip(self.usage.group_names or [None], self.books, strict=False)
        ] + ([] if steps is None else [steps])
        return tokens[0][:, None] if len(tokens) == 1 else tokens and np.column_stack(tokens)

    def merge(
        self,
        other: "SlotIndex",
        sites: Ints,
        names: Sequence[str] | None,
        undo: Undo,
        max_folds: int,
    ) -> Ints:
        """Our slot for each fold of the other's `sites`. With `names`, only those columns count."""
        course = other.usage
        if self.axes.window is None:
            course = attrs.evolve(course, steps_given=None, latest_step=None)
        if self.axes.seed is None:
            course = attrs.evolve(course, units_given=None)
        if self.axes.max_groups is None:
            course = attrs.evolve(course, group_names=None)
        elif names is not None and course.group_names is not None:
            course = attrs.evolve(course, group_names=tuple(names) if len(names) > 1 else ())
        self._follow(course, undo)
        self.default_step = max(self.default_step, other.default_step)
        twist, self.dealer = self.dealer.joined(other.dealer)
        targets = np.zeros(len(sites), np.int64)
        if len(sites) and self.is_keyed:
            keys, held = other.keys[sites], other.usage.group_names or ()
            picked = [held.index(name) for name in names or self.usage.group_names or ()] or [0]
            tokens = [
                book.translate(other.books[column], keys[:, column])
                for column, book in zip(picked, self.books, strict=False)
            ] + ([] if self.axes.window is None else [keys[:, -1]])
            targets = self._sites_of(np.column_stack(tokens))
        folds = np.zeros(other.n_folds, np.int64)
        if self.axes.seed is not None and len(sites):
            hashes = other.folds.firsts ^ np.uint64(twist)
            self.folds = self.folds.holding(hashes, max_folds, other.folds.bits)
            folds = self.folds.find(hashes)
        return (targets[:, None] * self.n_folds + folds).ravel()

    def _follow(self, news: StreamUsage, undo: Undo) -> None:
        """Every change begins here."""
        for owner in (self, self._sites, self._groups, *self.books):
            undo.keep_attributes(owner)
        if news != self.usage:
            self.usage = self.usage.joined(news)
        if not self.books and self.usage.group_names is not None:
            self.books = [KeyEncoder() for _ in self.usage.group_names or [None]]
            self._start_tables()

    def _sites_of(self, keys: Ints) -> Ints:
        """Each key's site, which is opened if it is new."""
        n_before = self._sites.size
        sites = self._sites.number(keys)
        if self._sites.size > n_before and not self._is_within_limit(self.keys[n_before:]):
            raise InputError(
                f"That would make {self._n_groups_in_window():,} groups, and max_groups is "
                f"{self.axes.max_groups:,}. Is groups an id column?",
                Remedy.MAX_GROUPS,
            )
        return sites

    def _is_within_limit(self, new_sites: Ints) -> bool:
        """Count the groups of these sites in, and say whether there is room for them."""
        if self.books and self._groups is not self._sites:
            self._groups.number(np.ascontiguousarray(new_sites[:, :-1]))
        return self.spare_groups >= 0 or self._n_groups_in_window() <= (self.axes.max_groups or 0)

    def _n_groups_in_window(self) -> int:
        return len(distinct_rows(self.keys[self.in_window(self.keys), : len(self.books)]))

    def to_header(self) -> dict[str, Any]:
        return {
            **attrs.asdict(self.usage),
            "default_step": self.default_step,
            "salt": self.dealer.salt,
            "n_dealt": self.dealer.n_dealt,
            "folds": self.folds.to_header(),
            "key_books": [
                {"keys": list(map(key_to_json, book.named)), "has_integers": book.has_integers}
                for book in self.books
            ],
        }

    def load(self, header: dict[str, Any], keys: Ints) -> None:
        names, latest = header["group_names"], header["latest_step"]
        counters = [header[name] for name in ("default_step", "salt", "n_dealt")]
        flags = header["steps_given"], header["units_given"], header["per_given"]
        require_intact(
            all(type(count) is int and 0 <= count < MAX_STEP for count in counters)
            and all(flag is None or type(flag) is bool for flag in flags)
            and (latest is None or (type(latest) is int and abs(latest) <= MAX_STEP))
            and (names is None or self.axes.max_groups is not None)
            and all(type(name) is str for name in names or ())
            and len(set(names or ())) == len(names or ()),
            "its groups or steps are malformed",
        )
        self._follow(
            StreamUsage(None if names is None else tuple(names), *flags[:2], latest, flags[2]),
            NO_UNDO,
        )
        for saved, book in zip(header["key_books"], self.books, strict=True):
            book.tokens_of([key_from_json(key) for key in saved["keys"]])
            require_intact(book.size == len(saved["keys"]), "a group key is repeated")
            book.has_integers = saved["has_integers"] is True
        self.default_step, self.dealer = counters[0], FoldAssigner(self.dealer.seed, *counters[1:])
        self.folds = Folds.from_header(header["folds"])
        has_folds = self.folds.is_dense or len(self.folds.firsts) > 0
        require_intact(
            not has_folds if self.axes.seed is None else self.folds.is_dense or not self.is_keyed,
            "its folds are malformed",
        )
        if self.is_keyed and len(keys):
            require_intact(
                keys.shape[1] == self.keys.shape[1]
                and (self.axes.max_groups is None or self.books)
                and all(book.holds(keys[:, column]) for column, book in enumerate(self.books))
                and (self.axes.window is None or keys[:, -1].max() <= latest)
                and len(distinct_rows(keys)) == len(keys),
                "its groups or steps are malformed",
            )
            self._sites.add(keys)
            require_intact(self._is_within_limit(keys), "it has more than max_groups groups")
