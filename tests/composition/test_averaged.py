import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from support import data, routes
from support.compare import assert_same, value

import skigen_stream as ss


@pytest.mark.parametrize("weight", ["equal", "rows"])
def test_gauc_is_the_mean_of_each_users_auc(backend, weight):
    rng = np.random.default_rng(0)
    rows = data.users(rng, 150) | {"sample_weight": rng.random(150)}
    users = [data.take(rows, rows["per"] == user) for user in np.unique(rows["per"])]
    defined = [own for own in users if 0 < own["y_true"].mean() < 1]
    each = [
        metrics.roc_auc_score(o["y_true"], o["y_score"], sample_weight=o["sample_weight"])
        for o in defined
    ]
    weights = [own["sample_weight"].sum() if weight == "rows" else 1 for own in defined]
    ours = data.streamed(ss.Averaged(ss.RocAuc(), weight), rows, rng)
    with pytest.warns(
        ss.UndefinedMetricWarning, match=f"{len(users) - len(defined)} of {len(users)} items"
    ):
        assert_same(ours.compute(), np.average(each, weights=weights))


def test_dice_of_an_empty_truth():
    rows = [[1, 1], [0, 0], [0, 0]], [[1, 1], [1, 0], [0, 0]]
    assert value(ss.Averaged(ss.DiceScore()).update(*rows)) == 0.5
    assert ss.DiceScore().update(*rows).compute() == 0.8
    with pytest.warns(ss.UndefinedMetricWarning, match="1 items.*zero_division"):
        assert ss.Averaged(ss.F1Score()).update(*rows).compute() == 1 / 3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("route", routes.SETTINGS)
@pytest.mark.parametrize(("average", "reduction"), [("macro", "mean"), (None, "mean_batch")])
def test_dice_from_logits_equals_monais(backend, route, average, reduction, monkeypatch):
    torch, monai = pytest.importorskip("torch"), pytest.importorskip("monai.metrics")
    rng = np.random.default_rng(0)
    truth, logits = (
        torch.tensor(rng.integers(0, 3, (24, 1, 6, 6))),
        torch.tensor(rng.normal(size=(24, 3, 6, 6))),
    )
    theirs = monai.DiceMetric(reduction=reduction, num_classes=3)
    theirs(logits.argmax(dim=1, keepdim=True), truth)
    routes.force(route, monkeypatch)
    ours = ss.Averaged(ss.DiceScore(average=average, class_axis=1))
    for batch in zip(truth.split(4), logits.split(4), strict=True):
        ours.update(*batch)
    np.testing.assert_allclose(ours.compute(), theirs.aggregate().squeeze(), rtol=1e-6)


@pytest.mark.parametrize("shape", [(5, 8), (5, 8, 3)])
def test_each_series_is_read_as_a_batch_of_its_own(shape):
    truth, pred, weight = np.random.default_rng(0).random((3, *shape))
    mask = weight > 0.1
    ours = ss.Averaged(ss.regression_metrics()).update(truth, pred, sample_weight=weight, mask=mask)
    each = [
        ss.regression_metrics().update(y, p, sample_weight=w, mask=m).compute()
        for y, p, w, m in zip(truth, pred, weight, mask, strict=True)
    ]
    assert_same(ours.compute(), {key: np.mean([own[key] for own in each]) for key in each[0]})
    pred[3, 6] = np.nan
    with pytest.raises(ss.InputError, match="at row 3"):
        ours.update(truth, pred)


@pytest.mark.parametrize("by_id", [False, True])
def test_the_item_is_the_unit(by_id):
    errors = np.random.default_rng(0).normal(size=(40, 9))
    rows = {"y_true": errors, "y_pred": errors * 0}
    if by_id:
        rows = {name: own.ravel() for name, own in rows.items()} | {"per": np.arange(360) // 9}
    interval = ss.ConfidenceInterval(ss.Averaged(ss.RootMeanSquaredError()))
    got = data.streamed(interval, rows, np.random.default_rng(0)).standard_error()
    assert got == pytest.approx(stats.sem((errors**2).mean(axis=1) ** 0.5))


def test_a_coarser_unit_serves_and_a_finer_one_is_refused():
    interval = ss.ConfidenceInterval(ss.Averaged(ss.Mean()))
    interval.update([1, 3, 5, 7], per=[1, 2, 3, 4], units=["a", "a", "b", "b"])
    assert interval.standard_error() == 2
    for change in (
        lambda: interval.update([1], per=[1], units=["b"]),
        lambda: interval.merge(interval._blank().update([1], per=[1], units=["b"])),
        lambda: interval._blank().update([[1, 2]], units=[["a", "b"]]),
    ):
        with pytest.raises((ss.InputError, ss.MergeError), match="several units"):
            change()
    assert interval.n_samples == 4


def test_an_item_is_whole_across_the_window_and_the_groups():
    rows = {"y_true": [0, 0, 0], "y_pred": [1, 7, 3], "per": ["a", "a", "b"]}
    mean = ss.Averaged(ss.RootMeanSquaredError())
    assert ss.Windowed(mean, 2).update(**rows, step=[1, 2, 2]).compute() == 4
    assert ss.Grouped(mean).update(**rows, groups=[1, 2, 2]).overall() == 4


def test_bounds_hold_the_exact_mean():
    rows = data.users(np.random.default_rng(0), 2000)
    low, high = ss.Averaged(ss.RocAuc(max_bins=4)).update(**rows).bounds()
    assert low < ss.Averaged(ss.RocAuc()).update(**rows).compute() < high < low + 0.9


def test_what_has_no_clear_meaning_is_refused():
    for inner in (ss.Grouped(ss.Mean()), ss.Ndcg(), ss.Averaged(ss.Mean()), ss.RocCurve()):
        with pytest.raises(ss.InputError, match="around it|not a number"):
            ss.Averaged(inner)
    with pytest.raises(ss.InputError, match="per=ids"):
        ss.Averaged(ss.RootMeanSquaredError()).update([1, 2], [1, 2])
    with pytest.raises(ss.InputError, match="Averaged"):
        ss.Accuracy().update([1], [1], per=[1])
