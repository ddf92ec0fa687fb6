"""Dask DataFrames and Arrays."""

from collections.abc import Mapping
from typing import Any

from ..errors import InputError, needing_extra
from ..tables.columns import ColumnNames, Columns, Name, Names
from ._partitions import FAN_IN, A, Plan

with needing_extra("dask"):
    import dask
    import dask.array

__all__ = ["accumulate"]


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
    """Return a new accumulator with the settings of `metric` and all the rows of `data`.

    `data` is a DataFrame; a dict of Arrays, which the keywords name; or a 2-D Array, whose
    columns they number.
    """
    plan = Plan(
        metric, ColumnNames(y_true, y_pred, y_score, sample_weight, groups, step, units, per, scale)
    )
    # One node of the graph, so that the plan is sent once and not with every task.
    shared = dask.delayed(plan, traverse=False)
    states = [dask.delayed(Plan.state_of)(shared, part) for part in _partitions(data, plan)]
    while len(states) > 1:
        states = [
            dask.delayed(Plan.merged)(shared, states[start : start + FAN_IN])
            for start in range(0, len(states), FAN_IN)
        ]
    return plan.total_of(dask.compute(*states))


def _partitions(data: Any, plan: Plan[A]) -> list[Any]:
    """Return each partition of the columns that are read, as a delayed table or dict of arrays."""
    if isinstance(data, dask.array.Array) and data.ndim == 2:
        data = {column: data[:, column] for column in plan.columns_among(range(data.shape[1]))}
    if hasattr(data, "columns") and dask.is_dask_collection(data):
        return list(data[plan.columns_among(data.columns)].to_delayed())
    if not isinstance(data, Mapping):
        raise InputError(
            f"data is a {type(data).__name__}. Pass a Dask DataFrame or a dict of Arrays."
        )
    arrays = {name: dask.array.asarray(data[name]) for name in plan.columns_among(data)}
    lengths = {name: array.shape[0] for name, array in arrays.items()}
    if len({str(length) for length in lengths.values()}) > 1:  # As text, unknown ones are equal.
        raise InputError(f"The arrays have unequal lengths: {lengths}.")
    # All are cut at the same rows as the array that would cost most to rechunk.
    largest = max(arrays.values(), key=lambda array: (array.ndim, array.npartitions))
    blocks = [
        array.rechunk((largest.chunks[0], *array.shape[1:])).to_delayed().ravel()
        for array in arrays.values()
    ]
    return [dict(zip(arrays, parts, strict=True)) for parts in zip(*blocks, strict=True)]
