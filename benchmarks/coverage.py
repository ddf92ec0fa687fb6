"""How often a 95% interval holds the true value, by simulation."""

import warnings
from typing import Any

import numpy as np

import skigen_stream as ss

from .measuring import table

N_TRIALS = 1000
METRICS = ss.MetricSet(
    [ss.Accuracy(threshold=0.5), ss.F1Score(threshold=0.5), ss.RocAuc(max_bins=2048)]
)
ERROR = ss.MetricSet([ss.RootMeanSquaredError(), ss.MedianAbsoluteError(max_bins=2048)])

# (rows, rows a unit, whether units are passed, share of positives, the errors' tail)
SCENES = {
    "20,000 rows": (20_000, 1, False, 0.3, None),
    "20,000 rows in clusters of 20, with `units`": (20_000, 20, True, 0.3, None),
    "the same without `units`": (20_000, 20, False, 0.3, None),
    "200 rows": (200, 1, False, 0.3, None),
    "500 rows, 2% positives, heavy-tailed errors": (500, 1, False, 0.02, 3),
}


def evaluated(
    wrap: Any, rng: Any, n: int, size: int, with_units: bool, share: float, tail: int | None
) -> dict[str, Any]:
    units = np.arange(n) // size
    truth = (rng.random(n // size) < share)[units]
    noise = 0.8 * rng.normal(size=n // size)[units] + 0.6 * rng.normal(size=n)
    errors = noise if tail is None else rng.standard_t(tail, n)
    ids = {"units": units} if with_units else {}
    of_classes = wrap(METRICS).update(truth, noise + 1.5 * truth - 0.25, **ids).compute()
    return dict(of_classes | wrap(ERROR).update(errors, np.zeros(n), **ids).compute())


def rare_classes(rng: Any, n: int) -> dict[str, Any]:
    truth = rng.integers(0, 1000, n)
    return {
        "y_true": truth,
        "y_pred": np.where(rng.random(n) < 0.8, truth, rng.integers(0, 1000, n)),
    }


def uneven_weights(rng: Any, n: int) -> dict[str, Any]:
    is_right, weights = rng.random(n) < 0.99, rng.lognormal(sigma=1.5, size=n)
    return {"y_true": np.ones(n, bool), "y_pred": is_right, "sample_weight": weights}


def rare_labels(rng: Any, n: int) -> dict[str, Any]:
    truth = rng.random((n, 20)) < 0.02
    return {"y_true": truth, "y_pred": (1.5 * truth + rng.normal(size=(n, 20))).astype(np.float32)}


HARD_SCENES = {
    "macro F1: 1,000 classes, 10,000 rows": (ss.F1Score(average="macro"), rare_classes, 10_000),
    "accuracy 0.99: 500 rows, lognormal weights of sigma 1.5": (ss.Accuracy(), uneven_weights, 500),
    "mAP: 20 labels, 1,500 rows, 2% positives": (ss.AveragePrecision(), rare_labels, 1500),
}


def hard_scenes() -> str:
    rng, rows = np.random.default_rng(0), []
    for scene, (metric, draw, n) in HARD_SCENES.items():
        with warnings.catch_warnings(action="ignore"):
            true = metric.copy().update(**draw(rng, 2 * 10**6)).compute()
            trials = [
                ss.ConfidenceInterval(metric).update(**draw(rng, n)).compute()
                for _ in range(N_TRIALS)
            ]
        rows.append([scene, f"{np.mean([low <= true <= high for _, low, high in trials]):.1%}"])
    return table(["hard case, beside the value of 2M rows", "covered"], rows)


def measure() -> str:
    rng, rows = np.random.default_rng(0), []
    for scene, (n, size, with_units, share, tail) in SCENES.items():
        with warnings.catch_warnings(action="ignore"):
            true = evaluated(lambda m: m.copy(), rng, 2 * 10**7, 1, False, share, tail)
            trials = [
                evaluated(ss.ConfidenceInterval, rng, n, size, with_units, share, tail)
                for _ in range(N_TRIALS)
            ]
        covered = [
            np.mean([own[k].low <= v <= own[k].high for own in trials]) for k, v in true.items()
        ]
        rows.append([scene, *(f"{rate:.1%}" for rate in covered)])
    return (
        table(["data", "accuracy", "F1", "AUC", "RMSE", "median error"], rows)
        + "\n\n"
        + hard_scenes()
    )
