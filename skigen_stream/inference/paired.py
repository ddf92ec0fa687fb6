"""The paired test: the jackknife of the difference between two models, fold by fold."""

import math

import numpy as np

from ..errors import Notice
from ..kernels.arrays import Array, Bools, Floats
from ..metrics.base import Metric, any_in_slot
from ..results.summary import Summary
from ..results.values import Note, Values
from ..values import Difference
from .intervals import note_bias, note_lacking, replicates_of, without_marks
from .jackknife import Replicates, critical_values, per_site
from .student import two_tails

_ROUNDING = 1e-13
_UNEQUAL = (
    "rests on other items or weights for one model than for the other, so they are not paired"
)
_MAKE_EQUAL = "Give both the same sample_weight, and undefined items a value with zero_division."

NO_DIFFERENCE = Difference(*[math.nan] * len(Difference._fields))


def with_difference(metric: Metric, level: float, baseline: Summary, candidate: Summary) -> Values:
    """From two summaries whose slots hold the same units, and which have `UnitFingerprint` last."""
    n_folds, pair = candidate.folds.size, [without_marks(metric, s) for s in (baseline, candidate)]
    old, new = _with_same_names(*(replicates_of(metric, own, n_folds, level)[0] for own in pair))
    before, after = old.values.data, new.values.data
    n_differing = per_site(_differs(*pair).reshape(-1, n_folds).sum(axis=1), after)
    is_tied = np.abs(after - before) <= _ROUNDING * np.minimum(np.abs(before), np.abs(after))
    difference = np.where(is_tied, 0.0, after - before)
    is_identical = is_tied & (n_differing == 0)
    error = np.where(is_identical, 0.0, new.standard_error(new.data - old.data))

    shift, spread = difference, error
    if metric._is_exponential:
        shift = np.where(is_tied, 0.0, np.log(after / before))
        spread = np.where(is_identical, 0.0, new.standard_error(np.log(new.data / old.data)))
    margin = np.where(is_identical, 0.0, critical_values(level, new.n_folds - 1) * spread)
    low, high = shift - margin, shift + margin
    if metric._is_exponential:
        low, high = (2 * np.sqrt(before * after) * np.sinh(end / 2) for end in (low, high))

    p_value = _p_value(shift / spread, new.n_folds - 1, n_differing)
    p_value = np.where(np.isnan(difference), np.nan, p_value)
    is_clear = p_value < 1 - level
    low, high = (
        np.where(is_clear, low, np.minimum(low, 0)),
        np.where(is_clear, high, np.maximum(high, 0)),
    )

    notes = [*old.values.notes, *new.values.notes]
    values = Values(difference, new.values.names, new.values.present, notes)
    values.record, values.parts = Difference, (before, after, difference, low, high, p_value, error)
    note_lacking(values, low)
    note_bias(metric, values, new.bias() - old.bias(), error)
    is_unequal = any_in_slot(_weighs_otherwise(*pair).reshape(-1, n_folds))
    notes.append(Note(is_unequal, _UNEQUAL, Notice, (_MAKE_EQUAL,)))
    return values


def _p_value(statistic: Floats, freedom: Array, n_differing: Array) -> Floats:
    tails = np.vectorize(two_tails, [float])(statistic, freedom)
    # As in a sign test: m folds that differ could all favour one model by chance.
    return np.asarray(np.fmin(np.maximum(tails, 2.0 ** (1 - n_differing)), 1.0))


def _weighs_otherwise(baseline: Summary, candidate: Summary) -> Bools:
    """The slots in which the two values do not rest on the same weight."""
    first, second = (own.statistics[0].slot_weights() for own in (baseline, candidate))
    if first is None:
        return np.zeros(len(candidate.counts), bool)
    return np.asarray(~np.isclose(first, second, 1e-6, 0.0))  # One run may have had float32.


def _differs(baseline: Summary, candidate: Summary) -> Bools:
    """The slots in which the two models' statistics are not the same."""
    differs = np.zeros(len(candidate.counts), bool)
    for old, new in zip(baseline.statistics, candidate.statistics, strict=True):
        first, second = old.digest(), new.digest()
        if first.shape != second.shape:
            return candidate.counts > 0
        differs |= ~np.isclose(first, second, _ROUNDING, 0.0, equal_nan=True).all(axis=1)
    return differs


def _with_same_names(old: Replicates, new: Replicates) -> tuple[Replicates, Replicates]:
    """One model may predict a class that the other never does. Only shared ones are compared."""
    if old.values.names is None or new.values.names is None:
        return old, new
    shared = set(old.values.names)
    names = [name for name in new.values.names if name in shared]

    def picked(own: Replicates, array: Array | None) -> Floats:
        position = {name: at for at, name in enumerate(own.values.names or ())}
        array = np.ones(own.values.data.shape, bool) if array is None else array
        return array[..., [position[name] for name in names]]

    present = np.logical_and(*(picked(own, own.values.present) for own in (old, new)))
    first, second = (
        own._replace(
            values=Values(picked(own, own.values.data), names, present, own.values.notes),
            data=picked(own, own.data),
        )
        for own in (old, new)
    )
    return first, second
