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


IN_A_MODEL = """
import sys, warnings, keras, numpy as np, skigen_stream as ss
from pytest import approx
from sklearn.metrics import accuracy_score, f1_score, log_loss, recall_score
from skigen_stream.integrations.keras import as_metric
from keras import callbacks, layers

keras.utils.set_random_seed(0)
rng = np.random.default_rng(0)

# Padding is left out, or else warned of.
tokens = rng.integers(1, 9, (12, 6)) * (np.arange(6) < rng.integers(1, 5, (12, 1)))
tags, real = rng.integers(0, 3, (12, 6)) * (tokens > 0), tokens > 0
tagger = keras.Sequential([
    keras.Input((6,), dtype="int32"),
    layers.Embedding(9, 4, mask_zero=True),
    layers.Dense(3, activation="softmax"),
])
still, loss = keras.optimizers.SGD(0.0), "sparse_categorical_crossentropy"
hits = tagger.predict(tokens, verbose=0).argmax(-1) == tags
assert abs(hits[real].mean() - hits.mean()) > 0.05
tagger.compile(still, loss, weighted_metrics=[as_metric(ss.Accuracy())])
assert tagger.evaluate(tokens, tags, 6, 0)[1] == approx(hits[real].mean())
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    log = tagger.fit(tokens, tags, 6, verbose=0, sample_weight=real.astype("f4")).history
    assert log["accuracy"] == approx([hits[real].mean()])
    assert not any("count the padding" in str(each.message) for each in caught)
    log = tagger.fit(tokens, tags, 6, verbose=0).history
is_warned = any("count the padding" in str(each.message) for each in caught)
assert is_warned != (log["accuracy"] == approx([hits[real].mean()]))

# Each value has a key of its own.
x, weight = rng.random((40, 4), "f4"), rng.random(40, "f4")
y_a, y_b = (x[:, :2] > rng.random((40, 2))).astype(int).T
def members(**more):
    both = {"f1": ss.F1Score(threshold=0.5), "accuracy": ss.Accuracy(threshold=0.5)}
    return as_metric(ss.MetricSet(both | more))
inputs = keras.Input((4,))
heads = [layers.Dense(1, activation="sigmoid", name=name)(inputs) for name in "ab"]
model = keras.Model(inputs, heads)
model.compile(
    keras.optimizers.SGD(0.0),
    ["binary_crossentropy"] * 2,
    metrics=[[members(recall=ss.Recall(threshold=0.5))], [members(), "accuracy"]],
    weighted_metrics=[[members()], [as_metric(ss.LogLoss())]],
)
p_a, p_b = (p[:, 0] for p in model.predict(x, verbose=0))
wanted = {
    "recall": recall_score(y_a, p_a >= 0.5),
    "a_f1": f1_score(y_a, p_a >= 0.5),
    "b_f1": f1_score(y_b, p_b >= 0.5),
    "a_weighted_f1": f1_score(y_a, p_a >= 0.5, sample_weight=weight),
    "a_accuracy": accuracy_score(y_a, p_a >= 0.5),
    "a_weighted_accuracy": accuracy_score(y_a, p_a >= 0.5, sample_weight=weight),
    "b_accuracy": accuracy_score(y_b, p_b >= 0.5),
    "b_accuracy_1": accuracy_score(y_b, p_b >= 0.5),
    "b_log_loss": log_loss(y_b, p_b, sample_weight=weight),
}
data = x, [y_a, y_b], [weight, weight]
stops = {key: callbacks.EarlyStopping(key) for key in ("val_recall", "b_f1", "val_b_log_loss")}
log = model.fit(
    *data[:2], 20, 1, 0, list(stops.values()), validation_data=data, sample_weight=data[2]
).history
model.save(sys.argv[1])
loaded = keras.saving.load_model(sys.argv[1])
got = loaded.evaluate(*data[:2], 20, 0, data[2], return_dict=True)
assert set(got) == {"loss", "a_loss", "b_loss", *wanted}
for key, value in wanted.items():
    assert [got[key], *log[key], *log["val_" + key]] == approx([value] * 3, rel=1e-5), key

# Callbacks know which side is better.
assert [bool(stop.monitor_op(1, 0)) for stop in stops.values()] == [True, True, False]
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    f1 = as_metric(ss.MetricSet({"score": ss.F1Score(threshold=0.5)}))
single = keras.Model(inputs, heads[0])
counts = ss.MetricSet({"accuracy": ss.Accuracy(threshold=0, normalize=False), "loss": ss.LogLoss()})
single.compile(keras.optimizers.SGD(0.0), "mse", metrics=[f1, as_metric(counts), "accuracy"])
stop = callbacks.EarlyStopping("score")
best = callbacks.ModelCheckpoint(sys.argv[1], "score", save_best_only=True)
log = single.fit(x, y_a, 20, 1, 0, [stop, best]).history
assert stop.monitor_op(1, 0)
assert bool(best.monitor_op(1, 0)) != any("'score': 'max'" in str(w.message) for w in caught)
assert {key: value for key, (value,) in log.items()} == approx({
    "score": wanted["a_f1"],
    "accuracy": wanted["a_accuracy"],
    "accuracy_1": y_a.sum(),
    "loss": np.mean((p_a - y_a) ** 2),
    "loss_1": log_loss(y_a, p_a),
}, rel=1e-5)
assert len(single.evaluate(x, y_a, 20, 0)) == 5
"""


@pytest.mark.parametrize("engine", ["torch", "jax", "tensorflow"])
def test_masks_keys_and_directions(engine, tmp_path):
    if not all(map(importlib.util.find_spec, ("keras", engine))):
        pytest.skip(f"needs Keras and {engine}")
    script = tmp_path / "fit.py"
    script.write_text(IN_A_MODEL)
    subprocess.check_call(
        [sys.executable, script, tmp_path / "model.keras"],
        env=os.environ | {"KERAS_BACKEND": engine},
    )
