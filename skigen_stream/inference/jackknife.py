"""The delete-a-group jackknife: how much a value moves when each fold of rows is left out."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Array, Bools, Floats, Ints
from ..metrics.base import Metric
from ..results.summary import Summary
from ..results.values import Values
from .student import critical_value

_FOLDS_AT_ONCE = 64  # For histograms, each of whose replicates is as large as the whole.


class Replicates(NamedTuple):
    """A metric's value for each site, and its replicates: the values with one fold left out."""

    values: Values
    whole: Summary  # Each site with all its folds pooled.
    data: Floats  # The replicates, as (site, fold) or (site, fold, class or output).
    occupied: Bools  # Whether each (site, fold) has rows.

    @property
    def n_folds(self) -> Ints:
        """How many folds of each site have rows, shaped to broadcast against the values."""
        return per_site(self.occupied.sum(axis=1), self.values.data)

    def deviations(self, data: Floats | None = None) -> Floats:
        """Return each replicate minus the mean of its site's, and 0 for an empty fold.

        `data` takes the place of the replicates, such as their logarithms.
        """
        occupied = self.occupied.reshape(self.occupied.shape + (1,) * (self.data.ndim - 2))
        data = np.where(occupied, self.data if data is None else data, 0.0)
        mean = data.sum(axis=1) / self.n_folds
        return np.where(occupied, data - mean[:, None], 0.0)

    def bias(self) -> Floats:
        """Return the jackknife's estimate of each value's bias."""
        # Any occupied fold's replicate, less its deviation, is the mean.
        first_occupied = self.occupied.argmax(axis=1)
        mean = (self.data - self.deviations())[np.arange(len(self.data)), first_occupied]
        return np.asarray((self.n_folds - 1) * (mean - self.values.data))

    def standard_error(self, data: Floats | None = None) -> Floats:
        """Return the standard errors; NaN with a single fold. `data` is as for `deviations`."""
        squares = (self.deviations(data) ** 2).sum(axis=1)
        return np.where(self.n_folds > 1, np.sqrt((1 - 1 / self.n_folds) * squares), np.nan)


def jackknife(metric: Metric, folds: Summary, n_folds: int) -> Replicates:
    """Return the metric's replicates, from a summary that has `n_folds` slots for each site."""
    whole = pool_consecutive(folds, n_folds)
    values = metric._evaluate(whole)
    counts = folds.counts.reshape(-1, n_folds)
    width = max(1 << (n_folds - 1).bit_length(), 2)
    if width != n_folds:  # Pad each site with empty folds, up to a power of two.
        slots = np.arange(len(folds.counts))
        folds = folds.pooled(slots, slots // n_folds * width + slots % n_folds, len(counts) * width)
    padded = _values_without_each(metric, folds, width)
    data = padded.reshape(-1, width, *values.data.shape[1:])[:, :n_folds]
    if metric._is_sum:  # Scaled back to all rows, so that the sizes of the folds add no variance.
        data = data * whole.counts[:, None] / (whole.counts[:, None] - counts)
    return Replicates(values, whole, data, counts > 0)


def pool_consecutive(summary: Summary, size: int) -> Summary:
    """Return a summary in which every `size` consecutive slots are pooled into one."""
    slots = np.arange(len(summary.counts))
    return summary.pooled(slots, slots // size, len(slots) // size)


def _values_without_each(metric: Metric, folds: Summary, width: int) -> Floats:
    """Return, for each slot, the metric's value on the other `width - 1` folds of its site."""
    keeps_scores = any(statistic.keeps_scores for statistic in folds.statistics)
    if width <= _FOLDS_AT_ONCE or not keeps_scores:
        return metric._evaluate(_leave_each_out(folds, width)).data

    # One block of folds at a time: a replicate is the rest of its block, and all other blocks.
    size = _FOLDS_AT_ONCE
    other_blocks = _leave_each_out(pool_consecutive(folds, size), width // size)
    positions = np.arange(size)
    parts = []
    for block in range(len(folds.counts) // size):
        block_folds = folds.pooled(block * size + positions, positions, size)
        replicates = _leave_each_out(block_folds, size)
        replicates.plus(other_blocks, np.full(size, block), positions)
        parts.append(metric._evaluate(replicates).data)
    return np.concatenate(parts)


def _leave_each_out(folds: Summary, width: int) -> Summary:
    """Return a summary whose slot i has all the folds of its site but fold i.

    `width`, the folds of a site, is a power of two, so they are the leaves of a binary tree. A
    node's complement is its parent's complement and its sibling. That takes a few merges a fold,
    where summing the others would take `width`.
    """
    n_sites = len(folds.counts) // width
    levels = [folds]
    while len(levels[-1].counts) > 2 * n_sites:
        levels.append(pool_consecutive(levels[-1], 2))
    complements = None
    while levels:  # From the top down, freeing each level once it is used.
        level = levels.pop()
        slots = np.arange(len(level.counts))
        siblings = level.pooled(slots ^ 1, slots, len(slots))
        if complements is not None:
            siblings.plus(complements, slots // 2, slots)
        complements = siblings
    assert complements is not None
    return complements


def per_site(values: Array, like: Array) -> Array:
    """Reshape one number for each site so that it broadcasts against `like`."""
    return values.reshape(-1, *[1] * (like.ndim - 1))


def critical_values(level: float, freedom: Array) -> Floats:
    """Return Student's critical value for each number of degrees of freedom."""
    distinct, positions = np.unique(freedom, return_inverse=True)
    values = np.array([critical_value(level, int(degrees)) for degrees in distinct])
    return values[positions].reshape(freedom.shape)
