"""Items that came whole, but with their elements in several groups or steps.

Each piece is scored as an item of its own group or step, and only its value is kept. So those
groups or steps cannot be pooled: that would give the mean over pieces, and not over items.
"""

from collections.abc import Collection, Mapping

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Ints
from ..kernels.runs import run_starts
from .row_keys import differs_within_item
from .usage import StreamUsage

_REMEDY = (
    "Give each item one {0}; or pass its elements as rows, with per=ids, which keeps each item "
    "whole across {0}s."
)


def cuts_in(items: Ints, tokens: Mapping[str, Ints], steps: Ints | None) -> StreamUsage:
    """Return which columns of groups, and which step, cut any of a batch's whole items."""
    cutting_columns = frozenset(
        name for name, column in tokens.items() if differs_within_item(column, items).any()
    )
    latest_cut_step = None
    if steps is not None and differs_within_item(steps, items).any():
        starts = run_starts(items)
        last_step_of_item = np.maximum.reduceat(steps, starts[:-1]).repeat(np.diff(starts))
        latest_cut_step = int(steps[steps < last_step_of_item].max())
    return StreamUsage(cutting_columns=cutting_columns, latest_cut_step=latest_cut_step)


def refuse_to_pool_groups(usage: StreamUsage, kept_columns: Collection[str]) -> None:
    """Raise if an item was cut by a column of groups other than those that are kept."""
    if usage.cutting_columns.difference(kept_columns):
        raise InputError(
            "Some items have elements in several groups, and each piece was scored alone, so those "
            "groups cannot be pooled.",
            _REMEDY.format("group"),
        )


def refuse_to_pool_steps(usage: StreamUsage, first_step: int) -> None:
    """Raise if two pieces of one item are in the window that starts at this step."""
    if usage.latest_cut_step is not None and usage.latest_cut_step >= first_step:
        raise InputError(
            "Some items have elements in several steps, and each piece was scored alone, so those "
            "steps cannot be pooled. by_step() gives each.",
            _REMEDY.format("step"),
        )
