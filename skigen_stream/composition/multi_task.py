"""A metric for each head of a model."""

from collections.abc import Mapping

from ..accumulator import Accumulator
from ..inputs.parts import Head
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from .metric_set import MetricSet, members_of


def _heads(heads: object) -> dict[str, Accumulator]:
    checks.require(isinstance(heads, Mapping), 'a dict such as {"head": metric}')
    return members_of(heads)


@with_settings
class MultiTask(MetricSet):
    """`{head: value}`. Each argument of `update` is a dict by head, or one array for all heads.

    A table whose columns are named for the heads is read as such a dict. A head is skipped in a
    batch that has nothing for it. `groups`, `step` and `units` are never split.

    metrics: a dict with the metric, or set, of each head.

    >>> from skigen_stream import Accuracy, MeanAbsoluteError
    >>> heads = MultiTask({"kind": Accuracy(), "age": MeanAbsoluteError()})
    >>> heads.update({"kind": [1, 0], "age": [30]}, {"kind": [1, 1], "age": [33]}).compute()
    {'kind': 0.5, 'age': 3.0}
    """

    _metrics: Mapping[str, Accumulator] = setting(check=_heads, kw_only=False, alias="metrics")

    def _axes_of(self, key: str, axes: Axes) -> Axes:
        return axes.within(Head(key, frozenset(self)))
