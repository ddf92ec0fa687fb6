"""Looks through sets and wrappers at the metrics inside."""

from collections.abc import Iterator

from ..accumulator import Accumulator
from ..metrics.base import Metric
from .members import Wrapper
from .metric_set import MetricSet


def plain_metrics(accumulator: Accumulator, path: str = "") -> Iterator[tuple[str, Metric]]:
    """Each metric under its key, with the rows of all its groups, steps and folds together."""
    accumulator = accumulator._plain()
    if isinstance(accumulator, Wrapper):
        yield from plain_metrics(accumulator.pooled(), path)
    elif isinstance(accumulator, MetricSet):
        for key in accumulator:
            yield from plain_metrics(accumulator[key], f"{path}/{key}" if path else key)
    elif isinstance(accumulator, Metric):
        yield path or accumulator.name, accumulator
