"""Each of scikit-learn's functions of a truth and a prediction has a twin, with its keywords."""

import inspect

import numpy as np
import pytest
import write_stubs
from sklearn import metrics
from support import data
from support.compare import assert_same

import skigen_stream as ss

WITHOUT_A_TWIN = {
    "metric_at_thresholds": "It calls a function on all the rows, once for each threshold.",
}
INTERNAL_KEYWORDS = {"contingency", "warn_for", "ignore_ties", "y_pred"}  # The last is deprecated.
THEIRS = {
    name: function
    for name, function in vars(metrics).items()
    if inspect.isfunction(function)
    and next(iter(inspect.signature(function).parameters), "") in ("y_true", "y1", "labels_true")
    and name not in WITHOUT_A_TWIN
}


def test_the_list_is_not_empty():
    assert len(THEIRS) > 55


@pytest.mark.parametrize("name", THEIRS)
def test_its_twin_takes_its_arguments_and_gives_its_value(name):
    theirs, ours = inspect.signature(THEIRS[name]).parameters, getattr(ss, name)
    parameters = inspect.signature(ours).parameters
    assert theirs.keys() - INTERNAL_KEYWORDS <= parameters.keys()
    positional = [key for key, own in theirs.items() if own.kind is own.POSITIONAL_OR_KEYWORD]
    assert list(parameters)[: len(positional)] == positional
    is_by_row = any(word in name for word in ("coverage", "label_ranking", "dcg"))
    rows = data.binary(np.random.default_rng(0), (80, 4) if is_by_row else 80)
    truth, second = rows["y_true"], list(theirs)[1]
    pred = rows["y_score" if second in ("y_score", "y_proba", "pred_decision") else "y_pred"]
    if THEIRS[name].__module__.endswith("regression"):
        truth, pred = data.regression(np.random.default_rng(0), 80).values()
    more = {
        "fbeta_score": {"beta": 2},
        "classification_report": {"output_dict": True},
        "top_k_accuracy_score": {"k": 1},
    }.get(name, {})
    assert_same(ours(truth, pred, **more), THEIRS[name](truth, pred, **more), 1e-11)


def test_keywords_that_only_the_functions_have():
    truth, pred, _ = data.multilabel(np.random.default_rng(0), 30).values()
    for name, more in (
        ("multilabel_confusion_matrix", {"samplewise": True}),
        (
            "classification_report",
            {"output_dict": True, "target_names": ["a", "b", "c"], "zero_division": 0},
        ),
    ):
        assert_same(getattr(ss, name)(truth, pred, **more), THEIRS[name](truth, pred, **more))


@pytest.mark.parametrize(
    "name", [name for name, own in THEIRS.items() if "cluster" in own.__module__]
)
def test_clusterings_that_are_trivial_large_or_sparse(name):
    rng = np.random.default_rng(0)
    for pair in (
        ([7], [7]),
        ([0, 0, 0], [1, 1, 1]),
        ([0, 0, 0], [1, 2, 3]),
        ([1, 2, 3], [1, 2, 3]),
        (rng.integers(0, 3, 20_000), rng.zipf(2, 20_000) * -(10**12)),
    ):
        assert_same(getattr(ss, name)(*pair), THEIRS[name](*pair), 1e-9)


@pytest.mark.parametrize("alpha", [0.1, 0.5])
def test_binned_d2_scores_hold_the_exact_one(alpha):
    rows = data.regression(np.random.default_rng(0), 5000)
    low, high = ss.D2Pinball(alpha=alpha, max_bins=1000).update(**rows).bounds()
    assert low < metrics.d2_pinball_score(**rows, alpha=alpha) < high < low + 0.1


def test_the_stub_is_current():
    assert write_stubs.STUB.read_text() == write_stubs.stub()
