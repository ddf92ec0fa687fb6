"""One metric, as the wrappers around it have placed it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..inputs.ranges import Domain
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..slots.axes import Axes
from ..statistics.base import Statistic


class Placement(NamedTuple):
    """It follows from settings alone. Those with the same `reader` and `axes` share a channel."""

    metric: Any
    reader: Reader
    axes: Axes
    needs: tuple[Statistic, ...]
    domains: tuple[Domain, ...]
    check_schema: Callable[[Schema], None]
    evaluate: Callable[[Any], Any]  # From a `Summary` of its needs to `Values`.
    without_rows: Callable[[], Any]
