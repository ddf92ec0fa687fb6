"""How sets and wrappers take in what they are given."""

from collections.abc import Iterator
from typing import Any

import attrs

from ..accumulator import Accumulator, blank_copy
from ..errors import InputError, warn
from ..results.evaluation import Result
from ..results.long_table import Entry
from ..results.summary import Scope
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.merging import EVERYTHING
from ..state.plan import MetricPlan


def member(accumulator: Accumulator) -> Accumulator:
    """Check a setting that must be an accumulator, and return an empty copy of it."""
    copy = blank_copy(accumulator)._plain()._blank()
    if accumulator.n_samples:
        warn(
            f"This {type(accumulator).__name__} already has rows. It keeps them, and the set or "
            "wrapper starts empty. Pass a fresh one to silence this."
        )
    return copy


def common_direction(accumulator: Accumulator) -> bool | None:
    """Return the `higher_is_better` of all its metrics, or None unless they agree."""
    directions = {plan.metric.higher_is_better for plan in accumulator._plans}
    return directions.pop() if len(directions) == 1 else None


@with_settings
class Container(Accumulator):
    """metric: the metric, set or wrapper whose settings it takes."""

    metric: Accumulator = setting(check=member, kw_only=False)

    @property
    def _key(self) -> str | None:
        return self.metric._key

    @property
    def higher_is_better(self) -> bool | None:
        """Whether a higher value is a better one for the metric inside."""
        return common_direction(self)

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[object]:
        return self.metric._arrange(results, scope, flat, named)

    def _entries(self, outer: Entry) -> Iterator[Entry]:
        return self.metric._entries(outer)


class Wrapper(Container):
    """Gives one accumulator another axis of slots."""

    def pooled(self) -> Any:
        """Return a new accumulator of the wrapped kind with all these rows, say for `bounds()`."""
        pooled = self.metric._blank()
        pooled._intake.merge(self._intake, EVERYTHING)
        return pooled

    def _plan_with(self, axes: Axes, **axis: Any) -> list[MetricPlan]:
        """Return the plans of the metric inside, under one more axis, which must be new."""
        if any(getattr(axes, name) is not None for name in axis):
            raise InputError(
                f"One {type(self).__name__} is inside another. Use one; to group by several "
                "columns, pass a dict of them as groups."
            )
        return self.metric._plan_detached(attrs.evolve(axes, **axis))
