"""Tests of the difference between two models.

On the same rows, the test is the jackknife of that difference, fold by fold. On independent rows,
it is Welch's.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..errors import Notice
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array, Bools, Floats
from ..metrics.base import Metric, any_in_slot
from ..results.summary import Summary
from ..results.values import Note, Values
from ..values import Difference
from .confidence import Confidence
from .intervals import (
    note_bias,
    note_missing_intervals,
    note_no_width,
    replicates_of,
    without_fingerprint,
)
from .jackknife import Replicates, per_site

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


def _model_of(metric: Metric, confidence: Confidence, summary: Summary) -> _Model:
    """Work it out once for a summary, since several candidates share their baseline's."""
    model = summary.shared.get(_Model)
    if not isinstance(model, _Model):
        folds = without_fingerprint(metric, summary)
        replicates, _ = replicates_of(metric, folds, summary.folds.size, confidence)
        digests = [statistic.digest() for statistic in folds.statistics]
        model = summary.shared[_Model] = _Model(folds, replicates, digests)
    return model


class _Evidence(NamedTuple):
    """How a test sees the difference between two models' replicates."""

    standard_error: Floats
    freedom: Array
    n_differing: Array  # How many folds could have favoured either model.


def _paired(old: Replicates, new: Replicates, n_differing: Array) -> _Evidence:
    return _Evidence(new.standard_error(new.data - old.data), new.n_folds - 1, n_differing)


def _welch(old: Replicates, new: Replicates) -> _Evidence:
    old_variance, new_variance = old.standard_error() ** 2, new.standard_error() ** 2
    variance, n_folds = old_variance + new_variance, np.minimum(old.n_folds, new.n_folds)
    old_share, new_share = old_variance / variance, new_variance / variance
    freedom = 1 / (old_share**2 / (old.n_folds - 1) + new_share**2 / (new.n_folds - 1))
    # Without any spread, nothing but the number of folds limits the evidence.
    n_differing = np.where(variance > 0, np.inf, n_folds)
    return _Evidence(np.sqrt(variance), np.where(variance > 0, freedom, n_folds - 1), n_differing)


def with_difference(
    metric: Metric, confidence: Confidence, is_paired: bool, baseline: Summary, candidate: Summary
) -> Values:
    """Return a `Difference` between the two models for each site.

    Each summary has a `UnitFingerprint` last. If `is_paired`, their slots hold the same units.
    """
    old_model = _model_of(metric, confidence, baseline)
    new_model = _model_of(metric, confidence, candidate)
    old, new = _with_shared_names(old_model.replicates, new_model.replicates)
    before, after, n_folds = old.values.data, new.values.data, candidate.folds.size
    weigh: Callable[[Replicates, Replicates], _Evidence] = _welch
    if is_paired:
        differing_folds = _statistics_differ(old_model, new_model).reshape(-1, n_folds)
        weigh = partial(_paired, n_differing=per_site(differing_folds.sum(axis=1), after))

    evidence = weigh(old, new)
    is_tied = np.abs(after - before) <= _ROUNDING * np.minimum(np.abs(before), np.abs(after))
    is_identical = is_tied & (evidence.n_differing == 0)
    difference = np.where(is_tied, 0.0, after - before)
    error = np.where(is_identical, 0.0, evidence.standard_error)

    # The test is of the difference, or for a metric such as perplexity, of the log of the ratio.
    effect = difference
    if metric._is_exponential:
        effect = np.where(is_tied, 0.0, np.log(after / before))
        evidence = weigh(*(model._replace(data=np.log(model.data)) for model in (old, new)))
    effect_error = np.where(is_identical, 0.0, evidence.standard_error)
    n_rows = np.minimum(old.n_rows, new.n_rows)
    critical_values = confidence.critical_values(evidence.freedom, n_rows)
    margin = np.where(is_identical, 0.0, critical_values * effect_error)
    low, high = effect - margin, effect + margin
    if metric._is_exponential:  # Back to differences, about the geometric mean of the two values.
        geometric_mean = np.sqrt(before * after)
        low = 2 * geometric_mean * np.sinh(low / 2)
        high = 2 * geometric_mean * np.sinh(high / 2)

    # As in a sign test: m folds that differ could all favour one model by chance.
    lowest_p_value = 2.0 ** (1 - evidence.n_differing)
    p_value = confidence.p_values(effect / effect_error, evidence.freedom, n_rows, lowest_p_value)
    p_value = np.where(np.isnan(difference), np.nan, p_value)
    # The interval must agree with the test, so it includes 0 unless that is significant.
    is_significant = p_value < 1 - confidence.level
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
    if is_paired:
        differ = _weights_differ(old_model.folds, new_model.folds).reshape(-1, n_folds)
        values.notes.append(Note(any_in_slot(differ), _UNEQUAL, Notice, (_MAKE_EQUAL,)))
    else:
        note_no_width(values, low, high)
    return values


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
