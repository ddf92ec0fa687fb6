"""The three headline jobs, as each library does them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import skigen_stream as ss


class Workload(NamedTuple):
    ours: ss.Accumulator
    draw: Callable[[int], dict[str, Any]]


def regression(n: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    truth = rng.normal(size=n)
    return {"y_true": truth, "y_pred": truth + rng.normal(size=n) / 2}


def ten_classes(n: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 10, n)
    return {"y_true": truth, "y_pred": np.where(rng.random(n) < 0.7, truth, rng.integers(0, 10, n))}


def scores(n: int, seed: int = 0) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    chance = 1 / (1 + np.exp(-1.5 * rng.normal(size=n)))
    return {
        "y_true": (rng.random(n) < chance).astype(np.int64),
        "y_pred": chance.astype(np.float32),
    }


def class_scores(n: int, n_classes: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(0, n_classes, n), rng.standard_normal((n, n_classes), np.float32)
    logits[np.arange(n), truth] += 2
    odds = np.exp(logits)
    return {"y_true": truth, "y_pred": odds / odds.sum(axis=1, keepdims=True)}


def label_scores(n: int, n_labels: int, share: float = 0.04) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    truth = (rng.random((n, n_labels)) < share).astype(np.int64)
    logits = rng.normal(size=truth.shape) + 2.5 * truth - 2
    return {"y_true": truth, "y_pred": (1 / (1 + np.exp(-logits))).astype(np.float32)}


ERRORS, F1, AUC = "MSE + MAE + R2", "10-class macro F1", "ROC AUC"
WORKLOADS = {
    ERRORS: Workload(
        ss.MetricSet([ss.MeanSquaredError(), ss.MeanAbsoluteError(), ss.R2Score()]), regression
    ),
    F1: Workload(ss.F1Score(average="macro"), ten_classes),
    AUC: Workload(ss.RocAuc(), scores),
}
