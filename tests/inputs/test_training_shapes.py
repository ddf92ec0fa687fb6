"""Truths as training loops hold them."""

import numpy as np
import pytest
from support import routes
from support.compare import assert_same, value

import skigen_stream as ss

rng = np.random.default_rng(0)
SCORES = [[0.4, 0.3, 0.3], [0.3, 0.4, 0.3], [0.1, 0.1, 0.8]]


def test_a_one_hot_truth_is_right_or_is_told_of_the_setting():
    assert ss.accuracy_score(np.eye(3), SCORES, one_hot=True) == 1
    for argument in ("y_pred", "y_score"):
        with pytest.raises(ss.InputError, match="one_hot=True"):
            ss.Accuracy().update(np.eye(3), **{argument: SCORES})


@pytest.mark.parametrize("route", routes.SETTINGS)
@pytest.mark.parametrize("labels", [None, ["c", "a", "b"]])
def test_one_hot_gives_what_labels_give(route, labels, monkeypatch):
    convert = pytest.importorskip("torch").tensor if route == "device" else np.asarray
    truth, logits = rng.integers(0, 3, (20, 4)), rng.normal(size=(20, 3, 4))
    settings = {"class_axis": 1, "from_logits": True, "labels": labels}
    settings["ignore_index"] = "a" if labels else 1
    named, mask = np.array(labels)[truth] if labels else truth, rng.random((20, 4)) < 0.8
    hot = np.moveaxis(np.eye(3)[truth], -1, 1) * (mask[:, None] | (route == "queued"))
    plain, ours = ss.multiclass_metrics(**settings), ss.multiclass_metrics(**settings, one_hot=True)
    routes.force(route, monkeypatch)
    seen = routes.watch(monkeypatch)
    for _ in range(4):
        ours.update(convert(hot), convert(logits), mask=convert(mask))
    assert route == "at once" or seen[route]
    assert_same(value(ours), value(plain.update(named, logits, mask=mask)))


@pytest.mark.parametrize("row", [[0, 0, 0], [1, 1, 0], [0.9, 0.1, 0], [1, -1, 0], [np.nan, 1, 0]])
def test_a_row_that_is_not_one_hot_is_refused(row):
    metric = ss.Accuracy(one_hot=True)
    for _ in range(3):
        metric.update(np.eye(3), SCORES)
    with pytest.raises(ss.InputError, match="y_true .* at row 2"):
        metric.update(np.array([[1.0, 0, 0], [0, 1, 0], row]), SCORES)
    assert metric.n_samples == 9


def test_one_hot_needs_the_classes_of_the_scores():
    with pytest.raises(ss.InputError, match="2 classes, but y_pred has 3"):
        ss.Accuracy(one_hot=True).update(np.eye(2), SCORES[:2])
    with pytest.raises(ss.InputError, match="leave out one_hot"):
        ss.Accuracy(one_hot=True).update([0, 1, 2], SCORES)


@pytest.mark.parametrize("n_classes", [1, 4])
def test_a_class_axis_of_size_one_is_as_good_as_none(n_classes):
    truth, mask = rng.integers(0, 2, (2, 1, 5, 3)), rng.random((2, 1, 5, 3)) < 0.7
    scores = rng.random((2, n_classes, 5, 3))
    settings = {"class_axis": 1, "threshold": 0.5 if n_classes == 1 else None}
    wanted = ss.confusion_matrix(truth[:, 0], scores, mask=mask[:, 0], **settings)
    assert_same(ss.confusion_matrix(truth, scores, mask=mask, **settings), wanted, 0)
    assert ss.accuracy_score(truth, truth[:, 0], class_axis=1, flatten=True) == 1


def test_several_labels_can_be_ignored():
    metric = ss.Recall(average="macro", ignore_index=[255, 0])
    for _ in range(4):
        metric.update(np.array([0, 1, 1, 2, 2, 255]), np.array([0, 1, 0, 2, 2, 1]))
    twin = ss.Recall(average="macro", ignore_index=np.array([0, 255]))
    assert twin.merge(ss.from_bytes(metric.to_bytes())).compute() == 0.75
    assert twin.n_samples == 16


def test_mean_leaves_out_and_counts_what_is_not_finite():
    with pytest.raises(ss.InputError, match='nonfinite="omit"'):
        ss.Mean().update(np.inf)
    mean = ss.Mean(nonfinite="omit")
    for loss in (1.0, 2.0, 3.0, np.inf, 6.0, np.nan, -np.inf):
        mean.update(loss)
    mean.update([np.inf, 3], mask=[False, True])
    total = ss.from_bytes(mean.to_bytes()).merge(mean)
    assert (total.compute(), total.n_samples, total.n_nonfinite) == (3, 10, 6)
    metrics = ss.Grouped(ss.MetricSet({"a": ss.Mean(nonfinite="omit"), "b": mean.reset()}))
    assert metrics.update([1, np.inf], groups=[7, 7]).compute() == {7: {"a": 1, "b": 1}}
    assert metrics[7]["b"].n_nonfinite == 1


def test_wrappers_tell_which_way_is_better():
    assert ss.Grouped(ss.Windowed(ss.Mean(higher_is_better=True), 2)).higher_is_better is True
    assert ss.ConfidenceInterval(ss.MeanLoss(np.subtract)).higher_is_better is False
    assert ss.regression_metrics().higher_is_better is None


def test_the_compiled_softmax_is_as_exact_as_float64(backend):
    logits = (rng.normal(size=(6, 5000)) * [[0.01], [1], [5], [20], [100], [400]]).astype("f4")
    wide = logits.astype(np.longdouble)
    wanted = np.log(np.exp(wide - wide.max(axis=1, keepdims=True)).sum(axis=1))
    for row, exact in zip(logits, wanted, strict=True):
        loss = ss.LogLoss(from_logits=True).update([row.argmax()], [row]).compute()
        assert loss == pytest.approx(float(exact), rel=1e-14, abs=1e-18)


def test_logits_that_are_cut_like_probabilities_give_a_warning():
    truth, logits = [1, 1, 0], [3.0, 0.2, -2.5]
    with pytest.warns(UserWarning, match=r"-2\.5 is among them.*from_logits=True"):
        assert ss.Recall(threshold=0.5).update(truth, logits).compute() == 0.5
    assert ss.Recall(threshold=0.5, from_logits=True).update(truth, logits).compute() == 1
    assert ss.Recall(threshold=0).update(truth, logits).compute() == 1
    cosines = [0.9, 0.6, -1.0]
    assert ss.Recall(threshold=0.5).update(truth, cosines).compute() == 1
