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
    """A metric's values for each site, and for each (site, fold) without that fold."""

    values: Values
    whole: Summary
    data: Floats
    occupied: Bools  # (site, fold)

    @property
    def n_folds(self) -> Ints:
        return per_site(self.occupied.sum(axis=1), self.values.data)

    def deviations(self, data: Floats | None = None) -> Floats:
        """Of our data, or of a function of them, from their mean. 0 for an empty fold."""
        counted = self.occupied.reshape(self.occupied.shape + (1,) * (self.data.ndim - 2))
        data = np.where(counted, self.data if data is None else data, 0.0)
        return np.where(counted, data - (data.sum(axis=1) / self.n_folds)[:, None], 0.0)

    def bias(self) -> Floats:
        """The jackknife's estimate of it."""
        mean = (self.data - self.deviations())[np.arange(len(self.data)), self.occupied.argmax(1)]
        return np.asarray((self.n_folds - 1) * (mean - self.values.data))

    def standard_error(self, data: Floats | None = None) -> Floats:
        squares = (self.deviations(data) ** 2).sum(axis=1)
        return np.where(self.n_folds > 1, np.sqrt((1 - 1 / self.n_folds) * squares), np.nan)


def replicated(metric: Metric, folds: Summary, n_folds: int) -> Replicates:
    """From a summary of the metric's needs with `n_folds` slots for each site."""
    slots = np.arange(len(folds.counts))
    whole = folds.pooled(slots, slots // n_folds, len(slots) // n_folds)
    values, counts = metric._evaluate(whole), folds.counts.reshape(-1, n_folds)
    width = max(1 << (n_folds - 1).bit_length(), 2)
    if width != n_folds:
        folds = folds.pooled(slots, slots // n_folds * width + slots % n_folds, len(counts) * width)
    data = _without_each(metric, folds, width).reshape(-1, width, *values.data.shape[1:])
    data = data[:, :n_folds]
    if metric._is_sum:  # Scaled back to all rows, so that the sizes of the folds add no variance.
        data = data * whole.counts[:, None] / (whole.counts[:, None] - counts)
    return Replicates(values, whole, data, counts > 0)


def _without_each(metric: Metric, folds: Summary, width: int) -> Floats:
    if width <= _FOLDS_AT_ONCE or not any(own.keeps_scores for own in folds.statistics):
        return metric._evaluate(_leave_each_out(folds, width)).data
    slots, within = np.arange(len(folds.counts)), np.arange(_FOLDS_AT_ONCE)
    blocks = folds.pooled(slots, slots // len(within), len(slots) // len(within))
    outside, parts = _leave_each_out(blocks, width // len(within)), []
    for block, own in enumerate(slots.reshape(-1, len(within))):
        inside = _leave_each_out(folds.pooled(own, within, len(within)), len(within))
        parts.append(metric._evaluate(inside.plus(outside, within * 0 + block, within)).data)
    return np.concatenate(parts)


def _leave_each_out(folds: Summary, width: int) -> Summary:
    """Slot i of the result has all the folds of its site but fold i. `width` is a power of two.

    A node's complement is its parent's complement and its sibling, so a tree takes a few merges
    a fold where summing the others would take `width`.
    """
    levels, n_sites = [folds], len(folds.counts) // width
    while len(levels[-1].counts) > 2 * n_sites:
        slots = np.arange(len(levels[-1].counts))
        levels.append(levels[-1].pooled(slots, slots // 2, len(slots) // 2))
    complement = None
    while levels:
        level = levels.pop()
        slots = np.arange(len(level.counts))
        siblings = level.pooled(slots ^ 1, slots, len(slots))
        complement = (
            siblings if complement is None else siblings.plus(complement, slots // 2, slots)
        )
    assert complement is not None
    return complement


def per_site(values: Array, like: Array) -> Array:
    return values.reshape(-1, *[1] * (like.ndim - 1))


def critical_values(level: float, freedom: Array) -> Floats:
    distinct, positions = np.unique(freedom, return_inverse=True)
    found = np.array([critical_value(level, int(own)) for own in distinct])
    return found[positions].reshape(freedom.shape)
