"""Reads the relevance and the score of each item that a query might retrieve."""

import math
from collections.abc import Mapping

import numpy as np

from ..errors import BadValueError, InputError, Remedy, warn
from ..kernels.arrays import Bools, Floats
from .batch import Batch
from .column import Column, Shape
from .constraints import FINITE, NOT_MISSING, NUMBERS, Constraint, Constraints, not_negative
from .convert import ColumnType
from .form import Form, ListLayout, squeezed
from .id_hints import looks_like_ids, may_be_ranked_ids
from .ragged import Ragged
from .reader import Reader, shape_mismatch
from .rows import Layout, Rows, Schema
from .selection import Selection

_BY_ITEM = "y_true", "y_pred", "y_score", "mask", "sample_weight"
_RELEVANCE = *NUMBERS, not_negative("Relevance is 0 or more.", Remedy.CLIP_OR_MASK)
_SCORE = FINITE._replace(lowest=-math.inf)  # An item that was not retrieved has the score -inf.
_INDEX = Constraint(
    "indices that name no item",
    ("With one value a query, it is the index of each query's relevant item, counted from 0.",),
    lowest=0,
    whole=True,
)

# Dropping such rows would move the other items up, or take a relevant one out of recall.
_UNJUDGED = (
    "Give an item that nobody judged the relevance 0, so that it holds its rank, and leave out the "
    "queries that have no judgement at all."
)
_NOT_RETRIEVED = (
    "Give an item that was not retrieved the score -inf, so that it counts in recall. Otherwise, a "
    "NaN score often means that the model diverged."
)


class ListReader(Reader):
    """Gives each item's relevance as `truth`, and its score as `pred`.

    A query's items are a row of a matrix, one of ragged lists, or the rows with one `per` id.
    For the first two, the truth may be just the index of the one relevant item.
    """

    prefers = ("y_score", "y_pred")

    @property
    def column_types(self) -> Mapping[str, ColumnType]:
        return dict.fromkeys(_BY_ITEM, ColumnType.LISTS)

    def read(
        self, batch: Batch, schema: Schema | None, defer_range_check: bool = False
    ) -> Rows | None:
        try:
            return super().read(batch, schema, defer_range_check)
        except InputError as error:
            if Remedy.IDS not in error.sentences and may_be_ranked_ids(batch, self.argument(batch)):
                error.sentences += (Remedy.IDS,)
            raise

    def form(self, batch: Batch) -> Form:
        argument = self.argument(batch)
        truth, scores = batch.peek("y_true").shape, batch.peek(argument).shape
        if squeezed(truth) != squeezed(scores) and (truth[0] or scores[0]):
            raise shape_mismatch(batch, argument)
        if len(truth) > 2:
            raise InputError(f"y_true has shape {batch.shown(truth)}. Pass (queries, items).")
        return Form(argument, truth, False)

    def select(self, batch: Batch) -> Selection:
        argument = self.argument(batch)
        scores = batch.typed(argument)
        if isinstance(scores, Ragged) and _has_unequal_lists(batch, argument):
            return self._select_from_ragged_lists(batch, argument, scores)
        shape = batch.column(argument).shape
        if _truth_is_index(batch, argument, shape):
            return self._select_by_index(batch, Form(argument, shape, False), shape[1])
        return super().select(batch)

    def _select_from_ragged_lists(self, batch: Batch, argument: str, scores: Ragged) -> Selection:
        lists = ListLayout(scores.lengths, batch.position.first_row)
        form = Form(argument, lists.rows.shape, False, lists=lists)
        batch = batch.with_columns({argument: lists.lay_out(scores, argument, -math.inf)})
        truth = batch.typed("y_true")
        if not isinstance(truth, Ragged):
            if _truth_is_index(batch, argument, lists.padded_shape):
                return self._select_by_index(batch, form, lists.padded_shape[1])
            if squeezed(truth.shape) != squeezed(lists.padded_shape):
                raise InputError(
                    f"y_true has shape {batch.shown(truth.shape)} beside ragged lists of scores. "
                    "Give each row a list, with one value for each item."
                )
        batch = batch.with_columns({"y_true": lists.lay_out(truth, "y_true", 0)})
        dropped = self.dropped_by_truth(batch) + _masked_scores(batch, argument)
        return self.selection_without(dropped, batch, form)

    def _select_by_index(self, batch: Batch, form: Form, max_items: int) -> Selection:
        """Select from a batch whose truth is one index a query, and spell that out as relevance."""
        every_item = Selection(batch, form)
        index = every_item.spread(batch.column("y_true"), "y_true")
        batch = batch.with_columns({"y_true": index})
        dropped, masked = self.dropped_by_truth(batch), _masked_scores(batch, form.argument)
        selection = self.selection_without(dropped + masked, batch, form)
        if not selection.n_samples:
            return selection

        indices = selection.numbers("y_true", ())
        constraint = _INDEX._replace(highest=max_items - 1)
        shown = selection.take(index.values) if index.names is None else indices
        selection.refuse_missing(np.isnan(indices), "y_true")
        selection.require_all_to_pass("y_true", constraint, constraint.is_in_range(indices), shown)
        positions = np.arange(max_items) if form.lists is None else form.lists.positions
        is_relevant = (index.filled() if index.names is None else index.objects()) == positions
        if masked or form.lists is not None:
            _require_item_to_exist(selection, indices, is_relevant, masked)
        selection.batch = batch.with_columns({"y_true": Column(is_relevant)})
        selection.truth_is_derived = True
        return selection

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        relevance = _numbers(selection, "y_true", _RELEVANCE, _UNJUDGED)
        scores = _numbers(selection, selection.form.argument, (_SCORE,), _NOT_RETRIEVED)
        return Rows.of(selection, schema or Schema(Layout.VALUES), relevance, scores)

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        batch, form = selection.batch, selection.form
        if batch.has("per"):
            return
        if looks_like_ids(selection):
            warn(
                f"y_true and {form.argument} hold whole numbers that look like ids, but they are "
                "read as relevance and scores.",
                Remedy.IDS,
            )
            return
        if form.shape[1:] != (1,):
            return
        # Among ragged lists, a first batch with one short list is nothing odd.
        if form.shape[0] > 1 or not isinstance(batch.typed(form.argument), Ragged):
            warn(
                f"{form.argument} has shape {batch.shown(form.shape)}, so each query has one item, "
                "and the scores make no difference.",
                Remedy.PER,
            )


def _numbers(
    selection: Selection, argument: str, constraints: Constraints, if_missing: str
) -> Floats:
    """Return an argument's checked numbers, with this advice for a missing one."""
    try:
        return selection.numbers(argument, constraints)
    except BadValueError as error:
        if error.problem != NOT_MISSING.problem:
            raise
        place = error.row, error.column
        raise BadValueError(argument, error.problem, error.value, *place, if_missing) from None


def _has_unequal_lists(batch: Batch, argument: str) -> bool:
    columns = (batch.arguments.get(name) for name in ("y_true", argument, "mask", "sample_weight"))
    return any(isinstance(column, Ragged) and not column.is_rectangular for column in columns)


def _truth_is_index(batch: Batch, argument: str, scores: Shape) -> bool:
    """Return whether the truth has one value for each list of scores of this shape."""
    truth = batch.column("y_true").shape
    if len(scores) != 2 or truth == scores or squeezed(truth) != scores[:1]:
        return False
    if batch.has("per") and scores[1] > 1:
        problem = f"{argument} has shape {batch.shown(scores)}. With per, a row has one score."
        raise InputError(problem, Remedy.COMPARE)
    return not batch.has("per")


def _masked_scores(batch: Batch, argument: str) -> list[Bools]:
    masked = batch.column(argument).masked
    return [] if masked is None else [masked]


def _require_item_to_exist(
    selection: Selection, indices: Floats, is_relevant: Bools, masked: list[Bools]
) -> None:
    """Refuse an index past the end of its own list, or of an item whose score is masked."""
    lists = selection.form.lists
    is_found = is_relevant & ~masked[0] if masked else is_relevant
    if lists is None:
        query_is_found = np.asarray(is_found.any(axis=1))
    else:
        query_is_found = np.zeros(len(lists.lengths), bool)
        query_is_found[lists.rows[is_found & ~lists.is_filler]] = True
    is_lost = ~query_is_found[selection.rows_of_samples()]
    selection.refuse(is_lost, "y_true", _INDEX.problem, indices, *_INDEX.remedy)
