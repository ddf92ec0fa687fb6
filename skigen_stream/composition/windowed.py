"""A metric over the latest steps, or the latest days or hours."""

import datetime as dt
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from ..inputs.durations import BadDurationError, duration_text, microseconds_in
from ..results.evaluation import evaluate_all, warn_of
from ..results.summary import ALL
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from ..state.state import State
from .members import Wrapper


def _duration(value: object) -> str:
    try:
        return duration_text(microseconds_in(value))
    except BadDurationError as wanted:
        checks.refuse(str(wanted))


def _count_or_duration(value: object) -> int | str:
    if not isinstance(value, int | float):
        return _duration(value)
    return int(checks.whole_number(1)(value))


@with_settings
class Windowed(Wrapper):
    """The value over the latest steps or the latest span of time, from `update(..., step=)`.

    `step` is one for the batch, or one for each row. It is a whole number, or with `every` a
    timestamp. Without it, updates are steps 0, 1, 2... Steps without rows count towards `size`,
    and merges align by step.

    size: how many steps the window holds; or a duration, such as "7d" or a timedelta, which is a
        whole multiple of `every`.
    every: how long a step lasts, such as "1d", "1h" or "15min". Steps start at its multiples from
        1970, in UTC if the times have a zone.

    >>> from skigen_stream import Mean
    >>> Windowed(Mean(), 2).update([9, 1, 2], step=[1, 2, 3]).compute()
    1.5
    >>> days = ["2026-03-01", "2026-03-08T09:30", "2026-03-09T23:59"]
    >>> Windowed(Mean(), "7d", every="1d").update([9, 1, 2], step=days).compute()
    1.5
    """

    size: int | str | dt.timedelta | np.timedelta64 = setting(
        check=_count_or_duration, kw_only=False
    )
    every: str | dt.timedelta | np.timedelta64 | None = setting(
        default=None, check=checks.allowing(_duration, None), kw_only=False
    )

    _is_by_step = True

    @property
    def n_late(self) -> int:
        """How many rows came after their step had left the window, and so were left out.

        Unlike the values, it depends on the order in which rows come. Merging adds the counts.
        """
        return self._intake.read(State.n_late)

    def by_step(self) -> dict[Any, Any]:
        """Return `{step: value}` for the steps with rows. A step of time is its first instant."""
        results = self._intake.read(partial(evaluate_all, by_step=True))
        steps = sorted({step for result in results for step in result.sites})
        values = self._arrange(iter(results), {step: [ALL] for step in steps}, False, False)
        warn_of(results)
        return dict(zip(steps, values, strict=True))

    def _check_settings(self) -> None:
        if self.every is None:
            if not isinstance(self.size, int):
                raise InputError(
                    f"The window's size is the duration {self.size}, so it needs every: how long "
                    "a step lasts, such as 1d or 1h. The window moves on by whole steps."
                )
            return
        every = microseconds_in(self.every)
        if isinstance(self.size, int):  # Then 7 and "7d" are one setting, and merge.
            object.__setattr__(self, "size", duration_text(self.size * every))
        if microseconds_in(checks.checked("size", self.size, _duration)) % every:
            raise InputError(
                f"The window's size, {self.size}, is not a whole multiple of every, {self.every}. "
                "It moves on by whole steps, so choose a step that divides it."
            )

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        if self.every is None:
            return self._plan_with(axes, window=self.size)
        every = microseconds_in(self.every)
        return self._plan_with(axes, window=microseconds_in(self.size) // every, every=every)
