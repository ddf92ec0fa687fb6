"""pass@k: the chance that any of several attempts at a problem passes."""

from typing import ClassVar

import attrs
import numpy as np

from ..errors import InputError
from ..inputs.attempt_reader import AttemptReader
from ..inputs.formula import SampleFormula
from ..inputs.reader import Reader
from ..inputs.rows import Rows
from ..kernels.arrays import Array, Floats
from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from ..statistics.attempts import MeanOfWholeProblems, Passes
from ..statistics.items import OpenItems
from ..statistics.sums import MeanOf
from ..statistics.undo import NO_UNDO
from .base import Metric
from .items import max_items_setting


def _chance_of_a_pass(n_passed: Floats, n_tried: Array, k: int) -> Floats:
    """Return the chance that any of `k` attempts passes, drawn without replacement."""
    n_failed, all_fail = n_tried - n_passed, np.ones(len(n_passed))
    for n_drawn in range(k):
        all_fail *= np.maximum(n_failed - n_drawn, 0) / (n_tried - n_drawn)
    return 1 - all_fail


def _if_too_few(k: int) -> str:
    return f"pass@{k} needs {k} or more for every problem. Sample more, or lower k."


@attrs.frozen
class _AnyOfKPasses(SampleFormula):
    """Gives each whole problem its value."""

    k: int
    per_names_problems: bool = False  # Then rows with `per` are attempts, and stay as they are.

    def apply(self, rows: Rows) -> Rows:
        if self.per_names_problems and rows.selection.batch.has("per"):
            return rows
        n_passed, n_tried = rows.truth, rows.pred
        problem = "problems with too few attempts"
        rows.selection.refuse(n_tried < self.k, "y_true", problem, n_tried, _if_too_few(self.k))
        chances = _chance_of_a_pass(n_passed, n_tried, self.k)
        return rows.with_values(chances, chances)


@with_settings
class PassAtK(Metric):
    """The chance that any of `k` attempts passes: `update(passed)`, with a list for each problem.

    Or pass a row for each attempt, in any order or split: `update(passed, per=problems)`.
    It is the unbiased estimate from all of a problem's attempts. `mask` drops those not made.

    k: no problem may have fewer attempts than this.
    max_items: with `per=`, more problems than this are refused.

    >>> PassAtK(2).update([[1, 0, 0, 0]]).compute()
    0.5
    >>> PassAtK(2).update([1, 0, 0, 0], per=["a", "b", "a", "b"]).compute()
    0.5
    """

    _result: ClassVar[float]

    k: int = setting(check=checks.whole_number(1), kw_only=False)
    max_items: int = max_items_setting()

    needs = (MeanOf(by_output=False),)
    _limits = (0.0, 1.0)

    def _own_name(self) -> str:
        return f"pass_at_{self.k}"

    def _reader(self) -> Reader:
        return self._reader_of(AttemptReader)

    def _sample_formula(self) -> SampleFormula:
        return _AnyOfKPasses(self.k)

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        if axes.is_averaged:  # Then `per` names sets of whole problems, for `Averaged`.
            return super()._plan(axes)
        (plan,) = super()._plan(attrs.evolve(axes, by_item=True))
        open_problems = OpenItems((Passes(by_output=False),), self.max_items)
        needs = MeanOfWholeProblems(by_output=False), open_problems
        return [plan._replace(needs=needs, formula=_AnyOfKPasses(self.k, per_names_problems=True))]

    def _finished(self, summary: Summary) -> Summary:
        """Add the problems that `per` names to a copy of the sums. Its counts are of problems."""
        means = summary.statistic(MeanOf).copied(summary.schema)
        problems = summary.statistic(OpenItems, 1).items()
        used = np.flatnonzero(problems.counts)
        counts = summary.counts.copy()
        if len(used):
            (passes,) = problems.statistics
            assert isinstance(passes, Passes)
            n_tried, slots = problems.counts[used], problems.slots[used]
            self._require_enough_attempts(n_tried)
            chances = _chance_of_a_pass(passes.total[used], n_tried, self.k)
            weights = problems.weights[used] / n_tried
            means.add_fields(slots, [np.ones(len(used)), chances], weights, NO_UNDO)
            np.subtract.at(counts, slots, n_tried - 1)
        return attrs.evolve(summary, counts=counts, statistics=(means,))

    def _require_enough_attempts(self, n_tried: Array) -> None:
        if n_short := np.count_nonzero(n_tried < self.k):
            raise InputError(
                f"{n_short:,} of {len(n_tried):,} problems have too few attempts so far, one of "
                f"them only {n_tried.min()}.",
                _if_too_few(self.k),
            )

    def _evaluate(self, summary: Summary) -> Values:
        return Values(summary.statistic(MeanOf).mean)
