import importlib.util
import json
import os
import subprocess
import sys

import pytest

FIT = """
import json, sys, keras, numpy as np, skigen_stream as ss
from sklearn.metrics import f1_score, roc_auc_score
from skigen_stream.integrations.keras import as_metric

keras.utils.set_random_seed(0)
x, weight = np.random.rand(90, 4).astype("f4"), np.random.rand(90).astype("f4")
y = (x[:, 0] > np.random.rand(90)).astype(int)
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1, activation="sigmoid")])
both = ss.MetricSet({"f1": ss.F1Score(threshold=0.5), "rows": ss.Recall(threshold=0)})
model.compile(
    "sgd",
    "binary_crossentropy",
    metrics=[as_metric(both), as_metric(ss.Accuracy(threshold=0.5, normalize=False)), "acc"],
    weighted_metrics=[as_metric(ss.RocAuc())],
)
log = model.fit(x, y, 16, 2, validation_data=(x[:40], y[:40]), verbose=2).history
model.save(sys.argv[1])
got = keras.saving.load_model(sys.argv[1]).evaluate(x, y, 7, 0, weight, return_dict=True)
p = model.predict(x, verbose=0)[:, 0]
print(json.dumps([
    [got["roc_auc"], got["f1"], log["val_roc_auc"][-1], *log["accuracy"]],
    [
        roc_auc_score(y, p, sample_weight=weight),
        f1_score(y, p >= 0.5),
        roc_auc_score(y[:40], p[:40]),
        *(90 * share for share in log["acc"]),
    ],
]))
"""


@pytest.mark.parametrize("engine", ["torch", "jax", "tensorflow"])
def test_fit_save_and_evaluate(engine, tmp_path):
    if not all(map(importlib.util.find_spec, ("keras", engine))):
        pytest.skip(f"needs Keras and {engine}")
    printed = subprocess.check_output(
        [sys.executable, "-c", FIT, tmp_path / "model.keras"],
        env=os.environ | {"KERAS_BACKEND": engine},
    )
    got, wanted = json.loads(printed.splitlines()[-1])
    assert got == pytest.approx(wanted, rel=1e-6)
