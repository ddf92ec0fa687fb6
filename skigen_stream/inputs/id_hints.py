"""Signs that a retrieval metric was given ids, where it reads relevance and scores."""

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, Floats, Ints
from .batch import Batch
from .ragged import Ragged
from .selection import Selection

_HIGHEST_USUAL_GRADE = 5
_MAX_VALUES_LOOKED_AT = 4096


def may_be_ranked_ids(batch: Batch, argument: str) -> bool:
    """Return whether the predictions of a refused batch are lists of text or of whole numbers."""
    if batch.has("per"):
        return False
    try:
        column = batch.typed(argument)
        values = column.values if isinstance(column, Ragged) else column.dense(argument)
    except InputError:
        return False
    has_lists = isinstance(column, Ragged) or len(column.shape) == 2
    return has_lists and _are_whole(values.values.ravel()[:_MAX_VALUES_LOOKED_AT])


def looks_like_ids(selection: Selection) -> bool:
    """Return whether valid lists are of distinct whole numbers, unlike grades and their scores."""
    if len(selection.shape) < 2 and selection.form.lists is None:
        return False
    first = slice(_MAX_VALUES_LOOKED_AT)
    scores = selection.numbers(selection.form.argument, ())[first]
    queries = selection.rows_of_samples()[first]
    is_real = scores > -np.inf  # Unlike the filler of an empty list.
    scores, queries = scores[is_real], queries[is_real]
    if not len(scores) or not _are_whole(scores) or not _are_mostly_distinct(scores, queries):
        return False
    are_ranks = scores.max() <= max(np.bincount(queries).max(), _HIGHEST_USUAL_GRADE)
    if selection.truth_is_derived:  # From an index, which as an id would be among the "scores".
        indices = selection.batch.typed("y_true").dense("y_true").values.ravel()
        n_found = np.count_nonzero(scores == indices[queries])
        return bool(not are_ranks and scores.min() >= 0 and 2 * n_found >= len(np.unique(queries)))
    truth = selection.numbers("y_true", ())[first][is_real]
    is_id = truth > 0  # Lists of ids may be padded with zeros.
    if not _are_whole(truth) or not _are_mostly_distinct(truth[is_id], queries[is_id]):
        return False
    return bool(
        truth.max() > _HIGHEST_USUAL_GRADE or (truth.max() > 1 and is_id.all() and not are_ranks)
    )


def _are_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or bool(
        (np.isfinite(values) & (values == values.round())).all()
    )


def _are_mostly_distinct(values: Floats, queries: Ints) -> bool:
    """Return whether few values come twice in their query."""
    return len(set(zip(queries.tolist(), values.tolist(), strict=True))) >= 0.9 * len(values)
