"""The delete-a-group jackknife: how much a value moves when each fold of rows is left out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Array, Bools, Floats, Ints
from ..metrics.base import Metric
from ..metrics.ranking.base import AreaMetric
from ..results.summary import Summary
from ..results.values import Values
from .areas import areas_without_each_fold

# Of replicates of a statistic that keeps scores or labels, each of which is as large as the whole.
_BYTES_AT_ONCE = 2**23
_ONLY_SLOT = np.zeros(1, np.int64)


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

    @property
    def n_rows(self) -> Ints:
        """How many rows each site has, shaped likewise."""
        return per_site(self.whole.counts, self.values.data)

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
    if isinstance(metric, AreaMetric) and metric.average != "samples":
        data = areas_without_each_fold(metric, folds, whole, n_folds)
    else:
        data = _values_without_each_fold(metric, folds, n_folds)
    if metric._is_sum:  # Scaled back to all rows, so that the sizes of the folds add no variance.
        data = data * whole.counts[:, None] / (whole.counts[:, None] - counts)
    return Replicates(values, whole, data, counts > 0)


def pool_consecutive(summary: Summary, size: int) -> Summary:
    """Return a summary in which every `size` consecutive slots are pooled into one."""
    slots = np.arange(len(summary.counts))
    return summary.pooled(slots, slots // size, len(slots) // size)


def _values_without_each_fold(metric: Metric, folds: Summary, n_folds: int) -> Floats:
    """Return the replicates of any metric, by merging the other folds for each."""
    width = max(1 << (n_folds - 1).bit_length(), 2)
    if width != n_folds:  # Pad each site with empty folds, up to a power of two.
        slots = np.arange(len(folds.counts))
        n_padded = len(slots) // n_folds * width
        folds = folds.pooled(slots, slots // n_folds * width + slots % n_folds, n_padded)
    padded = _values_without_each(metric, folds, width)
    return padded.reshape(len(padded) // width, width, *padded.shape[1:])[:, :n_folds]


def _values_without_each(metric: Metric, folds: Summary, width: int) -> Floats:
    """Return, for each slot, the metric's value on the other `width - 1` folds of its site."""
    n_slots = len(folds.counts)
    n_bytes = sum(statistic.nbytes for statistic in folds.statistics if statistic.keeps_scores)
    n_at_once = _BYTES_AT_ONCE * (n_slots // width) // max(n_bytes, 1)
    if n_at_once >= n_slots:
        return metric._evaluate(_leave_each_out(folds, width)).data

    # One block of slots at a time. A power of two of them is whole sites, or else part of one.
    size = max(1 << n_at_once.bit_length() >> 1, 2)
    parts = []
    if size >= width:
        for first in range(0, n_slots, size):
            block = _taken(folds, np.arange(first, min(first + size, n_slots)))
            parts.append(metric._evaluate(_leave_each_out(block, width)).data)
    else:
        for site in np.arange(n_slots).reshape(-1, width):
            blocks = _leave_each_out_in_blocks(folds, site, size, None)
            parts.extend(metric._evaluate(replicates).data for replicates in blocks)
    return np.concatenate(parts)


def _taken(summary: Summary, slots: Ints) -> Summary:
    """Return a summary of just these slots."""
    return summary.pooled(slots, np.arange(len(slots)), len(slots))


def _leave_each_out_in_blocks(
    folds: Summary, slots: Ints, size: int, rest: Summary | None
) -> Iterator[Summary]:
    """Yield what `_leave_each_out` gives for these slots of one site, `size` slots at a time.

    `rest` has the site's other folds, if any, in one slot. Each half of the slots adds the other
    half to it, so a fold is merged once for each halving, and not once for each block.
    """
    if len(slots) == size:
        assert rest is not None
        replicates = _leave_each_out(_taken(folds, slots), size)
        yield replicates.plus(rest, np.zeros(size, np.int64), np.arange(size))
        return
    lower, upper = np.split(slots, 2)
    for half, other_half in (lower, upper), (upper, lower):
        outside = folds.pooled(other_half, np.zeros(len(other_half), np.int64), 1)
        if rest is not None:
            outside.plus(rest, _ONLY_SLOT, _ONLY_SLOT)
        yield from _leave_each_out_in_blocks(folds, half, size, outside)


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
