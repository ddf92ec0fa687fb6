"""Stops boosting when the average precision on held-out rows stops rising."""

import lightgbm
from sklearn.datasets import load_breast_cancer

import skigen_stream as ss
from skigen_stream.integrations.lightgbm import as_eval_metric

if __name__ == "__main__":
    features, labels = load_breast_cancer(return_X_y=True)
    model = lightgbm.train(
        {"objective": "binary", "metric": "None", "early_stopping_round": 5, "verbose": -1},
        rows := lightgbm.Dataset(features[::2].copy(), labels[::2].copy()),
        valid_sets=[rows.create_valid(features[1::2].copy(), labels[1::2].copy())],
        feval=as_eval_metric(ss.AveragePrecision()),
    )
    best = model.best_score["valid_0"]["average_precision"]
    print(f"round {model.best_iteration}: average precision {best:.3f}")
