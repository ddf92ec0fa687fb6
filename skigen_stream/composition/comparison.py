"""Whether one model is better than another, on the same rows."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, ClassVar

from ..accumulator import Accumulator
from ..inference.confidence import Confidence
from ..inference.paired import NO_DIFFERENCE, with_difference
from ..inputs.parts import Model
from ..intake.intake import View
from ..metrics.base import metric_of
from ..results.evaluation import Result
from ..results.long_table import Entry, Pairing
from ..results.summary import Scope
from ..results.values import under_each_key
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from .confidence_interval import (
    ConfidenceInterval,
    MaxFolds,
    in_folds,
    max_folds_setting,
    sequential_setting,
)
from .members import common_direction, member


def _names(value: object) -> tuple[str, ...]:
    names = tuple(checks.items(value))
    is_text = all(isinstance(name, str) and name for name in names)
    checks.require(is_text and len(set(names)) == len(names) > 1, "two or more distinct names")
    return tuple(map(str, names))


@with_settings
class Comparison(Accumulator):
    """`{model: Difference}`: each model against the first, by a paired, two-sided test.

    `update` takes the predictions as a dict by model. Where rows come in clusters, such as users,
    pass their ids as `units`.

    metric: what to compare the models by. Only its settings are used.
    models: their names. The first is the baseline.
    level: the interval's. It excludes 0 exactly when `p_value < 1 - level`.
    seed: picks which rows or units share a fold.
    max_folds: as for `ConfidenceInterval`.
    sequential: makes it valid however often you read it. It is tightest near this many rows.

    >>> from skigen_stream import Accuracy
    >>> comparison = Comparison(Accuracy(), ["old", "new"])
    >>> _ = comparison.update([1] * 100, {"old": [1, 1, 1, 0] * 25, "new": [1] * 90 + [0] * 10})
    >>> new = comparison.compute()["new"]
    >>> f"{new:.3f}", new.p_value < 0.05
    ('0.150 [0.047, 0.253]', True)
    """

    _result: ClassVar[dict[str, Any]]

    metric: Accumulator = setting(check=member, kw_only=False)
    models: Sequence[str] = setting(check=_names, kw_only=False)
    level: float = setting(default=0.95, check=checks.confidence_level, kw_only=False)
    seed: int = setting(default=0, check=checks.whole_number(0), kw_only=False)
    max_folds: MaxFolds = max_folds_setting()
    sequential: int | None = sequential_setting()

    _is_paired: ClassVar[bool] = True

    @property
    def higher_is_better(self) -> bool | None:
        """Whether a higher value is a better one for the metric inside."""
        return common_direction(self)

    def __getitem__(self, model: str) -> ConfidenceInterval:
        """Return a live, read-only view of one model's own values."""
        if model not in self.models:
            raise KeyError(f"{model!r} is not among the models, which are {list(self.models)}.")
        interval = ConfidenceInterval(
            self.metric, self.level, self.seed, max_folds=self.max_folds, sequential=self.sequential
        )
        first_plan = self.models.index(model) * len(interval._plans)
        return interval._with_intake(View(self._intake, first_plan, interval._empty))

    def __iter__(self) -> Iterator[str]:
        return iter(self.models)

    @property
    def _key(self) -> str | None:
        return self.metric._key

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        plans: list[MetricPlan] = []
        confidence = Confidence(self.level, self.sequential)
        for name in self.models:
            model_axes = axes.within(Model(name, frozenset(self.models)))
            distance_to_baseline = len(plans)  # It is 0 for the baseline, which has no difference.
            for plan in in_folds(
                self.metric, model_axes, self.seed, self.max_folds, self.sequential
            ):
                evaluate = None
                if distance_to_baseline and plan.evaluate is not None:
                    evaluate = partial(
                        with_difference, metric_of(plan), confidence, self._is_paired
                    )
                compared = plan._replace(
                    evaluate=evaluate,
                    without_rows=partial(under_each_key, plan.without_rows, NO_DIFFERENCE),
                    baseline=distance_to_baseline,
                    is_paired=self._is_paired,
                )
                plans.append(compared)
        return plans

    def _entries(self, outer: Entry) -> Iterator[Entry]:
        for position, model in enumerate(self.models[1:], start=1):
            first_plan = outer.plan + position * len(self.metric._plans)
            pairing = Pairing(model, self.models[0], self.level)
            yield from self.metric._entries(Entry(first_plan, outer.path, pairing))

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[object]:
        n_plans = len(self.metric._plans)
        _, *by_candidate = [list(islice(results, n_plans)) for _ in self.models]
        columns = [self.metric._arrange(iter(each), scope, flat, named) for each in by_candidate]
        return [dict(zip(self.models[1:], row, strict=True)) for row in zip(*columns, strict=True)]


class UnpairedComparison(Comparison):
    """Two states of independent rows side by side, as `compare(..., paired=False)` reads them."""

    _is_paired = False
