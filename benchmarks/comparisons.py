"""How often the paired test cries wolf, how often it finds a real gain, and what it costs."""

import warnings
from typing import Any

import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score

import skigen_stream as ss

from .measuring import best_times, streaming, table
from .workloads import ERRORS, F1, WORKLOADS, scores

N_TRIALS = 2000
CUT = {"threshold": 0.5, "from_logits": True}
METRICS = ss.MetricSet(
    {
        "accuracy": ss.Accuracy(**CUT),
        "F1": ss.F1Score(**CUT),
        "AUC": ss.RocAuc(max_bins=1024),
        "RMSE": ss.RootMeanSquaredError(),
        "log loss": ss.LogLoss(from_logits=True),
    }
)
# (rows, rows a unit)
SCENES = {"200 rows": (200, 1), "2,000 rows": (2000, 1), "2,000 rows in 100 units": (2000, 20)}


def draw(rng: Any, n: int, size: int, gain: float) -> dict[str, Any]:
    """Each model's noise is partly shared, and partly its unit's."""
    units, truth = np.arange(n) // size, (rng.random(n) < 0.4).astype(int)
    shared, old, new = (
        rng.normal(size=(3, n)) + rng.normal(size=(3, n // size))[:, units]
    ) / 2**0.5
    signal = 2.0 * truth - 1 + shared
    return {
        "y_true": truth,
        "y_pred": {"old": signal + old, "new": signal + new * (1 - gain)},
        "units": units,
    }


def delong(truth: Any, old: Any, new: Any) -> float:
    old_wins, new_wins = (own[truth == 1, None] > own[truth == 0] for own in (old, new))
    gaps = new_wins * 1.0 - old_wins
    error = sum(stats.sem(gaps.mean(axis=side)) ** 2 for side in (0, 1)) ** 0.5
    return float(2 * stats.norm.sf(abs(gaps.mean()) / error))


def textbook(y_true: Any, y_pred: dict[str, Any], units: Any) -> list[float]:
    """McNemar's test; none for F1; DeLong's; and paired t-tests of the losses."""
    pair = np.array(list(y_pred.values()))
    gaps = np.diff(((pair >= 0) == y_true) * 1, axis=0)
    losses = (pair - y_true) ** 2, np.logaddexp(0, pair * (1 - 2 * y_true))
    mcnemar = stats.chi2.sf(gaps.sum() ** 2 / abs(gaps).sum(), 1)
    return [
        mcnemar,
        np.nan,
        delong(y_true, *pair),
        *(stats.ttest_rel(*own).pvalue for own in losses),
    ]


def rates(n: int, size: int, gain: float, n_trials: int) -> list[str]:
    rng, template, ours, theirs = (
        np.random.default_rng(0),
        ss.Comparison(METRICS, ["old", "new"]),
        [],
        [],
    )
    for _ in range(n_trials):
        rows = draw(rng, n, size, gain)
        ours.append(
            [own.p_value for own in template.copy().update(**rows).compute()["new"].values()]
        )
        theirs.append(textbook(**rows) if gain else [np.nan] * len(METRICS))
    return [
        f"{np.mean(own < 0.05):.1%}"
        + ("" if np.isnan(other[0]) else f" ({np.mean(other < 0.05):.1%})")
        for own, other in zip(np.transpose(ours), np.transpose(theirs), strict=True)
    ]


def costs() -> list[str]:
    lines = []
    for work in (ERRORS, F1):
        metric, rows = WORKLOADS[work].ours, WORKLOADS[work].draw(10**7)
        comparison = ss.Comparison(metric, ["old", "new"])
        pair = {"old": rows["y_pred"], "new": rows["y_pred"][::-1].copy()}
        runs = {
            1: streaming(ss.ConfidenceInterval(metric), rows, 65_536),
            2: streaming(comparison, rows | {"y_pred": pair}, 65_536),
        }
        one, two = best_times(runs).values()
        lines.append(
            f"- {work}: two models take **{two / one:.1f}x** the time of one with intervals."
        )
    truth, old = scores(10**6).values()
    new = old + np.random.default_rng(1).normal(size=len(old)) / 10
    comparison, n_resamples = ss.Comparison(ss.RocAuc(), ["old", "new"]), 20

    def gap(truth: Any, old: Any, new: Any) -> float:
        return float(roc_auc_score(truth, new) - roc_auc_score(truth, old))

    runs = {
        1: lambda: comparison.copy().update(truth, {"old": old, "new": new}).compute(),
        2: lambda: stats.bootstrap(
            (truth, old, new), gap, paired=True, n_resamples=n_resamples, method="percentile"
        ),
    }
    ours, theirs = best_times(runs, 1).values()
    theirs *= 1000 / n_resamples
    return [
        *lines,
        f"- Two AUCs over 1M rows take {ours:.2f} s: **{theirs / ours:,.0f}x** as fast as SciPy's "
        f"paired bootstrap with 1,000 resamples ({theirs:,.0f} s, scaled up from {n_resamples}).",
    ]


def measure() -> str:
    with warnings.catch_warnings(action="ignore"):
        rows = [
            [f"false alarms: {scene}", *rates(*own, 0, N_TRIALS)] for scene, own in SCENES.items()
        ]
        rows += [["power: 200 rows", *rates(200, 1, 0.4, 500)]]
        rows += [["power: 2,000 rows", *rates(2000, 1, 0.12, 500)]]
    return table(["", *METRICS], rows) + "\n\n" + "\n".join(costs())
