"""An exact AUC in `fit` and `evaluate`. Set KERAS_BACKEND to torch, jax or tensorflow."""

import keras
import numpy as np

import skigen_stream as ss
from skigen_stream.integrations.keras import as_metric

if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    features, noise = np.split(np.random.default_rng(0).normal(size=(1024, 5)), [4], axis=1)
    labels = features[:, :1] > noise
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1, activation="sigmoid")])
    model.compile(
        keras.optimizers.SGD(0.5), "binary_crossentropy", metrics=[as_metric(ss.RocAuc())]
    )
    model.fit(features[:512], labels[:512], epochs=3, verbose=0)
    scores = model.evaluate(features[512:], labels[512:], verbose=0, return_dict=True)
    print(f"roc_auc {scores['roc_auc']:.3f}")
