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
    return table(["data", "accuracy", "F1", "AUC", "RMSE", "median error"], rows)
