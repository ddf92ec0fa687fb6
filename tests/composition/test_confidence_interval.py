import numpy as np
import pytest
from support import data
from support.compare import assert_same

import skigen_stream as ss
from skigen_stream.composition.student import critical_value

stats = pytest.importorskip("scipy.stats")


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 63])
def test_critical_values_are_scipys(freedom):
    assert critical_value(0.99, freedom) == pytest.approx(stats.t.ppf(0.995, freedom), rel=1e-10)


def test_it_is_the_jackknife_over_the_folds_that_units_hash_to(backend):
    rng = np.random.default_rng(0)
    rows, units = data.regression(rng, 300), rng.choice([0, 1, 2, 3, 4], 300)
    interval = ss.ConfidenceInterval(ss.R2Score(), 0.9).update(**rows, units=units)
    assert interval.n_samples == 300
    assert np.count_nonzero(interval._intake.state.channels[0].counts) == 5
    without = [ss.r2_score(**rows, mask=units != unit) for unit in range(5)]
    margin, whole = stats.t.ppf(0.95, 4) * np.std(without) * 2, ss.r2_score(**rows)
    assert_same(interval.compute(), (whole, whole - margin, min(whole + margin, 1)))


def test_a_perfect_score_still_has_wilsons_interval():
    truth = np.arange(1000) < 20
    got = (
        ss.ConfidenceInterval(ss.MetricSet([ss.Accuracy(), ss.Recall()]))
        .update(truth, truth)
        .compute()
    )
    t = critical_value(0.95, 63)
    assert_same(got, {"accuracy": (1, 1000 / (1000 + t**2), 1), "recall": (1, 20 / (20 + t**2), 1)})


def test_sorted_and_identical_rows_are_dealt_at_random():
    hits, wanted = np.arange(640) < 320, 2 * 2 * 0.5 / 640**0.5
    build = lambda: ss.ConfidenceInterval(ss.Accuracy())  # noqa: E731
    singles = [build().update([1], [hit]) for hit in hits]
    for metric in (build().update(np.ones(640), hits), ss.merge(singles)):
        assert metric.compute().high - metric.compute().low == pytest.approx(wanted, rel=0.3)


@pytest.mark.parametrize(
    ("metric", "truth"), [(ss.MeanAbsoluteError(), 1.0), (ss.MedianAbsoluteError(), np.log(2))]
)
def test_clustered_rows_are_covered_with_units(metric, truth):
    covered = 0
    for seed in range(60):
        errors = np.random.default_rng(seed).exponential(size=300).repeat(10)
        interval = (
            ss.ConfidenceInterval(metric)
            .update(errors, errors * 0, units=np.arange(3000) // 10)
            .compute()
        )
        covered += interval.low <= truth <= interval.high
    assert covered >= 53


def test_units_of_any_kind_land_alike():
    def ends(units):
        return ss.ConfidenceInterval(ss.Mean()).update(np.arange(90) ** 2, units=units).compute()

    assert ends(np.arange(90)) == ends(np.arange(90.0)) != ends(np.arange(90).astype(str))
    with pytest.raises(ss.InputError, match="units has missing"):
        ends([None] + ["a"] * 89)


def test_one_unit_has_no_interval():
    with pytest.warns(ss.UndefinedMetricWarning, match="no interval"):
        estimate, low, high = (
            ss.ConfidenceInterval(ss.Accuracy()).update([1, 1], [1, 1], units=[5, 5]).compute()
        )
    assert estimate == 1
    assert np.isnan([low, high]).all()
