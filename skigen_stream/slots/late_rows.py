"""Counts the rows that come after their step has left the window, and spots a wrong step.

One step far in the future moves the window past all real rows, for good. We cannot tell it from a
gap in the stream when it comes, but only afterwards, when all the rows that follow are late.
"""

from typing import NamedTuple

import attrs
import numpy as np

from ..kernels.arrays import Ints

# A wrong step, such as the year 9999 for "unknown", may come again now and then.
_LATE_ROWS_PER_REPEAT = 100


class Runs(NamedTuple):
    """A batch's rows in the order in which they came. A run is of one step, and of one update."""

    steps: Ints
    n_rows: Ints  # It is 0 for an update that gave a step, but kept no rows.
    continues_update: bool  # Whether an earlier block of a huge update came just before.


@attrs.frozen
class Jump:
    """The latest step left all earlier ones behind. These are the rows that have come since."""

    is_first_step: bool  # Then there were no earlier ones.
    n_late: int = 0
    n_on_time: int = 0  # All are of that very step, since any other shows that it was right.


@attrs.frozen
class LateRows:
    """How many rows were late, and the jump that may be the cause."""

    count: int = 0
    jump: Jump | None = None

    def after(self, runs: Runs, latest_step: int | None, size: int) -> "LateRows":
        """Return the record after these rows, of a window that ended at `latest_step`."""
        steps, n_rows = runs.steps, runs.n_rows
        before = steps[0] if latest_step is None else latest_step
        latest = np.maximum.accumulate(np.concatenate([[before], steps]))
        is_late = _distance(steps, latest[1:]) >= size
        count = self.count + int(n_rows[is_late].sum())

        # Only the last move of the window matters, and the rows that came after it.
        jump, n_skipped = self.jump, 0
        moves = np.flatnonzero(latest[1:] > latest[:-1])
        if len(moves):
            last_move = int(moves[-1])
            distance = int(latest[-1]) - int(latest[last_move])
            jump, n_skipped = Jump(False) if distance >= size else None, last_move + 1
        elif latest_step is None:
            jump, n_skipped = Jump(is_first_step=True), 1
        elif runs.continues_update and jump is not None and not jump.n_late + jump.n_on_time:
            n_skipped = int(steps[0] == latest_step)

        steps, n_rows, is_late = steps[n_skipped:], n_rows[n_skipped:], is_late[n_skipped:]
        if jump is None or n_rows[~is_late & (steps != latest[-1])].any():
            return LateRows(count)
        n_late, n_on_time = int(n_rows[is_late].sum()), int(n_rows[~is_late].sum())
        return LateRows(count, _with_rows(jump, n_late, n_on_time))

    def joined(self, other: "LateRows", our_step: int | None, their_step: int | None) -> "LateRows":
        """Return the record of two streams, whose windows ended at these steps."""
        if their_step is None or (our_step is not None and our_step > their_step):
            jump = self.jump
        elif our_step is None or their_step > our_step:
            jump = other.jump
        elif self.jump is None or other.jump is None:
            jump = None
        else:
            is_first_step = self.jump.is_first_step and other.jump.is_first_step
            jump = attrs.evolve(self.jump, is_first_step=is_first_step)
            jump = _with_rows(jump, other.jump.n_late, other.jump.n_on_time)
        return LateRows(self.count + other.count, jump)

    def n_lost_to_jump(self, n_rows_in_window: int) -> int:
        """Return how many rows were late since a jump that looks wrong, or else 0."""
        jump = self.jump
        if jump is None or jump.n_late <= _LATE_ROWS_PER_REPEAT * jump.n_on_time:
            return 0
        # A stream's first step has nothing to be judged by but the rows that follow.
        if jump.is_first_step and jump.n_late <= n_rows_in_window:
            return 0
        return jump.n_late


def _with_rows(jump: Jump, n_late: int, n_on_time: int) -> Jump:
    return Jump(jump.is_first_step, jump.n_late + n_late, jump.n_on_time + n_on_time)


def _distance(earlier: Ints, later: Ints) -> np.typing.NDArray[np.uint64]:
    """Subtract steps, which may lie further apart than int64 can say."""
    return (later - earlier).view(np.uint64)
