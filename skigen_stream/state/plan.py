"""One metric, as the wrappers around it have placed it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..inputs.ranges import Domain
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..slots.axes import Axes
from ..statistics.base import Statistic


class MetricPlan(NamedTuple):
    """It follows from settings alone. Those with the same `channel_key` share a channel."""

    metric: Any
    reader: Reader
    axes: Axes
    needs: tuple[Statistic, ...]
    domains: tuple[Domain, ...]
    check_schema: Callable[[Schema], None]
    # From a `Summary` of its needs to `Values`. None if it has no values of its own.
    evaluate: Callable[..., Any] | None
    without_rows: Callable[[], Any]
    # If not 0, it is compared: `evaluate` first takes the summary of the one this many before it.
    baseline: int = 0

    @property
    def channel_key(self) -> tuple[Reader, Axes, bool]:
        """Histograms stand apart, as they can afford fewer folds."""
        return self.reader, self.axes, any(need.keeps_scores for need in self.needs)
