"""Tells whether two sources are a retrieval run and its judgements, and which column is what."""

from collections.abc import Sequence

import attrs

from ..accumulator import Accumulator
from ..inputs.id_reader import IdReader
from ..inputs.list_reader import ListReader
from .columns import ColumnNames, Name, normalized


@attrs.define
class RunColumns:
    """The columns of a run and of its judgements, and what joining them has left out."""

    truth: list[Name]
    predictions: list[Name]
    query_key: int | None  # Which key names the query. None if each row is a whole query, of ids.
    n_queries_left_out: int = 0


def ranks_scores(metric: Accumulator) -> bool:
    """Return whether all its metrics are of retrieval, and read relevance and scores."""
    return all(isinstance(plan.reader, ListReader) for plan in metric._plans)


def ranks_ids(metric: Accumulator) -> bool:
    """Return whether all its metrics are of retrieval, and read ids."""
    return all(isinstance(plan.reader, IdReader) for plan in metric._plans)


def run_columns(metric: Accumulator, names: ColumnNames, keys: Sequence[Name]) -> RunColumns | None:
    """Return the columns' roles, or None if the rows of the sources must match one to one."""
    by_argument: dict[str, list[Name]] = {"y_pred": [], "y_score": [], "per": []}
    for entry in names.entries():
        by_argument.setdefault(entry.argument, []).extend(entry.names)
    truth, predictions = by_argument["y_true"], by_argument["y_pred"] + by_argument["y_score"]
    if keys and ranks_ids(metric):
        return RunColumns(truth, predictions, None)
    queries, key_names = set(map(normalized, by_argument["per"])), list(map(normalized, keys))
    if ranks_scores(metric) and len(queries) == 1 and queries <= set(key_names):
        return RunColumns(truth, predictions, key_names.index(queries.pop()))
    return None
