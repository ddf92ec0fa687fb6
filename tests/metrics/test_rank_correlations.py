"""Spearman's and Kendall's correlations beside SciPy's, from all pairs and from bins."""

import io
import warnings

import numpy as np
import pytest
from scipy import stats
from support.compare import value
from support.value_pairs import KINDS, grades, normals, timestamps

import skigen_stream as ss
from skigen_stream.inference import jackknife
from skigen_stream.kernels.value_pairs import pair_hashes
from skigen_stream.statistics import pair_store, pairs

SCIPY = {ss.SpearmanCorrelation: stats.spearmanr, ss.KendallTau: stats.kendalltau}
both = pytest.mark.parametrize("kind", SCIPY, ids=lambda kind: kind.__name__)
ODD_VALUES = [0.0, -0.0, 5e-324, -5e-324, 0.3, 0.1 + 0.2, 0.5, 1 - 2**-53, 1.0, 1e100, -1e100]


def exact(kind, x, y):
    return SCIPY[kind](x, y).statistic


def table_of(metric):
    return metric._summary().statistics[0].table()


def awkward_pairs(rng, n):
    def column():
        choices = [
            rng.standard_cauchy(n),
            rng.integers(0, rng.choice([2, 5, 60]), n),
            rng.choice(ODD_VALUES, n),
            1.7e9 + rng.random(n),
            np.minimum(rng.normal(size=n), 0.7),
        ]
        return np.choose(rng.choice(rng.choice(5, 2), n), choices)

    x, y = column(), column()
    return x, np.where(rng.random(n) < rng.choice([0, 0.5, 1]), rng.choice([-1, 1]) * x, y)


@both
def test_it_is_scipys_with_heavy_tails_ties_and_whole_weights(backend, kind):
    for rng in map(np.random.default_rng, range(25)):
        (x, y), weights = awkward_pairs(rng, 300), rng.integers(1, 5, 300)
        assert kind().update(x, y).compute() == pytest.approx(exact(kind, x, y), abs=1e-13)
        repeated = exact(kind, x.repeat(weights), y.repeat(weights))
        for scale in (1, 1e-90, 1e90):
            metric = kind().update(x, y, sample_weight=weights * scale)
            assert metric.compute() == pytest.approx(repeated, abs=1e-13)
            assert metric.bounds()[0] <= np.clip(repeated, -1, 1) <= metric.bounds()[1]


@both
def test_it_is_exact_up_to_max_bins_distinct_pairs_and_with_none(kind):
    x, y = (np.tile(column, 3) for column in normals(np.random.default_rng(0), 500, 0.6))
    for max_bins in (500, None):
        bounds = kind(max_bins=max_bins).update(x, y).bounds()
        assert bounds == pytest.approx([exact(kind, x, y)] * 2, abs=1e-11)
    assert np.ptp(kind(max_bins=499).update(x, y).bounds()) > 0.01


def test_the_default_keeps_262144_pairs():
    x = np.arange(2.0**18)
    metric = ss.KendallTau().update(x, -x)
    assert not table_of(metric).grids
    assert table_of(metric.update([-1], [1])).grids


@both
def test_bounds_hold_the_exact_value_and_a_large_error_is_warned_of(kind):
    for rng in map(np.random.default_rng, range(80)):
        (x, y), weights = awkward_pairs(rng, 400), rng.integers(1, 4, 400)
        metric = kind(max_bins=int(rng.choice([2, 5, 16, 100])))
        with warnings.catch_warnings(record=True, action="always") as warned:
            got = metric.update(x, y, sample_weight=weights).compute()
        low, high = metric.bounds()
        wanted = exact(kind, x.repeat(weights), y.repeat(weights))
        assert -1 <= low <= np.clip(wanted, -1, 1) <= high <= 1
        assert low <= got <= high
        assert abs(got - wanted) < 1e-3 or warned[0].category is ss.ApproximationWarning


@pytest.mark.sweep
@pytest.mark.parametrize("correlation", [0.05, -0.999])
@pytest.mark.parametrize("name", KINDS)
def test_beyond_max_bins_it_is_close_and_does_not_warn(name, correlation):
    x, y = KINDS[name](np.random.default_rng(1), 400_000, correlation)
    metrics = ss.MetricSet([kind() for kind in SCIPY]).update(x, y)
    with warnings.catch_warnings(action="error"):
        got = list(metrics.compute().values())
    assert got == pytest.approx([exact(kind, x, y) for kind in SCIPY], abs=4e-4)


@both
def test_it_warns_where_most_values_share_a_bin(kind):
    x, y = normals(np.random.default_rng(0), 300_000, 0.8)
    x = np.where(np.arange(len(x)) % 50, 1.7e9 + x, np.exp(9 * x))
    with pytest.warns(ss.ApproximationWarning, match="max_bins"):
        kind().update(x, y).compute()


@both
def test_a_mixed_bin_is_no_tie_and_a_single_value_is_one(kind):
    x, y = normals(np.random.default_rng(0), 5000, 0.7)
    assert value(kind(max_bins=400).update(x, x)) == pytest.approx(1, abs=1e-12)
    # Each axis has 20 bins for 20 values, so the grid alone says all, though the pairs are many.
    x, y = (np.digitize(column, np.linspace(-1.5, 1.5, 19)) for column in (x, y))
    metric = kind(max_bins=400).update(x, y)
    kept, _ = table_of(metric)
    grid = pair_store.EMPTY_GRID.with_rows(kept.x, kept.y, kept.weights, 20)
    estimate = metric._of_bins(grid, kept.take(slice(9)))
    assert estimate == pytest.approx([*[exact(kind, x, y)] * 3, 0], abs=1e-12)


def test_an_axis_is_binned_by_its_own_values_alone():
    x, y = normals(np.random.default_rng(0), 3000, 0.5)
    axes = [
        table_of(ss.KendallTau(max_bins=900).update(timestamps(x), other)).grids[0].x
        for other in (y, grades(y), timestamps(y))
    ]
    assert 15 <= len(axes[0].low) <= 32
    for axis in axes[1:]:
        np.testing.assert_equal(tuple(axis), tuple(axes[0]))


def test_any_split_merge_save_or_repetition_gives_the_same_state(backend, monkeypatch):
    monkeypatch.setattr(pair_store, "_MIN_WAITING", 50)
    for rng in map(np.random.default_rng, range(25)):
        (x, y), weights = awkward_pairs(rng, 400), rng.integers(1, 4, 400)
        empty = ss.KendallTau(max_bins=int(rng.choice([2, 16, 150, 399])))
        whole = empty.copy().update(x, y, sample_weight=weights)
        rows = rng.permutation(np.arange(400).repeat(weights))
        workers = [empty.copy() for _ in range(3)]
        for batch in np.split(rows, np.sort(rng.integers(0, len(rows), 9))):
            chosen = rng.choice(3, p=[0.7, 0.2, 0.1])
            workers[chosen] = ss.from_bytes(workers[chosen].update(x[batch], y[batch]).to_bytes())
        merged = ss.merge(workers[:: rng.choice([-1, 1])])
        np.testing.assert_equal(table_of(merged), table_of(whole))
        assert value(merged) == value(whole)


def test_rows_that_repeat_a_pair_are_not_sorted_again(monkeypatch):
    x, y = KINDS["5 grades on both"](np.random.default_rng(0), 2000, 0.0)
    metric, sizes, in_order = ss.KendallTau().update(x, y), [], pairs.in_order
    metric.compute()
    monkeypatch.setattr(
        pairs, "in_order", lambda rows, n: sizes.append(len(rows.x)) or in_order(rows, n)
    )
    assert metric.update(x, y).compute() == pytest.approx(exact(ss.KendallTau, x, y))
    assert max(sizes) < 200


def test_the_hashes_that_saved_samples_depend_on_stay(backend):
    assert pair_hashes.run(np.array([0.0, 1.5]), np.array([0.0, -2.0])).tolist() == [
        8538872840440638117,
        17549754847353853459,
    ]


@both
@pytest.mark.parametrize("max_bins", ["auto", 4])
def test_a_constant_column_is_undefined_as_for_pearson(kind, max_bins):
    varied, constant = np.arange(20.0), np.full(20, 3.0)
    for x, y in (varied, constant), (constant, varied), ([1], [2]):
        with pytest.warns(ss.UndefinedMetricWarning, match="must vary"):
            assert np.isnan(kind(max_bins=max_bins).update(x, y).compute())
    metric = kind(multioutput="raw_values", max_bins=max_bins)
    metric.update(np.column_stack([varied, varied]), np.column_stack([varied, constant]))
    np.testing.assert_allclose(value(metric), [1, np.nan])


@both
def test_each_of_many_groups_has_its_own_value_whatever_the_others_weigh(backend, kind):
    rng = np.random.default_rng(0)
    x, y = (column.round(1) for column in normals(rng, 30_000, 0.5))
    groups = np.maximum(rng.integers(-300, 1500, len(x)), 0)
    grouped = ss.Grouped(kind(max_bins=100))
    got = value(grouped.update(x, y, groups=groups, sample_weight=10.0 ** (groups % 40)))
    assert got[0] == value(kind(max_bins=100).update(x[groups == 0], y[groups == 0]))
    for group in range(1, 1500, 37):
        wanted = exact(kind, x[groups == group], y[groups == group])
        assert got[group] == pytest.approx(wanted, abs=1e-12)


def test_both_share_one_statistic():
    x, y = normals(np.random.default_rng(0), 5000, 0.5)
    one, two = (ss.MetricSet([kind() for kind in list(SCIPY)[:n]]).update(x, y) for n in (1, 2))
    assert len(two.to_bytes()) < 1.05 * len(one.to_bytes())


@both
def test_the_interval_is_on_fishers_scale(kind):
    x, y = normals(np.random.default_rng(0), 60, 0.95)
    interval = ss.ConfidenceInterval(kind()).update(x, y).compute()
    low, middle, high = np.arctanh([interval.low, interval.estimate, interval.high])
    assert interval.estimate == pytest.approx(exact(kind, x, y))
    assert 0.1 < middle - low == pytest.approx(high - middle)


def reverse(array):
    array[:] = array[::-1].copy()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("sizes", 10**12),
        ("sizes", -1),
        ("truth", np.nan),
        ("truth", reverse),
        ("pred", np.inf),
        ("pred", 1e9),
        ("weights", 0),
        ("weights", 1e6),
        ("grid_cells", 5),
        ("axis_levels", 0),
        ("axis_levels", 64),
        ("axis_levels", 99),
        ("axis_sizes", 2**62),
        ("axis_sizes", 0),
        ("axis_lows", reverse),
        ("axis_highs", np.nan),
        ("grid_weights", -1),
        ("grid_weights", 0),
        ("grid_weights", np.inf),
    ],
)
def test_damaged_state_is_refused(name, damage):
    metric = ss.KendallTau(max_bins=64).update(*normals(np.random.default_rng(0), 500, 0.5))
    arrays = dict(np.load(io.BytesIO(metric.to_bytes())))
    damage(arrays[f"0.0.{name}"]) if callable(damage) else arrays[f"0.0.{name}"].fill(damage)
    np.savez(damaged := io.BytesIO(), **arrays)
    with pytest.raises(ss.StateError, match="malformed"):
        ss.from_bytes(damaged.getvalue())


@both
@pytest.mark.parametrize("max_bins", ["auto", 50])
def test_zero_weights_masks_and_omitted_nan_drop_their_rows(kind, max_bins):
    x, y = normals(np.random.default_rng(0), 300, 0.5)
    is_kept = np.arange(300) % 3 > 0
    wanted = kind(max_bins=max_bins).update(x[is_kept], y[is_kept])
    with_nan = np.where(is_kept, x, np.nan)
    for metric in (
        kind(max_bins=max_bins).update(x, y, sample_weight=is_kept * 1.0),
        kind(max_bins=max_bins).update(with_nan, y, mask=is_kept),
        kind(max_bins=max_bins, nan_policy="omit").update(with_nan, y),
    ):
        np.testing.assert_equal(table_of(ss.from_bytes(metric.to_bytes())), table_of(wanted))
    with pytest.raises(ss.InputError, match="y_pred has missing values"):
        wanted.update(y, with_nan)
    assert wanted.n_samples == 200


@both
def test_large_integers_are_ranked_or_else_their_rounding_is_warned_of(kind):
    rng = np.random.default_rng(0)
    x, y = (np.argsort(np.argsort(column)) for column in normals(rng, 1000, 0.9))
    first_nanosecond = 1_700_000_000 * 10**9
    days = x // 100 * 86_400 * 10**9
    for large in 2**53 - 1000 + x, first_nanosecond + 10**6 * x, first_nanosecond + days:
        with warnings.catch_warnings(action="error"):
            assert kind().update(large, y).compute() == pytest.approx(exact(kind, large, y))
    for columns in (2**60 + x, y), (x, -(2**60) - y), (2**63 + 9 * x.astype(np.uint64), y):
        metric = kind().update(*columns)
        with pytest.warns(ss.ApproximationWarning, match="Subtract a common offset"):
            metric.compute()
        assert metric.bounds() == (-1, 1)
    with warnings.catch_warnings(record=True, action="always") as warned:
        assert np.isnan(kind().update(2**62 + x // 100, y).compute())
    assert any("Subtract a common offset" in str(warning.message) for warning in warned)


@both
def test_an_interval_of_many_rows_merges_each_fold_a_few_times(kind, monkeypatch):
    x, y = normals(np.random.default_rng(0), 2000, 0.5)
    interval = ss.ConfidenceInterval(kind()).update(x, y)
    wanted, n_merged, merge = interval.copy().compute(), [], pair_store.PairStore.merge

    def counting(store, other, sources, *arguments):
        n_merged.append(len(sources))
        merge(store, other, sources, *arguments)

    monkeypatch.setattr(jackknife, "_BYTES_AT_ONCE", 1)
    monkeypatch.setattr(pair_store.PairStore, "merge", counting)
    assert interval.compute() == pytest.approx(wanted, abs=1e-12)
    assert 64 < sum(n_merged) < 12 * 64


def test_a_huge_merge_is_sorted_only_until_there_is_a_grid(monkeypatch):
    x, y = normals(np.random.default_rng(0), 5000, 0.5)
    grouped = ss.Grouped(ss.KendallTau(max_bins=200)).update(x, y, groups=np.arange(5000) % 50)
    wanted, sizes, in_order = value(ss.KendallTau(max_bins=200).update(x, y)), [], pairs.in_order
    grouped.compute()
    monkeypatch.setattr(pair_store, "_MAX_WAITING", 500)
    monkeypatch.setattr(
        pairs, "in_order", lambda rows, n: sizes.append(len(rows.x)) or in_order(rows, n)
    )
    assert value(grouped.pooled()) == wanted
    assert max(sizes) <= 500


def test_models_in_the_same_order_do_not_differ():
    x, y = normals(np.random.default_rng(0), 300, 0.5)
    comparison = ss.Comparison(ss.SpearmanCorrelation(), ["raw", "scaled"])
    (difference,) = comparison.update(x, {"raw": y, "scaled": 3 * y}).compute().values()
    assert (difference.difference, difference.p_value) == (0, 1)


def test_the_one_call_functions():
    x, y = awkward_pairs(np.random.default_rng(0), 200)
    assert ss.spearman_correlation(x, y) == pytest.approx(stats.spearmanr(x, y).statistic)
    assert ss.kendall_tau(x, y) == pytest.approx(stats.kendalltau(x, y).statistic)


def test_from_a_file_and_from_the_command(tmp_path):
    pytest.importorskip("pyarrow")
    testing, commands = map(pytest.importorskip, ("typer.testing", "skigen_stream.cli.commands"))
    x, y = normals(np.random.default_rng(0), 200, 0.5)
    path = tmp_path / "rows.csv"
    np.savetxt(path, np.column_stack([x, y]), delimiter=",", header="y,p", comments="")
    got = ss.evaluate(ss.KendallTau(), path, y_true="y", y_pred="p").compute()
    assert got == pytest.approx(exact(ss.KendallTau, x, y))
    options = "--task regression --true y --pred p --format json"
    chosen = "--metric spearman_correlation --metric kendall_tau"
    arguments = ["evaluate", str(path), *options.split(), *chosen.split()]
    result = testing.CliRunner().invoke(commands.app, arguments)
    assert result.exit_code == 0, result.output
    for kind in SCIPY:
        assert f"{exact(kind, x, y):.12f}"[:9] in result.stdout
