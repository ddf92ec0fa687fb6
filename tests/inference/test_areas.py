"""The replicates of an area are its values on the rows of all other folds."""

import tracemalloc

import numpy as np
import pytest
from support.compare import quietly

import skigen_stream as ss
from skigen_stream.inference import jackknife
from skigen_stream.inference.intervals import without_fingerprint
from skigen_stream.results.summary import Readout

METRICS = [
    ss.RocAuc(),
    ss.RocAuc(max_fpr=0.3),
    ss.RocAuc(average=None),
    ss.RocAuc(average="weighted", zero_division=1),
    ss.AveragePrecision(),
    ss.AveragePrecision(average="micro"),
    ss.KsStatistic(),
]
WEIGHTS = {
    "none": lambda rng, n: None,
    "uneven": lambda rng, n: rng.lognormal(size=n),
    "one row has nearly all": lambda rng, n: np.where(np.arange(n) == 7, 1e9, 1.0),
}


def folds_of(accumulator, metric):
    def read(state):
        (channel,) = state.channels
        return Readout(channel, False).summary(state.plans[0].needs)

    summary = accumulator._intake.read(read)
    return without_fingerprint(metric, summary), summary.folds.size


@pytest.mark.parametrize("metric", METRICS, ids=repr)
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("shape", [(40,), (400,), (400, 3)])
def test_they_equal_those_of_merging_the_other_folds(metric, weights, shape, backend):
    rng = np.random.default_rng(0)
    truth = rng.random(shape) < np.array([0.4, 0.01, 0.0])[: np.prod(shape[1:], dtype=int)]
    scores = (truth + rng.normal(size=shape)).round(1)
    grouped = ss.Grouped(ss.ConfidenceInterval(metric))
    sample_weight, groups = WEIGHTS[weights](rng, shape[0]), rng.integers(0, 3, shape[0])
    grouped.update(truth, scores, sample_weight=sample_weight, groups=groups)
    for accumulator in (grouped, grouped.pooled()):
        folds, n_folds = folds_of(accumulator, metric)
        with np.errstate(all="ignore"):
            replicates = jackknife.jackknife(metric, folds, n_folds)
            wanted = jackknife._values_without_each_fold(metric, folds, n_folds)
        has_rows = replicates.occupied
        np.testing.assert_allclose(replicates.data[has_rows], wanted[has_rows], 0, 1e-11)


@pytest.mark.parametrize("area", [ss.RocAuc, ss.AveragePrecision])
def test_bins_hardly_change_the_standard_error(area, backend):
    rng = np.random.default_rng(1)
    truth = rng.integers(0, 2, 20_000)
    rows = {"y_true": truth, "y_pred": truth + rng.normal(size=20_000), "units": range(20_000)}
    binned, exact = (
        quietly(ss.ConfidenceInterval(area(max_bins=limit)).update(**rows).standard_error)
        for limit in (2000, None)
    )
    assert binned == pytest.approx(exact, rel=0.01)
    assert binned != exact


def test_no_histogram_is_built_for_each_fold(monkeypatch):
    monkeypatch.setattr(jackknife, "_leave_each_out", None)
    both = ss.ConfidenceInterval(ss.MetricSet([ss.RocAuc(), ss.AveragePrecision()]))
    values = both.update([0, 1, 0, 1] * 20, [0.1, 0.2, 0.3, 0.4] * 20).compute()
    assert values["roc_auc"].low < 0.75 < values["roc_auc"].high


def test_large_tables_of_clusters_are_left_out_a_few_at_a_time(monkeypatch):
    rng = np.random.default_rng(2)
    interval = ss.Grouped(ss.ConfidenceInterval(ss.AdjustedRand()))
    interval.update(*rng.integers(0, 1000, (2, 15_000)), groups=rng.integers(0, 3, 15_000))
    results, peaks = [], []
    for budget in (2**40, 2**24, 2**19):  # All sites at once, one site, and part of one.
        monkeypatch.setattr(jackknife, "_BYTES_AT_ONCE", budget)
        tracemalloc.start()
        results.append(list(quietly(interval.compute).values()))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    np.testing.assert_allclose(results[1:], [results[0]] * 2, rtol=1e-12)
    assert peaks[2] < peaks[0] / 10
