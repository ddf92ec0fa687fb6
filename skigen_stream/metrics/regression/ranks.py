"""Ranks and concordance of weighted pairs, within each of many cells at once.

Pairs are distinct, and in the order of cell, x and y. A weight counts as that many rows.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Bools, Floats, Ints
from ...kernels.ordering import order_by_cell_and_score
from ...kernels.runs import reduce_runs, run_starts, totals_by
from ...kernels.sums import two_sum
from ...kernels.value_pairs import earlier_weight_above
from ...statistics.pairs import Pairs
from ..base import LOOSE_BOUND


class Concordance(NamedTuple):
    """For each cell, weights of two rows taken together, which count as the product of theirs."""

    net: Floats  # Of the concordant less the discordant.
    apart_in_x: Floats  # Of those that are not tied in x.
    apart_in_y: Floats


def spearman(pairs: Pairs, n_cells: int) -> Floats:
    """Return each cell's correlation of ranks."""
    cells, x, y, weights = pairs
    by_y = order_by_cell_and_score(cells, y, n_cells)
    x_ranks = centred_ranks(cells, x, weights)[by_y]
    weights = weights[by_y]
    y_ranks = centred_ranks(cells, y[by_y], weights)
    products = x_ranks * y_ranks, x_ranks**2, y_ranks**2
    return correlation(*(_sums(cells, weights * product, n_cells) for product in products))


def kendall(pairs: Pairs, n_cells: int) -> Floats:
    """Return each cell's tau-b."""
    return correlation(*concordance(pairs, n_cells))


def correlation(joint: Floats, of_x: Floats, of_y: Floats) -> Floats:
    """Return `joint` over the geometric mean of the others, and NaN where one of those is 0."""
    ratio = np.clip(joint / np.sqrt(of_x * of_y), -1.0, 1.0)
    return np.where((of_x > 0) & (of_y > 0), ratio, np.nan)


def centred_ranks(cells: Ints, values: Floats, weights: Floats) -> Floats:
    """Return each value's average rank less its cell's mean rank. The values ascend in a cell."""
    ties = run_starts(cells, values)
    tied, starts = np.add.reduceat(weights, ties[:-1]), run_starts(cells[ties[:-1]])
    below = _weight_before(tied, starts)
    above = _weight_before(tied[::-1], len(tied) - starts[::-1])[::-1]
    return ((below - above) / 2).repeat(np.diff(ties))


def concordance(pairs: Pairs, n_cells: int) -> Concordance:
    """Return the sums that make each cell's tau-b."""
    cells, x, y, weights = pairs
    by_y = order_by_cell_and_score(cells, y, n_cells)  # It is stable, so a tie is not discordant.
    ranks = np.empty(len(by_y), np.int64)
    ranks[by_y] = np.arange(len(by_y))
    discordant = _sums(cells, weights * earlier_weight_above.run(ranks, weights), n_cells)
    tied_in_x = _sums(cells, weights * _weight_before(weights, run_starts(cells, x)), n_cells)
    apart_in_x = _weight_apart(cells, x, weights, n_cells)
    apart_in_y = _weight_apart(cells, y[by_y], weights[by_y], n_cells)
    # Distinct pairs that are tied in x differ in y, and are neither concordant nor discordant.
    return Concordance(apart_in_y - tied_in_x - 2 * discordant, apart_in_x, apart_in_y)


def has_rounded_integers(pairs: Pairs, n_cells: int) -> Bools:
    """Mark the cells in which turning 64-bit integers into floats seems to have made many ties.

    The sign of that is much weight on floats of that size with no other float between them,
    or all of it on one.
    """
    is_rounded = np.zeros(n_cells, bool)
    for column in pairs.x, pairs.y:
        magnitudes = np.abs(column)
        rows = np.flatnonzero((magnitudes >= 2.0**53) & (magnitudes <= 2.0**64))
        if not len(rows):
            continue
        rows = rows[order_by_cell_and_score(pairs.cells[rows], column[rows], n_cells)]
        firsts = run_starts(pairs.cells[rows], column[rows])[:-1]
        cells, values = pairs.cells[rows[firsts]], column[rows[firsts]]
        totals = totals_by(pairs.cells, pairs.weights, n_cells)
        shares = np.add.reduceat(pairs.weights[rows], firsts) / totals[cells]
        is_adjacent = (np.nextafter(values[:-1], np.inf) == values[1:]) & (cells[:-1] == cells[1:])
        is_crowded = np.append(is_adjacent, False) | np.append(False, is_adjacent)
        is_crowded |= np.isclose(shares, 1.0)
        is_rounded |= totals_by(cells, is_crowded * shares**2, n_cells) > LOOSE_BOUND
    return is_rounded


def _weight_apart(cells: Ints, values: Floats, weights: Floats, n_cells: int) -> Floats:
    """Return, for each cell, the weight of two rows whose values differ. The values ascend."""
    firsts = run_starts(cells, values)[:-1]
    cells, tied = cells[firsts], np.add.reduceat(weights, firsts)
    return _sums(cells, tied * _weight_before(tied, run_starts(cells)), n_cells)


def _weight_before(weights: Floats, starts: Ints) -> Floats:
    """Return the weight of the earlier rows of each row's run."""
    totals = np.zeros(len(weights) + 1)
    np.cumsum(weights, out=totals[1:])
    # What each addition rounded away is summed too, so that a light run can follow a heavy one.
    lost = np.zeros(len(weights) + 1)
    np.cumsum(two_sum(totals[:-1], weights)[1], out=lost[1:])
    firsts = starts[:-1].repeat(np.diff(starts))
    return (totals[:-1] - totals[firsts]) + (lost[:-1] - lost[firsts])


def _sums(cells: Ints, values: Floats, n_cells: int) -> Floats:
    """Return each cell's sum, taken pairwise, which rounds less than `totals_by` does."""
    return reduce_runs(np.add, values, cells.searchsorted(np.arange(n_cells + 1)))
