"""A real model's predictions, evaluated in batches on several processes and then merged."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB

import skigen_stream as ss

N_WORKERS, BATCH = 3, 64


def evaluate_shard(model: MultinomialNB, images: np.ndarray, digits: np.ndarray) -> ss.MetricSet:
    metrics = ss.multiclass_metrics()
    for at in range(0, len(digits), BATCH):
        metrics.update(digits[at : at + BATCH], model.predict_proba(images[at : at + BATCH]))
    return metrics


def main() -> None:
    seen, images, known, digits = train_test_split(*load_digits(return_X_y=True), random_state=0)
    model = MultinomialNB().fit(seen, known)
    shards = np.array_split(images, N_WORKERS), np.array_split(digits, N_WORKERS)
    with ProcessPoolExecutor(N_WORKERS) as pool:
        total = ss.merge(pool.map(evaluate_shard, [model] * N_WORKERS, *shards))
    for name, value in total.compute().items():
        print(f"{name:18} {value:.4f}")


if __name__ == "__main__":
    main()
