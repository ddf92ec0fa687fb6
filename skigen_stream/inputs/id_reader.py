"""Reads each query's relevant ids, and the ids that were retrieved for it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..errors import BadValueError, InputError, Remedy, Sentence, warn
from ..kernels.arrays import Array, Bools, Floats, Ints
from ..kernels.id_hits import Hits, find_hits
from .batch import Batch
from .column import Column, TypedColumn
from .constraints import MAX_MAGNITUDE
from .containers import may_be_rounded
from .convert import ColumnType
from .form import Form
from .id_lists import Graded
from .list_elements import has_only_missing_rows
from .ragged import Ragged, Sets
from .reader import Reader, each_ignored
from .rows import Layout, Rows, Schema
from .selection import Selection
from .vocabulary import Label

_USUAL_PADDING = -1, -100
_INTEGER = re.compile("0|-?[1-9][0-9]{0,99}")  # As `str` writes one.
_WRITTEN_LIST = re.compile(r"""[\[{](["'].*|[0-9, :.]*)[\]}]""", re.DOTALL)
_NOT_IDS = "An id is an integer or a string.", Remedy.NOT_IDS


class _Lists(NamedTuple):
    """An argument's lists, end to end."""

    argument: str
    first_row: int
    ids: Column
    lengths: Ints
    relevance: Column | None = None

    def kept(self, keep: Bools) -> "_Lists":
        """Return the lists with only these of their elements."""
        if keep.all():
            return self
        rows = np.arange(len(self.lengths)).repeat(self.lengths)
        return self._replace(
            ids=self.ids.take(keep),
            lengths=np.bincount(rows[keep], minlength=len(self.lengths)),
            relevance=None if self.relevance is None else self.relevance.take(keep),
        )

    def refuse(self, is_bad: Bools | None, problem: str, shown: Column, *remedy: Sentence) -> None:
        """Refuse the batch if any element is bad."""
        if is_bad is not None and is_bad.any():
            element = int(is_bad.argmax())
            row = self.first_row + int(np.searchsorted(self.lengths.cumsum(), element, "right"))
            value = shown.take(slice(element, element + 1)).objects()[0]
            raise BadValueError(self.argument, problem, value, row, None, *remedy)


class QuerySelection(Selection):
    """The kept queries of a batch. Each is one sample."""

    relevant: _Lists
    ranked: _Lists
    hits: Hits  # Its queries are the rows of the batch.


class IdReader(Reader):
    """Gives each query's highest relevance as `truth`, and its number in the hits as `pred`.

    An integer is the same id as its digits, since files do not keep the two apart.
    """

    @property
    def column_types(self) -> Mapping[str, ColumnType]:
        types = dict.fromkeys(("y_true", "y_pred", "y_score"), ColumnType.IDS)
        return types | {"mask": ColumnType.LISTS}

    @property
    def ignored_values(self) -> tuple[Label | float, ...]:
        listed = each_ignored(self.ignore_index)
        as_digits = [str(value) for value in listed if isinstance(value, int)]
        as_integers = [int(v) for v in listed if isinstance(v, str) and _INTEGER.fullmatch(v)]
        return *listed, *as_digits, *as_integers

    def select(self, batch: Batch) -> Selection:
        argument = self.argument(batch)
        truth, pred = batch.typed("y_true"), batch.typed(argument)
        if has_only_missing_rows(pred):
            pred = Ragged.of_missing_rows(pred.shape[0])
        _check_form(batch, argument, truth, pred)
        if isinstance(truth, Sets):
            truth = truth.lists
        if not (_holds_integers(truth) and _holds_integers(pred)):
            batch.log.forbid_queueing()  # The queue cannot check other ids.
        relevant, ranked = _lists_of(truth, "y_true", batch), _lists_of(pred, argument, batch)
        n_queries = len(relevant.lengths)

        is_ranked = _mask_of_elements(batch, ranked)
        if is_ranked is not None:
            batch, ranked = batch.with_arguments({"mask": None}), ranked.kept(is_ranked)
        dropped = self._dropped_queries(batch, truth)
        # The lists may be ragged, so a column of one value a query stands in for the truth.
        batch = batch.with_columns({"y_true": Column(np.zeros((n_queries, 1), bool))})
        selection = QuerySelection(batch, Form(argument, (n_queries, 1), False))
        if not n_queries:
            return selection
        selection.drop(dropped)
        selection.truth_is_derived = True
        _refuse_null_rows(selection, truth, "y_true", Remedy.OMIT_MISSING)
        _refuse_null_rows(selection, pred, argument, "A query without results has an empty list.")

        padding = [ranked.ids.equals(value) for value in self.ignored_values]
        selection.ranked = _without(ranked, padding, selection)
        selection.relevant = _without(relevant, self._dropped_ids(relevant), selection)
        return selection

    def _dropped_queries(self, batch: Batch, truth: TypedColumn) -> list[Bools]:
        """Mark the queries whose list is omitted, or whose single id is omitted or ignored."""
        if isinstance(truth, Ragged):
            return [truth.null] if self.nan_policy == "omit" else []
        return self.dropped_by_truth(batch) if len(truth.shape) == 1 else []

    def _dropped_ids(self, relevant: _Lists) -> list[Bools]:
        """Mark the relevant ids that are ignored, or omitted for a missing id or relevance."""
        dropped = self.dropped_by_settings(relevant.ids)
        if self.nan_policy == "omit" and relevant.relevance is not None:
            missing = relevant.relevance.missing()
            dropped += [] if missing is None else [missing]
        return dropped

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        assert isinstance(selection, QuerySelection)
        relevant, ranked = selection.relevant, selection.ranked
        relevant.refuse(relevant.ids.missing(), "missing values", relevant.ids, Remedy.OMIT_MISSING)
        padding = "If they are padding, leave them out of the lists."
        ranked.refuse(ranked.ids.missing(), "missing values", ranked.ids, padding)
        if relevant.relevance is not None:
            relevant = relevant.kept(_checked_relevance(relevant) > 0)
        relevance = _checked_relevance(relevant)
        relevant_ids, ranked_ids = _as_integers(relevant, ranked)
        hits = find_hits(relevant_ids, relevant.lengths, relevance, ranked_ids, ranked.lengths)
        selection.hits = hits

        highest = np.minimum(relevant.lengths, 1.0)
        if relevant.relevance is not None:
            highest = np.zeros(hits.n_queries)
            np.maximum.at(highest, hits.ideal_query, hits.ideal_relevance)
        schema = schema or Schema(Layout.VALUES)
        return Rows.of(selection, schema, selection.take(highest), selection.rows_of_samples())

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        assert isinstance(selection, QuerySelection)
        ids, lengths = selection.relevant.ids, selection.relevant.lengths
        for padding in _USUAL_PADDING:
            if ids.equals(padding if ids.names is None else str(padding)).any():
                warn(f"y_true has the id {padding}, which counts as relevant.", Remedy.PADDING)
                return
        if ids.names is not None:
            if lengths.max() == 1 and not len(selection.hits.query):
                _warn_of_lists_as_text(ids)
            return
        n_repeats = lengths.sum() - len(selection.hits.ideal_query)
        n_zeros = np.count_nonzero(ids.equals(0))
        if selection.relevant.relevance is None and n_repeats and n_zeros > len(lengths):
            warn(
                "y_true repeats the id 0, which counts as relevant.", Remedy.PADDING, Remedy.NOT_IDS
            )

    def warn_of_column_order(self, selection: Selection, schema: Schema) -> None:
        """Do nothing: the columns of the two arguments do not pair."""


def _warn_of_lists_as_text(ids: Column) -> None:
    """Warn if each id is a list or a dict in writing, as pandas reads those from a CSV file."""
    texts = ids.objects().tolist()
    if all(isinstance(text, str) and _WRITTEN_LIST.fullmatch(text) for text in texts):
        warn(
            f"y_true has lists as text, such as {texts[0]!r:.80}, and each is read as one id. "
            "Parse them first, with json.loads or ast.literal_eval."
        )


def _check_form(batch: Batch, argument: str, truth: TypedColumn, pred: TypedColumn) -> None:
    if batch.has("per"):
        raise InputError("With ids, each row is a whole query, so per has no use.", Remedy.NOT_IDS)
    if truth.shape[0] != pred.shape[0]:
        raise InputError(
            f"y_true has {truth.shape[0]} rows and {argument} has {pred.shape[0]}. Give each a row "
            "for every query, even for one query: update([relevant], [ranked])."
        )
    if isinstance(pred, Graded | Sets):
        raise InputError(
            f"{argument} has sets, dicts or single values, which rank nothing. Give each query a "
            "list of ids, best first. The order is (relevant, ranked)."
        )
    if not isinstance(pred, Ragged) and len(pred.shape) == 1 and pred.shape[0]:
        raise InputError(
            f"{argument} has one value a row. Give each query a list of ids, best first, even "
            "for one query: update([relevant], [ranked]).",
            Remedy.NOT_IDS,
        )


def _holds_integers(column: TypedColumn) -> bool:
    values = column.values if isinstance(column, Ragged) else column
    return isinstance(values, Column) and values.names is None and values.values.dtype.kind in "iu"


def _lists_of(column: TypedColumn, argument: str, batch: Batch) -> _Lists:
    """Return ragged lists, the rows of a matrix, or single values as lists of one."""
    if isinstance(column, Ragged):
        values, lengths, is_nested = column.values, column.lengths, len(column.values.shape) > 1
    else:
        dense = column.dense(argument)
        width = dense.shape[1] if len(dense.shape) > 1 else 1
        values, lengths = dense.reshape((-1,)), np.full(dense.shape[0], width)
        is_nested = len(dense.shape) > 2
    if is_nested:
        raise InputError(f"{argument} has lists within its lists. Give each query one flat list.")
    relevance = column.relevance if isinstance(column, Graded) else None
    return _Lists(argument, batch.position.first_row, values, lengths, relevance)


def _mask_of_elements(batch: Batch, ranked: _Lists) -> Bools | None:
    """Return the mask if it has a value for each ranked id, and None if it is of whole queries."""
    if not batch.has("mask"):
        return None
    column = batch.typed("mask")
    if not isinstance(column, Ragged) and len(column.shape) == 1:
        return None
    mask = _lists_of(column, "mask", batch)
    batch.log.forbid_queueing()
    if not np.array_equal(mask.lengths, ranked.lengths):
        if (mask.lengths == 1).all():
            return None
        raise InputError(
            f"mask does not fit {ranked.argument}. Give it one value a query, or one for each "
            "ranked id."
        )
    keep = mask.ids.equals(1)
    problem, remedy = "values other than True and False", "Pass True to keep and False to drop."
    mask.refuse(~keep & ~mask.ids.equals(0), problem, mask.ids, remedy)
    return keep if mask.ids.masked is None else keep & ~mask.ids.masked


def _refuse_null_rows(
    selection: Selection, column: TypedColumn, argument: str, remedy: Sentence
) -> None:
    if isinstance(column, Ragged) and column.null.any():
        is_null = selection.take(column.null)
        selection.refuse(is_null, argument, "missing values", np.full(len(is_null), None), remedy)


def _without(lists: _Lists, dropped: list[Bools], selection: Selection) -> _Lists:
    """Leave out the elements that are marked or masked, and all those of dropped queries."""
    if lists.ids.masked is not None:
        dropped = [*dropped, lists.ids.masked]
    if selection.source is not None:
        is_dropped = np.ones(len(lists.lengths), bool)
        is_dropped[selection.source] = False
        dropped = [*dropped, is_dropped.repeat(lists.lengths)]
    return lists.kept(~np.logical_or.reduce(dropped)) if dropped else lists


def _checked_relevance(lists: _Lists) -> Floats:
    grades = lists.relevance
    if grades is None:
        return np.ones(lists.ids.size)
    lists.refuse(grades.missing(), "missing values", grades, "An unjudged id has relevance 0.")
    values: Array = grades.values
    if grades.names is not None:
        numbers = [name if isinstance(name, int | float) else np.nan for name in grades.names]
        values = np.array(numbers, np.float64)[values]
    is_usable = (values >= 0) & (values.astype(np.float64) <= MAX_MAGNITUDE)
    remedy = f"Relevance is a number from 0 to {MAX_MAGNITUDE:g}."
    lists.refuse(~is_usable, "unusable relevance", grades, remedy)
    return values.astype(np.float64)


def _as_integers(relevant: _Lists, ranked: _Lists) -> tuple[Ints, Ints]:
    """Return integers that are equal where a relevant id equals a relevant or a ranked one."""
    first, second = _checked_ids(relevant), _checked_ids(ranked)
    if first.names is None and second.names is None:
        return first.values, second.values
    return _hashes(first), _hashes(second)


def _hashes(ids: Column) -> Ints:
    """Return a 64-bit hash of each id's text. It differs between processes, and is never kept."""
    if ids.names is None:
        ids = _as_text(ids)
    names = ids.names or ()
    return np.fromiter(map(hash, names), np.int64, len(names))[ids.values]


def _as_text(integers: Column) -> Column:
    distinct, codes = np.unique(integers.values, return_inverse=True)
    return Column(codes, list(map(str, distinct.tolist())))


def _checked_ids(lists: _Lists) -> Column:
    """Return the ids as int64, or with names that are all strings."""
    ids = lists.ids
    values = ids.values
    if not len(values):
        return Column(np.zeros(0, np.int64))
    if ids.names is not None:
        first = int(values.min())  # A block has the names of its whole batch.
        names, values = ids.names[first : int(values.max()) + 1], values - first
        if set(map(type, names)) == {str}:
            return Column(values, names)
        texts = [_text_of(name) for name in names]
        is_unusable = np.array([text is None for text in texts], bool)[values]
        lists.refuse(is_unusable, "values that are no ids", ids, *_NOT_IDS)
        return Column(values, texts)
    if values.dtype == bool:
        lists.refuse(np.ones(len(values), bool), "values that are no ids", ids, *_NOT_IDS)
    if ids.is_float:
        lists.refuse(values != np.floor(values), "fractional values", ids, *_NOT_IDS)
        is_rounded = np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)
        lists.refuse(is_rounded, "floats too large to be exact ids", ids, *_NOT_IDS)
    if values.dtype == np.uint64 and values.max(initial=0) >= 2**63:
        return _as_text(ids)
    return Column(values.astype(np.int64, copy=False))


def _text_of(name: object) -> str | None:
    """Return an id as text, or None if it cannot be an id."""
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, float) and name.is_integer() and not may_be_rounded(np.array(name)):
        return str(int(name))
    is_id = type(name) is int or type(name).__name__ == "UUID"  # Importing uuid is slow.
    return str(name) if is_id else None
