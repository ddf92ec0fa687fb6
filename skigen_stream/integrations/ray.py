"""Ray Datasets."""

from typing import Any

from ..errors import needing_extra
from ..tables.columns import ColumnNames, Columns, Name, Names
from ._partitions import FAN_IN, A, Plan, unwrapping_our_errors

with needing_extra("ray"):
    import pyarrow as pa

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
    """Return a new accumulator with the settings of `metric` and all the rows of a Dataset."""
    plan = Plan(
        metric, ColumnNames(y_true, y_pred, y_score, sample_weight, groups, step, units, per, scale)
    )

    def accumulate_block(block: Any) -> Any:
        return _as_table(plan.state_of(block))

    def merge_states(states: Any) -> Any:
        return _as_table(plan.merged(state.as_py() for state in states["state"]))

    with unwrapping_our_errors():
        header = data.columns()
        if header is None:  # The Dataset is empty.
            return plan.total_of([])
        blocks = data.select_columns(plan.columns_among(header))
        # Materialised in the object store, or Ray would fuse the rounds and merge nothing.
        states = blocks.map_batches(
            accumulate_block, batch_size=None, batch_format="pyarrow"
        ).materialize()
        while states.count() > FAN_IN:
            states = states.map_batches(
                merge_states, batch_size=FAN_IN, batch_format="pyarrow"
            ).materialize()
        batches = states.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
        return plan.total_of(state.as_py() for batch in batches for state in batch["state"])


def _as_table(state: bytes) -> Any:
    """Return a saved state as a table of one cell, since Ray's tasks exchange tables."""
    return pa.table({"state": pa.array([state], pa.large_binary())})
