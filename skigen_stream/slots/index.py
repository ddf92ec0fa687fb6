"""Maps groups, steps and folds to slots.

A site is one combination of group and step. It has one slot, or one for each fold. A fold is a
random share of the rows, which the jackknife leaves out to find a confidence interval.

Two things keep rows together. An item, such as an image or a query, is rows that are scored as one;
`per=` names it. A unit, such as a patient, is rows that must share a fold; `units=` names it.
"""

import copy
import datetime as dt
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from ..errors import InputError, Remedy
from ..inputs.batch import Batch
from ..inputs.keys import MAX_STEP, Key
from ..inputs.rows import Rows
from ..inputs.selection import Selection
from ..inputs.times import start_of
from ..kernels.arrays import Array, Bools, Ints
from ..kernels.key_table import KeyTable, distinct_rows
from ..kernels.runs import Partition
from ..statistics.undo import Undo
from .axes import Axes
from .cut_items import cuts_in
from .fold_assigner import FoldAssigner
from .folds import FEW_FOLDS, NO_FOLDS, NO_HASHES, Folds, unit_hashes
from .group_keys import KeyEncoder
from .late_rows import LateRows, Runs
from .row_keys import read_groups, read_ids, usage_of, whole_items
from .steps import NO_STEPS, Steps, read_steps, runs_of
from .usage import UNNAMED, StreamUsage


class SlottedRows(NamedTuple):
    """Rows, and where each goes."""

    rows: Rows
    slots: Array | None = None  # None if all go to the only slot.
    by_slot: Partition | None = None  # Their partition by slot, if it is known already.


class SlotIndex:
    """Knows the sites and folds of one channel, and gives each row its slot.

    A site's key is a row of integers: a token for each column of groups, and then the step.
    """

    def __init__(self, axes: Axes) -> None:
        self.axes, self.is_keyed = axes, axes.is_keyed
        self.usage = StreamUsage()
        self.default_step = 0  # The step of the next update that is given none.
        self.late_rows = LateRows()
        self.fold_assigner = FoldAssigner(axes.seed or 0)
        self.encoders: list[KeyEncoder] = []  # One for each column of groups, once those are known.
        self.folds = NO_FOLDS
        if axes.has_folds and (axes.window is not None or (self.is_keyed and axes.max_folds)):
            self.folds = Folds.dense(axes.max_folds or FEW_FOLDS)
        self._start_tables()

    def _start_tables(self) -> None:
        n_group_columns = len(self.encoders)
        if self.axes.window is None:
            self._sites = self._groups = KeyTable(n_group_columns or 1)
        else:
            self._sites, self._groups = (
                KeyTable(n_group_columns + 1),
                KeyTable(n_group_columns or 1),
            )

    def copy(self) -> "SlotIndex":
        twin = copy.copy(self)
        twin.encoders = [encoder.copy() for encoder in self.encoders]
        twin._sites = self._sites.copy()
        twin._groups = twin._sites if self._groups is self._sites else self._groups.copy()
        return twin

    # What it holds

    @property
    def n_folds(self) -> int:
        return self.folds.size

    @property
    def n_sites(self) -> int:
        return self._sites.size if self.is_keyed else 1

    @property
    def nbytes(self) -> int:
        return self._sites.nbytes

    @property
    def keys(self) -> Ints:
        """Return a matrix with each site's key."""
        return self._sites.keys if self.is_keyed else np.zeros((1, 0), np.int64)

    @property
    def spare_groups(self) -> float:
        """Return how many more groups certainly stay within `max_groups`."""
        limit = self.axes.max_groups
        return math.inf if limit is None else limit - self._groups.size

    @property
    def first_step(self) -> int:
        """Return the earliest step that is inside the window."""
        lowest = -MAX_STEP - 1
        if self.axes.window is None or self.usage.latest_step is None:
            return lowest
        return max(self.usage.latest_step - self.axes.window + 1, lowest)

    def in_window(self, keys: Ints) -> Bools:
        """Mark the keys of sites whose step is inside the window. Without one, that is all."""
        if self.axes.window is None:
            return np.ones(len(keys), bool)
        return keys[:, -1] >= self.first_step

    def step_label(self, step: int) -> int | dt.datetime:
        """Return a step as results give it: its number, or the time at which it starts."""
        if self.axes.every is None:
            return step
        return start_of(step, self.axes.every, bool(self.usage.times_have_zone))

    def factors(self) -> dict[str, int]:
        """Return what the number of slots is the product of, for a message."""
        n_groups = max(self._groups.size, 1) if self.encoders else 1
        counts = {"groups": n_groups, "steps": self.n_sites // n_groups, "folds": self.n_folds}
        return {name: count for name, count in counts.items() if count > 1}

    def groups_of(self, keys: Ints) -> list[Key]:
        """Return the group of each of these sites: a tuple, if the columns of groups have names."""
        columns = [encoder.keys_of(keys[:, number]) for number, encoder in enumerate(self.encoders)]
        if self.usage.group_names:
            return list(zip(*columns, strict=True))
        return columns[0] if columns else []

    def sites_in_group(self, group: Key) -> Bools:
        """Mark the sites of one group."""
        parts = group if self.usage.group_names and isinstance(group, tuple) else (group,)
        if len(parts) != len(self.encoders):
            return np.zeros(self.n_sites, bool)
        tokens = [encoder.peek(part) for encoder, part in zip(self.encoders, parts, strict=True)]
        return np.asarray((self.keys[:, : len(tokens)] == tokens).all(axis=1))

    # Taking in a batch: first `start_batch`, and then `assign_slots` if it has rows

    def start_batch(self, batch: Batch, rows: Rows | None, undo: Undo) -> Steps:
        """Note how the batch uses the stream, move the window on, and return the batch's steps."""
        steps, selection, latest_before = NO_STEPS, None, self.usage.latest_step
        if self.axes.window is not None:
            selection = None if rows is None else rows.selection.by_sample()
            steps = read_steps(batch, selection, self.axes.every, self.default_step)
        its_batch = batch if rows is None else rows.selection.batch
        usage = usage_of(its_batch, self.axes, rows is not None, steps.latest, steps.has_zone)
        self.note_usage(usage, undo)
        if self._may_be_late_or_jump(steps, latest_before):
            self._note_arrivals(runs_of(batch, selection, steps), latest_before)
        if usage.steps_given is False and steps.latest is not None and batch.position.is_last:
            self.default_step = steps.latest + 1
        return steps

    def move_window(self, news: StreamUsage, undo: Undo) -> None:
        """Move the window on without any rows, to a step that another channel has reached."""
        latest_before = self.usage.latest_step
        self.note_usage(news, undo)
        no_rows = Runs(np.array([news.latest_step]), np.array([0]), continues_update=False)
        self._note_arrivals(no_rows, latest_before)

    def _may_be_late_or_jump(self, steps: Steps, latest_before: int | None) -> bool:
        """Return False if the batch, which has moved the window, cannot change `late_rows`."""
        if steps.earliest is None:
            return False
        if latest_before is None or self.late_rows.jump is not None:
            return True
        return min(steps.earliest, latest_before) < self.first_step

    def _note_arrivals(self, runs: Runs, latest_before: int | None) -> None:
        assert self.axes.window is not None
        self.late_rows = self.late_rows.after(runs, latest_before, self.axes.window)

    def assign_slots(
        self, rows: Rows, steps: Steps, max_folds: Callable[[], int], undo: Undo
    ) -> SlottedRows | None:
        """Give slots to the rows that are inside the window. Return None if there are none.

        `max_folds` is asked once the rows' sites are open, as it depends on their number.
        """
        for part in (self, self._sites, self._groups, *self.encoders):
            undo.keep_attributes(part)
        selection = rows.selection.by_sample()
        self._read_units_and_items(rows, selection)
        if not self.is_keyed:
            if not self.axes.has_folds:
                return SlottedRows(rows)
            return SlottedRows(rows, *self._assign_folds(rows, max_folds()))

        keys = self._read_site_keys(rows, selection, steps)
        if self.axes.window is not None:
            is_current = self.in_window(keys)
            if not is_current.any():
                return None
            if not is_current.all():
                rows, keys = rows.take(is_current), keys[is_current]
        sites = self._open_sites(keys)
        if not self.axes.has_folds:
            return SlottedRows(rows, sites)
        folds, _ = self._assign_folds(rows, max_folds())
        return SlottedRows(rows, sites * self.n_folds + folds)

    def _read_units_and_items(self, rows: Rows, selection: Selection) -> None:
        """Set the rows' `units` and `items`, as far as the axes and the batch have those."""
        unit_ids = read_ids(selection, "units") if self.usage.units_given else None
        if self.usage.per_given:
            rows.items = read_ids(selection, "per")
            if self.usage.units_given is False:  # An item's rows must share a fold.
                unit_ids = rows.items
        elif self.axes.by_item:
            rows.items = whole_items(selection, unit_ids)
        if unit_ids is not None:
            rows.units = unit_hashes(unit_ids, self.fold_assigner.seed)

    def _read_site_keys(self, rows: Rows, selection: Selection, steps: Steps) -> Ints:
        """Return a matrix with the key of each row's site."""
        names = self.usage.group_names or (UNNAMED,)
        tokens = {
            name: encoder.read(read_groups(selection, name))
            for name, encoder in zip(names, self.encoders, strict=False)
        }
        if rows.items is not None and not self.usage.per_given:
            # Note any key that differs within an item: its pieces could not be pooled again.
            self.usage = self.usage.joined(cuts_in(rows.items, tokens, steps.by_sample))
        columns = list(tokens.values())
        if steps.by_sample is not None:
            columns.append(steps.by_sample)
        if len(columns) == 1:
            return columns[0][:, None]
        return np.column_stack(columns)

    def _assign_folds(self, rows: Rows, max_folds: int) -> tuple[Array, Partition | None]:
        """Return each row's fold, and their partition if it is known. It may change `folds`."""
        hashes = rows.units
        if hashes is None:
            # Compared models must get the same folds, so their rows cannot salt them.
            assigner = self.fold_assigner
            if not self.axes.is_compared:
                assigner = assigner.salted(rows)
            n_units = len(rows.truth) if rows.items is None else int(rows.items[-1]) + 1
            self.fold_assigner = assigner.after(n_units)
            if rows.items is not None:
                hashes = assigner.hashes(n_units)[rows.items]
            elif self.folds.is_dense:
                self.folds = self.folds.extended_for(NO_HASHES, max_folds)
                return assigner.assign(n_units, self.folds)
            else:
                hashes = assigner.hashes(n_units)
        self.folds = self.folds.extended_for(hashes, max_folds)
        return self.folds.find(hashes), None

    # Taking in another index: first `start_merge`, and then `merge_sites`

    def start_merge(self, other: "SlotIndex", columns: Sequence[str] | None, undo: Undo) -> None:
        """Note the other's usage, as far as it concerns our axes and these `columns` of groups."""
        usage = other.usage
        if self.axes.window is None:
            usage = attrs.evolve(
                usage,
                steps_given=None,
                latest_step=None,
                times_have_zone=None,
                latest_cut_step=None,
            )
        if not self.axes.has_folds:
            usage = attrs.evolve(usage, units_given=None)
        # In `group_names`, None is no groups yet, and () is a single column without a name.
        if self.axes.max_groups is None:
            usage = attrs.evolve(usage, group_names=None, cutting_columns=frozenset())
        elif columns is not None and usage.group_names is not None:
            usage = attrs.evolve(usage, group_names=tuple(columns))
            if len(columns) == 1:
                cutting = frozenset([UNNAMED] if usage.cutting_columns else [])
                usage = attrs.evolve(usage, group_names=(), cutting_columns=cutting)
        our_step = self.usage.latest_step
        self.note_usage(usage, undo)
        if self.axes.window is not None:
            self.late_rows = self.late_rows.joined(other.late_rows, our_step, usage.latest_step)
        self.default_step = max(self.default_step, other.default_step)

    def merge_sites(
        self,
        other: "SlotIndex",
        sites: Ints,
        columns: Sequence[str] | None,
        max_folds: Callable[[], int],
        undo: Undo,
    ) -> Ints:
        """Return our slot for each fold of each of the other's `sites`, opening those we lack."""
        for part in (self, self._sites, self._groups, *self.encoders):
            undo.keep_attributes(part)
        flipped_bits, self.fold_assigner = self.fold_assigner.joined(other.fold_assigner)
        our_sites = np.zeros(len(sites), np.int64)
        our_folds = np.zeros(other.n_folds, np.int64)
        if len(sites) and self.is_keyed:
            our_sites = self._open_sites(self._translated_keys(other, sites, columns))
        if len(sites) and self.axes.has_folds:
            # Flipping bits shuffles their folds, which keeps them independent of ours.
            hashes = other.folds.lowest_hashes ^ np.uint64(flipped_bits)
            self.folds = self.folds.extended_for(hashes, max_folds(), other.folds.bits)
            our_folds = self.folds.find(hashes)
        return (our_sites[:, None] * self.n_folds + our_folds).ravel()

    def _translated_keys(
        self, other: "SlotIndex", sites: Ints, columns: Sequence[str] | None
    ) -> Ints:
        """Return the keys of the other's sites in our tokens, and in our order of columns."""
        their_keys, their_names = other.keys[sites], other.usage.group_names or (UNNAMED,)
        our_names = columns or self.usage.group_names or (UNNAMED,)
        translated = []
        for name, encoder in zip(our_names, self.encoders, strict=False):
            position = their_names.index(name)
            translated.append(encoder.translate(other.encoders[position], their_keys[:, position]))
        if self.axes.window is not None:
            translated.append(their_keys[:, -1])
        return np.column_stack(translated)

    # What both share

    def note_usage(self, usage: StreamUsage, undo: Undo) -> None:
        """Join what a batch or another stream shows to our usage, or raise if they conflict."""
        undo.keep_attributes(self)
        if usage != self.usage:
            self.usage = self.usage.joined(usage)
        if not self.encoders and self.usage.group_names is not None:
            self.encoders = [KeyEncoder() for _ in self.usage.group_names or (UNNAMED,)]
            self._start_tables()

    def _open_sites(self, keys: Ints) -> Ints:
        """Return each key's site, which is opened if it is new."""
        n_before = self._sites.size
        sites = self._sites.number(keys)
        if self._sites.size > n_before:
            self._register_groups_of(self.keys[n_before:])
            if self.has_too_many_groups():
                raise InputError(
                    f"That would make {self._n_groups_in_window():,} groups, and max_groups is "
                    f"{self.axes.max_groups:,}. Is groups an id column?",
                    Remedy.MAX_GROUPS,
                )
        return sites

    def load_sites(self, keys: Ints) -> None:
        """Give an empty index these distinct sites, in this order."""
        self._sites.add(keys)
        self._register_groups_of(keys)

    def _register_groups_of(self, new_keys: Ints) -> None:
        if self.encoders and self._groups is not self._sites:
            self._groups.number(np.ascontiguousarray(new_keys[:, :-1]))

    def has_too_many_groups(self) -> bool:
        """Return whether more groups than `max_groups` are inside the window."""
        return self.spare_groups < 0 and self._n_groups_in_window() > (self.axes.max_groups or 0)

    def _n_groups_in_window(self) -> int:
        return len(distinct_rows(self.keys[self.in_window(self.keys), : len(self.encoders)]))
