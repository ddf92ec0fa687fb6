"""Confidence intervals, each on the scale that suits its metric."""

from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from ..errors import Notice
from ..kernels.arrays import Array, Bools, Floats
from ..metrics.base import Metric, Scale, any_in_slot
from ..metrics.regression.median import MedianAbsoluteError
from ..metrics.summaries import Quantile
from ..results.summary import Summary
from ..results.values import Note, Values
from ..statistics.items import FinishedItems
from ..statistics.sums import SampleMeans
from ..statistics.units import UnitFingerprint
from ..values import Interval
from .confidence import Confidence
from .jackknife import Replicates, jackknife, per_site
from .medians import woodruff

NO_INTERVAL = "has no interval: it needs more rows or units, and a value without any one fold"
_NO_WIDTH = "has an interval of no width, as all its rows agree. That does not make it certain"
_GIVE_RANGE = (
    "For a rate of 0s and 1s use PassRate, and give another mean its value_range. "
    "Otherwise, use more rows."
)
_FEW_ON_THE_RARER_SIDE = 20


class _Transform(NamedTuple):
    """A map to a scale on which a metric's errors are more nearly normal."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    derivative: Callable[[Floats], Floats]


_TRANSFORMS: dict[Scale, _Transform] = {
    "linear": _Transform(np.positive, np.positive, np.ones_like),
    "log": _Transform(np.log, np.exp, np.reciprocal),
    "fisher": _Transform(np.arctanh, np.tanh, lambda r: 1 / (1 - r * r)),
}


def with_interval(metric: Metric, confidence: Confidence, summary: Summary) -> Values:
    """Return the metric's values, each as an `Interval`.

    The summary has a slot for each fold, and a `UnitFingerprint` after the metric's statistics.
    """
    folds = without_fingerprint(metric, summary)
    replicates, ends = replicates_of(metric, folds, summary.folds.size, confidence)
    if ends is None:
        fingerprint = summary.statistic(UnitFingerprint, -1)
        n_units = fingerprint.n_units(replicates.occupied.sum(axis=1), summary.folds.bits)
        ends = _jackknife_ends(metric, folds, replicates, confidence, n_units)
    low, high = ends
    values = replicates.values
    values.record = Interval
    values.parts = values.data, np.minimum(low, values.data), np.maximum(high, values.data)
    values.standard_error = replicates.standard_error()
    note_missing_intervals(values, low)
    note_no_width(values, low, high)
    note_bias(metric, values, replicates.bias(), values.standard_error)
    return values


def without_fingerprint(metric: Metric, summary: Summary) -> Summary:
    """Return the summary without its `UnitFingerprint`, ready for the metric to evaluate."""
    return metric._finished(attrs.evolve(summary, statistics=summary.statistics[:-1]))


def replicates_of(
    metric: Metric, folds: Summary, n_folds: int, confidence: Confidence
) -> tuple[Replicates, tuple[Floats, Floats] | None]:
    """Return the replicates, and also the interval's ends if the metric has a special method."""
    if not isinstance(metric, MedianAbsoluteError | Quantile):
        return jackknife(metric, folds, n_folds), None
    replicates, low, high = woodruff(metric, folds, n_folds, confidence)
    return replicates, (low, high)


def note_bias(metric: Metric, values: Values, bias: Floats, error: Floats) -> None:
    """Add a warning for the slots where a biased metric's bias exceeds its standard error."""
    if metric._is_biased:
        text = "is biased by more than its standard error, so its interval misleads"
        advice = "Use more rows, or a score that is adjusted for chance."
        is_large = np.abs(bias) > np.maximum(error, 1e-9)
        values.notes.append(Note(any_in_slot(is_large), text, Notice, (advice,)))


def note_missing_intervals(values: Values, low: Floats) -> None:
    """Add a warning for the slots that have a value but no interval."""
    is_missing = np.isnan(low) & ~np.isnan(values.data)
    if values.present is not None:
        is_missing = is_missing & values.present
    values.notes.append(Note(any_in_slot(is_missing), NO_INTERVAL))


def note_no_width(values: Values, low: Floats, high: Floats) -> None:
    """Add a warning for the slots whose interval is a single point."""
    is_point = low == high
    if values.present is not None:
        is_point = is_point & values.present
    values.notes.append(Note(any_in_slot(is_point), _NO_WIDTH, Notice, (_GIVE_RANGE,)))


def _jackknife_ends(
    metric: Metric, folds: Summary, replicates: Replicates, confidence: Confidence, n_units: Floats
) -> tuple[Floats, Floats]:
    """Return the low and high ends: Wilson's for a proportion, and else Student's."""
    value = replicates.values.data
    if metric._has_heavy_tails:
        freedom = _satterthwaite_freedom(replicates)
    else:
        freedom = replicates.n_folds - 1
    t = confidence.critical_values(freedom, replicates.n_rows)
    lowest, highest = metric._range

    if metric._is_share and not metric._is_sum:
        n_rows = replicates.n_rows * metric._share_of_rows(replicates.whole)
        unevenness = per_site(_unevenness_of_weights(folds, len(value)), value)
        trials = np.minimum(n_rows / unevenness, per_site(n_units, value))
        span = highest - lowest
        share, error = (value - lowest) / span, replicates.standard_error() / span
        low, high = _wilson(share, _n_trials(share, error, trials, unevenness > 1), t)
        if getattr(metric, "average", None) in ("macro", "weighted"):
            low, high = _reaching_past_bias(low, high, replicates.bias() / span, error)
        return lowest + span * low, lowest + span * high

    low, high = _student(replicates, _TRANSFORMS[metric._scale], t)
    return np.clip(low, lowest, highest), np.clip(high, lowest, highest)


def _student(replicates: Replicates, transform: _Transform, t: Floats) -> tuple[Floats, Floats]:
    """Return the ends that lie `t` standard errors either way, on the transformed scale."""
    value = replicates.values.data
    error = replicates.standard_error()
    centre = transform.forward(value)
    scaled_error = replicates.standard_error(transform.forward(replicates.data))
    # A replicate may be off the scale, as 0 is for a logarithm. The delta method then stands in.
    scaled_error = np.where(
        np.isfinite(scaled_error), scaled_error, error * transform.derivative(value)
    )
    is_on_scale = np.isfinite(centre)
    low = np.where(is_on_scale, transform.inverse(centre - t * scaled_error), value - t * error)
    high = np.where(is_on_scale, transform.inverse(centre + t * scaled_error), value + t * error)
    return low, high


def _satterthwaite_freedom(replicates: Replicates) -> Array:
    """Return the degrees of freedom, which are few where a few folds carry most of the variance."""
    n_folds = replicates.n_folds
    squares = replicates.deviations() ** 2
    shares = squares / squares.sum(axis=1, keepdims=True)
    unevenness = np.maximum((shares**2).sum(axis=1) - 1 / n_folds, 0.0)
    return np.asarray(np.fmin(np.round(2 / unevenness), n_folds - 1))


def _unevenness_of_weights(folds: Summary, n_sites: int) -> Floats:
    """Estimate Kish's design effect for each site, from its folds' weights. Even ones give 1."""
    weights = folds.statistics[0].slot_weights()
    # The weights of these two lack their undefined items, which would pass for unevenness.
    if weights is None or isinstance(folds.statistics[0], FinishedItems | SampleMeans):
        return np.ones(n_sites)
    weights, counts = weights.reshape(n_sites, -1), folds.counts.reshape(n_sites, -1)
    n_rows = counts.sum(axis=1, keepdims=True)
    in_rows = weights / weights.sum(axis=1, keepdims=True) * n_rows
    variance = (((in_rows - counts) ** 2) / n_rows).sum(axis=1)
    return np.where(variance > 1e-9, 1 + variance, 1.0)


def _n_trials(share: Floats, error: Floats, trials: Floats, is_weighted: Bools) -> Floats:
    """Return how many trials would give this standard error, or else `trials`.

    The error tells nothing at a share of 0 or 1. With uneven weights, it is mostly too small if few
    rows lie on the rarer side, since no heavy row is then likely to be among them.
    """
    trials = np.maximum(trials, 1e-9)
    is_informative = (share > 0) & (share < 1) & ~(error < 1e-14)
    by_error = np.where(is_informative, share * (1 - share) / error**2, trials)
    is_rare = trials * np.minimum(share, 1 - share) < _FEW_ON_THE_RARER_SIDE
    return np.where(is_weighted & is_rare, np.minimum(by_error, trials), by_error)


def _reaching_past_bias(
    low: Floats, high: Floats, bias: Floats, error: Floats
) -> tuple[Floats, Floats]:
    """Move the far end out by a bias that matters, as that of a mean over rare classes does.

    The biases of the classes add up in such a mean, while their errors cancel.
    """
    bias = np.where(np.abs(bias) > error / 4, bias, 0.0)
    return np.maximum(low - np.maximum(bias, 0), 0), np.minimum(high - np.minimum(bias, 0), 1)


def _wilson(share: Floats, n_trials: Floats, t: Floats) -> tuple[Floats, Floats]:
    """Return Wilson's interval for a proportion of so many trials."""
    shrinkage = t**2 / n_trials
    centre = (share + shrinkage / 2) / (1 + shrinkage)
    margin = np.sqrt(shrinkage * share * (1 - share) + (shrinkage / 2) ** 2) / (1 + shrinkage)
    return np.maximum(centre - margin, 0.0), np.minimum(centre + margin, 1.0)
