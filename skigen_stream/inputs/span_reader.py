"""Reads a sentence a row, as tags, their ids or class scores, and matches its spans."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import attrs
import numpy as np

from ..errors import InputError, Remedy, warn
from ..kernels.arrays import Array, Bools, Ints
from ..kernels.counts import FALSE_NEGATIVE, FALSE_POSITIVE, TRUE_POSITIVE
from .batch import Batch
from .column import Column, object_array
from .convert import ColumnType
from .form import Form, ListLayout, squeezed
from .list_elements import Elements, any_in_element, form_of_rows, lists_of
from .ragged import Ragged
from .reader import Reader, require_layout
from .rows import Layout, Rows, Schema, TagOutcomes
from .selection import Selection
from .spans import Spans, find_spans, is_in_scheme, type_of

_LIST_A_ROW = 'Give each sentence a list of tags, even if there is only one: [["B-PER", "O"]].'
_JOINED_TAGS = re.compile(r"(O|[BIES]-\S+)\s+(O(\s|$)|[BIES]-\S)")


class _Sentences(Selection):
    """The kept rows, and which tokens count among those of all rows."""

    is_token_kept: Bools


class _TypedSpans(NamedTuple):
    spans: Spans
    types: Array  # The name of each one's type.


@attrs.frozen(kw_only=True)
class SpanReader(Reader):
    """Gives the outcome of each true or predicted span. The classes are the spans' types."""

    labels: tuple[str, ...] | None = None

    @property
    def column_types(self) -> Mapping[str, ColumnType]:
        return dict.fromkeys(("y_true", "y_pred", "y_score", "mask"), ColumnType.LISTS)

    def form(self, batch: Batch) -> Form:
        return form_of_rows(batch, self.argument(batch))

    def select(self, batch: Batch) -> Selection:
        form, truth = self.form(batch), lists_of(batch, "y_true", _LIST_A_ROW)
        if len(squeezed(truth.values.shape)) > 1:
            raise InputError(
                "y_true has several values for each token. Is the order (y_true, y_pred)?"
            )
        sentences = _Sentences(batch.with_arguments({"mask": None}), form)
        if not sentences.n_samples:
            return sentences
        layout = ListLayout(truth.lengths, batch.position.first_row)
        is_kept = _unmasked(batch, layout)
        dropped = self.dropped_by_settings(truth.values)
        if truth.values.masked is not None:
            dropped.append(truth.values.masked)
        for marks in dropped:
            is_kept[~layout.is_filler] &= ~marks.reshape(-1)
        sentences.is_token_kept = is_kept[~layout.is_filler]
        is_dropped = np.bincount(layout.rows[is_kept], minlength=sentences.n_samples) == 0
        if self.nan_policy == "omit":
            is_dropped |= truth.null
        return sentences.drop([is_dropped])

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        assert isinstance(selection, _Sentences)
        batch, argument = selection.batch, selection.form.argument
        batch.log.forbid_queueing()
        true_lists = lists_of(batch, "y_true", _LIST_A_ROW)
        pred_lists = lists_of(batch, argument, _LIST_A_ROW)
        selection.refuse_missing(selection.take(true_lists.null), "y_true")
        selection.refuse_missing(selection.take(pred_lists.null), argument)
        _require_equal_lengths(selection, true_lists, pred_lists)

        # The lengths of the rows that are dropped may differ.
        is_comparable = true_lists.lengths == pred_lists.lengths
        in_truth = is_comparable.repeat(true_lists.lengths)
        in_pred = is_comparable.repeat(pred_lists.lengths)
        true_kept, pred_kept = selection.is_token_kept.copy(), np.zeros(len(in_pred), bool)
        pred_kept[in_pred] = true_kept[in_truth]
        if (masked := pred_lists.values.masked) is not None:
            pred_kept &= ~any_in_element(masked)
            true_kept[in_truth] = pred_kept[in_pred]

        truth = self._spans(Elements(selection, "y_true", true_lists, true_kept), selection)
        pred = self._spans(Elements(selection, argument, pred_lists, pred_kept), selection)
        schema, outcomes = _matched(truth, pred, schema or Schema(Layout.TAGS))
        return Rows.of_tags(selection, schema, outcomes)

    def _spans(self, tokens: Elements, sentences: Selection) -> _TypedSpans:
        tags, names = self._tags(tokens)
        if joined := [name for name in names if _JOINED_TAGS.match(name)]:
            raise InputError(
                f"{tokens.form.argument} has several tags in one string ({joined[0]!r:.80}). Give "
                "each sentence a list of tags, as in tags.split()."
            )
        if strangers := [name for name in names if not is_in_scheme(name)]:
            warn(
                f"{tokens.form.argument} has tags outside the scheme: {sorted(strangers)!r:.80}. "
                "As in seqeval, the first letter is read as the prefix and the rest as the type. "
                'Write them as "O", or as "B-", "I-", "E-" or "S-" and a type.'
            )
        spans = find_spans(tags, names, tokens.samples, sentences.n_samples)
        return _TypedSpans(spans, object_array([*map(type_of, names)])[spans.last_tags])

    def _tags(self, tokens: Elements) -> tuple[Ints, list[str]]:
        """Return each token's tag, as a position among the names of those that occur."""
        argument, column = tokens.form.argument, tokens.column
        if not tokens.n_samples:
            return np.empty(0, np.int64), []
        if (missing := column.missing()) is not None:
            tokens.refuse_missing(any_in_element(missing), argument)
        column = column.reshape(squeezed(column.shape))
        if column.names is None:
            column = Column(self._ids(tokens, column.values), self.labels)
        elif len(column.shape) > 1:
            raise InputError(f"{argument} has lists within its lists.", _LIST_A_ROW)
        assert column.names is not None
        is_tag = np.array([isinstance(name, str) and name != "" for name in column.names])
        if not is_tag.all():
            remedy = 'A tag is a string, such as "B-PER" or "O". For padding, pass ignore_index.'
            is_bad = ~is_tag[column.values]
            tokens.refuse(is_bad, argument, "values that are no tags", column.objects(), remedy)
        occurs = np.bincount(column.values, minlength=len(column.names)) > 0
        names = [str.__str__(name) for name in object_array(column.names)[occurs]]
        return (occurs.cumsum() - 1)[column.values], names

    def _ids(self, tokens: Elements, numbers: Array) -> Ints:
        """Return the position of each token's tag in `labels`, from ids or from class scores."""
        argument = tokens.form.argument
        if self.labels is None:
            raise InputError(f"{argument} has numbers, where tags belong.", Remedy.NAME_THE_IDS)
        n_labels = len(self.labels)
        if numbers.ndim > 1:
            if numbers.shape[1:] != (n_labels,):
                raise InputError(
                    f"{argument} has scores of shape {numbers.shape[1:]} for each token, but "
                    f"labels names {n_labels} tags. Pass (sentences, tokens, tags), and name each."
                )
            return np.asarray(numbers.argmax(axis=1), np.int64)
        remedy = f"labels names the ids 0 to {n_labels - 1}."
        if argument == "y_true":
            remedy += " For padding, pass its value, as in ignore_index=-100."
        is_unknown = ~np.isin(numbers, np.arange(n_labels))
        tokens.refuse(is_unknown, argument, "unknown ids", numbers, remedy)
        return numbers.astype(np.int64)

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.TAGS, 1)
        vocabulary = schema.vocabulary
        if schema.positive is not None or (vocabulary.size and not vocabulary.is_text):
            raise InputError(f"{vocabulary.preview()} are not the types of spans.")

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        assert isinstance(selection, _Sentences)
        lists = lists_of(selection.batch, "y_true", _LIST_A_ROW)
        if (lists.lengths != 1).any():
            return
        tags, names = self._tags(Elements(selection, "y_true", lists, selection.is_token_kept))
        neighbours = ((names[first], names[second]) for first, second in set(pairwise(tags)))
        if any(first[0] == "B" and second == "I" + first[1:] for first, second in neighbours):
            warn(
                "Each row of y_true has one tag and is read as a sentence, which cuts the spans "
                "that go on in the next row.",
                _LIST_A_ROW,
            )

    def warn_of_column_order(self, selection: Selection, schema: Schema) -> None:
        """Do nothing, since a table's columns would be tokens."""


def _unmasked(batch: Batch, layout: ListLayout) -> Bools:
    """Mark the elements of the layout that `mask` keeps. It has a value a row, or one a token."""
    form = Form("y_true", layout.rows.shape, False, lists=layout)
    tokens = Selection(batch.with_arguments({"sample_weight": None}), form).drop([])
    is_kept = np.zeros(len(layout.rows), bool)
    is_kept[slice(None) if tokens.source is None else tokens.source] = True
    return is_kept


def _require_equal_lengths(selection: Selection, truth: Ragged, pred: Ragged) -> None:
    differing = selection.rows_of_samples()[selection.take(truth.lengths != pred.lengths)]
    if len(differing):
        row = differing[0]
        raise InputError(
            f"At row {selection.batch.position.first_row + row}, y_true has {truth.lengths[row]} "
            f"tags and {selection.form.argument} has {pred.lengths[row]}. Both lists must have "
            "the same length, with a tag for each token.",
            Remedy.MEND_OR_MASK,
        )


def _matched(truth: _TypedSpans, pred: _TypedSpans, schema: Schema) -> tuple[Schema, TagOutcomes]:
    """Return the schema with any new types, and the outcomes. A hit has the same ends and type."""
    types = [*truth.types.tolist(), *pred.types.tolist()]
    vocabulary = schema.vocabulary
    if new_types := [name for name in dict.fromkeys(types) if name not in vocabulary]:
        schema = schema.with_labels(vocabulary.extended(object_array(new_types)))
    classes = np.fromiter(map(schema.vocabulary.position, types), np.int64, len(types))

    _, in_truth, in_pred = np.intersect1d(
        truth.spans.ends, pred.spans.ends, assume_unique=True, return_indices=True
    )
    is_hit = truth.spans.starts[in_truth] == pred.spans.starts[in_pred]
    n_true = len(truth.types)
    is_hit &= classes[in_truth] == classes[n_true + in_pred]
    outcomes = np.where(np.arange(len(types)) < n_true, FALSE_NEGATIVE, FALSE_POSITIVE)
    outcomes[in_truth[is_hit]] = TRUE_POSITIVE
    samples = np.concatenate([truth.spans.sentences, pred.spans.sentences])
    counted = np.delete(np.arange(len(types)), n_true + in_pred[is_hit])  # A hit counts once.
    return schema, TagOutcomes(samples[counted], classes[counted], outcomes[counted])
