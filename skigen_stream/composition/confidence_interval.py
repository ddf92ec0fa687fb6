"""A confidence interval for any smooth metric."""

import math
from functools import partial

from ..errors import InputError
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.placement import Placement
from ..values import Interval
from .jackknife import with_interval
from .members import Wrapper


@with_settings
class ConfidenceInterval(Wrapper):
    """`Interval(estimate, low, high)` for each value, by a jackknife over 64 folds of the rows.

    Where rows come in clusters, such as users, pass their ids: `update(..., units=ids)`.

    >>> from skigen_stream import Accuracy
    >>> accuracy = ConfidenceInterval(Accuracy()).update([1] * 400, [1, 1, 1, 0] * 100).compute()
    >>> accuracy.estimate, 0.68 < accuracy.low < 0.72, 0.78 < accuracy.high < 0.82
    (0.75, True, True)
    """

    level: float = setting(default=0.95, check=checks.confidence_level, kw_only=False)
    seed: int = setting(default=0, check=checks.whole_number(0), kw_only=False)

    def _place(self, axes: Axes) -> list[Placement]:
        placements = self._place_with(axes, seed=self.seed)
        for own in placements:
            if not own.metric._has_interval:
                raise InputError(
                    f"The jackknife gives no valid interval for {type(own.metric).__name__}. "
                    "Put it in a MetricSet beside the ConfidenceInterval."
                )
        return [
            own._replace(
                evaluate=partial(with_interval, own.metric, self.level),
                without_rows=partial(Interval, math.nan, math.nan, math.nan),
            )
            for own in placements
        ]
