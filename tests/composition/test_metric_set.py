import threading

import numpy as np
import pytest

import skigen_stream as ss


def test_members_share_readings_and_statistics():
    sizes = lambda metrics: [len(channel.needs) for channel in metrics._empty.channels]  # noqa: E731
    assert sizes(ss.MetricSet([ss.MeanSquaredError(), ss.MeanAbsoluteError(), ss.R2Score()])) == [2]
    assert sizes(
        ss.MetricSet([ss.Precision(), ss.Recall(pos_label=0), ss.RocAuc(), ss.RocCurve()])
    ) == [1, 1]


def test_a_member_is_a_live_read_only_view():
    metrics = ss.binary_metrics(threshold=0.5)
    view = metrics["roc_auc"]
    metrics.update([0, 1], [0.9, 0.1]).reset().update([0, 1, 1], [0.2, 0.1, 0.9])
    assert (view.compute(), view.n_samples) == (0.5, 3)
    assert view.bounds() == pytest.approx((0.5, 0.5))
    for change in (lambda: view.update([0], [0.1]), view.reset, lambda: view.merge(view.copy())):
        with pytest.raises(ValueError, match="read-only"):
            change()
    for own in (view.copy(), ss.from_bytes(view.to_bytes()), ss.RocAuc().merge(view)):
        assert own.update([0], [0.0]).compute() == 0.75
    assert view.compute() == 0.5


def test_constructors_copy_what_they_are_given():
    given = ss.MeanAbsoluteError()
    metrics = ss.MetricSet([given]).update([0], [1])
    given.update([0], [5])
    assert metrics.compute() == {"mean_absolute_error": 1}
    with pytest.warns(UserWarning, match="already has rows"):
        assert ss.Grouped(given).n_samples == 0


def test_one_member_refusing_leaves_all_as_they_were():
    metrics = ss.MetricSet([ss.MeanAbsoluteError(), ss.MeanSquaredLogError(flatten=True)]).update(
        [0], [1]
    )
    with pytest.raises(ss.InputError):
        metrics.update([0], [-5])
    assert metrics.compute()["mean_absolute_error"] == 1


def test_order_is_kept_in_results_and_ignored_in_merges():
    first = ss.MetricSet([ss.R2Score(), ss.MaxError()]).update([1, 2], [1, 2])
    first.merge(ss.MetricSet([ss.MaxError(), ss.R2Score()]).update([3], [4]))
    assert list(first.compute().items()) == [("r2_score", 0.5), ("max_error", 1)]


def test_flat_keys_follow_the_nesting():
    recall = ss.Recall(average=None)
    metrics = ss.MetricSet(
        {
            "all": ss.MetricSet([recall, ss.ConfusionMatrix()]),
            "by": ss.Grouped(ss.ConfidenceInterval(recall)),
        }
    )
    metrics.update(["a", "b"] * 99, ["a", "b"] * 99, groups={"x": [1] * 198, "y": ["u"] * 198})
    assert list(metrics.compute_flat("val.", "."))[:4] == [
        "val.all.recall.a",
        "val.all.recall.b",
        "val.by.1.u.a.estimate",
        "val.by.1.u.a.low",
    ]


def test_threads_lose_nothing(backend):
    first, second, other, batch = ss.Accuracy(), ss.Accuracy(), ss.Accuracy(), np.ones(10, int)

    def work():
        for _ in range(2000):
            first.update(batch, batch)

    def cross(a, b):
        for _ in range(20):
            a.merge(b)

    threads = [threading.Thread(target=work) for _ in range(4)]
    threads += [
        threading.Thread(target=cross, args=pair) for pair in ((second, other), (other, second))
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert first.n_samples == 80_000
