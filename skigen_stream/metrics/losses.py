"""Means of your own losses."""

from collections.abc import Callable
from typing import Any, Literal

from ..description import MissingFunction
from ..inputs.number_readers import FiniteReader, LossReader, NonfiniteReader, ValueReader
from ..inputs.ranges import Domain
from ..inputs.reader import Reader
from ..kernels.arrays import ArrayLike
from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.placement import Placement
from ..statistics.sums import MeanOf
from .base import Metric


def _range(value: Any) -> tuple[float, ...]:
    ends = tuple(map(checks.number(), checks.items(value)))
    checks.require(len(ends) == 2 and ends[0] < ends[1], "a pair, (lowest, highest)")
    return ends


@with_settings
class _MeanOfLosses(Metric):
    """higher_is_better: True for a reward or a score. It changes no value.

    value_range: `(lowest, highest)`, such as `(0, 1)` for pass or fail. Values outside it are
        refused, and intervals stay inside it.
    """

    _is_gain: bool = setting(default=False, check=checks.flag, alias="higher_is_better")
    value_range: tuple[float, float] | None = setting(
        default=None, check=checks.allowing(_range, None)
    )

    needs = (MeanOf(by_output=False),)

    @property
    def higher_is_better(self) -> bool:
        return self._is_gain

    @property
    def _limits(self) -> tuple[float, float]:  # type: ignore[override]
        return self.value_range or Metric._limits

    @property
    def _is_share(self) -> bool:
        return self.value_range is not None

    def _domains(self) -> tuple[Domain, ...]:
        if self.value_range is None:
            return ()
        (lowest, highest), remedy = self.value_range, ("Mend them, or widen value_range.",)
        return (Domain("y_true", lowest, f"values outside {self.value_range}", remedy, highest),)

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(summary.statistics[0].mean))


@with_settings
class Mean(_MeanOfLosses):
    """The weighted mean of values of any shape, such as a running loss: `update(values)`.

    nonfinite: "omit" leaves out infinite and NaN values, and counts them in `n_nonfinite`.

    >>> Mean().update(0.5, sample_weight=30).update(1.0, sample_weight=10).compute()
    0.625
    """

    nonfinite: Literal["raise", "omit"] = setting(
        default="raise", check=checks.one_of("raise", "omit")
    )

    @property
    def n_nonfinite(self) -> int:
        """How many values `nonfinite="omit"` has left out."""
        return self._intake.read(lambda state: sum(own.n_samples() for own in state.channels[1:]))

    def _reader(self) -> Reader:
        return self._reader_of(FiniteReader if self.nonfinite == "omit" else ValueReader)

    def _place(self, axes: Axes) -> list[Placement]:
        (own,) = super()._place(axes)
        counter = own._replace(
            reader=self._reader_of(NonfiniteReader), needs=(), domains=(), evaluate=None
        )
        return [own, counter] if self.nonfinite == "omit" else [own]


def _function(value: Any) -> Any:
    checks.require(callable(value) or isinstance(value, MissingFunction), "a function")
    return value


@with_settings
class MeanLoss(_MeanOfLosses):
    """The weighted mean of `fn(y_true, y_pred)`, which gives a loss for each sample.

    `fn` is given NumPy arrays of the kept samples. Numbers are float64, but for an integer truth
    beside class scores. Saved state holds only the function's name, so a loaded MeanLoss computes
    and merges but cannot update.

    >>> MeanLoss(lambda y, p: abs(y - p) ** 3).update([0, 0], [1, 2]).compute()
    4.5
    """

    fn: Callable[[Any, Any], ArrayLike] = setting(check=_function, kw_only=False)

    def _reader(self) -> Reader:
        return self._reader_of(LossReader, fn=self.fn if callable(self.fn) else None)

    def _unsaved(self) -> tuple[type | None, Any]:
        return super()._unsaved()[0], self.fn
