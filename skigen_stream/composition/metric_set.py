"""Several metrics from one pass."""

from collections.abc import Iterable, Iterator, KeysView, Mapping
from itertools import islice
from typing import Any, ClassVar

from ..accumulator import Accumulator
from ..errors import InputError
from ..intake.intake import View
from ..results.evaluation import Result
from ..results.long_table import Entry
from ..results.summary import Scope
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from .members import common_direction, member


def members_of(metrics: object) -> dict[str, Accumulator]:
    """Check a list or a dict of accumulators, and return an empty copy of each under its key."""
    by_key = metrics if isinstance(metrics, Mapping) else _by_own_keys(metrics)
    checks.require(by_key, "a list or a dict of one or more metrics")
    checks.require(all(isinstance(key, str) and key for key in by_key), "a dict with string keys")
    return {key: member(metric) for key, metric in by_key.items()}


def _by_own_keys(metrics: object) -> dict[str, Accumulator]:
    checks.require(not isinstance(metrics, Accumulator), "a list or a dict of metrics")
    by_key: dict[str, Accumulator] = {}
    for metric in map(member, checks.items(metrics)):
        if metric._key is None:
            raise InputError('A set inside a set needs a key. Pass a dict: {"key": inner_set}.')
        if metric._key in by_key:
            raise InputError(
                f"Two metrics are named {metric._key!r}. Give one another name=, or pass a dict."
            )
        by_key[metric._key] = metric
    return by_key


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
        """Return a live, read-only view of one member."""
        if key not in self._members:
            raise KeyError(f"{key!r} is not in this set, which has {list(self._members)}.")
        chosen = self._members[key]
        return chosen._with_intake(View(self._intake, self._first_plan(key), chosen._empty))

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def keys(self) -> KeysView[str]:
        return self._members.keys()

    @property
    def higher_is_better(self) -> bool | None:
        """Whether a higher value is a better one for every member. It is None unless they agree."""
        return common_direction(self)

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        plans = []
        for key in sorted(self):  # So that sets which were built in any order can merge.
            plans += self._members[key]._plan_detached(self._axes_of(key, axes))
        return plans

    def _first_plan(self, key: str) -> int:
        """Return where a member's plans start among ours."""
        return sum(len(self._members[name]._plans) for name in self if name < key)

    def _entries(self, outer: Entry) -> Iterator[Entry]:
        for key, metric in self._members.items():
            first_plan = outer.plan + self._first_plan(key)
            yield from metric._entries(outer._replace(plan=first_plan, path=(*outer.path, key)))

    def _axes_of(self, key: str, axes: Axes) -> Axes:
        """Return the axes of the member with this key."""
        return axes

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[object]:
        values_by_key = {}
        for key in sorted(self):
            its_results = list(islice(results, len(self._members[key]._plans)))
            if not all(result.is_skipped for result in its_results):
                values_by_key[key] = self._members[key]._arrange(
                    iter(its_results), scope, flat, True
                )
        keys = [key for key in self if key in values_by_key]
        n_values = sum(len(groups) for groups in scope.values())
        return [{key: values_by_key[key][row] for key in keys} for row in range(n_values)]
