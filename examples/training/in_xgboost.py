"""Stops boosting when the average precision on held-out rows stops rising."""

import xgboost
from sklearn.datasets import load_breast_cancer

import skigen_stream as ss
from skigen_stream.integrations.xgboost import as_eval_metric

if __name__ == "__main__":
    (features, labels), metric = load_breast_cancer(return_X_y=True), ss.AveragePrecision()
    stop = xgboost.callback.EarlyStopping(rounds=5, maximize=metric.higher_is_better)
    model = xgboost.XGBClassifier(eval_metric=as_eval_metric(metric), callbacks=[stop])
    model.fit(features[::2], labels[::2], eval_set=[(features[1::2], labels[1::2])], verbose=False)
    print(f"round {model.best_iteration}: average precision {model.best_score:.3f}")
