"""Means of numbers that you already have, or that your own function gives."""

from collections.abc import Callable
from typing import Any, ClassVar

import attrs
import numpy as np

from ..errors import InputError
from ..inputs.constraints import ArgumentConstraint, Constraint
from ..inputs.containers import to_column
from ..inputs.form import squeezed
from ..inputs.formula import SampleFormula, UserFormula
from ..inputs.number_readers import (
    LossReader,
    PassReader,
    ValueReader,
)
from ..inputs.reader import Reader
from ..inputs.rows import Rows
from ..kernels.arrays import ArrayLike, Floats
from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.functions import recorded, unwrapped
from ..saving.settings import setting, with_settings
from ..state.plan import Unsaved
from ..statistics.sums import MeanOf, target
from .attempts import PassAtK as PassAtK  # It was released under this path.
from .base import Metric
from .regression.base import RegressionMetric
from .value_base import ValueMetric, direction_setting, stated_direction


def _range(value: object) -> tuple[float, ...]:
    ends = tuple(map(checks.number(), checks.items(value)))
    checks.require(len(ends) == 2 and ends[0] < ends[1], "a pair, (lowest, highest)")
    return ends


@with_settings
class _MeanOfLosses(Metric):
    """higher_is_better: True for a reward or a score. It changes no value.

    value_range: `(lowest, highest)`, such as `(0, 1)` for pass or fail. Values outside it are
        refused, and intervals stay inside it.
    """

    _result: ClassVar[float]

    _is_gain: bool = setting(default=False, check=checks.flag, alias="higher_is_better")
    value_range: tuple[float, float] | None = setting(
        default=None, check=checks.allowing(_range, None)
    )

    needs = (MeanOf(by_output=False),)

    @property
    def higher_is_better(self) -> bool:
        return bool(self._is_gain)

    @property
    def _limits(self) -> tuple[float, float]:  # type: ignore[override]
        return self.value_range or Metric._limits

    @property
    def _is_share(self) -> bool:
        return self.value_range is not None

    @property
    def _in_value_range(self) -> Constraint | None:
        if self.value_range is None:
            return None
        problem = f"values outside {self.value_range}"
        return Constraint(problem, ("Mend them, or widen value_range.",), *self.value_range)

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(summary.statistic(MeanOf).mean))


@with_settings
class Mean(ValueMetric, _MeanOfLosses):
    """The weighted mean of values of any shape, such as a running loss: `update(values)`.

    >>> Mean().update(0.5, sample_weight=30).update(1.0, sample_weight=10).compute()
    0.625
    """

    def _constraints(self) -> tuple[ArgumentConstraint, ...]:
        constraint = self._in_value_range
        return () if constraint is None else (ArgumentConstraint("y_true", constraint),)


class PassRate(Metric):
    """The share of samples that passed: `update(passed)`, with bools, or 0 and 1.

    >>> PassRate().update([True, True, False, True]).compute()
    0.75
    """

    _result: ClassVar[float]

    needs = _MeanOfLosses.needs
    _limits = (0.0, 1.0)

    def _reader(self) -> Reader:
        return self._reader_of(PassReader)

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(summary.statistic(MeanOf).mean))


@attrs.frozen(eq=False)
class _UserLoss(UserFormula):
    """Calls a loss function on the kept samples."""

    fn: Callable[[Any, Any], ArrayLike] | None  # None in a metric that was loaded without it.
    in_range: Constraint | None

    def apply(self, rows: Rows) -> Rows:
        if self.fn is None:
            raise InputError(
                "This MeanLoss was loaded without its function. Merge it into a MeanLoss(fn)."
            )
        called, n_samples = "The result of fn", len(rows.truth)
        result = to_column(self.fn(rows.truth, rows.pred), called)
        if squeezed(result.shape) != (n_samples,) or result.names is not None:
            raise InputError(
                f"fn returned shape {result.shape} for {n_samples} samples. "
                "It must return one number for each sample, not their mean."
            )
        losses = np.ascontiguousarray(result.filled().reshape(-1), np.float64)
        self.check_results(rows, losses, called)
        if self.in_range is not None:
            is_outside = ~self.in_range.is_in_range(losses)
            rows.selection.refuse(
                is_outside, called, self.in_range.problem, losses, *self.in_range.remedy
            )
        return rows.with_values(losses, losses)


@with_settings
class MeanLoss(_MeanOfLosses):
    """The weighted mean of `fn(y_true, y_pred)`, which gives a loss for each sample.

    Saved state holds only the function's name, so a loaded MeanLoss computes and merges but
    cannot update.

    fn: is given NumPy arrays of the kept samples. Numbers are float64, but for an integer truth
        beside class scores.

    >>> MeanLoss(lambda y, p: abs(y - p) ** 3).update([0, 0], [1, 2]).compute()
    4.5
    """

    _fn: Callable[[Any, Any], ArrayLike] = setting(check=recorded, kw_only=False, alias="fn")

    @property
    def fn(self) -> Callable[[Any, Any], ArrayLike]:
        return unwrapped(self._fn)

    def _reader(self) -> Reader:
        return self._reader_of(LossReader)

    def _sample_formula(self) -> SampleFormula:
        return _UserLoss(self.fn if callable(self.fn) else None, self._in_value_range)

    def _unsaved(self) -> Unsaved:
        return super()._unsaved()[0], self._fn


class PerplexityOfLosses(Metric):
    """`exp` of the mean of losses in nats: `update(losses, sample_weight=tokens)`.

    >>> round(PerplexityOfLosses().update(np.log([2, 16]), sample_weight=[2, 1]).compute(), 9)
    4.0
    """

    _result: ClassVar[float]

    needs = _MeanOfLosses.needs
    higher_is_better = False
    _limits = (0.0, np.inf)
    _scale = "log"
    _is_exponential = True

    def _reader(self) -> Reader:
        return self._reader_of(ValueReader)

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(np.exp(summary.statistic(MeanOf).mean)))


@with_settings
class RatioOfSums(RegressionMetric):
    """`update(numerators, denominators)`: bits per byte, or errors per word.

    higher_is_better: as for `Mean`.

    >>> RatioOfSums().update([1, 2], [10, 2]).compute()
    0.25
    """

    _is_gain: bool = direction_setting()

    needs = (MeanOf(target), MeanOf())
    _has_truth = False
    _undefined_when = "the denominators sum to 0"

    @property
    def higher_is_better(self) -> bool:
        return bool(self._is_gain)

    @property
    def _direction(self) -> bool | None:
        return stated_direction(self._is_gain)

    def formula(self, numerators: MeanOf, denominators: MeanOf) -> Floats:
        return np.where(denominators.total != 0, numerators.total / denominators.total, np.nan)
