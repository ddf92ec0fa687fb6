"""Metrics of values that have no truth."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import data
from support.compare import assert_same

import skigen_stream as ss
from skigen_stream.statistics import bin_store

rng = np.random.default_rng(0)
COLUMNS = {
    "heavy tails": rng.standard_cauchy(3000),
    "constant": np.full(100, -2.5),
    "ties": rng.poisson(2, 1000),
    "timestamps": 1.7e9 + rng.random(700) * 1e4,
    "a hundred": np.arange(100.0),
    "one": np.array([7.0]),
}


@pytest.mark.parametrize("values", COLUMNS.values(), ids=COLUMNS)
def test_quantiles_equal_numpys_even_where_its_rank_is_rounded(values):
    shares = [0, 0.01, 0.07, 0.29, 0.5, 0.55, 0.95, 0.999, 1]
    metrics = ss.MetricSet([ss.Quantile(q) for q in shares])
    wanted = np.quantile(values, shares, method="averaged_inverted_cdf")
    assert_same(list(metrics.copy().update(values).compute().values()), wanted)
    distinct, repeats = np.unique(values, return_counts=True)
    assert_same(list(metrics.update(distinct, sample_weight=repeats).compute().values()), wanted)


@pytest.mark.parametrize("q", [0, 0.02, 0.5, 0.99, 1])
def test_a_coarse_quantile_lies_within_its_bounds(q):
    values = COLUMNS["heavy tails"]
    low, high = ss.Quantile(q, max_bins=64).update(values).bounds()
    assert low <= np.quantile(values, float(q), method="averaged_inverted_cdf") <= high


@pytest.mark.parametrize("max_bins", [2, 500])
def test_looking_up_known_bins_gives_the_bins_that_sorting_does(backend, monkeypatch, max_bins):
    n_looked_up, look_up = [], bin_store._with_words_of_known_bins

    def counting(held, words):
        n_looked_up.append(len(words))
        return look_up(held, words)

    monkeypatch.setattr(bin_store, "_with_words_of_known_bins", counting)
    values = np.random.default_rng(4).normal(size=200_000) * np.linspace(0, 9, 200_000).round()
    streamed = ss.Histogram(max_bins=max_bins)
    for batch in np.split(values, 5):
        streamed.update(batch).compute()
    weighted = ss.Histogram(max_bins=max_bins).update(values, sample_weight=np.full(200_000, 2))
    low, high, weight = weighted.compute()
    np.testing.assert_array_equal(streamed.compute(), (low, high, weight / 2))
    assert bool(n_looked_up) == (bin_store.backend.name == "numba")


def test_a_coarse_quantile_warns_below_zero_too():
    with pytest.warns(ss.ApproximationWarning, match="quantile_0.1 may be off"):
        ss.Quantile(0.1, max_bins=64).update(COLUMNS["heavy tails"]).compute()


def test_a_percentage_is_no_quantile():
    with pytest.raises(ss.InputError, match=r"q is 95\. It must be a share from 0 to 1, such as"):
        ss.Quantile(95)


def test_the_interval_of_a_quantile_covers_it():
    trials = np.random.default_rng(1).exponential(size=(300, 600))
    metric = ss.Grouped(ss.ConfidenceInterval(ss.Quantile(0.9), max_folds=32))
    intervals = metric.update(trials, groups=np.arange(300)).compute().values()
    assert 0.92 < np.mean([low <= np.log(10) <= high for _, low, high in intervals]) < 0.98


def test_a_quantile_with_too_few_rows_beyond_it_has_no_interval():
    metric = ss.ConfidenceInterval(ss.Quantile(0.99)).update(np.arange(60.0))
    with pytest.warns(ss.UndefinedMetricWarning, match="needs more rows"):
        estimate, low, high = metric.compute()
    assert estimate == 59
    assert np.isnan([low, high]).all()


@pytest.mark.parametrize("metric", [ss.Min(), ss.Max(), ss.Quantile(1), ss.Histogram()], ids=repr)
def test_an_extreme_or_a_distribution_has_no_interval(metric):
    with pytest.raises(ss.InputError, match="no valid interval"):
        ss.ConfidenceInterval(metric)


def test_summaries_have_a_mean_over_items_and_distributions_have_none():
    for metric, wanted in ((ss.Min(), 2), (ss.Max(), 5), (ss.Sum(), 8), (ss.Quantile(0.5), 3.5)):
        assert ss.Averaged(metric).update([1, 2, 3, 7, 3], per=[0, 0, 0, 1, 1]).compute() == wanted
    for metric in (ss.Histogram(), ss.ValueCounts()):
        with pytest.raises(ss.InputError, match="not a number, so it has no mean"):
            ss.Averaged(metric)


def test_the_interval_of_a_sum_is_that_of_the_mean_times_the_rows_below_zero_too():
    values = COLUMNS["ties"] - 5.0
    mean = ss.ConfidenceInterval(ss.Mean()).update(values).compute()
    assert_same(ss.ConfidenceInterval(ss.Sum()).update(values).compute(), np.multiply(mean, 1000))


@pytest.mark.parametrize(
    ("stated", "verdict"), [({}, "higher"), ({"higher_is_better": False}, "worse")]
)
def test_a_difference_is_better_or_worse_only_if_a_direction_was_stated(stated, verdict):
    values = COLUMNS["timestamps"]
    metrics = ss.MetricSet([ss.Quantile(0.9, **stated), ss.Sum(**stated)])
    comparison = ss.Comparison(metrics, ["old", "new"]).update({"old": values, "new": values + 5e3})
    assert comparison.to_columns(long=True)["verdict"] == [verdict] * 2


def test_summaries_refuse_nan_with_a_remedy_that_works():
    for kind, wanted in ((ss.Min, -1), (ss.Max, 4), (ss.Sum, 3)):
        with pytest.raises(ss.InputError, match='nonfinite="omit"'):
            kind().update([4, np.nan, -1])
        metric = kind(nonfinite="omit").update([4, np.nan, -1])
        assert (metric.compute(), metric.n_nonfinite) == (wanted, 1)


@pytest.mark.parametrize(
    "container",
    [list, pd.Series, lambda own: pd.Series(own).convert_dtypes(), pl.Series, pa.array],
)
def test_missing_values_are_counted_in_every_container(container):
    histogram = ss.Histogram().update(container([2, None, 2, 0, None]))
    assert (histogram.n_missing, histogram.n_samples) == (2, 5)
    assert_same(histogram.compute(), ([0, 2], [0, 2], [1, 2]))
    for first, second in (("a", ""), (7, 0), (True, False)):
        counts = ss.ValueCounts().update(container([None, None]))
        counts.update(container([None, first, second, first]))
        assert (counts.compute(), counts.n_missing) == ({second: 1, first: 2}, 3)


@pytest.mark.parametrize("kind", [ss.Histogram, ss.ValueCounts])
@pytest.mark.parametrize("n_batches", [1, 150])
def test_missing_values_count_through_groups_windows_merges_and_saving(backend, kind, n_batches):
    rng = np.random.default_rng(2)
    groups, steps = rng.integers(0, 4, 900), rng.integers(0, 5, 900)
    values = np.where(rng.random(900) < groups / 3, np.nan, rng.integers(0, 6, 900))
    weights = rng.integers(0, 4, 900) / 2
    rows = {"y_true": values, "groups": groups, "step": steps, "sample_weight": weights}
    streamed = data.streamed(ss.Grouped(ss.Windowed(kind(), 3)), rows, rng, n_batches=n_batches)
    loaded = ss.from_bytes(streamed.to_bytes())
    for group in range(4):  # The first has no missing values, and the last has nothing else.
        kept = (groups == group) & (steps >= 2) & (weights > 0)
        pooled = loaded[group].pooled()
        assert pooled.n_missing == np.isnan(values[kept]).sum()
        present = kept & ~np.isnan(values)
        wanted = [weights[present & (values == each)].sum() for each in np.unique(values[present])]
        result = pooled.compute()
        assert_same(result.weight if kind is ss.Histogram else list(result.values()), wanted)


@pytest.mark.parametrize("kind", [ss.Histogram, ss.ValueCounts])
def test_rows_that_are_dropped_are_not_missing(kind):
    values = np.ma.array([1, np.nan, np.nan, np.nan, 9], mask=[0, 0, 0, 1, 0])
    metric = kind(ignore_index=9).update(values, mask=[True, True, False, True, True])
    assert (metric.n_samples, metric.n_missing) == (2, 1)
    assert kind(nan_policy="omit").update([1, None]).n_missing == kind().n_missing == 0


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (ss.Histogram, [None, "red"], r"non-numbers \('red' at row 1\).*use ValueCounts"),
        (ss.Histogram, [np.nan, 1, np.inf], r"infinite values \(inf at row 2\)"),
        (ss.ValueCounts, [np.nan, 0.25], r"fractional values \(0.25 at row 1\).*use Histogram"),
        (ss.ValueCounts, ["red"], r"mix numbers and text \(1 and red\)"),
        (ss.ValueCounts, np.arange(10**6), "limit is 10,000. Is this a column of ids"),
    ],
)
def test_the_wrong_kind_of_column_is_refused_and_nothing_is_lost(kind, values, message):
    metric = kind().update([1, None])
    before = metric.to_bytes()
    with pytest.raises(ss.InputError, match=message):
        metric.update(values)
    assert metric.to_bytes() == before


def test_max_values_holds_for_small_batches_and_for_merges():
    counts = ss.ValueCounts(max_values=2)
    for _ in range(5):
        counts.update(np.array([1, 2]))
    with pytest.raises(ss.InputError, match="raise max_values"):
        counts.update(np.array([1, 3]))
    with pytest.raises(ss.MergeError, match="raise max_values"):
        counts.merge(ss.ValueCounts(max_values=2).update([3]))
    assert counts.compute() == {1: 5, 2: 5}


def test_many_values_that_come_one_by_one_keep_their_counts():
    names = np.random.default_rng(3).integers(0, 700, 3000).astype(str)
    counts = ss.Grouped(ss.ValueCounts())
    for batch in np.split(names, 300):
        counts.update(batch, groups=np.char.str_len(batch))
    assert counts.overall() == pd.Series(names).value_counts().to_dict()
    assert all(len(name) == 2 for name in counts.compute()[2])


def test_tables_have_the_bins_and_the_counts():
    assert ss.Histogram().update([1, 1]).to_columns() == {"low": [1], "high": [1], "weight": [2]}
    counts = ss.ValueCounts().update(["a", "a"])
    assert counts.to_columns() == {"value": ["a"], "count": [2]}
    assert counts.compute_flat() == {"value_counts/a": 2.0}


@pytest.mark.parametrize(("q", "extreme"), [(0, 1), (1, 5)])
def test_the_quantiles_at_either_end_are_the_extremes_however_little_they_weigh(q, extreme):
    metric = ss.Quantile(q).update([1, 2, 3, 5], sample_weight=[1e-13, 1, 1, 1e-20])
    low, high = metric.bounds()
    assert low <= metric.compute() == extreme <= high


def test_large_integers_give_the_float_that_is_nearest_to_the_exact_result():
    values = [2**62 + 12_345_679 * n for n in range(101)]
    for metric, exact in (ss.Min(), values[0]), (ss.Max(), values[-1]):
        assert metric.update(np.array(values)).compute() == float(exact)
    assert ss.Quantile(0.5).update(np.array(values)).compute() == float(values[50])
    assert ss.Sum().update(np.array(values)).compute() == pytest.approx(sum(values), rel=1e-15)
