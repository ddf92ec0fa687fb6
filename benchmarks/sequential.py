"""How often a test that is read again and again cries wolf, and how many rows it saves."""

import warnings
from typing import Any

import numpy as np

import skigen_stream as ss

from .comparisons import CUT, draw
from .measuring import table

N_TRIALS, N_LOOKS, ROWS_A_LOOK = 200, 100, 100
N_ROWS = N_LOOKS * ROWS_A_LOOK
MODELS = ["old", "new"]
OF_SCORES = ss.MetricSet(
    {
        "accuracy": ss.Accuracy(**CUT),
        "AUC": ss.RocAuc(max_bins=256),
        "RMSE": ss.RootMeanSquaredError(),
    }
)
NAMES = [*OF_SCORES, "pass rate"]


def first_alarms(rng: Any, unit_size: int, gain: float, sequential: int | None) -> list[float]:
    """For each metric, the rows read when its p-value was first below 0.05; else infinity."""
    rows = draw(rng, N_ROWS, unit_size, gain)
    of_scores, of_passes = (
        ss.Comparison(metric, MODELS, sequential=sequential, max_folds=128)
        for metric in (OF_SCORES, ss.PassRate())
    )
    alarms = dict.fromkeys(NAMES, np.inf)
    for end in range(ROWS_A_LOOK, N_ROWS + 1, ROWS_A_LOOK):
        batch = slice(end - ROWS_A_LOOK, end)
        scores = {model: rows["y_pred"][model][batch] for model in MODELS}
        units = rows["units"][batch] if unit_size > 1 else None
        of_scores.update(rows["y_true"][batch], scores, units=units)
        # An answer passes if its score is near the truth.
        of_passes.update(
            {m: abs(scores[m] - rows["y_true"][batch]) < 2 for m in MODELS}, units=units
        )
        results = of_scores.compute()["new"] | {"pass rate": of_passes.compute()["new"]}
        for name, difference in results.items():
            if difference.p_value < 0.05:
                alarms[name] = min(alarms[name], end)
        if max(alarms.values()) < np.inf:
            break
    return list(alarms.values())


def trials(n_trials: int, unit_size: int, gain: float, sequential: int | None) -> Any:
    rng = np.random.default_rng(0)
    return np.array([first_alarms(rng, unit_size, gain, sequential) for _ in range(n_trials)])


def measure() -> str:
    false_alarms = {
        "false alarms, without `sequential`": (N_TRIALS // 4, 1, 0, None),
        "false alarms": (N_TRIALS, 1, 0, N_ROWS),
        "false alarms, in units of 10 rows": (N_TRIALS, 10, 0, N_ROWS),
    }
    with warnings.catch_warnings(action="ignore"):
        rows = [
            [scene, *(f"{rate:.1%}" for rate in np.isfinite(trials(*settings)).mean(axis=0))]
            for scene, settings in false_alarms.items()
        ]
        needed = np.median(trials(N_TRIALS // 8, 1, 0.4, N_ROWS), axis=0)
    rows.append(["median rows to find a large gain", *(f"{count:,.0f}" for count in needed)])
    return table(["", *NAMES], rows)
