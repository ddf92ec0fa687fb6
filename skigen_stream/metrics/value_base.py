"""What the metrics of one array of numbers share."""

from typing import Any, ClassVar, Literal

from ..description import UnstatedFlag
from ..inputs.number_readers import FiniteReader, NonfiniteReader, ValueReader
from ..inputs.reader import Reader
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from .base import Metric


def direction_setting() -> Any:
    """Declare `higher_is_better` for values that may as well be scores as losses."""
    return setting(default=UnstatedFlag(), check=checks.flag_or_unstated, alias="higher_is_better")


def stated_direction(is_gain: bool | UnstatedFlag) -> bool | None:
    """Return the value of that setting, or None if nobody has passed it."""
    return None if isinstance(is_gain, UnstatedFlag) and not is_gain else bool(is_gain)


@with_settings
class ValueMetric(Metric):
    """A number that sums up values of any shape: `update(values)`.

    higher_is_better: True for a score, False for a loss. It changes no value. Unless it is passed,
        tables call a difference "higher" or "lower", and not "better" or "worse".
    nonfinite: "omit" leaves out infinite and NaN values, and counts them in `n_nonfinite`.
    """

    _result: ClassVar[float]

    _is_gain: bool = direction_setting()
    nonfinite: Literal["raise", "omit"] = setting(
        default="raise", check=checks.one_of("raise", "omit")
    )

    @property
    def higher_is_better(self) -> bool:
        return bool(self._is_gain)

    @property
    def _direction(self) -> bool | None:
        return stated_direction(self._is_gain)

    @property
    def n_nonfinite(self) -> int:
        """How many values `nonfinite="omit"` has left out."""
        if self.nonfinite != "omit":
            return 0
        return self._intake.read(lambda state: state.channels[1].n_samples())

    def _reader(self) -> Reader:
        return self._reader_of(FiniteReader if self.nonfinite == "omit" else ValueReader)

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        (plan,) = super()._plan(axes)
        if self.nonfinite != "omit":
            return [plan]
        counter = plan._replace(
            reader=self._reader_of(NonfiniteReader), needs=(), constraints=(), evaluate=None
        )
        return [plan, counter]
