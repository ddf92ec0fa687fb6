"""Uses that give a number which is not what was meant."""

import numpy as np
import pytest

import skigen_stream as ss

ROWS = np.arange(100)


@pytest.mark.parametrize("kind", [ss.BrierScore, ss.LogLoss])
def test_soft_labels_do_not_ignore_the_positive_label(kind):
    with pytest.raises(ss.InputError, match="1 - y_true"):
        kind(pos_label=0, soft_labels=True)
    truth, scores = np.array([0, 0, 1]), [0.9, 0.8, 0.1]
    wanted = kind(pos_label=0).update(truth, scores).compute()
    assert kind(soft_labels=True).update(1 - truth, scores).compute() == pytest.approx(wanted)


def test_models_that_are_averaged_over_other_items_are_not_called_paired():
    models = {"a": [[1, 1]] * 20 + [[1, 0]] * 20, "b": [[0, 0]] * 20 + [[1, 0]] * 20}
    leaving, filling = (
        ss.Comparison(ss.Averaged(ss.Precision(zero_division=own)), ["a", "b"]).update(
            [[1, 0]] * 40, models
        )
        for own in (np.nan, 0)
    )
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        leaving.compute()
    assert any("not paired" in str(own.message) for own in caught)
    assert filling.compute()["b"].difference == -0.25


@pytest.mark.parametrize(
    "kind", [ss.Accuracy, ss.F1Score, ss.RocAuc, ss.MeanSquaredError, ss.R2Score, ss.LogLoss]
)
def test_states_with_other_weights_are_not_called_paired(kind):
    def seen(weights):
        metric = ss.ConfidenceInterval(kind())
        return metric.update(ROWS % 2, ROWS % 3 % 2, units=ROWS, sample_weight=weights)

    with pytest.warns(UserWarning, match="same sample_weight"):
        ss.compare(seen(None), seen(1 + ROWS % 2))
    assert ss.compare(seen(1 + ROWS % 2), seen(1 + ROWS % 2)).p_value == 1


def test_a_bias_beyond_the_standard_error_is_told():
    truth, pred = np.random.default_rng(0).integers(0, 20, (2, 1000))
    with pytest.warns(UserWarning, match="is biased"):
        ss.ConfidenceInterval(ss.MutualInfo()).update(truth, pred).compute()
    with pytest.warns(UserWarning, match="is biased"):
        ss.Comparison(ss.MutualInfo(), ["a", "b"]).update(
            truth, {"a": pred % 2, "b": pred}
        ).compute()
    adjusted = ss.ConfidenceInterval(ss.AdjustedRand()).update(truth, pred).compute()
    assert adjusted.low < 0 < adjusted.high


def test_items_of_one_row_each_are_told():
    with pytest.warns(UserWarning, match="Every item has one row"):
        ss.Averaged(ss.RootMeanSquaredError()).update(ROWS * 0, ROWS, per=ROWS).compute()


def test_files_in_another_order_are_told(tmp_path):
    pytest.importorskip("duckdb")
    (truth := tmp_path / "truth.csv").write_text("id,y\n1,10\n2,20\n")
    (same := tmp_path / "same.csv").write_text("id,y\n1,11\n2,21\n")
    (other := tmp_path / "other.csv").write_text("id,y\n2,21\n1,11\n")
    metric, named = ss.MeanAbsoluteError(), {"truth": truth, "y_true": "y", "y_pred": "y"}
    with pytest.warns(UserWarning, match="'id' differs"):
        ss.evaluate(metric, other, **named)
    assert ss.evaluate(metric, other, on="id", **named).compute() == 1
    assert ss.evaluate(metric, same, **named).compute() == 1


@pytest.mark.parametrize("lacking", ["old", "new"])
def test_a_head_that_one_model_lacks_is_not_called_paired(lacking):
    heads = ss.MultiTask({"kind": ss.Accuracy(), "age": ss.MeanAbsoluteError()})
    comparison, both = ss.Comparison(heads, ["old", "new"]), {"kind": [1, 0], "age": [1, 1]}
    with pytest.raises(ss.InputError, match="cannot be paired"):
        comparison.update([1, 0], {"old": both, "new": both, lacking: {"kind": [1, 0]}})
    assert comparison.n_samples == 0
    assert comparison.update([1, 0], {"old": {"kind": [1, 0]}, "new": {"kind": [1, 1]}}).n_samples


def test_a_one_hot_truth_that_is_scored_by_element_warns():
    truth, pred = (np.eye(3, dtype=int)[own].T[None] for own in ([0, 1, 2, 0], [1, 2, 0, 1]))
    with pytest.warns(UserWarning, match="one_hot=True"):
        ss.Accuracy(class_axis=1, flatten=True).update(truth, pred)
    assert ss.accuracy_score(truth, pred, class_axis=1, one_hot=True) == 0
    assert ss.accuracy_score(truth.argmax(1), pred.argmax(1), class_axis=1, flatten=True) == 0


def test_labels_that_would_reorder_columns_in_scikit_learn_warn():
    truth, pred = [[1, 1, 1], [1, 1, 1]], [[0, 1, 1], [0, 0, 1]]
    with pytest.warns(UserWarning, match="average_over"):
        ss.recall_score(truth, pred, labels=[2, 0, 1], average=None)
    assert list(ss.recall_score(truth, pred, average_over=[2, 0, 1], average=None)) == [1, 0, 0.5]


def test_one_defined_group_has_no_disparity():
    grouped = ss.Grouped(ss.RocAuc()).update([0, 1, 1], [0.1, 0.9, 0.5], groups=[*"aab"])
    with pytest.warns(ss.UndefinedMetricWarning):
        found = grouped.disparity()
    assert np.isnan(found[:2]).all()
    assert found[2:] == (None, None)


@pytest.mark.parametrize("names", [("value", "low"), ("estimate", "low", "high")])
def test_members_named_like_an_intervals_fields_each_have_a_disparity(names):
    metrics = ss.MetricSet({name: ss.Mean() for name in names})
    found = ss.Grouped(metrics).update([1, 4], groups=[*"ab"]).disparity()
    assert found == dict.fromkeys(names, ss.Disparity(3, 0.25, "a", "b"))


@pytest.mark.parametrize(
    "kind",
    [ss.Rand, ss.AdjustedRand, ss.FowlkesMallows, ss.AdjustedMutualInfo, ss.PairConfusionMatrix],
)
@pytest.mark.parametrize("total", [1, 1.5, 3])
def test_weights_too_small_to_count_pairs_give_nan(kind, total):
    metric = kind().update([0, 0, 1, 1], [0, 1, 0, 1], sample_weight=[total / 4] * 4)
    with pytest.warns(ss.UndefinedMetricWarning, match="Scale the weights"):
        assert np.isnan(metric.compute()).all()


def test_matrices_have_no_disparity():
    grouped = ss.Grouped(ss.ConfusionMatrix()).update([0, 1], [0, 0], groups=["a", "b"])
    with pytest.raises(ss.InputError, match="compares numbers"):
        grouped.disparity()
