"""Shapes, labels, scores and dropping."""

import numpy as np
import pytest
from support import data
from support.compare import assert_same, value

import skigen_stream as ss

pytestmark = pytest.mark.usefixtures("backend")
THIRDS = np.full((2, 3), 1 / 3)


@pytest.mark.parametrize(
    ("metric", "truth", "pred", "message"),
    [
        (ss.MeanSquaredError(), [1, 2], [1], r"shape \(2,\).*shape \(1,\)"),
        (ss.MeanSquaredError(), [1, 2], THIRDS, "never broadcast"),
        (ss.MeanSquaredError(), [], [1], "never broadcast"),
        (ss.MeanSquaredError(), [1, 2], None, "y_pred is missing"),
        (ss.MeanSquaredError(), [1, 2], [1, np.inf], r"infinite values \(inf at row 1\)"),
        (ss.MeanSquaredError(), [1, 2], [1, 1e200], "too large.*Rescale"),
        (ss.MeanSquaredError(), [1, "x"], [1, 2], r"'x' at row 1"),
        (ss.MeanSquaredError(), np.ones((2, 2, 2)), np.ones((2, 2, 2)), "flatten=True"),
        (ss.MeanSquaredError(multioutput=[1, 2]), THIRDS, THIRDS, "2 weights.*3 outputs"),
        (ss.Accuracy(), [0, 1], [0, 0.73], r"fractional values \(0.73 at row 1\).*threshold=0.5"),
        (ss.Accuracy(), [0.2, 1], [0, 1], r"order \(y_true, y_pred\)"),
        (ss.Accuracy(), [1, 0], ["1", "0"], "mix numbers and text"),
        (ss.Accuracy(), [1, "a"], [1, 1], "mixed"),
        (ss.Accuracy(), [1e30], [1], "int64"),
        (ss.Accuracy(), [[0, 2]], [[0, 1]], "flatten=True"),
        (ss.Accuracy(), [0, 3], THIRDS, r"unknown labels \(3 at row 1\)"),
        (ss.Accuracy(), [0, -100], THIRDS, "ignore_index"),
        (ss.Accuracy(), ["a", "b"], THIRDS, r"labels=\["),
        (ss.Accuracy(), [0, 1], [[0, 1], [np.nan, 0]], "missing.*row 1"),
        (ss.Accuracy(labels=[0, 1]), [0, 1], [0, 2], r"y_pred has unknown labels \(2 at row 1\)"),
        (ss.Accuracy(labels=[0, 1]), [0, 1], THIRDS, "3 columns"),
        (ss.Accuracy(from_logits=True), [0, 1], [-1, 2], "threshold"),
        (ss.Accuracy(threshold=0.5), [0, 1], THIRDS, "binary scores"),
        (ss.Accuracy(threshold=0.5), [0, 1, 2], [0, 1, 1], "at most one other label"),
        (ss.F1Score(), [0, 1, 2], [0, 1, 2], 'average="macro"'),
        (ss.F1Score(pos_label="Yes"), ["yes", "no"], ["no", "no"], "pos_label is 'Yes'"),
        (ss.F1Score(average="samples"), [0, 1], [0, 1], "multilabel"),
        (ss.F1Score(average="macro", average_over=["a"]), [0, 1], [0, 1], "average_over"),
        (ss.MatthewsCorrcoef(), [[0, 1]], [[0, 1]], "multilabel"),
        (ss.RocAuc(), [0, 1], THIRDS, "multi_class"),
        (ss.RocAuc(multi_class="ovr"), [0, 1], THIRDS * 2, "sum to 1.*from_logits"),
        (ss.RocAuc(), [0, 1], [[0.5, 0.5], [-1, 2]], "from_logits"),
        (ss.LogLoss(), [0, 1], [0.5, 1.5], r"\(1.5 at row 1\).*from_logits"),
        (ss.LogLoss(), [[1, 1]], [[0.5, 0.5]], "one-hot"),
        (ss.BrierScore(), [0, 1], [-0.1, 1], "at row 0"),
        (ss.ExpectedCalibrationError(), [0, 1], [0, 2], "at row 1"),
        (ss.BestThreshold(), [0, 1], THIRDS, "binary scores"),
        (ss.MeanSquaredLogError(), [0, -1], [0, 0], r"y_true.*\(-1.0 at row 1\)"),
        (ss.MeanTweedieDeviance(power=1), [1, 1], [1, 0], "y_pred.*row 1"),
        (ss.MeanTweedieDeviance(power=2), [[1, 0]], [[1, 1]], "y_true.*row 0, column 1"),
        (ss.MeanLoss(lambda y, p: (y - p).mean()), [1, 2], [1, 2], "for each sample"),
        (ss.MeanLoss(lambda y, p: y * np.nan), [1, 2], [1, 2], "result of fn.*row 0"),
        (ss.Mean(), [1], [1], "MeanLoss"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(metric, truth, pred, message):
    before = metric.to_bytes()
    with pytest.raises(ss.InputError, match=message):
        metric.update(truth, pred)
    assert metric.to_bytes() == before


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"mask": [0.5, 1]}, "sample_weight"),
        ({"mask": [True, None]}, "mask.*row 1"),
        ({"sample_weight": [1, np.inf]}, "sample_weight.*row 1"),
        ({"sample_weight": 2}, r"shape \(2,\)"),
        ({"groups": [1, 2]}, "Grouped"),
        ({"step": 0}, "Windowed"),
        ({"units": [1, 2]}, "ConfidenceInterval"),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    with pytest.raises(ss.InputError, match=message):
        ss.Accuracy().update([0, 1], [0, 1], **keywords)


def test_the_first_rows_fix_the_layout():
    metric = ss.Accuracy().update(np.zeros((0, 5)), np.zeros((0, 5))).update([0, 1], [0, 1])
    with pytest.raises(ss.InputError, match="class scores in 3 columns.*predicted labels"):
        metric.update([0, 1], THIRDS)
    with pytest.raises(ss.MergeError, match="class scores in 3 columns"):
        metric.merge(ss.Accuracy().update([0, 1], THIRDS))
    with pytest.raises(ss.MergeError, match="two classes"):
        ss.F1Score().update([0], [1]).merge(ss.F1Score().update([-1], [1]))


def test_errors_name_the_row_of_the_whole_batch():
    truth, keep = np.zeros((700_000, 2)), np.arange(700_000) % 2 == 1
    pred = truth.copy()
    pred[[600_000, 650_001], 1] = np.nan
    metric = ss.MetricSet([ss.MeanSquaredError(flatten=True), ss.MedianAbsoluteError()])
    with pytest.raises(ss.InputError, match="row 650001"):
        metric.update(truth, pred, mask=keep)
    assert metric.n_samples == 0


def test_columns_are_the_labels_in_the_order_given():
    rows = data.multiclass(np.random.default_rng(0), 100)
    names = ["newt", "cat", "yak", "ant"]
    named = ss.multiclass_metrics(labels=names, average=None).update(
        np.array(names)[rows["y_true"]], rows["y_score"]
    )
    assert_same(named.compute(), ss.multiclass_metrics(average=None).update(**rows).compute())
    assert named["recall"].classes == names


def test_class_axis_tokens_and_logits():
    rng = np.random.default_rng(0)
    rows, weight = data.multiclass(rng, 120), rng.random(4)
    truth = np.where(rng.random(120) < 0.2, -100, rows["y_true"])
    logits = np.log(rows["y_score"]) + rng.normal(size=(120, 1)) * 50
    logits[truth == -100] = np.nan
    images = ss.multiclass_metrics(class_axis=1, ignore_index=-100, from_logits=True)
    images.update(
        truth.reshape(4, 5, 6), np.moveaxis(logits.reshape(4, 5, 6, 4), -1, 1), sample_weight=weight
    )
    plain = ss.multiclass_metrics().update(**rows, mask=truth >= 0, sample_weight=weight.repeat(30))
    assert_same(images.compute(), plain.compute())
    assert images.n_samples == plain.n_samples


@pytest.mark.parametrize(
    "kind", [ss.BrierScore, ss.ExpectedCalibrationError, ss.TopKAccuracy, ss.LogLoss]
)
def test_logits_equal_their_probabilities(kind):
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 2, 99), rng.random(99)
    assert_same(
        kind(from_logits=True).update(truth, np.log(scores / (1 - scores))).compute(),
        kind().update(truth, scores).compute(),
    )
    rows = data.multiclass(rng, 99)
    assert_same(
        kind(from_logits=True).update(rows["y_true"], np.log(rows["y_score"]) + 7).compute(),
        kind().update(**rows).compute(),
    )


def test_every_form_of_binary_scores_agrees():
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 2, 99), rng.random(99)
    wanted, names = (
        ss.binary_metrics(threshold=0.3).update(truth, scores).compute(),
        np.array(["ok", "fraud"]),
    )
    both, logits = np.column_stack([1 - scores, scores]), np.log(scores / (1 - scores))
    for settings, own_truth, own_scores in [
        ({}, truth[:, None], scores),
        ({}, truth.astype(bool), scores[:, None]),
        ({}, 2 * truth - 1, scores),
        ({}, truth, both),
        ({"from_logits": True}, truth, logits),
        ({"from_logits": True}, truth, np.log(both) + 3),
        ({"pos_label": 0}, 1 - truth, both[:, ::-1]),
        ({"pos_label": "fraud"}, names[truth], scores),
        ({"pos_label": "fraud", "labels": ["fraud", "ok"]}, names[truth], both[:, ::-1]),
        ({"flatten": True}, truth.reshape(3, 3, 11), scores.reshape(3, 3, 11)),
    ]:
        rows = {"y_true": own_truth, "y_pred": own_scores}
        assert_same(
            data.streamed(
                ss.binary_metrics(threshold=0.3, **settings), rows, rng, n_batches=30
            ).compute(),
            wanted,
        )


@pytest.mark.parametrize("labels", [["dog", "cat"], [1, 2], [1, 0]])
def test_two_named_columns_need_no_positive_class_as_multiclass(labels):
    metrics = ss.multiclass_metrics(labels=labels).update(labels, [[0.6, 0.4], [0.2, 0.8]])
    assert metrics.compute()["roc_auc"] == 1


def test_thresholds_compare_in_float64_and_include_the_threshold():
    assert ss.recall_score([1, 1], np.array([0.7, 0.75], np.float32), threshold=0.7) == 0.5
    assert ss.recall_score([1], [0.5], threshold=0.5) == 1


def test_a_predicted_negative_is_named_once_its_label_shows():
    matrix = ss.ConfusionMatrix(threshold=0.5, pos_label="fraud").update(["fraud"], [0.1])
    assert matrix.classes == ["fraud", "not fraud"]
    assert matrix.update(["ok"], [0.1]).classes == ["fraud", "ok"]
    assert matrix.compute().tolist() == [[0, 1], [0, 1]]


def test_each_output_keeps_its_own_weight_and_mask():
    rng = np.random.default_rng(0)
    rows, weight = data.outputs(rng, 60), rng.random((60, 3)) * (rng.random((60, 3)) < 0.8)
    rows["y_true"][rng.random((60, 3)) < 0.2] = np.nan
    for kind in (ss.R2Score, ss.MedianAbsoluteError, ss.MeanSquaredLogError, ss.PearsonCorrelation):
        together = kind(multioutput="raw_values", nan_policy="omit").update(
            **rows, sample_weight=weight
        )
        apart = [
            kind(nan_policy="omit").update(
                *(a[:, k] for a in rows.values()), sample_weight=weight[:, k]
            )
            for k in range(3)
        ]
        assert_same(together.compute(), [own.compute() for own in apart])


def test_each_label_keeps_its_own_mask():
    rng = np.random.default_rng(0)
    rows = data.multilabel(rng, 80)
    rows["y_true"][rng.random((80, 3)) < 0.3] = -1
    for kind in (ss.Specificity, ss.F1Score, ss.RocAuc):
        apart = [
            kind(ignore_index=-1).update(**data.take(rows, np.s_[:, k])).compute() for k in range(3)
        ]
        assert_same(kind(average=None, ignore_index=-1).update(**rows).compute(), apart)
    assert (
        ss.accuracy_score([[1, -1], [-1, -1], [0, 1]], [[1, 1], [0, 0], [1, 1]], ignore_index=-1)
        == 0.5
    )


@pytest.mark.parametrize("average", ["micro", "macro", "weighted", None])
def test_average_over_is_scikit_learns_labels(average):
    metrics = pytest.importorskip("sklearn.metrics")
    truth, pred = data.named(np.random.default_rng(0), 100).values()
    settings = {"average": average, "zero_division": 1}
    wanted = metrics.f1_score(truth, pred, labels=["yak", "emu", "ant"], **settings)
    assert_same(ss.f1_score(truth, pred, average_over=["yak", "emu", "ant"], **settings), wanted)


def test_presets_take_labels_or_scores_or_both():
    for preset, rows in (
        (ss.binary_metrics, data.binary),
        (ss.multiclass_metrics, data.multiclass),
    ):
        truth, labels, scores = rows(np.random.default_rng(0), 100).values()
        both, only_labels = (
            preset().update(truth, labels, y_score=scores),
            preset().update(truth, labels),
        )
        assert only_labels.compute().items() < both.compute().items()
        assert (
            "roc_auc" in both.compute().keys() - value(ss.from_bytes(only_labels.to_bytes())).keys()
        )
        with pytest.raises(ss.MergeError):
            both.merge(only_labels)


def test_a_loss_function_cannot_wrap_around():
    squared = ss.MeanLoss(lambda y, p: (y - p) ** 2)
    assert squared.update([4_000_000_000], [0]).compute() == 1.6e19
    own_score = ss.MeanLoss(lambda y, p: p[np.arange(len(y)), y])
    assert own_score.update([0, 1], [[1, 2], [3, 4]]).compute() == 2.5


def test_the_ignored_label_joins_no_average_even_when_listed():
    rows, settings = ([0, 1, 1, 2, 2], [0, 1, 0, 2, 2]), {"ignore_index": 0, "average": "macro"}
    assert ss.recall_score(*rows, average_over=[0, 1, 2], **settings) == 0.75
    with pytest.raises(ss.InputError, match="only the ignored label"):
        ss.recall_score(*rows, average_over=[0], **settings)


@pytest.mark.parametrize("axis", [0, -2])
def test_classes_on_the_first_axis(monkeypatch, axis):
    monkeypatch.setattr("skigen_stream.intake.blocks.BLOCK_SAMPLES", 1)
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 40, 40), rng.dirichlet(np.ones(40), 40)
    for kind in (ss.Accuracy, ss.LogLoss):
        got = kind(class_axis=axis).update(truth, scores.T).compute()
        assert_same(got, kind().update(truth, scores).compute())


def test_a_threshold_for_logits_does_not_cut_labels():
    with pytest.raises(ss.InputError, match="Leave out threshold"):
        ss.Accuracy(threshold=0.5, from_logits=True).update([0, 1], [0, 1], y_score=[-1.0, 1.0])


@pytest.mark.parametrize("labels", [["dog", "cat"], np.array([7, 3]), [1, 0]])
def test_the_multiclass_preset_takes_two_classes(labels):
    truth, scores = [labels[0], labels[1], labels[1]], [[0.6, 0.4], [0.7, 0.3], [0.1, 0.9]]
    assert ss.multiclass_metrics(labels=labels).update(truth, scores).compute()["roc_auc"] == 0.5
