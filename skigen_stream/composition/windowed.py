"""A metric over the latest steps."""

from functools import partial
from typing import Any

from ..results.evaluation import evaluate_all, warn_of
from ..results.summary import ALL
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from .members import Wrapper


@with_settings
class Windowed(Wrapper):
    """The value over the steps `(latest - size, latest]`, from `update(..., step=i)`.

    `step` is a whole number, or one for each row. Without it, updates are steps 0, 1, 2...
    Steps without rows count towards `size`, and merges align by step.

    size: how many steps the window holds.

    >>> from skigen_stream import MeanAbsoluteError
    >>> Windowed(MeanAbsoluteError(), 2).update([0, 0, 0], [9, 1, 2], step=[1, 2, 3]).compute()
    1.5
    """

    size: int = setting(check=checks.whole_number(1), kw_only=False)

    _is_by_step = True

    def by_step(self) -> dict[int, Any]:
        """Return `{step: value}` for each step of the window that has rows."""
        results = self._intake.read(partial(evaluate_all, by_step=True))
        steps = sorted({step for result in results for step in result.sites})
        values = self._arrange(iter(results), {step: [ALL] for step in steps}, False, False)
        warn_of(results)
        return dict(zip(steps, values, strict=True))

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        return self._plan_with(axes, window=self.size)
