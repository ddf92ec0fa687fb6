"""The drift between two distributions, against SciPy."""

import warnings

import numpy as np
import pytest
from support.compare import assert_same, quietly
from support.drift import exact_drift, of_shares

import skigen_stream as ss

NAN = np.nan
UNDEFINED = (NAN,) * 4


def with_gaps(rng, values, share):
    return np.where(rng.random(len(values)) < share, NAN, values)


PAIRS = {
    "shifted": lambda rng, n: (rng.normal(size=n), rng.normal(0.2, 1.3, n + 7)),
    "heavy tails": lambda rng, n: (rng.standard_cauchy(n), rng.standard_cauchy(n) * 2),
    "ties": lambda rng, n: (rng.poisson(1, n), rng.poisson(1.4, n)),
    "constant": lambda rng, n: (np.full(n, 3.0), np.full(9, 3.0)),
    "constant no more": lambda rng, n: (np.full(n, 3.0), rng.normal(3, 1, n)),
    "apart": lambda rng, n: (1.7e9 + rng.random(n), 1.7e9 + 2 + rng.random(n)),
    "gaps": lambda rng, n: (with_gaps(rng, rng.random(n), 0.1), with_gaps(rng, rng.random(n), 0.3)),
    "zeros": lambda rng, n: (rng.normal(size=n).clip(0), rng.normal(0.5, size=n).clip(0)),
}
every_pair = pytest.mark.parametrize("draw", PAIRS.values(), ids=PAIRS)


def histogram(values, **settings):
    return ss.Histogram(**settings).update(values)


@every_pair
@pytest.mark.parametrize("n", [3, 30, 1001])
def test_it_equals_scipy(draw, n):
    old, new = draw(np.random.default_rng(n), n)
    assert_same(ss.drift(histogram(old), histogram(new)), exact_drift(old, new), 1e-11)


@every_pair
def test_a_whole_weight_repeats_its_row_and_the_scale_of_weights_is_nothing(draw):
    rng = np.random.default_rng(0)
    sides = [(values, rng.integers(1, 4, len(values))) for values in draw(rng, 50)]
    wanted = exact_drift(*(values.repeat(weights) for values, weights in sides))
    weighted = (ss.Histogram().update(own, sample_weight=weights / 7) for own, weights in sides)
    assert_same(ss.drift(*weighted), wanted, 1e-7)


@every_pair
@pytest.mark.parametrize("max_bins", [(8192, 8192), (None, 8192), (8192, 20_000)])
def test_beyond_max_bins_it_is_close_whatever_each_side_has(draw, max_bins):
    old, new = draw(np.random.default_rng(1), 40_000)
    got = ss.drift(histogram(old, max_bins=max_bins[0]), histogram(new, max_bins=max_bins[1]))
    wanted = exact_drift(old, new)
    assert wanted[0] - 1e-3 < got.ks <= wanted[0] + 1e-12
    np.testing.assert_allclose(got[1:], wanted[1:], rtol=5e-3, atol=1e-4)


def test_bins_of_unlike_widths_around_a_common_value_are_no_drift():
    values = np.append(np.random.default_rng(2).normal(5, size=20_000), np.full(9000, 5.0))
    with pytest.warns(ss.ApproximationWarning, match="may have lowered ks by up to 0.3"):
        got = ss.drift(histogram(values, max_bins=4000), histogram(values, max_bins=1000))
    assert (got.ks, got.psi, got.jensen_shannon) == (0, 0, 0)


@pytest.mark.parametrize("max_bins", [2, 16, 128, 1024, 4096])
def test_it_warns_wherever_binning_has_moved_ks(max_bins):
    old, new = PAIRS["shifted"](np.random.default_rng(3), 5000)
    with warnings.catch_warnings(record=True, action="always") as caught:
        ks = ss.drift(histogram(old, max_bins=max_bins), histogram(new, max_bins=max_bins)).ks
    assert caught or exact_drift(old, new)[0] - ks <= 1e-3
    assert not caught or max_bins < 4096


def test_categories_that_are_new_gone_or_missing():
    old = ss.ValueCounts().update(["a"] * 6 + ["b"] * 3 + ["gone"])
    new = ss.ValueCounts(max_values=5).update(["new", "b", "a", None], sample_weight=[2, 1, 4, 3])
    assert_same(ss.drift(old, new), (NAN, NAN, *of_shares([6, 3, 1, 0, 0], [4, 1, 0, 2, 3])))


def test_sets_and_groups_give_dicts_and_a_window_counts_as_its_rows():
    rng = np.random.default_rng(4)
    groups, steps = rng.choice(["de", "fr"], 400), rng.integers(0, 4, 400)
    old, new = PAIRS["gaps"](rng, 400)
    kinds = rng.choice(["x", "y", None], 400)
    heads = ss.MultiTask(
        {"age": ss.MetricSet([ss.Histogram(), ss.Mean(nonfinite="omit")]), "kind": ss.ValueCounts()}
    )
    reference = ss.Grouped(heads).update({"age": old, "kind": kinds}, groups=groups)
    current = ss.Windowed(ss.Grouped(heads), 2)
    current.update({"age": new, "kind": kinds}, groups=groups, step=steps)
    wanted = {}
    for group in ("de", "fr"):
        before, after = groups == group, (groups == group) & (steps >= 2)
        counts = (
            [list(kinds[rows]).count(k) for k in ("x", "y", None)] for rows in (before, after)
        )
        wanted[group] = {
            "age": {"histogram": exact_drift(old[before], new[after])},
            "kind": (NAN, NAN, *of_shares(*counts)),
        }
    assert_same(ss.drift(reference, current), wanted)
    assert_same(
        ss.drift(reference["de"]["kind"], current.pooled()["de"]["kind"]), wanted["de"]["kind"]
    )


def test_a_group_that_one_side_lacks_is_undefined():
    old = ss.Grouped(ss.Histogram()).update([1, 2], groups=["both", "gone"])
    new = ss.Grouped(ss.Histogram()).update([1, 2], groups=["both", None])
    message = "current side has no rows, in 'gone'.*reference side has no rows, in None"
    with pytest.warns(ss.UndefinedMetricWarning, match=message):
        assert_same(ss.drift(old, new), {"both": (0,) * 4, "gone": UNDEFINED, None: UNDEFINED})


@pytest.mark.parametrize("kind", [ss.Histogram, ss.ValueCounts])
def test_an_empty_side_is_undefined_but_a_column_that_went_missing_has_drifted(kind):
    full, missing = kind().update([4, 4]), kind().update([None, None, None])
    with pytest.warns(ss.UndefinedMetricWarning, match="current side has no rows"):
        assert_same(ss.drift(full, kind()), UNDEFINED)
    for sides in ((full, missing), (missing, full)):
        assert_same(quietly(ss.drift, *sides), (NAN, NAN, *of_shares([1, 0], [0, 1])))
    assert_same(quietly(ss.drift, missing, missing), (NAN, NAN, 0, 0))


def by(column):
    return ss.Grouped(ss.Histogram()).update([1], groups={column: [1]})


@pytest.mark.parametrize(
    ("reference", "current", "message"),
    [
        (ss.Histogram(), ss.ValueCounts(), "Histogram in the reference and ValueCounts in the"),
        (ss.Grouped(ss.Histogram()), ss.Histogram(), "Grouped in the reference"),
        (ss.MetricSet({"a": ss.Histogram()}), ss.MetricSet({"b": ss.Histogram()}), r"of \['b'\]"),
        (ss.Histogram(), ss.Quantile(0.5), r"current \(Quantile\) holds no distribution"),
        ([1, 2], ss.Histogram(), r"reference \(list\) holds no distribution"),
        (ss.ValueCounts().update([1]), ss.ValueCounts().update(["1"]), "text on one side"),
        (by("shop"), by("day"), r"grouped by \['shop'\], and the current state by \['day'\]"),
    ],
)
def test_states_of_different_kinds_are_refused(reference, current, message):
    with pytest.raises(ss.MergeError, match=message):
        ss.drift(reference, current)


def test_drift_that_comes_from_float32_on_one_side_is_warned_of():
    prices = np.array([0.1, 0.2, 0.3, 1.0] * 5)
    exact, rounded = ss.Histogram().update(prices), ss.Histogram().update(np.float32(prices))
    for sides in (exact, rounded), (rounded, exact):
        with pytest.warns(UserWarning, match="Cast both sides to float32"):
            assert ss.drift(*sides).ks == 0.25


def test_float32_on_one_side_is_not_warned_of_where_it_moves_nothing():
    for values in np.random.default_rng(0).normal(size=5000), np.arange(8) / 4:
        moved = ss.drift(ss.Histogram().update(values), ss.Histogram().update(np.float32(values)))
        assert moved.ks < 1e-3


@pytest.mark.parametrize("kind", [ss.Histogram, ss.ValueCounts])
def test_drift_that_comes_from_omitting_missing_values_on_one_side_is_warned_of(kind):
    omitting = kind(nan_policy="omit").update([1, None])
    with pytest.warns(UserWarning, match="One side counted missing values"):
        ss.drift(kind().update([1, None]), omitting)
    assert ss.drift(kind().update([1]), omitting).psi == 0
