from pathlib import Path

import numpy as np
import pytest
from support import data
from support.compare import assert_same, quietly

import skigen_stream as ss
from skigen_stream.inference.student import critical_value, two_tails

stats = pytest.importorskip("scipy.stats")


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 63, 1023])
def test_critical_values_are_scipys(freedom):
    assert critical_value(0.99, freedom) == pytest.approx(stats.t.ppf(0.995, freedom), rel=1e-10)
    for t in (0, 0.3, 1.7, 4, 30):
        assert two_tails(t, freedom) == pytest.approx(2 * stats.t.sf(t, freedom), rel=1e-10)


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
    t = critical_value(0.95, 999)
    assert_same(got, {"accuracy": (1, 1000 / (1000 + t**2), 1), "recall": (1, 20 / (20 + t**2), 1)})


def test_sorted_and_identical_rows_are_dealt_at_random():
    hits, wanted = np.arange(640) < 320, 2 * 2 * 0.5 / 640**0.5
    build = lambda: ss.ConfidenceInterval(ss.Accuracy())  # noqa: E731
    singles = [build().update([1], [hit]) for hit in hits]
    for metric in (build().update(np.ones(640), hits), ss.merge(singles)):
        assert metric.compute().high - metric.compute().low == pytest.approx(wanted, rel=0.03)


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
        return ss.ConfidenceInterval(ss.Mean()).update(np.arange(3000) ** 2, units=units).compute()

    assert ends(np.arange(3000)) == ends(np.arange(3000.0)) != ends(np.arange(3000).astype(str))
    with pytest.raises(ss.InputError, match="units has missing"):
        ends([None] + ["a"] * 2999)


def test_one_unit_has_no_interval():
    with pytest.warns(ss.UndefinedMetricWarning, match="no interval"):
        estimate, low, high = (
            ss.ConfidenceInterval(ss.Accuracy()).update([1, 1], [1, 1], units=[5, 5]).compute()
        )
    assert estimate == 1
    assert np.isnan([low, high]).all()


def jackknife_error(function, rows, units):
    without = [function(**rows, mask=units != unit) for unit in np.unique(units)]
    return np.std(without) * (len(without) - 1) ** 0.5


@pytest.mark.parametrize(
    ("metric", "function", "draw", "n_rows", "n_units"),
    [
        (ss.RocAuc(), ss.roc_auc_score, data.binary, 1000, None),
        (ss.RocAuc(), ss.roc_auc_score, data.binary, 1000, 300),
        (ss.F1Score(), ss.f1_score, data.binary, 1000, None),
        (ss.R2Score(), ss.r2_score, data.regression, 5000, 1000),
    ],
)
def test_few_rows_or_units_give_the_delete_one_jackknife(metric, function, draw, n_rows, n_units):
    rng = np.random.default_rng(0)
    rows = draw(rng, n_rows)
    rows.pop("y_pred" if function is ss.roc_auc_score else "y_score", None)
    units = np.arange(n_rows) % (n_units or n_rows)
    wanted = jackknife_error(function, rows, units)
    for seed in range(3):
        ids = {"units": rng.permutation(10**5)[units]} if n_units else {}
        interval = data.streamed(ss.ConfidenceInterval(metric, seed=seed), rows | ids, rng)
        assert interval.standard_error() == pytest.approx(wanted, rel=1e-9)


@pytest.mark.sweep
@pytest.mark.parametrize("with_units", [False, True])
def test_many_give_it_within_seven_percent_even_beside_a_histogram(with_units):
    rng, ratios = np.random.default_rng(0), []
    for n in rng.integers(1100, 40_000, 100):
        errors, metrics = (
            rng.exponential(size=n),
            [ss.MeanAbsoluteError(), ss.MedianAbsoluteError(max_bins=2)],
        )
        interval = ss.ConfidenceInterval(ss.MetricSet(metrics))
        interval.update(errors, errors * 0, units=rng.permutation(n) if with_units else None)
        error = quietly(interval.standard_error)["mean_absolute_error"]
        ratios.append(error / stats.sem(errors))
    assert np.count_nonzero(np.abs(np.subtract(ratios, 1)) > 0.07) <= 1


def test_large_states_keep_to_64_folds():
    labels = np.arange(5000)
    for metric, rows in (
        (ss.ConfidenceInterval(ss.F1Score(average="macro")), {}),
        (ss.Windowed(ss.ConfidenceInterval(ss.Accuracy()), 1), {"step": labels * 0}),
        (ss.ConfidenceInterval(ss.Accuracy(), max_folds=64), {}),
    ):
        metric.update(labels[:200], labels[:200], **data.take(rows, slice(200)))
        assert len(metric.update(labels, labels, **rows)._intake.state.channels[0].counts) == 64


def test_states_whose_folds_differ_merge_at_the_coarser():
    values, units = np.random.default_rng(0).random(3000), np.arange(3000)
    fine, coarse = (ss.ConfidenceInterval(ss.Mean(), max_folds=n) for n in ("auto", 64))
    wanted = coarse.copy().update(values, units=units).compute()
    fine.update(values[:700], units=units[:700])
    coarse.update(values[700:], units=units[700:])
    for pair in ([fine, coarse], [coarse, fine]):
        assert_same(ss.merge(pair).compute(), wanted)


def test_a_released_state_keeps_each_unit_in_its_fold():
    folder = Path(__file__).parents[1] / "saving" / "fixtures" / "v1"
    old, rows = ss.load(folder / "interval.npz"), np.arange(90)
    counts = old._intake.state.channels[0].counts.copy()
    new = old._blank().update(rows, rows, units=rows.astype(str))
    old.merge(new).update(rows, rows, units=rows.astype(str))
    assert (old._intake.state.channels[0].counts == 3 * counts).all()
    assert ss.load(folder / "interval_by_row.npz").update(rows, rows).standard_error() > 0


@pytest.mark.parametrize("n_units", [30, 20_000])
@pytest.mark.parametrize("in_groups", [False, True])
def test_a_perfect_score_counts_units_and_not_rows(n_units, in_groups):
    units, metric = np.arange(n_units).repeat(64), ss.ConfidenceInterval(ss.Accuracy())
    if in_groups:
        high = (
            ss.Grouped(metric)
            .update(units * 0, units * 0 + 1, units=units, groups=units * 0)
            .compute()[0]
            .high
        )
    else:
        high = metric.update(units * 0, units * 0 + 1, units=units).compute().high
    assert high == pytest.approx(4 / (n_units + 4), rel=0.3 if in_groups else 0.1)


def test_perplexitys_interval_is_that_of_the_log_loss():
    rows = data.multiclass(np.random.default_rng(0), 8)
    both = ss.ConfidenceInterval(ss.MetricSet([ss.Perplexity(), ss.LogLoss()])).update(**rows)
    assert_same(both.compute()["perplexity"], tuple(np.exp(both.compute()["log_loss"])))


def test_a_mean_stays_in_its_stated_range():
    passes = ss.ConfidenceInterval(ss.Mean(value_range=(0, 1))).update([1] * 10)
    assert_same(
        passes.compute(), ss.ConfidenceInterval(ss.Accuracy()).update([1] * 10, [1] * 10).compute()
    )
    stars = ss.ConfidenceInterval(ss.Mean(value_range=(1, 5))).update([5] * 9 + [4])
    assert 3 < stars.compute().low < 4.9 < stars.compute().high <= 5
    for _ in range(3):
        passes.update(1.0)
    with pytest.raises(ss.InputError, match="outside"):
        passes.update(1.5)


RARE = np.array([0] * 500 + [1] * 3)
AS_TWO_EQUAL_HALVES = 1 / (0.25 / 500 + 0.25 / 3)


@pytest.mark.parametrize(
    ("metric", "pred", "trials", "lowest"),
    [
        (ss.Recall(average="macro"), RARE, AS_TWO_EQUAL_HALVES, 0),
        (ss.Recall(average="weighted"), RARE, 503, 0),
        (ss.Recall(average="micro"), RARE, 503, 0),
        (ss.Recall(average="micro", average_over=[1]), RARE, 3, 0),
        (ss.BalancedAccuracy(), RARE, AS_TWO_EQUAL_HALVES, 0),
        (ss.MatthewsCorrcoef(), RARE, AS_TWO_EQUAL_HALVES, -1),
        (ss.CohenKappa(weights="linear"), RARE, AS_TWO_EQUAL_HALVES, -1),
        (ss.RocAuc(multi_class="ovr", average_over=[1]), np.eye(3)[RARE], 3, 0),
        (ss.RocAuc(multi_class="ovr", average="micro"), np.eye(3)[RARE], 503, 0),
    ],
)
def test_a_perfect_average_is_only_as_certain_as_its_rare_class(metric, pred, trials, lowest):
    share = trials / (trials + stats.t.ppf(0.975, 502) ** 2)
    got = ss.ConfidenceInterval(metric).update(RARE, pred).compute()
    assert tuple(got) == pytest.approx((1, lowest + (1 - lowest) * share, 1), rel=1e-6)


def test_items_that_are_left_out_are_no_trials():
    relevance = np.column_stack([RARE, 0 * RARE])
    got = ss.ConfidenceInterval(ss.HitRate(1, empty="skip")).update(relevance, relevance).compute()
    assert got.low == pytest.approx(3 / (3 + stats.t.ppf(0.975, 502) ** 2))


def test_a_mean_over_items_has_its_metrics_scale():
    errors = np.random.default_rng(0).lognormal(sigma=2, size=(30, 1)).repeat(2, axis=1)
    of_items = ss.ConfidenceInterval(ss.Averaged(ss.MeanAbsoluteError())).update(errors, 0 * errors)
    of_rows = ss.ConfidenceInterval(ss.MeanAbsoluteError()).update(errors[:, 0], np.zeros(30))
    assert_same(of_items.compute(), of_rows.compute())


def test_a_group_has_the_interval_that_its_rows_have_alone():
    rng = np.random.default_rng(0)
    truth, groups = rng.integers(0, 2, 600), rng.integers(0, 24, 600) // 12
    scores = truth + rng.normal(size=600)
    interval = ss.ConfidenceInterval(ss.MetricSet([ss.Accuracy(threshold=0.6), ss.RocAuc()]))
    grouped = data.streamed(
        ss.Grouped(interval), {"y_true": truth, "y_pred": scores, "groups": groups}, rng
    )
    grouped = ss.from_bytes(grouped.to_bytes())
    assert_same(grouped.overall(), interval.copy().update(truth, scores).compute(), 1e-9)
    alone = interval.copy().update(truth[groups == 1], scores[groups == 1])
    assert_same(grouped.compute()[1], alone.compute(), 1e-9)


@pytest.mark.parametrize(("n_groups", "n_folds"), [(48, 1024), (500, 256), (5000, 64)])
def test_groups_share_a_budget_of_folds_whatever_the_split(n_groups, n_folds):
    rng = np.random.default_rng(0)
    rows = {"y_true": rng.random(20_000), "y_pred": rng.random(20_000), "units": np.arange(20_000)}
    rows["groups"] = np.arange(20_000) * n_groups // 20_000  # So that groups come late.
    whole = ss.Grouped(ss.ConfidenceInterval(ss.MeanAbsoluteError()))
    shards = [
        whole.copy().update(**data.take(rows, slice(at, at + 2000)))
        for at in range(0, 20_000, 2000)
    ]
    for got in (ss.merge(shards), data.streamed(whole.copy(), rows, rng), whole.update(**rows)):
        got = ss.from_bytes(got.to_bytes())
        assert got._intake.state.channels[0].n_folds == n_folds
        assert_same(got[7].compute(), whole.copy().reset().update(**rows)[7].compute(), 1e-9)


def test_an_interval_without_width_warns():
    with pytest.warns(UserWarning, match="no width.*PassRate"):
        assert ss.ConfidenceInterval(ss.Mean()).update([0] * 25).compute() == (0, 0, 0)
    with pytest.warns(UserWarning, match="no width.*ConfidenceInterval"):
        assert ss.RocAuc().update([0, 0, 1, 1], [1, 2, 3, 4]).confidence_interval() == (1, 1)


def test_a_rare_error_among_uneven_weights_is_covered():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(150):
        is_right, weights = rng.random(500) < 0.99, rng.lognormal(sigma=1.5, size=500)
        interval = ss.ConfidenceInterval(ss.Accuracy())
        _, low, high = interval.update([1] * 500, is_right * 1, sample_weight=weights).compute()
        covered += low <= 0.99 <= high
    assert covered >= 135


def test_a_mean_over_rare_classes_is_covered_in_spite_of_its_bias():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(40):
        truth = rng.integers(0, 1000, 10_000)
        pred = np.where(rng.random(10_000) < 0.8, truth, rng.integers(0, 1000, 10_000))
        interval = ss.ConfidenceInterval(ss.F1Score(average="macro", zero_division=0))
        _, low, high = interval.update(truth, pred).compute()
        covered += low <= 0.8002 <= high
    assert covered >= 36
