"""Each library's own metric of the same name is the reference, at every round."""

import pickle
import warnings

import numpy as np
import pytest
from sklearn import datasets, metrics

import skigen_stream as ss
from skigen_stream.errors import Notice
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


INTERFACES = ["xgboost.train", "XGBClassifier", "lightgbm.train", "LGBMClassifier"]
NAMES = np.array(["ant", "cat", "yak"])


def logistic(truth, margins):
    probabilities = 1 / (1 + np.exp(-margins))
    return probabilities - truth, probabilities * (1 - probabilities)


def native_logistic(margins, rows):
    return logistic(rows.get_label(), margins)


def last_round(interface, metric, codes, *, custom=False, labels=None, **keywords):
    """Return the logged value after three rounds, and the model's scores at that point."""
    n_classes = int(codes.max()) + 1
    params = {"num_class": n_classes} if n_classes > 2 else {}
    if interface.lower().startswith("xgb"):
        xgboost = pytest.importorskip("xgboost")
        ours = for_xgboost.as_eval_metric(metric, **keywords)
        if interface == "XGBClassifier":
            params = {"objective": logistic} if custom else {}
            model = xgboost.XGBClassifier(
                n_estimators=3, max_depth=2, n_jobs=1, eval_metric=ours, **params
            )
            model.fit(X, codes, eval_set=[(X, codes)], verbose=False)
            log = pickle.loads(pickle.dumps(model)).evals_result()["validation_0"]
            return log[ours.__name__][-1], model.get_booster().predict(
                xgboost.DMatrix(X), output_margin=custom
            )
        params |= {"objective": "multi:softprob" if params else "binary:logistic"}
        rows, log = xgboost.DMatrix(X, codes), {}
        model = xgboost.train(
            params | {"max_depth": 2, "nthread": 1},
            rows,
            3,
            evals=[(rows, "val")],
            obj=native_logistic if custom else None,
            evals_result=log,
            custom_metric=ours,
        )
        return log["val"][ours.__name__][-1], model.predict(rows, output_margin=custom)
    lightgbm = pytest.importorskip("lightgbm")
    ours = for_lightgbm.as_eval_metric(metric, **keywords)
    quiet = {"verbose": -1, "metric": "None", "n_jobs": 1, "num_leaves": 4}
    if interface == "LGBMClassifier":
        labels = codes if labels is None else labels
        model = lightgbm.LGBMClassifier(
            n_estimators=3, objective=logistic if custom else None, **quiet
        )
        model = model.fit(X, labels, eval_set=[(X + 0, labels.copy())], eval_metric=ours).booster_
    else:
        built_in = "multiclass" if params else "binary"
        params |= quiet | {"objective": native_logistic if custom else built_in}
        rows = lightgbm.Dataset(X, codes)
        model = lightgbm.train(params, rows, 3, [rows.create_valid(X, codes)], feval=ours)
    (value,) = model.best_score["valid_0"].values()
    return value, model.predict(X)


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        (ss.RocAuc(pos_label=0), metrics.roc_auc_score),
        (ss.AveragePrecision(pos_label=0), metrics.average_precision_score),
        (ss.LogLoss(pos_label=0), metrics.log_loss),
        (ss.BrierScore(pos_label=0), metrics.brier_score_loss),
        (ss.Recall(pos_label=0, threshold=0.55), lambda y, p: metrics.recall_score(y, p >= 0.55)),
    ],
)
def test_class_zero_gets_its_own_scores(interface, metric, reference):
    value, scores = last_round(interface, metric, Y % 2)
    assert value == pytest.approx(reference(Y % 2 == 0, 1 - scores.astype(float)), abs=2e-6)


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("classes", [[1, 2], ["ham", "spam"], [-1, 1], [False, True]])
@pytest.mark.parametrize("positive", [0, 1])
def test_pos_label_is_one_of_the_classes(interface, classes, positive):
    metric, labels = ss.AveragePrecision(pos_label=classes[positive]), np.array(classes)[Y % 2]
    with warnings.catch_warnings():
        warnings.simplefilter("error", Notice)
        value, scores = last_round(
            interface, metric, Y % 2, labels=labels, classes=np.unique(labels)
        )
    wanted = metrics.average_precision_score(positive == Y % 2, scores if positive else -scores)
    assert value == pytest.approx(wanted, abs=2e-6)


@pytest.mark.parametrize("interface", INTERFACES)
def test_settings_name_any_of_several_classes(interface):
    metric = ss.Recall(average="macro", average_over=["yak"])
    value, scores = last_round(interface, metric, Y, labels=NAMES[Y], classes=NAMES)
    assert value == pytest.approx(np.mean(scores[Y == 2].argmax(axis=1) == 2), abs=2e-6)
    value, scores = last_round(interface, ss.LogLoss(labels=[2, 0, 1]), Y)
    assert value == pytest.approx(metrics.log_loss(Y, scores), abs=2e-6)


def test_predicted_labels_are_decoded_too():
    xgboost = pytest.importorskip("xgboost")
    metric = ss.Recall(average="macro", average_over=["cat"])
    ours, rows = for_xgboost.as_eval_metric(metric, classes=NAMES), xgboost.DMatrix(X, Y)
    predicted = xgboost.train({"objective": "multi:softmax", "num_class": 3}, rows, 1).predict(rows)
    assert ours(predicted, rows)[1] == pytest.approx(np.mean(predicted[Y == 1] == 1))


@pytest.mark.parametrize(
    ("metric", "codes"),
    [(ss.RocAuc(pos_label=1), Y % 2), (ss.Accuracy(ignore_index=1), Y)],
)
def test_lightgbms_recoding_is_pointed_out(metric, codes):
    with pytest.warns(Notice, match="classes="):
        last_round("LGBMClassifier", metric, codes, labels=codes + 1)


@pytest.mark.parametrize(
    ("metric", "codes", "classes", "message"),
    [
        (ss.RocAuc(pos_label=2), Y % 2, None, "classes="),
        (ss.RocAuc(pos_label="spam"), Y % 2, None, "classes="),
        (ss.LogLoss(labels=[1, 2, 3]), Y, None, "classes="),
        (ss.RocAuc(), Y % 2, [2, 1], "sorted"),
        (ss.RocAuc(), Y % 2, [1, 2, 3], "scores are for 2"),
        (ss.RocAuc(), Y % 2, [1, 1], "distinct"),
        (ss.RocAuc(), Y % 2, 2, "classes is 2"),
        (ss.LogLoss(), Y, [1, 2], "Name every class"),
        (ss.Recall(pos_label=1), Y % 2, [1, 2], "threshold=0.5"),
        (ss.AveragePrecision(), Y % 2, [1, 2], "pos_label"),
        (ss.AveragePrecision(pos_label=3), Y % 2, [1, 2], "pos_label"),
        (ss.Ndcg(), Y % 2, None, "query groups"),
    ],
)
def test_what_does_not_fit_the_model_is_refused(metric, codes, classes, message):
    with pytest.raises(ss.InputError, match=message):
        last_round("LGBMClassifier", metric, codes, labels=codes + 1, classes=classes)


@pytest.mark.parametrize("interface", INTERFACES)
def test_the_margins_of_a_custom_objective(interface):
    with pytest.warns(Notice, match="from_logits"):
        last_round(interface, ss.Recall(threshold=0.5), Y % 2, custom=True)
    for settings in ({"threshold": 0.5, "from_logits": True}, {"threshold": 0}):
        metric = ss.Precision(pos_label=0, **settings)
        with warnings.catch_warnings():
            warnings.simplefilter("error", Notice)
            value, margins = last_round(interface, metric, Y % 2, custom=True, classes=[0, 1])
        assert value == pytest.approx(np.mean(Y[margins <= 0] % 2 == 0), abs=2e-6)


@pytest.mark.parametrize("interface", INTERFACES)
def test_the_hinge_loss_of_probabilities_warns(interface):
    with pytest.warns(Notice, match="needs margins"):
        last_round(interface, ss.HingeLoss(), Y % 2)


SIZES = np.array([10, 20, 30, 40, 50, 60, 90])
QUERY_WEIGHT = np.array([5.0, 1, 3, 1, 2, 7, 1])
NDCG = ss.Ndcg(5, "exponential")


def ndcg_of_queries(scores):
    pairs = zip(*(np.split(values, SIZES.cumsum()[:-1]) for values in (Y, scores)), strict=True)
    return [metrics.ndcg_score([2**truth - 1], [scores], k=5) for truth, scores in pairs]


@pytest.mark.parametrize("weight", [None, QUERY_WEIGHT])
def test_xgboost_train_reads_queries(weight):
    xgboost, log = pytest.importorskip("xgboost"), {}
    rows = xgboost.DMatrix(X, Y, group=SIZES, weight=weight)
    model = xgboost.train(
        {"objective": "rank:ndcg", "max_depth": 1, "nthread": 1},
        rows,
        2,
        evals=[(rows, "val")],
        evals_result=log,
        custom_metric=for_xgboost.as_eval_metric(ss.MetricSet([NDCG, ss.MeanAbsoluteError()])),
    )
    scores = model.predict(rows)
    wanted = np.average(ndcg_of_queries(scores), weights=weight)
    assert log["val"]["ndcg_at_5"][-1] == pytest.approx(wanted, abs=2e-6)
    row_weight = None if weight is None else np.repeat(weight, SIZES)
    wanted = np.average(abs(Y - scores), weights=row_weight)
    assert log["val"]["mean_absolute_error"][-1] == pytest.approx(wanted, abs=2e-6)


@pytest.mark.parametrize("weight", [None, QUERY_WEIGHT])
def test_xgboosts_ranker_takes_its_own_mean_and_we_say_so(weight):
    ranker = pytest.importorskip("xgboost").XGBRanker
    model = ranker(
        n_estimators=2, max_depth=1, n_jobs=1, eval_metric=for_xgboost.as_eval_metric(NDCG)
    )
    weights = None if weight is None else [weight]
    sets = {"eval_set": [(X, Y)], "eval_group": [SIZES], "sample_weight_eval_set": weights}
    with pytest.warns(Notice, match="number of rows.*xgboost.train"):
        model.fit(X, Y, group=SIZES, **sets)
    wanted = np.average(ndcg_of_queries(model.predict(X)), weights=SIZES)
    assert model.evals_result()["validation_0"]["ndcg_at_5"][-1] == pytest.approx(wanted, abs=2e-6)
    model.set_params(eval_metric=for_xgboost.as_eval_metric(ss.Ndcg(empty="skip")))
    with pytest.raises(ss.InputError, match=r"xgboost\.train"):
        model.fit(X, Y, group=SIZES, **sets)


@pytest.mark.parametrize("weight", [None, np.repeat(QUERY_WEIGHT, SIZES), WEIGHT])
@pytest.mark.parametrize("interface", ["train", "LGBMRanker"])
def test_lightgbm_reads_queries(interface, weight):
    lightgbm, ours = pytest.importorskip("lightgbm"), for_lightgbm.as_eval_metric(NDCG)
    params = {"objective": "lambdarank", "verbose": -1, "num_leaves": 3, "n_jobs": 1}
    if interface == "train":
        rows = lightgbm.Dataset(X, Y, group=SIZES)
        valid = rows.create_valid(X, Y, weight=weight, group=SIZES)
        model = lightgbm.train(params, rows, 2, [valid], feval=ours)
    else:
        sets = {"eval_set": [(X + 0, Y + 0)], "eval_group": [SIZES], "eval_sample_weight": [weight]}
        ranker = lightgbm.LGBMRanker(n_estimators=2, **params)
        model = ranker.fit(X, Y, group=SIZES, eval_metric=ours, **sets).booster_
    if weight is not None:  # As in LightGBM, a query has the mean weight of its rows.
        weight = [rows.mean() for rows in np.split(weight, SIZES.cumsum()[:-1])]
    wanted = np.average(ndcg_of_queries(model.predict(X)), weights=weight)
    assert model.best_score["valid_0"]["ndcg_at_5"] == pytest.approx(wanted)


@pytest.mark.parametrize("weight", [None, QUERY_WEIGHT])
def test_cv_of_rankers(weight):
    """Without ties among the scores, each library's NDCG is ours."""
    xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")
    noise = np.random.default_rng(0).normal(size=len(Y))
    log = xgboost.cv(
        {"objective": "rank:ndcg", "eval_metric": "ndcg@5", "max_depth": 1, "nthread": 1},
        xgboost.DMatrix(X, Y, group=SIZES, weight=weight, base_margin=noise),
        2,
        custom_metric=for_xgboost.as_eval_metric(NDCG),
    )
    np.testing.assert_allclose(log["test-ndcg_at_5-mean"], log["test-ndcg@5-mean"], atol=2e-6)
    log = lightgbm.cv(
        {"objective": "lambdarank", "eval_at": 5, "verbose": -1, "n_jobs": 1},
        lightgbm.Dataset(X, Y, group=SIZES, weight=WEIGHT, init_score=noise),
        2,
        nfold=3,
        feval=for_lightgbm.as_eval_metric(NDCG),
    )
    np.testing.assert_allclose(log["valid ndcg_at_5-mean"], log["valid ndcg@5-mean"], atol=2e-6)


def test_cv_with_class_zero_and_a_key_with_spaces():
    xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")
    both = ss.MetricSet({"auc: of 0": ss.RocAuc(pos_label=0), "auc\tof 1": ss.RocAuc()})
    log = xgboost.cv(
        {"objective": "binary:logistic", "eval_metric": "auc", "nthread": 1},
        xgboost.DMatrix(X, Y % 2),
        2,
        custom_metric=for_xgboost.as_eval_metric(both),
    )
    for key in ("auc__of_0", "auc_of_1"):
        np.testing.assert_allclose(log[f"test-{key}-mean"], log["test-auc-mean"], atol=2e-6)

    def reference(scores, rows):  # LightGBM's own AUC parts margins that have equal probabilities.
        return "auc", metrics.roc_auc_score(rows.get_label(), scores), True

    log = lightgbm.cv(
        {"objective": "binary", "metric": "None", "verbose": -1, "n_jobs": 1},
        lightgbm.Dataset(X, Y % 2),
        2,
        feval=[for_lightgbm.as_eval_metric(both), reference],
    )
    for key in both:
        np.testing.assert_allclose(log[f"valid {key}-mean"], log["valid auc-mean"])


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_name_with_a_space(interface):
    value, scores = last_round(interface, ss.RocAuc(name="my auc"), Y % 2)
    assert value == pytest.approx(metrics.roc_auc_score(Y % 2, scores), abs=2e-6)


def test_keys_that_xgboost_would_merge_are_refused():
    with pytest.raises(ss.InputError, match="Rename"):
        for_xgboost.as_eval_metric(ss.MetricSet({"a b": ss.RocAuc(), "a_b": ss.LogLoss()}))


def test_xgboost_with_several_labels_a_row():
    xgboost, truth = pytest.importorskip("xgboost"), np.eye(3, dtype=int)[Y]
    ours = for_xgboost.as_eval_metric(ss.RocAuc(labels=NAMES))
    model = xgboost.XGBClassifier(n_estimators=2, max_depth=1, n_jobs=1, eval_metric=ours)
    log = model.fit(X, truth, eval_set=[(X, truth)]).evals_result()["validation_0"]
    wanted = metrics.roc_auc_score(truth, model.predict_proba(X))
    assert log["roc_auc"][-1] == pytest.approx(wanted, abs=2e-6)
