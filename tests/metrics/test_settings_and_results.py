import inspect
import math
import pickle
import warnings

import numpy as np
import pytest
from support.cases import case
from support.compare import assert_same

import skigen_stream as ss
from skigen_stream import functional


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ss.F1Score(average="mean"), "average is 'mean'.*'macro'"),
        (lambda: ss.F1Score(average_over=[1]), "other than"),
        (lambda: ss.F1Score(zero_division=2), "zero_division"),
        (lambda: ss.F1Score(threshold=2, from_logits=True), "probability"),
        (lambda: ss.F1Score(threshold=math.nan), "threshold"),
        (lambda: ss.F1Score(labels=[1, 1]), "distinct"),
        (lambda: ss.F1Score(labels={1, 2}), "list"),
        (lambda: ss.F1Score(labels=[1, "a"]), "all strings"),
        (lambda: ss.RocAuc(max_bins=1), "from 2"),
        (lambda: ss.RocAuc(max_fpr=0), "max_fpr"),
        (lambda: ss.RocAuc(multi_class="ovo", average=None), "ovo"),
        (lambda: ss.MeanSquaredError(multioutput="variance_weighted"), "multioutput"),
        (lambda: ss.MeanSquaredError(nan_policy="drop"), "omit"),
        (lambda: ss.AdjustedR2Score(-1), "n_features"),
        (lambda: ss.MeanTweedieDeviance(power=0.5), "power"),
        (lambda: ss.BestThreshold(false_negative_cost=5), "cost"),
        (lambda: ss.MetricSet([]), "one or more"),
        (lambda: ss.MetricSet([ss.Accuracy]), "Call the class"),
        (lambda: ss.MetricSet([ss.Recall(), ss.Recall(threshold=0.1)]), "Two metrics are named"),
        (lambda: ss.Windowed(ss.Accuracy(), 0), "size"),
        (lambda: ss.Grouped(ss.Windowed(ss.Grouped(ss.Accuracy()), 2)), "inside another"),
        (lambda: ss.ConfidenceInterval(ss.Accuracy(), 95), "0.95"),
        (lambda: ss.ConfidenceInterval(ss.MaxError()), "MaxError"),
        (lambda: ss.ConfidenceInterval(ss.MetricSet([ss.RocCurve()])), "RocCurve"),
    ],
)
def test_bad_settings_raise_at_construction(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_names_directions_and_reprs():
    metrics = (
        ss.R2Score(),
        ss.RocAuc(),
        ss.TopKAccuracy(),
        ss.LogLoss(name="nll"),
        ss.AdjustedR2Score(2),
    )
    assert [m.name for m in metrics] == [
        "r2_score",
        "roc_auc",
        "top_k_accuracy",
        "nll",
        "adjusted_r2_score",
    ]
    assert [m.higher_is_better for m in metrics] == [True, True, True, False, True]
    assert (
        repr(ss.F1Score(average="macro").update([0, 1], [0, 0]))
        == "F1Score(average='macro'): 0.333333"
    )
    with pytest.raises(AttributeError):
        ss.F1Score().average = "macro"


@pytest.mark.parametrize("name", sorted(functional._FUNCTIONS.keys() - {"classification_report"}))
def test_each_function_passes_on_its_settings_weights_and_mask(name):
    function = getattr(ss, name)
    own = case(function._kind, ignore_index=-7)
    rows = own.rows(np.random.default_rng(0), True)
    more = {"sample_weight": rows["sample_weight"], "mask": np.arange(200) % 3 > 0}
    second = list(inspect.signature(function).parameters)[1]
    pred = rows["y_score" if second in ("y_score", "y_proba", "pred_decision") else "y_pred"]
    wanted = own.build().update(rows["y_true"], pred, **more).compute()
    assert_same(function(rows["y_true"], pred, **more, **own.settings), wanted)


def test_zero_division():
    with pytest.warns(
        ss.UndefinedMetricWarning, match="precision is undefined.*zero_division"
    ) as caught:
        assert ss.precision_score([1, 0], [0, 0]) == 0
    assert caught[0].filename == __file__
    assert ss.precision_score([1, 0], [0, 0], zero_division=1) == 1
    assert math.isnan(ss.precision_score([1, 0], [0, 0], zero_division=math.nan))
    assert ss.specificity_score([0, 0], [0, 0]) == 1


def test_numpy_warnings_never_escape():
    with np.errstate(all="raise"), warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        assert ss.mean_absolute_error([1e-300, 1e100], [0, 1e100]) == 5e-301
        assert ss.LogLoss(from_logits=True).update([0], [[900, -np.inf, 0]]).compute() == 0


def test_the_report_prints_as_a_table_and_keeps_labels_as_text():
    metric = ss.ClassificationReport().update(["<b>", "x\x1b", "x\x1b"], ["<b>", "<b>", "x\x1b"])
    assert str(metric).splitlines()[:3] == [
        "              precision  recall  f1_score  specificity  support",
        "         <b>       0.50    1.00      0.67         0.50        1",
        "       x\\x1b       1.00    0.50      0.67         1.00        2",
    ]
    assert "&lt;b&gt;" in metric._repr_html_()
    assert metric.compute_flat()["classification_report/macro avg/recall"] == 0.75
    assert pickle.loads(pickle.dumps(metric.compute())).averages["micro avg"]["recall"] == 2 / 3


def test_a_loaded_loss_computes_and_merges_but_needs_its_function():
    build = lambda: ss.MeanLoss(lambda y, p: abs(y - p))  # noqa: E731
    loaded = ss.from_bytes(build().update([0], [4]).to_bytes())
    assert build().merge(loaded).update([0], [2]).compute() == 3
    with pytest.raises(ss.InputError, match="without its function"):
        loaded.update([0], [1])
    with pytest.raises(ss.MergeError, match="another function"):
        build().merge(ss.MeanLoss(lambda y, p: (y - p) ** 2))


def test_a_loss_sees_whole_kept_samples():
    metric = ss.MeanLoss(lambda y, p: -p[np.arange(len(y)), y], flatten=True, ignore_index=-100)
    assert metric.update([[1, -100]], [[[0.25, 0.75], [np.nan, 0]]]).compute() == -0.75


def test_the_max_error_of_several_outputs_is_the_largest():
    assert ss.MaxError().update([[1, 2]], [[2, 5]]).compute() == 3
    assert ss.MaxError(multioutput="raw_values").update([[1, 2]], [[2, 5]]).compute().tolist() == [
        1,
        3,
    ]
