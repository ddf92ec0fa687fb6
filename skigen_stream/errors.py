"""The exceptions and warnings of the library."""

import sys
import warnings
from typing import Any


class InputError(ValueError):
    """A batch or a setting was refused. The accumulator is as it was."""


class MergeError(ValueError):
    """Two accumulators cannot be merged. Both are as they were."""


class StateError(ValueError):
    """Saved state is damaged, foreign, or from a newer release."""


class UndefinedMetricWarning(UserWarning):
    """The rows seen do not define the value."""


class ApproximationWarning(UserWarning):
    """The value comes from bins that are too coarse to pin it down."""


class BadValueError(InputError):
    """One value was refused. The parts stay apart so that a file reader can name its column."""

    def __init__(
        self, argument: str, problem: str, value: Any, row: int, column: int | None, remedy: str
    ) -> None:
        super().__init__(argument, problem, value, row, column, remedy)
        self.argument, self.problem, self.value = argument, problem, value
        self.row, self.column, self.remedy = row, column, remedy

    def __str__(self) -> str:
        place = f"row {self.row}" + ("" if self.column is None else f", column {self.column}")
        return f"{self.argument} has {self.problem} ({self.value!r:.80} at {place}). {self.remedy}"


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Warn from the line of the user's code that called into the library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("skigen_stream."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
