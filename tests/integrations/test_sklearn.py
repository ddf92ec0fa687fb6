import pickle

import numpy as np
import pytest
import sklearn
from sklearn import datasets, ensemble, linear_model, metrics, model_selection, neighbors, svm
from sklearn.metrics import get_scorer, hinge_loss

import skigen_stream as ss
from skigen_stream.errors import Notice
from skigen_stream.integrations.sklearn import as_scorer

X, Y = datasets.make_classification(150, n_informative=4, n_classes=3, random_state=0)
NAMES, LINEAR = np.array(["yak", "ant", "cat"]), linear_model.LogisticRegression()
FOREST, WEIGHT = ensemble.IsolationForest(n_estimators=5, random_state=0), np.arange(1, 151) / 50


@pytest.mark.parametrize(
    ("metric", "theirs", "model", "truth"),
    [
        (ss.F1Score(average="macro"), "f1_macro", LINEAR, NAMES[Y]),
        (ss.LogLoss(), "neg_log_loss", LINEAR, NAMES[Y]),
        (ss.LogLoss(from_logits=True), "neg_log_loss", LINEAR, Y * 5),
        (ss.RocAuc(multi_class="ovr", labels=NAMES), "roc_auc_ovr", LINEAR, NAMES[Y]),
        (ss.RocAuc(), "roc_auc", LINEAR, Y == 1),
        (ss.RocAuc(pos_label="ant"), "roc_auc", svm.SVC(), NAMES[Y % 2]),
        (ss.RocAuc(), "roc_auc", LINEAR, Y % 2 + 1),
        (ss.RocAuc(), "roc_auc", LINEAR, NAMES[Y % 2]),
        (ss.RocAuc(labels=["yak", "ant"]), "roc_auc", LINEAR, NAMES[Y % 2]),
        (ss.RocAuc(), "roc_auc", svm.SVC(), Y % 2 + 1),
        (ss.RocAuc(), "roc_auc", svm.SVC(), NAMES[Y % 2]),
        (ss.RocAuc(), "roc_auc", FOREST, Y % 2 * 2 - 1),
        (ss.RocAuc(pos_label=-1), "roc_auc", FOREST, Y % 2 * 2 - 1),
        (ss.Accuracy(), "accuracy", FOREST, Y % 2 * 2 - 1),
        (ss.Recall(threshold=0.5), "recall", LINEAR, Y % 2),
        (ss.RocAuc(), "roc_auc", neighbors.KNeighborsClassifier(), np.eye(3, dtype=int)[Y]),
        (ss.MeanAbsoluteError(), "neg_mean_absolute_error", linear_model.Ridge(), Y),
    ],
)
def test_it_equals_their_scorer(metric, theirs, model, truth):
    ours = pickle.loads(pickle.dumps(as_scorer(metric)))
    got, wanted = (
        model_selection.cross_val_score(model, X, truth, scoring=s) for s in (ours, theirs)
    )
    np.testing.assert_allclose(got, wanted, rtol=1e-9)


def test_a_set_with_weights():
    model, weight = LINEAR.fit(X, Y), np.arange(150)
    scores = as_scorer(ss.multiclass_metrics())(model, X, Y, sample_weight=weight)
    for name in ("accuracy", "neg_log_loss"):
        assert scores[name] == pytest.approx(get_scorer(name)(model, X, Y, sample_weight=weight))


def test_what_is_no_number_is_refused():
    for metric in (ss.ConfusionMatrix(), ss.Grouped(ss.Accuracy())):
        with pytest.raises(ss.InputError, match="Leave"):
            as_scorer(metric)
    with pytest.raises(ss.InputError, match="not one number"):
        as_scorer(ss.Recall(average=None))(LINEAR.fit(X, Y), X, Y)


@pytest.mark.parametrize("truth", [Y % 2, NAMES[Y]])
def test_the_hinge_loss_reads_decision_values(truth):
    model = linear_model.LogisticRegression().fit(X, truth)
    wanted = hinge_loss(truth, model.decision_function(X))
    assert as_scorer(ss.HingeLoss())(model, X, truth) == pytest.approx(-wanted)


@pytest.mark.parametrize(
    "metric", [ss.AveragePrecision(), ss.RocAuc(max_fpr=0.2), ss.Recall(threshold=0.5)]
)
@pytest.mark.parametrize("truth", [Y % 2 + 1, NAMES[Y % 2]])
def test_what_differs_by_class_needs_pos_label(metric, truth):
    with pytest.raises(ss.InputError, match="pos_label"):
        as_scorer(metric)(LINEAR.fit(X, truth), X, truth)


@pytest.mark.parametrize("metric", [ss.RocAuc(), ss.MetricSet([ss.RocAuc(), ss.Accuracy()])])
def test_routed_weights_reach_the_metric(metric):
    with sklearn.config_context(enable_metadata_routing=True):
        model = linear_model.LogisticRegression().set_fit_request(sample_weight=False)

        def run(scorer):
            return model_selection.cross_validate(
                model, X, Y % 2, scoring=scorer, params={"sample_weight": WEIGHT}
            )

        with pytest.raises(ValueError, match="set_score_request"):
            run(as_scorer(metric))
        ours = as_scorer(metric).set_score_request(sample_weight=True)
        got = run(pickle.loads(pickle.dumps(ours)))
        wanted = run(get_scorer("roc_auc").set_score_request(sample_weight=True))
    key = "test_roc_auc" if isinstance(metric, ss.MetricSet) else "test_score"
    np.testing.assert_allclose(got[key], wanted["test_score"])


def test_a_search_with_a_dict_of_scorers_and_weights_in_two_processes():
    def search(scoring, n_jobs=None):
        search = model_selection.GridSearchCV(
            LINEAR, {"C": [1]}, scoring=scoring, refit=False, n_jobs=n_jobs, error_score="raise"
        )
        return search.fit(X, Y % 2, sample_weight=WEIGHT).cv_results_

    ours = {f"of_{c}": as_scorer(ss.AveragePrecision(pos_label=c)) for c in (0, 1)}
    got = search(ours | {"theirs": "neg_log_loss", "ours": as_scorer(ss.LogLoss())}, n_jobs=2)
    assert got["mean_test_ours"] == pytest.approx(got["mean_test_theirs"])
    for label in (0, 1):
        theirs = metrics.make_scorer(
            metrics.average_precision_score, response_method="predict_proba", pos_label=label
        )
        assert got[f"mean_test_of_{label}"] == pytest.approx(search(theirs)["mean_test_score"])


@pytest.mark.parametrize(
    ("metric", "theirs", "truth"),
    [
        (ss.F1Score(), "f1", Y % 2),
        (ss.BalancedAccuracy(), "balanced_accuracy", NAMES[Y % 2]),
        (
            ss.ZeroOneLoss(),
            metrics.make_scorer(metrics.zero_one_loss, greater_is_better=False),
            Y % 2,
        ),
        (
            ss.F1Score(pos_label="ant"),
            metrics.make_scorer(metrics.f1_score, pos_label="ant"),
            NAMES[Y % 2],
        ),
    ],
)
@pytest.mark.parametrize("is_routed", [False, True])
def test_it_tunes_a_threshold(metric, theirs, truth, is_routed):
    def tune(scorer):
        model, params = linear_model.LogisticRegression(), {}
        if is_routed:
            model.set_fit_request(sample_weight=False)
            scorer.set_score_request(sample_weight=True)
            params = {"sample_weight": WEIGHT}
        tuned = model_selection.TunedThresholdClassifierCV(
            model, scoring=scorer, thresholds=9, cv=2
        )
        tuned.fit(X, truth, **params)
        return tuned.best_threshold_, tuned.best_score_

    with sklearn.config_context(enable_metadata_routing=is_routed):
        assert tune(as_scorer(metric)) == pytest.approx(tune(get_scorer(theirs)))


@pytest.mark.parametrize("metric", [ss.RocAuc(), ss.F1Score(threshold=0.5), ss.binary_metrics()])
def test_a_threshold_is_tuned_only_on_one_metric_of_labels(metric):
    tuned = model_selection.TunedThresholdClassifierCV(LINEAR, scoring=as_scorer(metric))
    with pytest.raises(ss.InputError, match="one metric of predicted labels"):
        tuned.fit(X, Y % 2)


def test_an_outlier_detector_with_other_labels_warns():
    with pytest.warns(Notice, match="outliers -1"):
        value = as_scorer(ss.RocAuc())(FOREST.fit(X), X, Y % 2)
    assert value == pytest.approx(metrics.roc_auc_score(Y % 2, FOREST.decision_function(X)))


@pytest.mark.parametrize("model", [LINEAR, svm.LinearSVC(random_state=0)])
@pytest.mark.parametrize("truth", [NAMES[Y], Y + 1, NAMES[Y % 2]])
def test_ndcg_ranks_a_classifiers_classes(model, truth):
    scores = model.fit(X, truth).decision_function(X)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    wanted = metrics.ndcg_score(truth[:, None] == model.classes_, scores, k=2)
    assert as_scorer(ss.Ndcg(2))(model, X, truth) == pytest.approx(wanted)


def test_a_class_that_training_lacked_is_never_retrieved():
    model = LINEAR.fit(X[Y > 0], Y[Y > 0])
    assert as_scorer(ss.HitRate(3, empty="skip"))(model, X, Y) == pytest.approx(np.mean(Y > 0))


@pytest.mark.parametrize(
    "model", [neighbors.KNeighborsClassifier(), neighbors.KNeighborsRegressor()]
)
def test_ndcg_ranks_several_outputs(model):
    truth = np.column_stack([np.eye(3, dtype=int)[Y], np.zeros(150, int)])
    scores = neighbors.KNeighborsRegressor().fit(X, truth).predict(X)
    value = as_scorer(ss.Ndcg())(model.fit(X, truth), X, truth)
    assert value == pytest.approx(metrics.ndcg_score(truth, scores))


def test_an_output_that_was_never_true_has_probability_zero():
    truth = np.column_stack([Y % 2, np.zeros(150, int)])
    model = neighbors.KNeighborsClassifier().fit(X, truth)
    value = as_scorer(ss.Accuracy(threshold=0.5))(model, X, truth)
    assert value == pytest.approx(model.score(X, truth))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("metric", "theirs", "truth"),
    [
        (ss.RocAuc(), "roc_auc", Y % 2),
        (ss.LogLoss(), "neg_log_loss", NAMES[Y]),
        (ss.F1Score(pos_label=1), "f1", Y % 2),
    ],
)
def test_estimators_that_score_by_themselves(metric, theirs, truth):
    got, wanted = (
        linear_model.LogisticRegressionCV(Cs=2, cv=2, scoring=scorer).fit(X, truth).scores_
        for scorer in (as_scorer(metric), theirs)
    )
    np.testing.assert_allclose(list(got.values()), list(wanted.values()))
