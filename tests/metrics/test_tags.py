"""A list or set of labels a row gives what its indicator matrix gives."""

import warnings

import numpy as np
import pytest
from support import data
from support.compare import assert_same, value
from support.lists import LIST_COLUMNS

import skigen_stream as ss

TRUTH, PRED = [["a"], ["b", "c"]], [["a", "b"], ["c"]]
COLUMNS = LIST_COLUMNS | {
    "sets": lambda rows: [*map(set, rows)],
    "pandas sets": lambda rows: pytest.importorskip("pandas").Series([*map(frozenset, rows)]),
    "polars sets": lambda rows: pytest.importorskip("polars").Series([*map(set, rows)]),
}
RATIOS = ss.Precision, ss.JaccardScore, ss.Specificity, ss.SelectionRate
AVERAGES = "micro", "macro", "weighted", "samples", None


def micro_f1(**settings):
    return ss.F1Score(tags=True, average="micro", **settings)


def indicators(rows, labels):
    as_matrix = lambda lists: np.array([[own in row for own in labels] for row in lists])  # noqa: E731
    return rows | {name: as_matrix(rows[name]) for name in ("y_true", "y_pred")}


@pytest.mark.parametrize("wrap", COLUMNS.values(), ids=COLUMNS)
def test_lists_of_tags(wrap):
    metric = micro_f1().update(wrap([[], []]), wrap([[], []]))
    assert metric.update(wrap(TRUTH), wrap(PRED)).compute() == 2 / 3


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *((kind, {"average": average}) for kind in RATIOS for average in AVERAGES),
        (ss.Specificity, {"average": "samples", "average_over": ["cat", "ant"]}),
        (ss.PrecisionRecallFscoreSupport, {"average": "samples"}),
        (ss.ConfusionMatrix, {"normalize": "true"}),
        *((kind, {}) for kind in (ss.ZeroOneLoss, ss.HammingLoss, ss.ClassificationReport)),
        (ss.MultilabelConfusionMatrix, {}),
    ],
)
def test_it_gives_what_the_indicator_matrix_gives(kind, settings):
    rng, labels = np.random.default_rng(0), ["unseen", *data.TAGS[::-1]]
    rows = data.tags(rng, 60) | {"sample_weight": rng.lognormal(size=60)}
    wanted = kind(labels=labels, **settings).update(**indicators(rows, labels))
    streamed = data.streamed(kind(tags=True, labels=labels, **settings), rows, rng)
    assert_same(value(streamed), value(wanted))


def test_a_label_that_comes_late_has_the_true_negatives_of_earlier_rows():
    metric = ss.ConfusionMatrix(tags=True)
    for label in range(400, 0, -1):  # Enough for labels to go into spare room.
        metric.update([[label]], [[label, label]])
    assert metric.classes == list(range(1, 401))
    assert metric.compute().tolist() == [[[399, 0], [0, 1]]] * 400


def test_a_label_in_every_row_has_no_negatives_whatever_the_rounding():
    rng = np.random.default_rng(1)
    for _ in range(20):
        pred = [["a"] * n for n in rng.integers(0, 2, 9)]
        metric = ss.Specificity(tags=True, average="macro", zero_division=0)
        assert metric.update([["a"]] * 9, pred, sample_weight=rng.random(9)).compute() == 0


def test_a_group_or_an_item_has_the_labels_of_its_own_rows():
    loss = ss.HammingLoss(tags=True)
    assert ss.Grouped(loss).update(TRUTH, PRED, groups=[0, 1]).compute() == {0: 0.5, 1: 0.5}
    by_item = ss.Averaged(ss.Recall(tags=True, average=None, zero_division=0))
    with warnings.catch_warnings(action="ignore"):
        by_item.update([[]], [[]], per=[7]).compute()
    assert by_item.update(TRUTH, PRED, per=[0, 1]).compute().tolist() == [1, 0, 1]


def test_rows_without_any_tag():
    rows = [[], []], [[], []]
    assert ss.Accuracy(tags=True).update(*rows).compute() == 1
    assert (
        ss.Specificity(tags=True, average="macro", average_over=["a"]).update(*rows).compute() == 1
    )
    with pytest.warns(ss.UndefinedMetricWarning, match="no classes"):
        assert np.isnan(ss.F1Score(tags=True, average="macro").update(*rows).compute())


def test_padded_ids_in_a_tensor():
    tensor = pytest.importorskip("torch").tensor
    truth, pred = tensor([[5, -1], [6, 7]]), tensor([[5, 6], [7, -1]])
    assert micro_f1(ignore_index=-1).update(truth, pred).compute() == 2 / 3


def test_the_preset_and_the_functions():
    values = ss.multilabel_metrics(tags=True, average="micro").update(TRUTH, PRED).compute()
    assert (values["f1_score"], values["hamming_loss"]) == (2 / 3, 1 / 3)
    report = ss.classification_report(TRUTH, PRED, tags=True, output_dict=True)
    assert report["samples avg"]["recall"] == 0.75


@pytest.mark.parametrize(
    ("truth", "pred", "message"),
    [
        (["a", "b"], ["a", "b"], "list or set"),
        ([["a"], "bc"], PRED, "row 1"),
        ("a", "a", "one string"),
        (TRUTH, PRED[:1], "2 rows"),
        (TRUTH, [["new"], None], "missing"),
        (TRUTH, [["new"], ["a", None]], "missing labels.*row 1"),
        (TRUTH, [[1], [2]], "mix numbers and text"),
        (TRUTH, [["a"], ["b", 2]], "mix numbers and text"),
        (TRUTH, [[0.2, 0.9], [0.1, 0.3]], "For scores"),
    ],
)
def test_bad_input_is_refused_and_loses_nothing(truth, pred, message):
    metric = micro_f1().update(TRUTH, PRED)
    before = metric.to_bytes()
    with pytest.raises(ss.InputError, match=message):
        metric.update(truth, pred)
    assert metric.to_bytes() == before


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ss.Specificity(tags=True, average="samples"), "labels="),
        (lambda: micro_f1(threshold=0.5), "threshold"),
        (lambda: micro_f1(labels=["a", "b"]), "unknown labels.*row 1"),
        (lambda: ss.F1Score(tags=True), "average"),
        (lambda: ss.CohenKappa(tags=True), "one label"),
        (lambda: ss.F1Score(average="micro"), "tags=True"),
    ],
)
def test_settings_that_do_not_fit_are_refused(build, message):
    with pytest.raises(ss.InputError, match=message):
        build().update(TRUTH, PRED)


def test_indicators_taken_for_tags_give_a_warning():
    with pytest.warns(ss.errors.Notice, match="leave out tags"):
        micro_f1().update([[1, 0, 1]], [[0, 1, 1]])


@pytest.mark.parametrize("one_hot", [np.eye(2, dtype=bool), np.eye(2, dtype=int)[[0, 1] * 4]])
def test_indicators_of_two_classes_are_warned_of(one_hot):
    with pytest.warns(UserWarning, match="look like indicators"):
        ss.F1Score(tags=True, average="micro").update(one_hot, one_hot[::-1])


@pytest.mark.parametrize(
    ("a", "b", "padding"), [(5, 6, -1), (5, 6, -100), ("a", "b", "")], ids=repr
)
def test_padding_that_counts_as_a_label_is_warned_of(a, b, padding):
    truth, pred = [[a, padding, padding]], [[b, padding, padding]]
    with pytest.warns(UserWarning, match="pass it as ignore_index"):
        ss.F1Score(tags=True, average="micro").update(truth, pred)
    mended = ss.F1Score(tags=True, average="micro", ignore_index=padding)
    assert mended.update(truth, pred).compute() == 0
