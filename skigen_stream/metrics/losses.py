"""Means of your own losses."""

from collections.abc import Callable
from typing import Any

from ..description import MissingFunction
from ..inputs.number_readers import LossReader, ValueReader
from ..inputs.reader import Reader
from ..kernels.arrays import ArrayLike
from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.sums import MeanOf
from .base import Metric


class _MeanOfLosses(Metric):
    needs = (MeanOf(by_output=False),)
    higher_is_better = False

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(summary.statistics[0].mean))


class Mean(_MeanOfLosses):
    """The weighted mean of values of any shape, such as a running loss: `update(values)`.

    >>> Mean().update(0.5, sample_weight=30).update(1.0, sample_weight=10).compute()
    0.625
    """

    def _reader(self) -> Reader:
        return self._reader_of(ValueReader)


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
