"""Groups and intervals, beside data frames and beside the plain metric."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn.metrics import roc_auc_score

import skigen_stream as ss

from .measuring import allocated, best_times, streaming, table
from .workloads import ERRORS, F1, WORKLOADS, regression, scores

N_ROWS, BATCH = 10**7, 65_536


def errors_in_polars() -> list[pl.Expr]:
    error = pl.col("y_true") - pl.col("y_pred")
    return [(error**2).mean().alias("mse"), error.abs().mean().alias("mae"), pl.col("y_true").var()]


def measure() -> str:
    keys = {"groups": np.random.default_rng(1).integers(0, 1000, N_ROWS)}
    errors, ranked = regression(N_ROWS) | keys, scores(N_ROWS) | keys
    in_polars, in_pandas = pl.DataFrame(errors), pd.DataFrame(ranked)
    pairs: dict[tuple[str, str], Any] = {
        (f"{ERRORS}, 1,000 groups", "Polars `group_by`"): (
            streaming(ss.Grouped(WORKLOADS[ERRORS].ours), errors, BATCH),
            lambda: in_polars.group_by("groups").agg(errors_in_polars()),
        ),
        ("AUC, 1,000 groups", "pandas `groupby` with scikit-learn"): (
            streaming(ss.Grouped(ss.RocAuc()), ranked, BATCH),
            lambda: in_pandas.groupby("groups").apply(
                lambda own: roc_auc_score(own.y_true, own.y_pred)
            ),
        ),
    }
    for work in (ERRORS, F1):
        metric, rows = WORKLOADS[work].ours, WORKLOADS[work].draw(N_ROWS)
        pairs[f"{work}, with intervals", "the plain metric"] = (
            streaming(ss.ConfidenceInterval(metric), rows, BATCH),
            streaming(metric, rows, BATCH),
        )
    lines = []
    for (work, other), runs in pairs.items():
        ours, theirs = best_times(dict(enumerate(runs)), 3).values()
        ratio = (
            f"{theirs / ours:.1f}x as fast" if ours < theirs else f"{ours / theirs:.1f}x the time"
        )
        lines.append([work, f"{ours * 1e3:.0f}", other, f"{theirs * 1e3:.0f}", f"**{ratio}**"])
    many = errors | {"groups": np.arange(N_ROWS) % 100_000}
    held, _ = allocated(lambda: ss.Grouped(ss.regression_metrics()).update(**many))
    return (
        table(["work, 10M rows", "ms", "beside", "ms", "ratio"], lines)
        + f"\n\n100,000 groups of `regression_metrics()` hold {held:.0f} MB."
    )
