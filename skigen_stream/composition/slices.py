"""Holds a metric by each of several columns apart, as the command's --slice does.

The state is a `MultiTask` with a head for each column, which is a `Grouped` by that column. Every
head has all the rows, so any one of them gives the result of all rows together.
"""

from collections.abc import Mapping

from ..accumulator import Accumulator
from ..state.state import State
from .grouped import Grouped
from .multi_task import MultiTask


def joined_slices(by_column: Mapping[str, Accumulator]) -> Accumulator:
    """Return one accumulator with the rows of a `Grouped` for each column."""
    joined = MultiTask({column: grouped._blank() for column, grouped in by_column.items()})
    in_plan_order = sorted(joined, key=joined._first_plan)
    states = [by_column[column]._intake.read(State.copy) for column in in_plan_order]
    plans = [(state, plan) for state in states for plan in state.plans]
    return joined._holding(joined._empty.view_of(plans))


def slices_of(accumulator: Accumulator) -> dict[str, Grouped]:
    """Return the `Grouped` of each column; none unless `joined_slices` made the accumulator."""
    if not isinstance(accumulator, MultiTask):
        return {}
    heads = {column: accumulator[column] for column in accumulator}
    are_slices = all(
        isinstance(head, Grouped) and head.column == column for column, head in heads.items()
    )
    return heads if are_slices else {}
