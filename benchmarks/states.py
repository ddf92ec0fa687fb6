"""The size of saved states, and what merging 10,000 of them costs."""

from functools import partial
from typing import Any

import numpy as np

import skigen_stream as ss

from .measuring import best_times, table
from .workloads import regression, scores, ten_classes

N_ROWS, N_PARTITIONS = 10**6, 10_000


def merge_saved(total: ss.Accumulator, state: bytes) -> None:
    total.merge(ss.from_bytes(state))


def measure() -> str:
    errors, labels, ranked = regression(N_ROWS), ten_classes(N_ROWS), scores(N_ROWS)
    groups = {"groups": np.arange(N_ROWS) % 1000}
    filled: dict[str, Any] = {
        "MSE, RMSE, MAE or any other mean": ss.MeanSquaredError().update(**errors),
        "`regression_metrics()`": ss.regression_metrics().update(**errors),
        "F1 and its kin, 10 classes": ss.F1Score(average="macro").update(**labels),
        "confusion matrix, 1,000 classes": ss.ConfusionMatrix(labels=range(1000)).update(**labels),
        "AUC, average precision, a curve or the median": ss.RocAuc().update(**ranked),
        "AUC with `max_bins=1024`": ss.RocAuc(max_bins=1024).update(**ranked),
        "`regression_metrics()` with intervals": ss.ConfidenceInterval(
            ss.regression_metrics()
        ).update(**errors),
        "`regression_metrics()` in 1,000 groups": ss.Grouped(ss.regression_metrics()).update(
            **errors, **groups
        ),
    }
    rows = []
    for name, metric in filled.items():
        state = metric.to_bytes()
        seconds = best_times({name: partial(merge_saved, metric, state)})[name]
        traffic = len(state) * N_PARTITIONS
        rows.append(
            [
                name,
                f"{len(state) / 1e3:,.1f}",
                f"{traffic / 1e6:,.0f}",
                f"{seconds * N_PARTITIONS:.1f}",
            ]
        )
    return table(
        ["accumulator", "state, kB", "10,000 partitions: traffic, MB", "merging, CPU s"], rows
    )
