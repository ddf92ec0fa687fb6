"""Reads a list or set of labels a row, without making their indicator matrix."""

from collections.abc import Mapping

import attrs
import numpy as np

from ..errors import InputError, Remedy, warn
from ..kernels.arrays import Ints
from ..kernels.counts import FALSE_NEGATIVE, FALSE_POSITIVE, TRUE_POSITIVE
from .batch import Batch
from .class_reader import ClassReader
from .column import Column
from .convert import ColumnType
from .form import Form
from .labels import read_labels
from .list_elements import Elements, form_of_rows, lists_of
from .ragged import Ragged, Sets
from .reader import require_layout
from .rows import Layout, Rows, Schema, TagOutcomes
from .selection import Selection

_LIST_A_ROW = 'With tags=True, give each row a list or set of labels, such as ["a"] or [].'
_USUAL_PADDING = -1, -100, ""
_MANY_ROWS = 8  # Too many for each to have just the labels 0 and 1 by chance.


@attrs.frozen(kw_only=True)
class TagReader(ClassReader):
    """Gives the outcome of each label that a row has, or is predicted to have."""

    prefers = ("y_pred",)

    @property
    def column_types(self) -> Mapping[str, ColumnType]:
        return dict.fromkeys(("y_true", "y_pred"), ColumnType.LISTS)

    def form(self, batch: Batch) -> Form:
        return form_of_rows(batch, "y_pred")

    def select(self, batch: Batch) -> Selection:
        form, truth = self.form(batch), _tag_lists(batch, "y_true")
        return Selection(batch, form).drop([truth.null] if self.nan_policy == "omit" else [])

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        selection.batch.log.forbid_queueing()
        schema = self.fit_schema(schema, Layout.TAGS)
        truth, pred = self._tags(selection, "y_true"), self._tags(selection, "y_pred")
        with_true_tags, true_codes = self._encode_tags(schema, truth)
        schema, pred_codes = self._encode_tags(with_true_tags, pred)
        if schema.room != with_true_tags.room:  # The labels were sorted anew.
            _, true_codes = self._encode_tags(schema, truth)

        # One number for each (sample, label). A label that is listed twice counts once.
        n_labels = max(schema.n_classes, 1)
        true_cells = truth.samples * n_labels + true_codes
        pred_cells = pred.samples * n_labels + pred_codes
        cells, places = np.unique(np.concatenate([true_cells, pred_cells]), return_inverse=True)
        is_true, is_predicted = np.zeros((2, len(cells)), bool)
        is_true[places[: len(true_cells)]] = True
        is_predicted[places[len(true_cells) :]] = True
        if_true = np.where(is_predicted, TRUE_POSITIVE, FALSE_NEGATIVE)
        outcomes = np.where(is_true, if_true, FALSE_POSITIVE)
        tags = TagOutcomes(cells // n_labels, cells % n_labels, outcomes)
        return Rows.of_tags(selection, schema, tags)

    def _tags(self, selection: Selection, argument: str) -> Elements:
        """Return the labels of the kept rows, without those that are masked or ignored."""
        lists = _tag_lists(selection.batch, argument)
        selection.refuse_missing(selection.take(lists.null), argument)
        values = lists.values
        is_kept = np.ones(values.shape, bool) if values.masked is None else ~values.masked
        for ignored in self.ignored_values:
            is_kept &= ~values.equals(ignored)
        tags = Elements(selection, argument, lists, is_kept)
        if (missing := tags.column.missing()) is not None:
            shown = tags.column.objects()
            tags.refuse(missing, argument, "missing labels", shown, "Take them out of the list.")
        return tags

    def _encode_tags(self, schema: Schema, tags: Elements) -> tuple[Schema, Ints]:
        if not tags.n_samples:
            return schema, np.empty(0, np.int64)
        argument = tags.form.argument
        if_fractional = "Tags are labels. For scores, pass indicators and leave out tags=True."
        return self.encode(schema, read_labels(tags, argument, if_fractional), tags, argument)

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.TAGS, 1)
        super().check_schema(schema)

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        both = [_tag_lists(selection.batch, argument) for argument in ("y_true", "y_pred")]
        if all(map(_may_be_indicators, both)) and any(map(_is_unlike_tags, both)):
            warn(
                "These rows look like indicators, but tags=True reads them as lists of the labels "
                "0 and 1. For an indicator matrix, leave out tags."
            )
        elif not self.has_fixed_labels:
            self._warn_of_padding(selection)

    def _warn_of_padding(self, selection: Selection) -> None:
        for argument in ("y_true", "y_pred"):
            tags = self._tags(selection, argument)
            for padding in _USUAL_PADDING:
                if np.bincount(tags.samples[tags.column.equals(padding)]).max(initial=0) > 1:
                    problem = f"{argument} repeats {padding!r} in a row, and it counts as a label."
                    warn(problem, Remedy.PADDING)
                    return

    def warn_of_column_order(self, selection: Selection, schema: Schema) -> None:
        """Do nothing, since tags have no order."""


def _tag_lists(batch: Batch, argument: str) -> Ragged:
    column = batch.typed(argument)
    lists = column.lists if isinstance(column, Sets) else lists_of(batch, argument, _LIST_A_ROW)
    if len(lists.values.shape) > 1:
        raise InputError(f"{argument} has lists within its lists.", _LIST_A_ROW)
    return lists


def _may_be_indicators(lists: Ragged) -> bool:
    values: Column = lists.values
    return lists.is_rectangular and bool((values.equals(0) | values.equals(1)).all())


def _is_unlike_tags(lists: Ragged) -> bool:
    """Return whether rows of 0 and 1 repeat a label, or have both as bools or in many rows."""
    is_one = lists.values.equals(1).reshape(len(lists.lengths), -1)
    n_rows, width = is_one.shape
    if width != 2:
        return bool(width > 2)
    repeats_a_label = (is_one[:, 0] == is_one[:, 1]).any()
    return bool(repeats_a_label or lists.values.values.dtype == bool or n_rows >= _MANY_ROWS)
