"""A metric for each head of a model."""

from collections.abc import Mapping
from typing import Any

from ..accumulator import Accumulator
from ..inputs.parts import Head
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from .metric_set import MetricSet, members_of


def _heads(given: Any) -> dict[str, Accumulator]:
    checks.require(isinstance(given, Mapping), 'a dict such as {"head": metric}')
    return members_of(given)


@with_settings
class MultiTask(MetricSet):
    """`{head: value}`. Each argument of `update` is a dict by head, or one array for all heads.

    A head that is absent from a batch sits it out. `groups`, `step` and `units` are never split.

    metrics: a dict with the metric, or set, of each head.

    >>> from skigen_stream import Accuracy, MeanAbsoluteError
    >>> heads = MultiTask({"kind": Accuracy(), "age": MeanAbsoluteError()})
    >>> heads.update({"kind": [1, 0], "age": [30]}, {"kind": [1, 1], "age": [33]}).compute()
    {'kind': 0.5, 'age': 3.0}
    """

    _metrics: Mapping[str, Accumulator] = setting(check=_heads, kw_only=False, alias="metrics")

    def _axes_of(self, key: str, axes: Axes) -> Axes:
        return axes.within(Head(key, frozenset(self)))
