"""Confidence intervals, each on the scale that suits its metric."""

import math
from collections.abc import Callable

import attrs
import numpy as np

from ..errors import Notice
from ..kernels.arrays import Array, Floats
from ..metrics.base import Metric, any_in_slot
from ..metrics.regression.median import MedianAbsoluteError
from ..results.summary import Summary
from ..results.values import Note, Values
from ..values import Interval
from .jackknife import Replicates, critical_values, per_site, replicated
from .medians import woodruff

NO_INTERVAL = "has no interval: it needs more rows or units, and a value without any one fold"

# There, back, and the slope of the way there.
_SCALES: dict[str, tuple[Callable[[Floats], Floats], ...]] = {
    "linear": (np.positive, np.positive, np.ones_like),
    "log": (np.log, np.exp, np.reciprocal),
    "fisher": (np.arctanh, np.tanh, lambda r: 1 / (1 - r * r)),
}


def with_interval(metric: Metric, level: float, summary: Summary) -> Values:
    """The metric's values, from a summary with a slot for each fold, and `UnitFingerprint` last."""
    folds, n_folds = without_marks(metric, summary), summary.folds.size
    replicates, ends = replicates_of(metric, folds, n_folds, level)
    if ends is None:
        n_units = summary.statistics[-1].n_units(
            replicates.occupied.sum(axis=1), summary.folds.bits
        )
        ends = _ends(metric, replicates, level, n_units)
    low, high = ends
    values = replicates.values
    values.record = Interval
    values.parts = values.data, np.minimum(low, values.data), np.maximum(high, values.data)
    values.standard_error = replicates.standard_error()
    note_lacking(values, low)
    note_bias(metric, values, replicates.bias(), values.standard_error)
    return values


def without_marks(metric: Metric, summary: Summary) -> Summary:
    return metric._finished(attrs.evolve(summary, statistics=summary.statistics[:-1]))


def replicates_of(
    metric: Metric, folds: Summary, n_folds: int, level: float
) -> tuple[Replicates, tuple[Floats, Floats] | None]:
    """And the interval's ends, where the metric has a method of its own."""
    if not isinstance(metric, MedianAbsoluteError):
        return replicated(metric, folds, n_folds), None
    replicates, low, high = woodruff(metric, folds, n_folds, level)
    return replicates, (low, high)


def note_bias(metric: Metric, values: Values, bias: Floats, error: Floats) -> None:
    if metric._is_biased:
        text = "is biased by more than its standard error, so its interval misleads"
        advice = "Use more rows, or a score that is adjusted for chance."
        is_large = np.abs(bias) > np.maximum(error, 1e-9)
        values.notes.append(Note(any_in_slot(is_large), text, Notice, (advice,)))


def note_lacking(values: Values, low: Floats) -> None:
    lacking = np.isnan(low) & ~np.isnan(values.data)
    lacking = lacking if values.present is None else lacking & values.present
    values.notes.append(Note(any_in_slot(lacking), NO_INTERVAL))


def _ends(
    metric: Metric, replicates: Replicates, level: float, n_units: Floats
) -> tuple[Floats, Floats]:
    value, error, whole = replicates.values.data, replicates.standard_error(), replicates.whole
    freedom = _freedom(replicates) if metric._has_heavy_tails else replicates.n_folds - 1
    t, (lowest, highest) = critical_values(level, freedom), metric._limits
    if metric._is_sum:
        lowest, highest = 0.0, math.inf
    elif metric._is_share:
        rows = per_site(whole.counts, value) * metric._share_of_rows(whole)
        trials, span = np.minimum(rows, per_site(n_units, value)), highest - lowest
        low, high = _wilson((value - lowest) / span, error / span, trials, t)
        return lowest + span * low, lowest + span * high
    there, back, slope = _SCALES[metric._scale]
    scaled = replicates.standard_error(there(replicates.data))
    scaled = np.where(np.isfinite(scaled), scaled, error * slope(value))
    is_on_scale = np.isfinite(there(value))
    ends = (
        np.where(is_on_scale, back(there(value) + side * scaled), value + side * error)
        for side in (-t, t)
    )
    return np.clip(next(ends), lowest, highest), np.clip(next(ends), lowest, highest)


def _freedom(replicates: Replicates) -> Array:
    """Satterthwaite's: few, where a few folds carry most of the variance."""
    deviations, n_folds = replicates.deviations(), replicates.n_folds
    shares = deviations**2 / (deviations**2).sum(axis=1, keepdims=True)
    spread = np.maximum((shares**2).sum(axis=1) - 1 / n_folds, 0.0)
    return np.asarray(np.fmin(np.round(2 / spread), n_folds - 1))


def _wilson(share: Floats, error: Floats, trials: Array, t: Floats) -> tuple[Floats, Floats]:
    """Wilson's interval, for as many trials as would give this standard error."""
    inner = (share > 0) & (share < 1) & ~(error < 1e-14)
    pull = t**2 / np.where(inner, share * (1 - share) / error**2, np.maximum(trials, 1e-9))
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + (pull / 2) ** 2) / (1 + pull)
    return np.maximum(centre - margin, 0.0), np.minimum(centre + margin, 1.0)
