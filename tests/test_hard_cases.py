"""Small inputs that metrics libraries have been known to get wrong."""

import math
import tracemalloc

import numpy as np
import pytest

import skigen_stream as ss

pytestmark = pytest.mark.usefixtures("backend")
exactly = lambda wanted: pytest.approx(wanted, rel=1e-13, abs=0)  # noqa: E731


def batches(metric, *pairs):
    for truth, pred in pairs:
        metric.update(truth, pred)
    return metric.compute()


@pytest.mark.parametrize(("offset", "dtype"), [(1.7e9, np.float64), (1e5, np.float32)])
def test_an_offset_does_not_cancel(offset, dtype):
    truth = (offset + np.arange(8)).astype(dtype)
    assert ss.r2_score(truth, truth + np.array([1, -1] * 4, dtype)) == exactly(17 / 21)


def test_small_targets_are_not_taken_for_constant():
    truth = [0.001, 0.002, 0.003, 0.004]
    assert ss.r2_score(truth, truth[::-1]) == exactly(-3)


def test_one_row_batches():
    assert batches(ss.R2Score(), ([1], [1]), ([2], [2]), ([3], [4])) == 0.5


def test_a_constant_that_is_inexact_in_binary():
    assert ss.r2_score([0.1] * 3, [0.1, 0.1, 0.2]) == 0
    assert ss.r2_score([0.1] * 3, [0.1] * 3) == 1
    assert ss.ExplainedVariance().update([0.1] * 3, [0.3] * 3).compute() == 1


@pytest.mark.parametrize("weights", [None, [0.1] * 4])
def test_adjusted_r2_counts_rows_not_weight(weights):
    assert ss.adjusted_r2_score([1, 2, 3, 4], [1, 2, 3, 5], 1, sample_weight=weights) == exactly(
        0.7
    )
    with pytest.warns(ss.UndefinedMetricWarning, match="n_features"):
        assert math.isnan(
            ss.adjusted_r2_score([1, 2, 3, 4], [1, 2, 3, 5], 3, sample_weight=weights)
        )


def test_narrow_numbers_are_widened():
    truth, pred = np.array([19], np.uint8), np.array([0], np.uint8)
    assert (ss.mean_absolute_error(pred, truth), ss.mean_squared_error(pred, truth)) == (19, 361)
    assert ss.mean_squared_error(np.array([300, 0], np.float16), np.zeros(2, np.float16)) == 45000
    assert ss.MeanLoss(lambda y, p: y - p).update(pred, truth).compute() == -19


def doubled(metric, times):
    for _ in range(times):
        metric.merge(metric)
    return metric


@pytest.mark.parametrize("power", [24, 54])
def test_counters_never_stall(power):
    matrix = doubled(ss.ConfusionMatrix().update([1], [1]), power)
    for _ in range(1001):
        matrix.update([1, 1], [0, 1])
    assert matrix.compute().tolist() == [[0, 0], [1001, 2**power + 1001]]


def test_products_of_counts_do_not_overflow():
    truth, pred = [1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0, 0, 1]
    assert doubled(ss.MatthewsCorrcoef().update(truth, pred), 30).compute() == 0.5
    assert doubled(ss.RocAuc().update(truth, pred), 40).compute() == 0.75


def test_a_column_does_not_broadcast_against_a_vector():
    assert ss.mean_squared_error([[1], [2], [4]], [1, 2, 4]) == 0


def test_a_masked_nan_is_dropped():
    assert ss.mean_squared_error([1, np.nan, 3], [2, 0, 5], mask=[1, 0, 1]) == 2.5


def test_logits_are_not_guessed_for_each_batch():
    assert batches(ss.RocAuc(), ([1, 1], [0.125, 0.25]), ([0, 0], [-0.5, -0.25])) == 1


@pytest.mark.parametrize("first", [20, 40, 1000])
def test_nothing_saturates(first):
    logits = first + np.arange(4.0)
    assert ss.roc_auc_score([0, 0, 1, 1], logits, from_logits=True) == 1
    for others in (1, 2):
        columns = np.column_stack([np.zeros(4), logits, np.zeros(4)])[:, : 1 + others]
        area = ss.RocAuc(
            from_logits=True, multi_class="ovr", average_over=[1] if others > 1 else None
        )
        assert area.update([0, 0, 1, 1], columns).compute() == 1
    assert ss.LogLoss(from_logits=True).update([0], [first]).compute() == pytest.approx(first)


def test_scores_of_exactly_one():
    assert ss.roc_auc_score([1, 1, 0, 0], [1, 1, 1, 0]) == 0.75


def test_rare_positives():
    metrics = pytest.importorskip("sklearn.metrics")
    truth = np.arange(20_000) < 100
    scores = 1 / (1 + np.exp(-np.random.default_rng(0).normal(np.where(truth, -6.5, -8))))
    assert ss.roc_auc_score(truth, scores) == exactly(metrics.roc_auc_score(truth, scores))


def test_nan_scores_are_refused():
    with pytest.raises(ss.InputError, match="diverged"):
        ss.roc_auc_score([0, 1], [np.nan, np.nan])


def test_one_class_has_no_auc():
    with pytest.warns(ss.UndefinedMetricWarning):
        assert math.isnan(ss.roc_auc_score([1, 1], [0.2, 0.7]))


@pytest.mark.parametrize("truth", [["fraud", "ok"], ["ok", "ok"], [1, 2]])
def test_the_positive_class_is_never_guessed(truth):
    for metric, pred in ((ss.RocAuc(), [0.9, 0.1]), (ss.F1Score(), truth)):
        with pytest.raises(ss.InputError, match="pos_label"):
            metric.update(truth, pred)
    assert ss.recall_score(truth, [0.9, 0.9], pos_label=truth[0], threshold=0.5) == 1


def test_the_ignored_label_joins_no_average():
    assert (
        ss.recall_score([0, 1, 1, 2, 2], [0, 1, 0, 2, 2], ignore_index=0, average="macro") == 0.75
    )


def test_a_class_never_seen():
    settings = {"labels": [0, 1, 2], "zero_division": np.nan, "average": "macro"}
    assert ss.recall_score([0, 1, 1], [0, 1, 1], **settings) == 1
    assert ss.JaccardScore(**settings).update([0, 1, 1], [0, 1, 1]).compute() == 1
    assert ss.roc_auc_score([0, 1, 1], np.eye(3)[[0, 1, 1]], multi_class="ovr", **settings) == 1


def test_the_value_is_not_a_mean_of_batch_values():
    assert batches(ss.F1Score(), ([1, 1, 1], [1, 1, 1]), ([1], [0])) == 6 / 7


def test_a_set_passes_weights_on():
    metrics = ss.MetricSet([ss.MeanAbsoluteError()]).update([0, 0], [1, 5], sample_weight=[3, 1])
    assert metrics.compute() == {"mean_absolute_error": 2}


def test_sharing_follows_settings_not_contents():
    metrics = ss.MetricSet({"half": ss.Recall(threshold=0.5), "more": ss.Recall(threshold=0.75)})
    got = batches(metrics, ([0, 1], [0.0625, 0.9375]), ([1, 1], [0.625, 0.625]))
    assert got == {"half": 1, "more": 1 / 3}


def test_no_result_goes_stale():
    metric = ss.MeanAbsoluteError().update([0], [1])
    assert metric.compute() == 1
    assert metric.merge(ss.MeanAbsoluteError().update([0], [9])).compute() == 5


def test_unlike_settings_do_not_merge():
    with pytest.raises(ss.MergeError, match="max_bins is 100 in one and 200"):
        ss.RocAuc(max_bins=100).merge(ss.RocAuc(max_bins=200))


def test_resuming():
    saved = ss.MeanAbsoluteError().update([0], [9]).state_dict()
    assert ss.MeanAbsoluteError().load_state_dict(saved).update([0], [1]).compute() == 5


def test_a_large_vocabulary_takes_a_few_megabytes():
    labels, build = (
        np.arange(100_000),
        lambda: ss.MetricSet([ss.Accuracy(), ss.F1Score(average="macro")]),
    )
    build().update(labels, labels)  # Compiling is not part of it.
    tracemalloc.start()
    metrics = build().update(labels, labels)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert metrics.compute() == {"accuracy": 1, "f1_score": 1}
    assert max(held, len(metrics.to_bytes())) < 8e6
    with pytest.raises(ss.InputError, match="4,096"):
        ss.confusion_matrix(labels, labels)


def test_ids_read_as_relevance():
    assert ss.Ndcg(ids=True).update([[11, 12]], [[98, 99]]).compute() == 0
    with pytest.warns(UserWarning, match="ids=True"):
        ss.Ndcg().update([[11, 12]], [[98, 99]])


@pytest.mark.parametrize(
    ("relevant", "ranked", "wanted"),
    [
        ("a", "aa", {"ndcg_at_2": 1, "precision_at_2": 0.5}),
        ("a", "xa", {"mean_reciprocal_rank_at_2": 0.5}),
        ("bc", "ab", {"mean_reciprocal_rank_at_2": 0.5, "recall_at_2": 0.5}),
        ("ab", "xa", {"mean_average_precision_at_2": 0.25}),
        ("a", "xxa", {"hit_rate_at_2": 0}),
    ],
)
def test_repeated_unjudged_and_unretrieved_ids(relevant, ranked, wanted):
    values = ss.retrieval_metrics(2, ids=True).update([list(relevant)], [list(ranked)]).compute()
    assert {name: values[name] for name in wanted} == wanted


def test_overlapping_masks():
    truth, pred = [[[[1, 1]], [[1, 0]], [[0, 1]]]], [[[[1, 1]], [[0, 1]], [[1, 1]]]]
    dice = ss.DiceScore(multilabel=True, class_axis=1, average=None)
    assert dice.update(truth, pred).compute() == exactly([1, 0, 2 / 3])
    with pytest.warns(UserWarning, match="multilabel=True"):
        ss.DiceScore(class_axis=1, average=None).update(truth, pred)
