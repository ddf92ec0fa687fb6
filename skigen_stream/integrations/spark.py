"""Spark DataFrames, without the RDD API, which Spark Connect lacks."""

from collections.abc import Iterator
from typing import Any

from ..errors import needing_extra
from ..tables.columns import ColumnNames, Columns, Name, Names
from ._partitions import FAN_IN, A, Plan, unwrapping_our_errors

with needing_extra("spark"):
    import pyarrow as pa
    from pyspark.sql import functions

__all__ = ["accumulate"]

_STATE_SCHEMA = "state binary"

# A DataFrame does not tell how many partitions it has, so the tree has a fixed depth. A merging
# task takes its states one at a time, so with more partitions it only takes longer.
_ROUNDS = 2


def accumulate(
    metric: A,
    data: Any,
    *,
    y_true: Columns,
    y_pred: Columns | None = None,
    y_score: Columns | None = None,
    sample_weight: Columns | None = None,
    groups: Names | None = None,
    step: Name | None = None,
    units: Name | None = None,
    per: Name | None = None,
    scale: Names | None = None,
) -> A:
    """Return a new accumulator with the settings of `metric` and all the rows of a DataFrame."""
    plan = Plan(
        metric, ColumnNames(y_true, y_pred, y_score, sample_weight, groups, step, units, per, scale)
    )
    names = plan.columns_among(data.columns)

    def accumulate_partition(batches: Iterator[Any]) -> Iterator[Any]:
        state = plan.state_of(batch.rename_columns(names) for batch in batches)
        yield pa.record_batch([[state]], ["state"])

    def merge_partition(batches: Iterator[Any]) -> Iterator[Any]:
        states = (state.as_py() for batch in batches for state in batch["state"])
        yield pa.record_batch([[plan.merged(states)]], ["state"])

    # By position, since Spark reads a dot in a name as a path.
    numbered = data.toDF(*(f"c{position}" for position in range(len(data.columns))))
    wanted = numbered.select(*(f"c{data.columns.index(name)}" for name in names))
    states = wanted.mapInArrow(accumulate_partition, _STATE_SCHEMA)
    for _ in range(_ROUNDS):
        branches = states.withColumn(
            "branch", functions.floor(functions.spark_partition_id() / FAN_IN)
        )
        states = branches.repartition("branch").mapInArrow(merge_partition, _STATE_SCHEMA)
    with unwrapping_our_errors():
        rows = states.repartition(1).mapInArrow(merge_partition, _STATE_SCHEMA).collect()
    return plan.total_of(bytes(row.state) for row in rows)
