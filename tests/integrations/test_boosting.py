"""Each library's own metric of the same name is the reference, at every round."""

import pickle

import numpy as np
import pytest
from sklearn import datasets

import skigen_stream as ss
from skigen_stream.integrations import lightgbm as for_lightgbm
from skigen_stream.integrations import xgboost as for_xgboost

X, Y = datasets.make_classification(300, n_informative=4, n_classes=3, random_state=0)
WEIGHT = np.arange(1, 301) / 100
pytestmark = pytest.mark.filterwarnings("ignore")


def test_xgboost_train():
    xgboost, log = pytest.importorskip("xgboost"), {}
    rows = xgboost.DMatrix(X, Y % 2, weight=WEIGHT)
    xgboost.train(
        {"objective": "binary:logistic", "eval_metric": ["auc", "logloss"], "max_depth": 1},
        rows,
        evals=[(rows, "val")],
        evals_result=log,
        custom_metric=for_xgboost.as_eval_metric(ss.binary_metrics(threshold=0.5)),
    )
    for ours, theirs in (("roc_auc", "auc"), ("log_loss", "logloss")):
        np.testing.assert_allclose(log["val"][ours], log["val"][theirs], atol=2e-6)


def test_xgboost_classifier():
    metric = for_xgboost.as_eval_metric(ss.LogLoss())
    model = pytest.importorskip("xgboost").XGBClassifier(n_estimators=4, eval_metric=metric)
    model.fit(X, Y, eval_set=[(X, Y)], sample_weight_eval_set=[WEIGHT])
    log = pickle.loads(pickle.dumps(model)).evals_result()["validation_0"]
    np.testing.assert_allclose(log["log_loss"], log["mlogloss"], atol=2e-6)


def test_lightgbm_train_stops_early_in_the_right_direction():
    lightgbm, best = pytest.importorskip("lightgbm"), []
    for name, feval in (("auc", None), ("None", for_lightgbm.as_eval_metric(ss.RocAuc()))):
        model = lightgbm.train(
            {"objective": "binary", "metric": name, "verbose": -1, "early_stopping_round": 3},
            rows := lightgbm.Dataset(X[:200], Y[:200] % 2),
            valid_sets=[rows.create_valid(X[200:], Y[200:] % 2, weight=WEIGHT[200:])],
            feval=feval,
        )
        best.append((model.best_iteration, *model.best_score["valid_0"].values()))
    assert best[0] == pytest.approx(best[1])
    assert best[0][0] > 1


def test_lightgbm_classifier():
    model = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=4, verbose=-1)
    metric = for_lightgbm.as_eval_metric(ss.multiclass_metrics())
    model.fit(X, Y, eval_set=[(X + 0, Y + 0)], eval_sample_weight=[WEIGHT], eval_metric=metric)
    log = model.evals_result_["valid_0"]
    np.testing.assert_allclose(log["log_loss"], log["multi_logloss"], rtol=1e-6)
