"""The step between a reader and the statistics, which belongs to the metric."""

from typing import ClassVar

import attrs
import numpy as np

from ..errors import Remedy
from ..kernels.arrays import Floats
from .constraints import MAX_MAGNITUDE
from .rows import Rows


@attrs.frozen
class SampleFormula:
    """Reduces each checked sample to the few numbers that a metric sums, such as its loss.

    Metrics with equal readers and equal formulas share their statistics.
    """

    is_thread_safe: ClassVar[bool] = True
    # The members of `ClassScores` that it uses, if a GPU can work them out and send those alone.
    class_score_fields: ClassVar[frozenset[str] | None] = None

    def apply(self, rows: Rows) -> Rows:
        """Return the rows with those numbers as their `truth` and `pred`."""
        raise NotImplementedError


class UserFormula(SampleFormula):
    """One that calls a user's function, while the batch can still be refused.

    It equals only itself. Sharing must not depend on the function, which saved state lacks.
    """

    is_thread_safe = False

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def check_results(self, rows: Rows, results: Floats, called: str) -> None:
        """Refuse the batch unless the function's results can be summed."""
        is_bad = ~(np.abs(results) <= MAX_MAGNITUDE)
        rows.selection.refuse(is_bad, called, "NaN or huge values", results, Remedy.MEND_OR_MASK)
