"""A metric for each group of rows."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar, Self

from ..errors import InputError
from ..inputs.keys import normalised
from ..kernels.arrays import Bools
from ..results.evaluation import Result, evaluate_all, is_by_group, warn_of
from ..results.summary import WHOLE, Readout, Scope, sorted_keys
from ..results.table import group_names
from ..results.values import Fields, Tree
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.channel import Channel
from ..state.merging import Pooling
from ..state.plan import MetricPlan
from ..state.state import State
from ..values import Disparity
from .members import Wrapper


@with_settings
class Grouped(Wrapper):
    """`{key: value}`, from `update(..., groups=keys)`.

    `groups` is a column, or a dict of columns for tuple keys. Nulls are the group None.

    max_groups: more groups than this are refused.
    column: what tables call a single column of keys; by default "group".

    >>> from skigen_stream import Accuracy
    >>> Grouped(Accuracy()).update([1, 1, 0], [1, 0, 0], groups=["de", "de", "fr"]).compute()
    {'de': 0.5, 'fr': 1.0}
    """

    _result: ClassVar[dict[Any, Any]]

    max_groups: int = setting(default=200_000, check=checks.whole_number(1, 2**28))
    column: str | None = setting(
        default=None, check=checks.allowing(checks.text, None), may_differ=True
    )

    def __getitem__(self, key: Any) -> Any:
        """Return a new accumulator of the wrapped kind, with that group's rows."""
        wanted = normalised(key)

        def is_wanted(channel: Channel) -> Bools:
            assert channel.index is not None
            return channel.index.sites_in_group(wanted)

        part = self.metric._blank()
        part._intake.merge(self._intake, Pooling(in_group=is_wanted))
        if not part.n_samples:
            raise KeyError(f"There is no group {key!r}.")
        return part

    def keys(self) -> list[Any]:
        """Return the groups that have rows, in order."""

        def read_keys(state: State) -> list[Any]:
            by_channel = (Readout(c, by_step=c.axes.window is not None) for c in state.channels)
            return sorted_keys(
                *(groups for readout in by_channel for groups in readout.sites.values())
            )

        return self._intake.read(read_keys)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def overall(self) -> Any:
        """Return the value of all groups' rows together."""
        return self.pooled().compute()

    def disparity(self) -> Any:
        """Return a `Disparity` between the groups for each value.

        Groups whose value is undefined are left out. With fewer than two others, it is NaN.
        """
        if not any(plan.metric._is_number for plan in self._plans):
            raise InputError("disparity() compares numbers, and this has none. Use compute().")
        results = self._intake.read(evaluate_all)
        (by_group,) = self._arrange(iter(results), WHOLE, True, True)
        warn_of(results)
        assert isinstance(by_group, dict)
        return _disparity(by_group)

    def rollup(self, *columns: str) -> Self:
        """Return a new `Grouped` by just these group columns. One column gives plain keys."""
        known = group_names(self)
        are_distinct = 0 < len(columns) == len(set(columns))
        if not are_distinct or (self.n_samples and not set(columns).issubset(known)):
            raise InputError(
                f"Cannot roll up to {list(columns)}. Name distinct columns of the dict that was "
                f"passed as groups, which has {list(known)}."
            )
        coarser = self._blank()
        coarser._intake.merge(self._intake, Pooling(columns=columns))
        return coarser

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        return self._plan_with(axes, max_groups=self.max_groups)

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[object]:
        ours = list(islice(results, len(self.metric._plans)))
        if is_by_group(scope):  # A table has split them by group already.
            return self.metric._arrange(iter(ours), scope, flat, named)
        groups_by_step = {
            step: sorted_keys(*(result.sites.get(step, ()) for result in ours)) for step in scope
        }
        values = iter(self.metric._arrange(iter(ours), groups_by_step, flat, named))
        # Each step takes as many of the values as it has groups.
        return [dict(zip(groups, values, strict=False)) for groups in groups_by_step.values()]


def _disparity(by_group: dict[Any, Any]) -> Disparity | dict[str, Any]:
    """Return a `Disparity` from each group's number; or, from trees of numbers, a tree of those."""
    by_group = {group: _main_number(tree) for group, tree in by_group.items()}
    trees = {group: tree for group, tree in by_group.items() if isinstance(tree, dict)}
    if not trees:
        return _disparity_of_numbers(by_group)
    keys = dict.fromkeys(key for tree in trees.values() for key in tree if tree[key] is not None)
    return {
        key: _disparity({group: tree[key] for group, tree in trees.items() if key in tree})
        for key in keys
    }


def _main_number(tree: Tree) -> Tree:
    """Return the main number of an interval, operating point or difference; else the whole tree."""
    if isinstance(tree, Fields):
        for main in ("estimate", "value", "difference"):
            if main in tree:
                return tree[main]
    return tree


def _disparity_of_numbers(by_group: dict[Any, float | None]) -> Disparity:
    defined = {
        group: value
        for group, value in by_group.items()
        if value is not None and not math.isnan(value)
    }
    if len(defined) < 2:
        return Disparity(math.nan, math.nan, None, None)
    lowest, highest = min(defined, key=defined.__getitem__), max(defined, key=defined.__getitem__)
    ratio = defined[lowest] / defined[highest] if defined[highest] else math.nan
    return Disparity(defined[highest] - defined[lowest], ratio, lowest, highest)
