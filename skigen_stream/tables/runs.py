"""Joins a retrieval run to its judgements, whose rows need not match, as trec_eval does.

An unjudged item has relevance 0, and a judged one that the run lacks was not retrieved. A query
without judgements is left out, and one without results scores 0.
"""

import math
from collections.abc import Generator, Iterable, Sequence

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError, warn
from .by_key import JoinSide, count_keys, joining, key_faults
from .chunk import Chunk
from .columns import Name
from .run_columns import RunColumns


def pair_run(
    truth: Iterable[Chunk],
    predictions: Iterable[Chunk],
    truth_keys: Sequence[Name],
    prediction_keys: Sequence[Name],
    wanted: Sequence[Name],
    run: RunColumns,
    in_truth_order: bool = False,
) -> Generator[Chunk, None, None]:
    """Yield a row for each key of either source, if its query has judgements."""
    with joining(truth, predictions, truth_keys, prediction_keys, wanted, packs=False) as join:
        if join is None:
            return
        database, judged, retrieved, key_names = join
        keys = ", ".join(key_names)
        query = keys if run.query_key is None else key_names[run.query_key]
        _refuse_repeats(database, keys)
        _count_queries(database, query, run)

        selected = _selected(judged, run) + _selected(retrieved, run)
        sql = f"""
            SELECT {", ".join(selected)} FROM truth FULL JOIN predictions USING ({keys})
            JOIN ({_by_query(judged, query, run)}) truth_queries USING ({query})
            LEFT JOIN ({_by_query(retrieved, query, run)}) predictions_queries USING ({query})
        """
        if in_truth_order:
            sql += " ORDER BY truth.file_row_number"
        n_truth_columns = len(judged.selected_columns())
        n_judged = n_retrieved = n_in_both = 0
        for batch in database.sql(sql).to_arrow_reader(join.batch_size):
            true_rows, *true_arrays = batch.columns[:n_truth_columns]
            ranked_rows, *ranked_arrays = batch.columns[n_truth_columns:]
            n_judged += len(true_rows) - true_rows.null_count
            n_retrieved += len(ranked_rows) - ranked_rows.null_count
            n_in_both += len(batch) - true_rows.null_count - ranked_rows.null_count
            true_chunk = _filled_chunk(judged, true_rows, true_arrays, n_judged, run)
            chunk = _filled_chunk(retrieved, ranked_rows, ranked_arrays, n_retrieved, run)
            yield chunk.with_columns_of(true_chunk)
        if not n_in_both:
            warn("No retrieved item is among the judged ones. Are their ids written alike?")


def _refuse_repeats(database: duckdb.DuckDBPyConnection, keys: str) -> None:
    if faults := key_faults(database, keys, may_be_unmatched=True):
        raise InputError(*faults, "Give each key one row on each side at most.")


def _count_queries(database: duckdb.DuckDBPyConnection, query: str, run: RunColumns) -> None:
    """Count and report the queries that are left out. Refuse a run that has no others."""
    queries = f"SELECT DISTINCT {query} FROM predictions"
    ((n_queries,),) = database.sql(f"SELECT count(*) FROM ({queries})").fetchall()
    unjudged = f"SELECT {query} FROM ({queries}) ANTI JOIN truth USING ({query})"
    n_left_out, listed = count_keys(database, query, unjudged)
    if not n_left_out:
        return
    if n_left_out == n_queries:
        raise InputError(
            f"No query of the predictions ({listed}) is in the truth. Write them alike in both."
        )
    run.n_queries_left_out = max(run.n_queries_left_out, n_left_out)  # Of any model.
    left_out = "1 query has no judgement, and is"
    if n_left_out > 1:
        left_out = f"{n_left_out:,} queries have no judgement, and are"
    warn(f"{left_out} left out ({listed}).")


def _of_whole_queries(side: JoinSide, run: RunColumns) -> list[str]:
    """Return the SQL names of the columns, such as groups, that describe a query."""
    scored = {*run.truth, *run.predictions}
    return [f"c{index}" for index, name in enumerate(side.column_names) if name not in scored]


def _by_query(side: JoinSide, query: str, run: RunColumns) -> str:
    """Return SQL for a side's queries, with each value that all of a query's rows share."""
    shared = [
        f"CASE WHEN min({name}) = max({name}) THEN min({name}) END AS {name}"
        for name in _of_whole_queries(side, run)
    ]
    return f"SELECT {', '.join([query, *shared])} FROM {side.name} GROUP BY {query}"


def _selected(side: JoinSide, run: RunColumns) -> list[str]:
    """Return a side's columns in SQL. A row that it lacks gets the values of its query."""
    row_number, *columns = side.selected_columns()
    for name in _of_whole_queries(side, run):
        own, shared = f"{side.name}.{name}", f"{side.name}_queries.{name}"
        columns[columns.index(own)] = f"if({row_number} IS NULL, {shared}, {own})"
    return [row_number, *columns]


def _filled_chunk(
    side: JoinSide, rows: pa.Array, arrays: list[pa.Array], n_joined: int, run: RunColumns
) -> Chunk:
    """Return a side's part of the joined rows, with a relevance or a result for those it lacks."""
    chunk = side.to_chunk(rows.fill_null(-1).to_numpy(), arrays, n_joined)
    if rows.null_count:
        is_absent = rows.is_null()
        for name, column in chunk.columns.items():
            if name in run.truth:
                chunk.columns[name] = _with_number(column, is_absent, 0, chunk.is_text(name))
            elif name in run.predictions and run.query_key is not None:
                is_text = chunk.is_text(name)
                chunk.columns[name] = _with_number(column, is_absent, -math.inf, is_text)
            elif name in run.predictions:
                chunk.columns[name] = _with_empty_lists(column, is_absent, chunk.is_text(name))
    return chunk


def _with_number(column: pa.Array, is_absent: pa.Array, number: float, is_text: bool) -> pa.Array:
    if is_text:
        return pc.if_else(is_absent, str(number), column)
    if pa.types.is_decimal(column.type):  # Through text, for the nearest float.
        column = column.cast(pa.string()).cast(pa.float64())
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_null
    if not any(is_kind(column.type) for is_kind in kinds):
        return column  # It holds no numbers, for which the metric will refuse it.
    return pc.if_else(is_absent, float(number), column.cast(pa.float64(), safe=False))


def _with_empty_lists(column: pa.Array, is_absent: pa.Array, is_text: bool) -> pa.Array:
    if is_text:
        return pc.if_else(is_absent, "[]", column)
    if not hasattr(column.type, "value_field"):
        return column
    with_empty_last = pa.concat_arrays([column, pa.array([[]], column.type)])
    rows = np.arange(len(column))
    return with_empty_last.take(np.where(np.asarray(is_absent), len(column), rows))
