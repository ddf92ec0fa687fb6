"""Spearman's and Kendall's correlations, from the joint histogram."""

from itertools import pairwise

import numpy as np

from ...errors import ApproximationWarning
from ...kernels.arrays import Floats
from ...kernels.runs import totals_by
from ...results.summary import Summary
from ...results.values import Note, Values
from ...saving.settings import setting, with_settings
from ...statistics.base import Statistic
from ...statistics.histogram import MaxBins
from ...statistics.joint_histogram import JointHistogram
from ...statistics.pair_grid import Grid
from ...statistics.pairs import Pairs
from ..base import LOOSE_BOUND, Bounded, any_in_slot, loose_note
from ..ranking.base import check_max_bins
from .base import RegressionMetric
from .binned_ranks import Estimate, kendall_of_bins, spearman_of_bins
from .ranks import has_rounded_integers, kendall, spearman

_ROUNDING = 1e-12  # By how much the bounds are widened.
# Cells are ranked together, as many as fit the cache and keep their running sums small.
_PAIRS_AT_ONCE, _CELLS_AT_ONCE = 2**16, 2**10

_ROUNDED = "may rest on false ties: integers beyond 2**53 are rounded, and these are close together"
_SUBTRACT_OFFSET = "Subtract a common offset from them, while they are still integers."


@with_settings
class RankCorrelation(RegressionMetric, Bounded):
    """A correlation that depends only on the order of the truth and that of the prediction.

    max_bins: results are exact up to this many distinct pairs (262,144). None keeps them all.
    """

    max_bins: MaxBins = setting(default="auto", check=check_max_bins)

    _limits = (-1.0, 1.0)
    _scale = "fisher"
    _undefined_when = "both the truth and the prediction must vary"

    @property
    def higher_is_better(self) -> bool | None:
        return True

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (JointHistogram(self.max_bins),)

    def _of_pairs(self, pairs: Pairs, n_cells: int) -> Floats:
        """Return the exact value of each cell."""
        raise NotImplementedError

    def _of_bins(self, grid: Grid, sample: Pairs) -> Estimate:
        """Return the estimate for a cell that has had too many pairs to keep."""
        raise NotImplementedError

    def _evaluate(self, summary: Summary) -> Values:
        histogram = summary.statistic(JointHistogram)
        pairs, grids = histogram.table()
        n_cells = histogram.n_cells
        whole_cells = pairs.take(~np.isin(pairs.cells, list(grids))) if grids else pairs
        exact = self._exact_values(whole_cells, n_cells)
        # A row for each field of `Estimate`.
        by_cell = np.array([exact, exact, exact, np.zeros(n_cells)])
        for cell, grid in grids.items():
            by_cell[:, cell] = self._of_bins(grid, pairs.of_cell(cell))
        is_rounded = has_rounded_integers(pairs, n_cells)
        _, lows, highs, _ = by_cell
        lows[is_rounded], highs[is_rounded] = self._limits

        by_output = by_cell.reshape(len(by_cell), -1, summary.schema.width)
        value, low, high, doubt = self._over_outputs(by_output, summary)
        padded = np.maximum(low - _ROUNDING, -1.0), np.minimum(high + _ROUNDING, 1.0)
        slot_is_rounded = any_in_slot(is_rounded.reshape(-1, summary.schema.width))
        notes = [
            loose_note(doubt > LOOSE_BOUND),
            Note(slot_is_rounded, _ROUNDED, ApproximationWarning, (_SUBTRACT_OFFSET,)),
        ]
        names = self._value_names(summary.schema)
        return self._noting_undefined(Values(value, names, notes=notes, bounds=lambda: padded))

    def _exact_values(self, pairs: Pairs, n_cells: int) -> Floats:
        """Return the value of each cell, and NaN for those without pairs."""
        # Each cell's weights are brought near a total of 1, by a power of two, which is exact.
        _, exponents = np.frexp(totals_by(pairs.cells, pairs.weights, n_cells))
        pairs = pairs._replace(weights=np.ldexp(pairs.weights, -exponents[pairs.cells]))
        values, starts = np.full(n_cells, np.nan), pairs.starts(n_cells)
        firsts = {*pairs.cells[::_PAIRS_AT_ONCE].tolist(), *range(0, n_cells, _CELLS_AT_ONCE)}
        for first, end in pairwise([*sorted(firsts), n_cells]):
            block = pairs.take(slice(starts[first], starts[end]))
            if len(block.x):
                block = block._replace(cells=block.cells - first)
                values[first:end] = self._of_pairs(block, end - first)
        return values


class SpearmanCorrelation(RankCorrelation):
    """The linear correlation of the ranks of truth and prediction. Ties share their mean rank.

    >>> SpearmanCorrelation().update([1, 2, 3, 4], [10, 30, 20, 9000]).compute()
    0.8
    """

    def _of_pairs(self, pairs: Pairs, n_cells: int) -> Floats:
        return spearman(pairs, n_cells)

    def _of_bins(self, grid: Grid, sample: Pairs) -> Estimate:
        return spearman_of_bins(grid, sample)


class KendallTau(RankCorrelation):
    """Kendall's tau-b: how much more often two rows are in the same order than in opposite ones.

    >>> KendallTau().update([1, 2, 3, 4, 5], [10, 30, 20, 40, 9000]).compute()
    0.8
    """

    def _of_pairs(self, pairs: Pairs, n_cells: int) -> Floats:
        return kendall(pairs, n_cells)

    def _of_bins(self, grid: Grid, sample: Pairs) -> Estimate:
        return kendall_of_bins(grid, sample)
