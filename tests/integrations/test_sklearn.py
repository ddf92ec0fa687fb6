import pickle

import numpy as np
import pytest
from sklearn import datasets, linear_model, model_selection, neighbors, svm
from sklearn.metrics import get_scorer, hinge_loss

import skigen_stream as ss
from skigen_stream.integrations.sklearn import as_scorer

X, Y = datasets.make_classification(150, n_informative=4, n_classes=3, random_state=0)
NAMES, LINEAR = np.array(["yak", "ant", "cat"]), linear_model.LogisticRegression()


@pytest.mark.parametrize(
    ("metric", "theirs", "model", "truth"),
    [
        (ss.F1Score(average="macro"), "f1_macro", LINEAR, NAMES[Y]),
        (ss.LogLoss(), "neg_log_loss", LINEAR, NAMES[Y]),
        (ss.LogLoss(from_logits=True), "neg_log_loss", LINEAR, Y * 5),
        (ss.RocAuc(multi_class="ovr", labels=NAMES), "roc_auc_ovr", LINEAR, NAMES[Y]),
        (ss.RocAuc(), "roc_auc", LINEAR, Y == 1),
        (ss.RocAuc(pos_label="ant"), "roc_auc", svm.SVC(), NAMES[Y % 2]),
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
