"""Standard errors against leaving out each unit in turn, and scoring the rest with scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics

import skigen_stream as ss
from skigen_stream.slots.folds import Folds, unit_hashes

METRICS = [(ss.RocAuc, metrics.roc_auc_score), (ss.R2Score, metrics.r2_score)]


def rows_of(n_units):
    rng = np.random.default_rng(n_units)
    units = np.arange(n_units).repeat(rng.integers(4, 9, n_units))
    truth = np.arange(len(units)) % 2
    return truth, truth + rng.normal(size=(2, len(units))), units


def jackknife_error(score, units):
    """`score` is given a mask of the rows to keep."""
    replicates = [score(units != unit) for unit in np.unique(units)]
    return np.sqrt((len(replicates) - 1) * np.var(replicates))


# Folds are padded to a power of two, and histograms take more than 64 of them in blocks.
@pytest.mark.parametrize("n_units", [2, 3, 16, 17, 70])
@pytest.mark.parametrize(("metric", "reference"), METRICS)
def test_one_model(metric, reference, n_units):
    truth, (scores, _), units = rows_of(n_units)
    interval = ss.ConfidenceInterval(metric(), max_folds=128).update(truth, scores, units=units)
    wanted = jackknife_error(lambda kept: reference(truth[kept], scores[kept]), units)
    assert interval.standard_error() == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize(("metric", "reference"), METRICS)
def test_the_difference_between_two_models(metric, reference):
    truth, (old, new), units = rows_of(11)
    comparison = ss.Comparison(metric(), ["old", "new"])
    comparison.update(truth, {"old": old, "new": new}, units=units)
    wanted = jackknife_error(
        lambda kept: reference(truth[kept], new[kept]) - reference(truth[kept], old[kept]), units
    )
    assert comparison.compute()["new"].standard_error == pytest.approx(wanted, rel=1e-9)


def test_each_group_leaves_out_only_the_folds_that_it_has():
    truth, (scores, _), units = rows_of(12)
    groups = units < 5
    folds = Folds.dense(64).find(unit_hashes(units, seed=0))  # Units may share one.
    interval = ss.ConfidenceInterval(ss.Grouped(ss.R2Score()), max_folds=64)
    errors = interval.update(truth, scores, units=units, groups=groups).standard_error()
    for group in (False, True):
        y, p = truth[groups == group], scores[groups == group]
        wanted = jackknife_error(
            lambda kept, y=y, p=p: metrics.r2_score(y[kept], p[kept]), folds[groups == group]
        )
        assert errors[group] == pytest.approx(wanted, rel=1e-9)
