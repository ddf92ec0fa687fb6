"""The paired test: the jackknife of the difference between two models, fold by fold."""

import math
from typing import NamedTuple

import numpy as np

from ..errors import Notice
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array, Bools, Floats
from ..metrics.base import Metric, any_in_slot
from ..results.summary import Summary
from ..results.values import Note, Values
from ..values import Difference
from .intervals import note_bias, note_missing_intervals, replicates_of, without_fingerprint
from .jackknife import Replicates, critical_values, per_site
from .student import two_tails

_ROUNDING = 1e-13  # Numbers this close, relative to their size, count as equal.
_UNEQUAL = (
    "rests on other items or weights for one model than for the other, so they are not paired"
)
_MAKE_EQUAL = "Give both the same sample_weight, and undefined items a value with zero_division."

NO_DIFFERENCE = Difference(*[math.nan] * len(Difference._fields))


class _Model(NamedTuple):
    """What the test needs of one model."""

    folds: Summary
    replicates: Replicates
    digests: list[Floats]  # One for each statistic.


def _model_of(metric: Metric, level: float, summary: Summary) -> _Model:
    """Work it out once for a summary, since several candidates share their baseline's."""
    model = summary.shared.get(_Model)
    if not isinstance(model, _Model):
        folds = without_fingerprint(metric, summary)
        replicates, _ = replicates_of(metric, folds, summary.folds.size, level)
        digests = [statistic.digest() for statistic in folds.statistics]
        model = summary.shared[_Model] = _Model(folds, replicates, digests)
    return model


def with_difference(metric: Metric, level: float, baseline: Summary, candidate: Summary) -> Values:
    """Return a `Difference` between the two models for each site.

    The summaries' slots hold the same units, and each has a `UnitFingerprint` last.
    """
    n_folds = candidate.folds.size
    old_model, new_model = _model_of(metric, level, baseline), _model_of(metric, level, candidate)
    old, new = old_model.replicates, new_model.replicates
    old, new = _with_shared_names(old, new)
    before, after = old.values.data, new.values.data

    differing_folds = _statistics_differ(old_model, new_model).reshape(-1, n_folds)
    n_differing = per_site(differing_folds.sum(axis=1), after)
    is_tied = np.abs(after - before) <= _ROUNDING * np.minimum(np.abs(before), np.abs(after))
    is_identical = is_tied & (n_differing == 0)
    difference = np.where(is_tied, 0.0, after - before)
    error = np.where(is_identical, 0.0, new.standard_error(new.data - old.data))

    # The test is of the difference, or for a metric such as perplexity, of the log of the ratio.
    effect, effect_error = difference, error
    if metric._is_exponential:
        effect = np.where(is_tied, 0.0, np.log(after / before))
        effect_error = np.where(is_identical, 0.0, new.standard_error(np.log(new.data / old.data)))
    margin = np.where(is_identical, 0.0, critical_values(level, new.n_folds - 1) * effect_error)
    low, high = effect - margin, effect + margin
    if metric._is_exponential:  # Back to differences, about the geometric mean of the two values.
        geometric_mean = np.sqrt(before * after)
        low = 2 * geometric_mean * np.sinh(low / 2)
        high = 2 * geometric_mean * np.sinh(high / 2)

    p_value = _p_value(effect / effect_error, new.n_folds - 1, n_differing)
    p_value = np.where(np.isnan(difference), np.nan, p_value)
    # The interval must agree with the test, so it includes 0 unless that is significant.
    is_significant = p_value < 1 - level
    low = np.where(is_significant, low, np.minimum(low, 0))
    high = np.where(is_significant, high, np.maximum(high, 0))

    values = Values(
        difference,
        new.values.names,
        new.values.present,
        notes=[*old.values.notes, *new.values.notes],
        record=Difference,
        parts=(before, after, difference, low, high, p_value, error),
    )
    note_missing_intervals(values, low)
    note_bias(metric, values, new.bias() - old.bias(), error)
    is_unpaired = any_in_slot(
        _weights_differ(old_model.folds, new_model.folds).reshape(-1, n_folds)
    )
    values.notes.append(Note(is_unpaired, _UNEQUAL, Notice, (_MAKE_EQUAL,)))
    return values


def _p_value(statistic: Floats, freedom: Array, n_differing: Array) -> Floats:
    """Return the two-sided p-value of a t statistic, given how many folds differ at all."""
    tails = np.vectorize(two_tails, [float])(statistic, freedom)
    # As in a sign test: m folds that differ could all favour one model by chance.
    return np.asarray(np.fmin(np.maximum(tails, 2.0 ** (1 - n_differing)), 1.0))


def _weights_differ(baseline: Summary, candidate: Summary) -> Bools:
    """Return, for each slot, whether the two models' values rest on different weights."""
    old = baseline.statistics[0].slot_weights()
    new = candidate.statistics[0].slot_weights()
    if old is None or new is None:
        return np.zeros(len(candidate.counts), bool)
    return np.asarray(~np.isclose(old, new, rtol=1e-6, atol=0.0))  # One run may have had float32.


def _statistics_differ(baseline: _Model, candidate: _Model) -> Bools:
    """Return, for each slot, whether the two models' statistics are not the same."""
    differs = np.zeros(len(candidate.folds.counts), bool)
    for old_digest, new_digest in zip(baseline.digests, candidate.digests, strict=True):
        if old_digest.shape != new_digest.shape:
            return candidate.folds.counts > 0
        is_close = np.isclose(old_digest, new_digest, rtol=_ROUNDING, atol=0.0, equal_nan=True)
        differs |= ~is_close.all(axis=1)
    return differs


def _with_shared_names(old: Replicates, new: Replicates) -> tuple[Replicates, Replicates]:
    """Keep the classes that both have, since one model may predict some that the other does not."""
    if old.values.names is None or new.values.names is None:
        return old, new
    old_names = set(old.values.names)
    names = [name for name in new.values.names if name in old_names]
    old, new = _with_names(old, names), _with_names(new, names)
    assert old.values.present is not None
    assert new.values.present is not None
    old.values.present = new.values.present = old.values.present & new.values.present
    return old, new


def _with_names(replicates: Replicates, names: list[Label]) -> Replicates:
    """Return the replicates of just these classes, in this order."""
    values = replicates.values
    column_of = {name: column for column, name in enumerate(values.names or ())}
    columns = [column_of[name] for name in names]
    present = np.ones(values.data.shape, bool) if values.present is None else values.present
    return replicates._replace(
        values=Values(values.data[..., columns], names, present[..., columns], values.notes),
        data=replicates.data[..., columns],
    )
