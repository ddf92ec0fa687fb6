"""Reads whether each attempt at a problem passed: a matrix, ragged lists, or a row an attempt."""

from collections.abc import Mapping

import numpy as np

from ..errors import InputError, Remedy
from ..kernels.arrays import Bools, Floats
from .batch import Batch
from .column import Column
from .constraints import NUMBERS, zero_or_one
from .convert import ColumnType
from .form import Form, ListLayout, squeezed
from .list_elements import has_only_missing_rows
from .number_readers import ValueReader
from .ragged import Ragged
from .rows import Layout, Rows, Schema
from .selection import Selection

_ATTEMPT = zero_or_one("Pass True or 1 for an attempt that passed, and else False or 0.")


class AttemptReader(ValueReader):
    """Gives each problem's passes as `truth`, and its attempts as `pred`.

    Where `per` names the problems, each attempt is a sample, and both are whether it passed.
    """

    has_older_state_without_items = True

    @property
    def column_types(self) -> Mapping[str, ColumnType]:
        return dict.fromkeys(("y_true", "mask", "sample_weight"), ColumnType.LISTS)

    def _has_long_rows(self, batch: Batch) -> bool:
        """Return whether `per` names problems. Inside `Averaged` it names sets of them."""
        return batch.has("per") and not self.by_item and not _has_lists(batch)

    def why_per_is_unused(self, batch: Batch) -> str | None:
        if self.by_item or not _has_lists(batch):
            return None
        return "Each list is a whole problem. Leave out per, or pass a row for each attempt"

    def form(self, batch: Batch) -> Form:
        lists = batch.arguments["y_true"]
        if isinstance(lists, Ragged) and not lists.is_rectangular:
            self.refuse_predictions(batch)
            if len(lists.values.shape) > 1:
                raise InputError("The attempts have lists within lists. Give a problem one list.")
            layout = ListLayout(lists.lengths, batch.position.first_row)
            return Form("y_true", layout.rows.shape, False, lists=layout)
        form = super().form(batch)
        if self._has_long_rows(batch) or has_only_missing_rows(batch.peek("y_true")):
            return form
        if form.shape[0] and len(form.shape) != 2 + self.n_item_axes(batch):
            raise InputError(f"The attempts have shape {batch.shown(form.shape)}.", Remedy.ATTEMPTS)
        return form._replace(has_columns=len(form.shape) > 1)

    def select(self, batch: Batch) -> Selection:
        form = self.form(batch)
        if form.lists is None:
            return super().select(batch)
        batch.log.forbid_queueing()
        attempts = _laid_out(batch, form.lists)
        dropped = self.dropped_by_settings(attempts)
        if attempts.masked is not None:
            dropped.append(attempts.masked)
        return Selection(batch, form).drop(dropped)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        schema, batch = schema or Schema(Layout.VALUES), selection.batch
        layout = selection.form.lists
        attempts = None if layout is None else _laid_out(batch, layout)
        passed = selection.numbers("y_true", (*NUMBERS, _ATTEMPT), attempts)
        if self._has_long_rows(batch):
            return Rows.of(selection, schema, passed, passed)
        if layout is not None:
            return self._problems_of_lists(selection, schema, passed, layout)
        keep, problems = selection.keep, selection.by_sample()
        n_tried = np.full(len(passed), passed.shape[1]) if keep is None else keep.sum(axis=1)
        weight = None if selection.weight is None else selection.weight.sum(axis=1) / n_tried
        if not self.by_item:
            problems = self._whole_problems(problems, selection.shape[0])
        return Rows(schema, passed.sum(axis=1), n_tried, problems, weight)

    def _problems_of_lists(
        self, selection: Selection, schema: Schema, passed: Floats, layout: ListLayout
    ) -> Rows:
        _, problem_of_attempt = np.unique(selection.rows_of_samples(), return_inverse=True)

        def total(values: Floats | Bools) -> Floats:
            return np.asarray(np.bincount(problem_of_attempt, values), np.float64)

        n_tried = total(~selection.take(layout.is_filler)).astype(np.int64)
        weight = (
            None if selection.weight is None else total(selection.weight) / np.maximum(n_tried, 1)
        )
        problems = self._whole_problems(selection, len(layout.lengths))
        return Rows(schema, total(passed), n_tried, problems, weight)

    def _whole_problems(self, attempts: Selection, n_rows: int) -> Selection:
        """Return a selection in which each row with kept attempts is one sample and one item."""
        # Outside of `Averaged`, any `per` is meant for another metric of a set.
        batch = attempts.batch if self.by_item else attempts.batch.with_arguments({"per": None})
        one_each = ListLayout(np.ones(n_rows, np.int64), batch.position.first_row)
        problems = Selection(batch, Form("y_true", (n_rows,), False, lists=one_each))
        rows = np.unique(attempts.rows_of_samples())
        if len(rows) < n_rows:
            problems.source, problems.n_samples = rows, len(rows)
        return problems

    def warn_of_column_order(self, selection: Selection, schema: Schema) -> None:
        """Do nothing, since attempts have no order."""


def _has_lists(batch: Batch) -> bool:
    """Return whether a row has other than one attempt."""
    attempts = batch.arguments["y_true"]
    if isinstance(attempts, Ragged):
        return bool((attempts.lengths != 1).any())
    return len(squeezed(getattr(attempts, "shape", ()))) > 1


def _laid_out(batch: Batch, layout: ListLayout) -> Column:
    """Return the attempts end to end. An empty list has a 0, and a missing one a null."""
    lists = batch.typed("y_true")
    assert isinstance(lists, Ragged)
    attempts = layout.lay_out(lists, "y_true", filler=0)
    if not lists.null.any():
        return attempts
    null = lists.null[layout.rows]
    if attempts.null is not None:
        null |= attempts.null
    return Column(attempts.values, attempts.names, null, attempts.masked)
