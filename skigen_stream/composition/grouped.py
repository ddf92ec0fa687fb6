"""A metric for each group of rows."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar, Self

from ..errors import InputError
from ..inputs.keys import normalised
from ..kernels.arrays import Bools
from ..results.evaluation import Result, evaluate_all, is_by_group, warn_of
from ..results.summary import ALL, WHOLE, Readout, Scope, sorted_keys
from ..results.table import group_names
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.channel import Channel
from ..state.plan import MetricPlan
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
        """A new accumulator of the wrapped kind, with that group's rows."""
        wanted = normalised(key)

        def is_wanted(channel: Channel) -> Bools:
            assert channel.index is not None
            return channel.index.sites_in_group(wanted)

        part = self.metric._blank()
        part._intake.merge(self._intake, is_wanted)
        if not part.n_samples:
            raise KeyError(f"There is no group {key!r}.")
        return part

    def keys(self) -> list[Any]:
        """The groups that have rows, in order."""
        readouts = self._intake.read(lambda state: [Readout(c, False) for c in state.channels])
        return sorted_keys(*(readout.sites.get(ALL, ()) for readout in readouts))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def overall(self) -> Any:
        """The value of all groups' rows together."""
        return self.pooled().compute()

    def disparity(self) -> Any:
        """A `Disparity` between the groups for each value. Undefined ones are left out."""
        if not any(own.metric._is_number for own in self._plans):
            raise InputError("disparity() compares numbers, and this has none. Use compute().")
        results = self._intake.read(evaluate_all)
        (by_group,) = self._arrange(iter(results), WHOLE, True, True)
        warn_of(results)
        return _disparity(by_group)

    def rollup(self, *columns: str) -> Self:
        """A new `Grouped` by just these of the group columns. One column gives plain keys."""
        known = group_names(self)
        if (
            not columns
            or len(set(columns)) < len(columns)
            or (self.n_samples and set(columns) - set(known))
        ):
            raise InputError(
                f"Cannot roll up to {list(columns)}. Name distinct columns of the dict that was "
                f"passed as groups, which has {list(known)}."
            )
        coarser = self._blank()
        coarser._intake.merge(self._intake, None, columns)
        return coarser

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        return self._plan_with(axes, max_groups=self.max_groups)

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[Any]:
        own = list(islice(results, len(self.metric._plans)))
        if is_by_group(scope):  # A table has split them by group already.
            return self.metric._arrange(iter(own), scope, flat, named)
        split = {step: sorted_keys(*(r.sites.get(step, ()) for r in own)) for step in scope}
        values = iter(self.metric._arrange(iter(own), split, flat, named))
        return [dict(zip(groups, values, strict=False)) for groups in split.values()]


def _disparity(by_group: dict[Any, Any]) -> Any:
    """From each group's number, or its tree of them."""
    trees = {group: own for group, own in by_group.items() if isinstance(own, dict)}
    for main in ("estimate", "value", "difference"):
        if any(main in own and own.keys() & {"low", "threshold"} for own in trees.values()):
            return _disparity({group: own[main] for group, own in trees.items()})
    if trees:
        keys = dict.fromkeys(k for own in trees.values() for k in own if own[k] is not None)
        return {k: _disparity({g: own[k] for g, own in trees.items() if k in own}) for k in keys}
    values = {g: own for g, own in by_group.items() if own is not None and not math.isnan(own)}
    if not values:
        return Disparity(math.nan, math.nan, None, None)
    lowest, highest = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
    ratio = values[lowest] / values[highest] if values[highest] else math.nan
    return Disparity(values[highest] - values[lowest], ratio, lowest, highest)
