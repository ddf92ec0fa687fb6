"""The mean of a metric's value for each image, user or series."""

from typing import Any, Literal

import attrs
import numpy as np

from ..errors import InputError, warn
from ..inputs.constraints import ArgumentConstraint
from ..inputs.formula import SampleFormula
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..kernels.arrays import Floats
from ..metrics.base import Metric, Scale, bounds_of, metric_of
from ..metrics.items import ItemMetric, max_items_setting
from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan, Unsaved
from ..statistics.base import Statistic
from ..statistics.items import Items, OpenItems
from .members import Container

# With this many items of one row each, `per` is likely an id of rows, and not of items.
_ENOUGH_TO_TELL = 20


@with_settings
class Averaged(Container):
    """The mean of a metric's value for each item. Items whose value is NaN are left out.

    Each index of the first axis is a whole item, such as an image. Or pass each row's item as
    `update(..., per=ids)`: its rows may then come in any order, batch or worker.

    weight: "equal", or "rows" to weigh items by the total weight of their rows.
    max_items: with `per=`, more items than this are refused.

    >>> from skigen_stream import RocAuc
    >>> users = ["a", "a", "b", "b"]
    >>> Averaged(RocAuc()).update([0, 1, 0, 1], [0.1, 0.2, 0.9, 0.9], per=users).compute()
    0.75
    """

    weight: Literal["equal", "rows"] = setting(
        default="equal", check=checks.one_of("equal", "rows"), kw_only=False
    )
    max_items: int = max_items_setting()

    def bounds(self) -> tuple[Any, Any]:
        """For one bounded metric, return `(low, high)`, between which the exact mean lies."""
        if sum(plan.evaluate is not None for plan in self._plans) > 1:
            raise InputError("bounds() is for one metric. Put each in an Averaged of its own.")
        return bounds_of(self)

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        inner_plans = self.metric._plan_detached(Axes(is_averaged=True))
        if any(plan.axes.has_slots for plan in inner_plans):
            raise InputError(
                "Averaged takes a plain metric or a set of them. Grouped, Windowed, "
                "ConfidenceInterval and Comparison go around it, and a metric that is a mean "
                "over items already needs none."
            )
        plans = []
        for plan in self.metric._plan_detached(attrs.evolve(axes, is_averaged=True)):
            plan = plan._replace(axes=attrs.evolve(plan.axes, is_averaged=False))
            if plan.evaluate is None:  # It only counts rows.
                plans.append(plan)
            else:
                metric = metric_of(plan)
                mean = _MeanOverItems(
                    metric, self.weight, name=metric.name, max_items=self.max_items
                )
                plans += mean._plan_detached(plan.axes)
        return plans


@with_settings
class _MeanOverItems(ItemMetric):
    """Stands in for one metric inside an `Averaged`."""

    metric: Metric = setting(check=lambda metric: metric, kw_only=False)
    weight: str = setting(check=checks.text, kw_only=False)

    def _check_settings(self) -> None:
        inner = self.metric
        if not inner._is_number:
            raise InputError(
                f"{type(inner).__name__} is not a number, so it has no mean. Leave it out."
            )
        picks_unfixed_classes = getattr(inner, "average_over", None) and not getattr(
            inner, "labels", None
        )
        if inner._has_many_values and picks_unfixed_classes:
            raise InputError("Inside Averaged, average=None with average_over needs labels too.")

    @property
    def higher_is_better(self) -> bool | None:
        return self.metric.higher_is_better

    @property
    def _direction(self) -> bool | None:
        return self.metric._direction

    @property
    def _limits(self) -> tuple[float, float]:  # type: ignore[override]
        return self.metric._range

    @property
    def _is_share(self) -> bool:
        return self.metric._is_share

    @property
    def _scale(self) -> Scale:  # type: ignore[override]
        return self.metric._scale

    @property
    def _has_heavy_tails(self) -> bool:  # type: ignore[override]
        return self.metric._has_heavy_tails

    @property
    def _item_needs(self) -> tuple[Statistic, ...]:
        return self.metric.needs

    @property
    def _has_many_values(self) -> bool:
        return self.metric._has_many_values

    def _value_names(self, schema: Schema) -> list[Any] | None:
        return self.metric._value_names(schema)

    def _reader(self) -> Reader:
        return self.metric._reader()

    def _check_schema(self, schema: Schema) -> None:
        self.metric._check_schema(schema)

    def _constraints(self) -> tuple[ArgumentConstraint, ...]:
        return self.metric._constraints()

    def _sample_formula(self) -> SampleFormula | None:
        return self.metric._sample_formula()

    def _unsaved(self) -> Unsaved:
        return self.metric._unsaved()

    def _finished(self, summary: Summary) -> Summary:
        sizes = summary.statistic(OpenItems, 1).items().counts
        if sizes.sum() >= _ENOUGH_TO_TELL and sizes.max() == 1:
            warn(
                "Every item has one row, so each is scored alone: RMSE becomes MAE, for instance. "
                "Name as the item what several rows share, such as a user, or average no items."
            )
        return super()._finished(summary)

    def _of_items(self, items: Summary) -> Values:
        return self.metric._evaluate(items)

    def _item_weights(self, items: Items) -> Floats:
        return items.weights if self.weight == "rows" else np.ones(len(items.weights))
