"""The delete-a-group jackknife: how much a value moves when each fold of rows is left out."""

import math
from typing import Any

import numpy as np

from ..kernels.arrays import Array, Bools, Floats
from ..metrics.base import Metric, any_in_slot
from ..metrics.median import MedianAbsoluteError, quantile
from ..results.summary import Summary
from ..results.values import Note, Values
from ..slots.folds import N_FOLDS
from .student import critical_value

_NO_INTERVAL = "has no interval: it needs more rows or units, and a value without any one fold"


def with_interval(metric: Metric, level: float, folds: Summary) -> Values:
    """The metric's values with intervals, from a summary with `N_FOLDS` slots for each site."""
    slots = np.arange(len(folds.counts))
    whole = folds.pooled(slots, slots // N_FOLDS, len(slots) // N_FOLDS)
    values = metric._evaluate(whole)
    occupied = folds.counts.reshape(-1, N_FOLDS) > 0
    t = np.array([critical_value(level, count - 1) for count in occupied.sum(axis=1).tolist()])
    if isinstance(metric, MedianAbsoluteError):
        low, high = _woodruff(metric, whole, folds, occupied, t)
    else:
        replicates = metric._evaluate(_leave_each_out(folds)).data
        is_sum = getattr(metric, "normalize", True) is False
        if is_sum:  # Scaled back to all the rows, so that the sizes of the folds add no variance.
            n_rows = np.repeat(whole.counts, N_FOLDS)
            replicates = replicates * n_rows / (n_rows - folds.counts)
        error, t = _standard_error(replicates, occupied), _per_site(t, values.data)
        if metric._limits == (0.0, 1.0) and not is_sum:
            trials = _per_site(whole.counts, values.data) * metric._share_of_rows(whole)
            low, high = _wilson(values.data, error, trials, t)
        else:
            limits = (0.0, math.inf) if is_sum else metric._limits
            low, high = (np.clip(values.data + side * t * error, *limits) for side in (-1, 1))
    values.interval = np.minimum(low, values.data), np.maximum(high, values.data)
    lacking = np.isnan(low) & ~np.isnan(values.data)
    values.notes.append(
        Note(
            any_in_slot(lacking if values.present is None else lacking & values.present),
            _NO_INTERVAL,
        )
    )
    return values


def _leave_each_out(folds: Summary) -> Summary:
    """Slot i of the result has all the folds of its site but fold i.

    A node's complement is its parent's complement and its sibling, so a tree takes six merges
    a fold where summing the others would take 63.
    """
    levels, n_sites = [folds], len(folds.counts) // N_FOLDS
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


def _standard_error(replicates: Floats, occupied: Bools) -> Floats:
    replicates = replicates.reshape(*occupied.shape, *replicates.shape[1:])
    counted = occupied.reshape(occupied.shape + (1,) * (replicates.ndim - 2))
    count = counted.sum(axis=1)
    mean = np.where(counted, replicates, 0.0).sum(axis=1) / count
    squares = np.where(counted, replicates - mean[:, None], 0.0) ** 2
    error: Floats = np.sqrt((count - 1) / count * squares.sum(axis=1))
    return error


def _per_site(values: Array, like: Array) -> Array:
    return values.reshape(-1, *[1] * (like.ndim - 1))


def _wilson(share: Floats, error: Floats, trials: Array, t: Floats) -> tuple[Floats, Floats]:
    """Wilson's interval, for as many trials as would give this standard error."""
    inner = (share > 0) & (share < 1) & ~(error < 1e-14)
    pull = t**2 / np.where(inner, share * (1 - share) / error**2, np.maximum(trials, 1e-9))
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + (pull / 2) ** 2) / (1 + pull)
    return np.maximum(centre - margin, 0.0), np.minimum(centre + margin, 1.0)


def _woodruff(
    metric: MedianAbsoluteError, whole: Summary, folds: Summary, occupied: Bools, t: Floats
) -> tuple[Any, Any]:
    """The jackknife fails for a median. Take an interval for its rank, and read off the errors."""
    histograms, width = list(whole.statistics[0]), whole.schema.width
    medians = np.array([quantile(bins, 0.5)[0] for bins in histograms]).reshape(-1, 1, width)
    cuts = np.broadcast_to(medians, (len(medians), N_FOLDS, width)).ravel()
    weights = [
        (b.positive[b.low <= cut].sum(), b.positive.sum())
        for b, cut in zip(folds.statistics[0], cuts, strict=True)
    ]
    by_fold = np.array(weights).T.reshape(2, -1, N_FOLDS, width)
    below, total = by_fold.sum(axis=2, keepdims=True) - by_fold
    margins = (t[:, None] * _standard_error((below / total).reshape(-1, width), occupied)).ravel()

    def end(side: int) -> Floats:
        errors = [
            math.nan
            if math.isnan(margin)
            else quantile(bins, min(max(0.5 + side * margin, 0.0), 1.0))[0]
            for bins, margin in zip(histograms, margins, strict=True)
        ]
        return metric._over_outputs(np.reshape(errors, (-1, width)), whole)

    return end(-1), end(1)
