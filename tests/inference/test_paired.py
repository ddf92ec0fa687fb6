from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import data, routes
from support.compare import assert_same, value

import skigen_stream as ss


def compared(metric, truth, old, new, **more):
    comparison = ss.Comparison(metric, ["old", "new"])
    return comparison.update(truth, {"old": old, "new": new}, **more).compute()["new"]


def two_models(n, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 2, n)
    shared = truth + rng.normal(size=n)
    return truth, shared + rng.normal(size=n), shared + rng.normal(size=n) / 2


def test_a_mean_gets_the_paired_t_test():
    _, old, new = two_models(60)
    got = ss.Comparison(ss.Mean(), ["a", "b"], 0.9).update({"a": old, "b": new}).compute()["b"]
    test = stats.ttest_rel(new, old)
    gaps = new - old
    wanted = old.mean(), new.mean(), gaps.mean(), *test.confidence_interval(0.9), test.pvalue
    assert_same(got, (*wanted, stats.sem(gaps)), 1e-10)


def test_clusters_get_the_cluster_robust_error():
    truth, old, new = two_models(6000)
    units = np.random.default_rng(1).integers(0, 300, 6000)
    new = new + np.sin(units)
    gaps = abs(truth - new) - abs(truth - old)
    wanted = (300 / 299 * (np.bincount(units, gaps - gaps.mean()) ** 2).sum()) ** 0.5 / 6000
    got = compared(ss.MeanAbsoluteError(), truth, old, new, units=units)
    assert got.standard_error == pytest.approx(wanted, rel=0.01)


def test_auc_gets_delongs_error():
    truth, old, new = two_models(400)
    old_wins, new_wins = (own[truth == 1, None] > own[truth == 0] for own in (old, new))
    gaps = new_wins * 1.0 - old_wins
    wanted = sum(stats.sem(gaps.mean(axis=side)) ** 2 for side in (0, 1)) ** 0.5
    got = compared(ss.RocAuc(), truth, old, new)
    assert got.difference == pytest.approx(gaps.mean())
    assert got.standard_error == pytest.approx(wanted, rel=0.005)


def with_disagreements(wins, losses, n=1000):
    truth = np.arange(n) % 2
    old, new = np.where(np.arange(n) < 800, [truth, truth], 1 - truth)
    old[:wins], new[wins : wins + losses] = 1 - truth[:wins], 1 - truth[wins : wins + losses]
    return truth, old, new


def test_accuracy_is_near_mcnemars_test():
    got = compared(ss.Accuracy(), *with_disagreements(60, 40))
    assert got.p_value == pytest.approx(stats.chi2.sf(20**2 / 100, 1), rel=0.01)


@pytest.mark.parametrize(
    ("wins", "losses", "p_value"), [(0, 0, 1), (1, 1, 1), (1, 0, 1), (4, 0, 0.125), (0, 6, 2**-5)]
)
@pytest.mark.parametrize(
    "metric", [ss.Accuracy(), ss.MeanSquaredError(), ss.HammingLoss()], ids=str
)
def test_a_few_disagreements_prove_little(metric, wins, losses, p_value):
    got = compared(metric, *with_disagreements(wins, losses))
    assert got.p_value == p_value
    assert (got.low > 0 or got.high < 0) == (p_value < 0.05)


@pytest.mark.parametrize("n", [1, 50, 20_000])
def test_identical_models_do_not_differ(n):
    truth, old, _ = two_models(n)
    metrics = ss.MetricSet(
        [ss.MeanSquaredError(), ss.MedianAbsoluteError(), ss.Accuracy(threshold=0)]
    )
    for got in compared(metrics, truth, old, old).values():
        assert got[2:] == (0, 0, 0, 1, 0)
    assert n == 1 or compared(ss.RocAuc(), truth, old, old * 2).p_value == 1


@pytest.mark.parametrize("route", ["queued", "at once", "blocks", "threads"])
@pytest.mark.parametrize("size", [100, 20_000])
def test_rows_stay_paired_on_every_route_and_across_workers(route, size, monkeypatch):
    routes.force(route if size == 100 else "at once", monkeypatch)
    rng, workers = np.random.default_rng(0), []
    for _ in range(3):
        workers.append(ss.Comparison(ss.Mean(), ["a", "b"]))
        for values in rng.normal(size=(5, size)):
            workers[-1].update({"a": values, "b": values + 1})
    assert ss.merge(workers).compute()["b"].standard_error < 1e-12


def test_the_error_of_two_medians_is_near_the_bootstraps():
    truth, old, new = two_models(1000)
    picks = np.random.default_rng(0).integers(0, 1000, (500, 1000))
    gaps = np.median(abs(truth - new)[picks], axis=1) - np.median(abs(truth - old)[picks], axis=1)
    got = compared(ss.MedianAbsoluteError(), truth, old, new)
    assert got.standard_error == pytest.approx(gaps.std(), rel=0.2)


def test_perplexities_are_compared_by_their_ratio():
    truth, old, new = two_models(50)
    metrics = ss.MetricSet([ss.Perplexity(from_logits=True), ss.LogLoss(from_logits=True)])
    got = compared(metrics, truth, old * 3, new)
    assert got["perplexity"].p_value == pytest.approx(got["log_loss"].p_value)
    assert got["perplexity"].low < got["perplexity"].difference < got["perplexity"].high


def test_nesting_flat_keys_and_each_models_own_values():
    truth, old, new = two_models(200)
    rows = {"y_true": truth, "y_score": {"old": old, "new": new, "same": old}}
    inner = ss.Comparison(ss.MetricSet([ss.RocAuc()]), ["old", "new", "same"])
    by_group = ss.Grouped(inner).update(**rows, groups=np.arange(200) // 100)
    alone = inner.copy().update(**data.take(rows, slice(100)))
    assert (
        by_group.compute()[0]["new"]["roc_auc"].difference
        == alone.compute_flat()["new/roc_auc/difference"]
    )
    assert by_group.to_columns()["same/roc_auc/p_value"] == [1, 1]
    assert alone["new"].compute()["roc_auc"].estimate == ss.roc_auc_score(truth[:100], new[:100])
    with pytest.raises(ss.InputError, match="inside another"):
        ss.ConfidenceInterval(inner)


def test_a_class_that_one_model_alone_predicts():
    comparison = ss.Comparison(ss.Recall(average=None, zero_division=0), ["old", "new"])
    comparison.update(list("bbcc") * 5, {"old": list("abcc") * 5, "new": list("bbcd") * 5})
    flat = comparison.compute_flat()
    assert (flat["new/recall/b/difference"], flat["new/recall/c/difference"]) == (0.5, -0.5)


@pytest.mark.parametrize(
    ("pred", "words"),
    [
        ({"old": [1, 1], "new": [1, np.nan]}, "Model 'new': y_pred has missing"),
        ({"old": [1, 1]}, "keys"),
        ([1, 1], "as a dict"),
        ({"old": [1, 1], "new": np.ma.array([1, 1], mask=[0, 1])}, "other rows"),
    ],
)
def test_a_batch_that_one_model_refuses_is_refused_whole(pred, words):
    comparison = ss.Comparison(ss.Accuracy(), ["old", "new"])
    with pytest.raises(ss.InputError, match=words):
        comparison.update([1, 1], pred)
    assert comparison.n_samples == 0


def test_a_dict_of_columns():
    table = {"y": [1, 1, 1, 0], "a": [1, 0, 0, 0], "b": [1, 1, 1, None]}
    comparison, names = ss.Comparison(ss.Accuracy(), ["old", "new"]), {"old": "a", "new": "b"}
    with pytest.raises(ss.InputError, match="row 4, column 'b'"):
        ss.evaluate(comparison, table, y_true="y", y_pred=names)
    filled = ss.evaluate(comparison, table | {"b": table["y"]}, y_true="y", y_pred=names)
    assert filled.compute()["new"].difference == 0.5


@pytest.mark.parametrize("n", [300, 5000])
@pytest.mark.parametrize("wrap", [lambda own: own, ss.Grouped])
def test_states_that_were_evaluated_apart(n, wrap):
    (truth, old, new), rng = two_models(n), np.random.default_rng(1)
    metrics, ids = (
        ss.MetricSet([ss.RocAuc(), ss.F1Score(threshold=0.6)]),
        {"units": np.arange(n) // 2},
    )
    ids |= {"groups": rng.choice(["x", "y", "z"], n)} if wrap is ss.Grouped else {}
    first, second = (
        ss.from_bytes(
            data.streamed(
                wrap(ss.ConfidenceInterval(metrics)), {"y_true": truth, "y_pred": own, **ids}, rng
            ).to_bytes()
        )
        for own in (old, new)
    )
    assert_same(ss.compare(first, second), compared(wrap(metrics), truth, old, new, **ids), 1e-9)


@pytest.mark.parametrize("n", [5, 50_000])
def test_other_units_or_none_are_refused(n):
    def state(units):
        return ss.ConfidenceInterval(ss.Mean(), max_folds=2).update(np.arange(n), units=units)

    for stranger in range(n, n + 6):
        with pytest.raises(ss.MergeError, match="same units"):
            ss.compare(state(np.arange(n)), state([*range(n - 1), stranger]))
    with pytest.raises(ss.MergeError, match="saw no units"):
        ss.compare(state(None), state(None))
    with pytest.raises(ss.MergeError, match="Only states of ConfidenceInterval"):
        ss.compare(ss.Mean(), ss.Mean())


def test_a_released_state_is_checked_by_its_counts():
    old = ss.load(Path(__file__).parents[1] / "saving" / "fixtures" / "v1" / "interval.npz")
    rows = np.arange(90)
    with pytest.warns(UserWarning, match="0.1.0"):
        got = ss.compare(old, old._blank().update(rows, rows, units=rows.astype(str)))
    assert (got.difference, got.p_value < 1e-9) == (-value(old).estimate, True)
    with pytest.raises(ss.MergeError, match="same units"):
        ss.compare(old, old._blank().update(rows, rows, units=rows))


def test_models_in_the_place_of_the_truth_are_warned_of():
    truth, by_model = [1, 1, 0], {"old": [1, 0, 0], "new": [1, 1, 1]}
    with pytest.warns(UserWarning, match=r"The order is \(y_true, y_pred\)"):
        ss.Comparison(ss.Recall(), ["old", "new"]).update(by_model, truth)
    ss.Comparison(ss.Recall(), ["old", "new"]).update(by_model, dict.fromkeys(by_model, truth))
    ss.Comparison(ss.RatioOfSums(), ["old", "new"]).update(by_model, truth)
