"""Several metrics from one pass."""

from collections.abc import Iterable, Iterator, KeysView, Mapping
from itertools import islice
from typing import Any, ClassVar

from ..accumulator import Accumulator
from ..errors import InputError
from ..intake.intake import View
from ..results.evaluation import Result
from ..results.summary import Scope
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from .members import common_direction, member


def members_of(given: Any) -> dict[str, Accumulator]:
    if not isinstance(given, Mapping):
        checks.require(not isinstance(given, Accumulator), "a list or a dict of metrics")
        metrics = [member(metric) for metric in checks.items(given)]
        keys = [metric._key for metric in metrics]
        if None in keys:
            raise InputError('A set inside a set needs a key. Pass a dict: {"key": inner_set}.')
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise InputError(
                f"Two metrics are named {repeated[0]!r}. Give one another name=, or pass a dict."
            )
        given = dict(zip(keys, metrics, strict=True))
    checks.require(given, "a list or a dict of one or more metrics")
    checks.require(all(isinstance(key, str) and key for key in given), "a dict with string keys")
    return {key: member(metric) for key, metric in given.items()}


@with_settings
class MetricSet(Accumulator):
    """Metrics that are updated together, and share their reading and statistics where they can.

    metrics: a list, or a dict whose keys name the results.

    >>> from skigen_stream import MeanAbsoluteError, R2Score
    >>> MetricSet([MeanAbsoluteError(), R2Score()]).update([1, 2, 3, 4], [1, 2, 3, 5]).compute()
    {'mean_absolute_error': 0.25, 'r2_score': 0.8}
    """

    _result: ClassVar[dict[str, Any]]

    _metrics: Mapping[str, Accumulator] | Iterable[Accumulator] = setting(
        check=members_of, kw_only=False, alias="metrics"
    )

    @property
    def _members(self) -> dict[str, Accumulator]:
        assert isinstance(self._metrics, dict)
        return self._metrics

    def __getitem__(self, key: str) -> Any:
        """A live, read-only view of one member."""
        if key not in self._members:
            raise KeyError(f"{key!r} is not in this set, which has {list(self._members)}.")
        first = sum(len(own._plans) for name, own in self._members.items() if name < key)
        chosen = self._members[key]
        return chosen._with_intake(View(self._intake, first, chosen._empty))

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def keys(self) -> KeysView[str]:
        return self._members.keys()

    @property
    def higher_is_better(self) -> bool | None:
        """None unless the members agree."""
        return common_direction(self)

    # Members are placed in the order of their keys, so that sets built in any order can merge.
    def _plan(self, axes: Axes) -> list[MetricPlan]:
        placed = (
            self._members[key]._plan_detached(self._axes_of(key, axes)) for key in sorted(self)
        )
        return [own for plans in placed for own in plans]

    def _axes_of(self, key: str, axes: Axes) -> Axes:
        return axes

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[Any]:
        columns = {}
        for key in sorted(self):
            own = list(islice(results, len(self._members[key]._plans)))
            if not all(result.is_skipped for result in own):
                columns[key] = self._members[key]._arrange(iter(own), scope, flat, True)
        keys = [key for key in self if key in columns]
        return [
            {key: columns[key][at] for key in keys} for at in range(sum(map(len, scope.values())))
        ]
