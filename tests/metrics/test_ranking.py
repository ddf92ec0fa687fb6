"""The score histogram: its error, its bounds, and what is read from it."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from support import data
from support.compare import assert_same, quietly, value
from support.scores import KINDS

import skigen_stream as ss

metrics = pytest.importorskip("sklearn.metrics")

awkward_scores = strategies.one_of(
    strategies.floats(-1e100, 1e100),
    strategies.floats(0, 1),
    strategies.sampled_from([-0.0, 0.0, 0.5, 1.0]),
)
# Exact in binary, so that scikit-learn's rounding cannot hide a tie at the median.
weights = strategies.integers(1, 6400).map(lambda count: count / 64)
samples = strategies.lists(
    strategies.tuples(strategies.integers(0, 1), awkward_scores, weights),
    min_size=2,
    max_size=40,
)


@pytest.mark.parametrize("kind", KINDS)
def test_default_auc_is_close_bounded_and_small(backend, kind):
    truth, scores = KINDS[kind](np.random.default_rng(0), 2_000_000)
    metric = ss.RocAuc()
    for part in np.array_split(np.arange(len(truth)), 31):
        metric.update(truth[part], scores[part])
    exact, (low, high) = metrics.roc_auc_score(truth, scores), metric.bounds()
    assert abs(metric.compute() - exact) < 1e-6
    assert low <= exact <= high
    assert len(metric.to_bytes()) < 3e6
    if backend == "numba":
        for seed in range(1, 10):
            metric.update(*KINDS[kind](np.random.default_rng(seed), 2_000_000))
        assert len(metric.to_bytes()) < 3e6


@pytest.mark.parametrize("weighted", [False, True])
def test_long_streams_give_the_same_bins_for_any_split(backend, weighted):
    rng = np.random.default_rng(0)
    rows = data.multiclass(rng, 60_000) | {"groups": rng.integers(0, 2, 60_000)}
    rows["sample_weight"] = rng.random(60_000) if weighted else np.ones(60_000)
    curves = ss.Grouped(ss.RocCurve(max_bins=500, drop_intermediate=False))
    split = data.streamed(
        curves, rows if weighted else {k: rows[k] for k in list(rows)[:-1]}, rng, 2, 60
    )
    assert_same(split.compute(), curves.update(**rows).compute(), 1e-12 * weighted)


@settings(max_examples=60)
@given(samples=samples, max_bins=strategies.integers(2, 6), weighted=strategies.booleans())
def test_exact_values_lie_inside_the_bounds(backend, samples, max_bins, weighted):
    truth, scores, weight = map(np.array, zip(*samples, strict=True))
    truth[:2], weight = (0, 1), weight if weighted else None
    for kind, own, exact in [
        (ss.RocAuc, {}, metrics.roc_auc_score),
        (ss.RocAuc, {"max_fpr": 0.4}, metrics.roc_auc_score),
        (ss.AveragePrecision, {}, metrics.average_precision_score),
        (ss.MedianAbsoluteError, {}, metrics.median_absolute_error),
    ]:
        metric = kind(max_bins=max_bins, **own).update(truth, scores, sample_weight=weight)
        low, high = metric.bounds()
        assert (
            low
            <= min(
                exact(truth, scores, sample_weight=weight, **own),
                1.0 if kind is not ss.MedianAbsoluteError else np.inf,
            )
            <= high
        )
        assert low <= value(metric) <= high
    for build in (
        lambda bins: ss.BestThreshold("youden", max_bins=bins),
        lambda bins: ss.RecallAtPrecision(0.61, max_bins=bins),
    ):
        low, high = build(max_bins).update(truth, scores, sample_weight=weight).bounds()
        assert (
            low <= build(None).update(truth, scores, sample_weight=weight).compute().value + 1e-15
        )
        assert build(None).update(truth, scores, sample_weight=weight).compute().value <= high


def test_coarse_curve_points_are_true_points():
    truth, scores = KINDS["wide logits"](np.random.default_rng(0), 5000)
    fpr, tpr, thresholds = ss.roc_curve(truth, scores, max_bins=20, drop_intermediate=False)
    assert 10 < len(thresholds) <= 21
    assert fpr.tolist() == [(scores[truth == 0] >= cut).mean() for cut in thresholds]
    assert tpr.tolist() == [(scores[truth == 1] >= cut).mean() for cut in thresholds]


def test_a_loose_bound_warns_and_names_max_bins():
    truth, scores = KINDS["ordinary probabilities"](np.random.default_rng(0), 5000)
    for kind in (ss.RocAuc, ss.AveragePrecision, ss.MedianAbsoluteError, ss.BestThreshold):
        with pytest.warns(ss.ApproximationWarning, match="max_bins"):
            kind(max_bins=30).update(truth, scores).compute()
    with pytest.warns(ss.ApproximationWarning, match="max_bins"):
        ss.RocAuc(max_bins=30).update(truth, scores).confidence_interval()


def test_delong_equals_the_pairwise_definition():
    truth, _, scores = data.binary(np.random.default_rng(0), 300).values()
    wins = (np.sign(scores[truth == 1, None] - scores[truth == 0]) + 1) / 2
    variance = sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    margin = 1.6448536269514722 * variance**0.5
    assert_same(
        ss.RocAuc().update(truth, scores).confidence_interval(0.9),
        (wins.mean() - margin, wins.mean() + margin),
    )
    with pytest.raises(ss.InputError, match="without weights"):
        ss.RocAuc().merge(
            ss.RocAuc().update(truth, scores, sample_weight=scores)
        ).confidence_interval()


@pytest.mark.parametrize("max_bins", [None, 16])
@pytest.mark.parametrize("from_logits", [False, True])
def test_applying_a_threshold_gives_exactly_the_value_reported(max_bins, from_logits):
    truth, scores = KINDS["wide logits"](np.random.default_rng(0), 2000)
    for finder, check in [
        (lambda **own: ss.RecallAtPrecision(0.9, **own), ss.Recall),
        (lambda **own: ss.RecallAtPrecision(1.0, **own), ss.Recall),
        (lambda **own: ss.PrecisionAtRecall(0.8, **own), ss.Precision),
        (lambda **own: ss.BestThreshold(beta=2, **own), lambda **own: ss.FBetaScore(2, **own)),
    ]:
        found = value(finder(max_bins=max_bins, from_logits=from_logits).update(truth, scores))
        applied = check(threshold=found.threshold, from_logits=from_logits).update(truth, scores)
        assert applied.compute() == found.value


def test_an_unreachable_precision_predicts_nothing():
    assert ss.RecallAtPrecision(0.9).update([1, 0], [0.1, 0.9]).compute() == (0, np.inf)


def test_micro_and_pairwise_averages_leave_out_the_ignored_class():
    rows = data.multiclass(np.random.default_rng(0), 200)
    kept = data.take(rows, rows["y_true"] != 0)
    wanted = metrics.roc_auc_score(
        np.eye(4)[kept["y_true"]][:, 1:], kept["y_score"][:, 1:], average="micro"
    )
    assert_same(
        ss.RocAuc(multi_class="ovr", average="micro", ignore_index=0).update(**rows).compute(),
        wanted,
    )
    unseen = quietly(ss.roc_auc_score, kept["y_true"], kept["y_score"], multi_class="ovo")
    assert_same(ss.RocAuc(multi_class="ovo", ignore_index=0).update(**rows).compute(), unseen)


@pytest.mark.parametrize("kind", KINDS)
def test_every_point_of_a_long_stream_is_exact(backend, kind):
    truth, scores = KINDS[kind](np.random.default_rng(0), 600_000)
    curve = ss.RocCurve(max_bins=20_000, drop_intermediate=False)
    for part in np.array_split(np.arange(len(truth)), 50):
        curve.update(truth[part], scores[part])
    *rates, thresholds = curve.compute()
    for side, rate in enumerate(rates):
        own = np.sort(scores[truth == side]).astype(float)
        assert_same(rate, (len(own) - np.searchsorted(own, thresholds)) / len(own), 0)
    assert curve.to_bytes() == curve.copy().reset().update(truth[::-1], scores[::-1]).to_bytes()


@pytest.mark.parametrize("weight", [0.1, 0.3, 0.7])
def test_equal_weights_pick_the_same_operating_point_as_none(weight):
    for metric, truth in [
        (ss.RecallAtPrecision(0.75), [0, 1, 1, 1]),
        (ss.PrecisionAtRecall(0.5), [1] * 3 + [0] * 6 + [1] * 3),
        (ss.BestThreshold("youden"), [1, 0] * 6),
    ]:
        scores, weights = -np.arange(len(truth)), [weight] * len(truth)
        weighted = metric.copy().update(truth, scores, sample_weight=weights)
        assert_same(weighted.compute(), metric.copy().update(truth, scores).compute())


def test_a_condition_of_zero_is_always_met():
    truth, scores = [0, 1, 0, 1], [0.9, 0.8, 0.7, 0.6]
    assert ss.RecallAtPrecision(0).update(truth, scores).compute() == (1, 0.6)
    assert ss.PrecisionAtRecall(0).update(truth, scores).compute() == (0.5, 0.8)


def test_logits_that_no_probability_parts_are_explained():
    with pytest.warns(ss.ApproximationWarning, match="leave out from_logits"):
        ss.BestThreshold(from_logits=True).update([0, 1], [40, 41]).compute()


def test_binned_average_precision_puts_each_positive_at_its_expected_rank(backend):
    rng = np.random.default_rng(0)
    truth = rng.random(3000) < 0.2
    scores = np.append(truth[1:] + rng.normal(size=2999), 9.0)
    metric = ss.AveragePrecision(max_bins=300).update(truth, scores)
    (bins,) = metric._summary().statistics[0]
    precisions, tp, above = [], 0, 0
    for low, high, n, p in list(zip(*bins[:4], strict=True))[::-1]:
        for j in range(1, int(p) + 1):
            rank = j * (p + n + 1) / (p + 1)
            precisions.append(
                (tp + j) / (above + rank) if low < high else (tp + p) / (above + p + n)
            )
        tp, above = tp + p, above + p + n
    with warnings.catch_warnings(action="ignore"):
        assert metric.compute() == pytest.approx(np.mean(precisions), abs=1e-9)


def test_binned_average_precision_of_rare_labels_is_not_biased_unless_weighted():
    rng = np.random.default_rng(0)
    truth = rng.random((20_000, 100)) < 0.01
    scores = 1 / (1 + np.exp(2 - 2.5 * truth - rng.normal(size=truth.shape)))
    exact = ss.AveragePrecision(max_bins=None).update(truth, scores).compute()
    with warnings.catch_warnings(action="ignore"):
        counted, weighted = (
            ss.AveragePrecision(max_bins=2097)
            .update(truth, scores, sample_weight=weights)
            .compute()
            for weights in (None, np.ones(20_000))
        )
    assert abs(counted - exact) < 5e-5 < exact - weighted < 1e-3
