"""A confidence interval for any smooth metric."""

import math
from functools import partial
from typing import Any, Literal, TypeAlias

import attrs

from ..accumulator import Accumulator
from ..errors import InputError, Remedy
from ..inference.confidence import Confidence
from ..inference.intervals import with_interval
from ..metrics.base import metric_of
from ..results.evaluation import evaluate_all
from ..results.values import Values, under_each_key
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from ..statistics.units import UnitFingerprint
from ..values import Interval
from .members import Wrapper

MaxFolds: TypeAlias = int | Literal["auto"]


def max_folds_setting() -> Any:
    check = checks.allowing(checks.whole_number(2, 2**16), "auto")
    return setting(default="auto", check=check, may_differ=True)


def sequential_setting() -> Any:
    return setting(default=None, check=checks.allowing(_planned_rows, None))


def _planned_rows(value: object) -> int:
    checks.require(not isinstance(value, bool), "the number of rows that you plan to have")
    n_rows: int = checks.whole_number(1)(value)
    return n_rows


def in_folds(
    metric: Accumulator, axes: Axes, seed: int, max_folds: MaxFolds, sequential: int | None
) -> list[MetricPlan]:
    """Return the metric's plans with a slot for each fold of the jackknife."""
    if axes.has_folds:
        raise InputError(
            "One ConfidenceInterval or Comparison is inside another. Use one: a Comparison has "
            "intervals of its own, and comparison[model] gives each model's."
        )
    limit = None if max_folds == "auto" else max_folds
    plans = metric._plan_detached(attrs.evolve(axes, seed=seed, max_folds=limit))
    for plan in plans:
        if sequential is not None and plan.axes.window is not None:
            raise InputError(
                "sequential needs rows that keep growing in number, and a window's do not. "
                "Leave out sequential, or Windowed."
            )
        if not plan.metric._has_interval:
            raise InputError(
                f"The jackknife gives no valid interval for {type(plan.metric).__name__}.",
                Remedy.NO_INTERVAL,
            )
    return [plan._replace(needs=(*plan.needs, UnitFingerprint())) for plan in plans]


@with_settings
class ConfidenceInterval(Wrapper):
    """`Interval(estimate, low, high)` for each value, by a jackknife over folds of the rows.

    Where rows come in clusters, such as users, pass their ids: `update(..., units=ids)`.

    level: the share of such intervals that should hold the true value.
    seed: picks which rows or units share a fold.
    max_folds: "auto" is 1,024, or 64 where those would be large. State grows with their number.
    sequential: makes it valid however often you read it. It is tightest near this many rows.

    >>> from skigen_stream import Accuracy
    >>> accuracy = ConfidenceInterval(Accuracy()).update([1] * 400, [1, 1, 1, 0] * 100).compute()
    >>> f"{accuracy:.3f}"
    '0.750 [0.705, 0.790]'
    """

    level: float = setting(default=0.95, check=checks.confidence_level, kw_only=False)
    seed: int = setting(default=0, check=checks.whole_number(0), kw_only=False)
    max_folds: MaxFolds = max_folds_setting()
    sequential: int | None = sequential_setting()

    def standard_error(self) -> Any:
        """Return the jackknife's, on the metric's own scale, for each interval of `compute`."""
        results = self._intake.read(evaluate_all)
        for result in results:
            no_error = partial(under_each_key, result.plan.without_rows, math.nan)
            result.plan = result.plan._replace(without_rows=no_error)
            values = result.values
            if values is not None and values.standard_error is not None:
                result.values = Values(
                    values.standard_error, values.names, values.present, values.notes
                )
        return self._value_of(results, flat=False)

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        no_interval = Interval(math.nan, math.nan, math.nan)
        plans, confidence = [], Confidence(self.level, self.sequential)
        for plan in in_folds(self.metric, axes, self.seed, self.max_folds, self.sequential):
            evaluate = None
            if plan.evaluate is not None:
                evaluate = partial(with_interval, metric_of(plan), confidence)
            without_rows = partial(under_each_key, plan.without_rows, no_interval)
            plans.append(plan._replace(evaluate=evaluate, without_rows=without_rows))
        return plans
