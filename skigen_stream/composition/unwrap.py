"""Looks through sets and wrappers at the metrics inside."""

from collections.abc import Iterator

from ..accumulator import Accumulator
from ..metrics.base import Metric
from .averaged import Averaged
from .comparison import Comparison
from .members import Wrapper
from .metric_set import MetricSet


def plain_metrics(
    accumulator: Accumulator, path: str = "", needs_name: bool = True
) -> Iterator[tuple[str, Metric]]:
    """Yield each metric under its key, with all its groups, steps and folds pooled."""
    accumulator = accumulator._plain()
    if isinstance(accumulator, Wrapper):
        yield from plain_metrics(accumulator.pooled(), path, needs_name)
    elif isinstance(accumulator, Comparison):
        for model in accumulator:
            yield from plain_metrics(accumulator[model], _joined(path, model), needs_name)
    elif isinstance(accumulator, MetricSet):
        for key in accumulator:
            yield from plain_metrics(accumulator[key], _joined(path, key), False)
    elif isinstance(accumulator, Averaged):
        # Its rows are not kept together, so these have only the settings.
        yield from plain_metrics(accumulator.metric, path, needs_name)
    elif isinstance(accumulator, Metric):
        yield _joined(path, accumulator.name) if needs_name else path, accumulator


def _joined(path: str, key: str) -> str:
    return f"{path}/{key}" if path else key
