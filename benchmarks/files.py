"""Parquet files, beside pandas with scikit-learn and beside sums by hand in Polars."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import skigen_stream as ss

from .measuring import best_times, in_new_process, table
from .workloads import ERRORS, WORKLOADS, regression, scores
from .wrappers import errors_in_polars

_OURS = """ss.evaluate(
    ss.binary_metrics(threshold=0.5), path, y_true="y_true", y_score="y_pred"
).compute()"""
_PEER = """
import pandas as pd
from sklearn import metrics as sk
def peer():
    truth, score = (own.to_numpy() for _, own in pd.read_parquet(path).items())
    labels = score >= 0.5
    sk.accuracy_score(truth, labels), sk.precision_recall_fscore_support(truth, labels)
    return sk.log_loss(truth, score), sk.roc_auc_score(truth, score)
"""


def write(path: Path, draw: Callable[[int], dict[str, Any]], millions: int) -> None:
    with pq.ParquetWriter(path, pa.table(draw(0)).schema) as writer:
        for part in range(millions):
            writer.write_table(pa.table(draw(part)))


def join(folder: Path) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    for name in ("gold", "model"):
        ids = rng.permutation(5 * 10**7).reshape(50, -1)
        write(
            folder / f"{name}.parquet",
            lambda at, ids=ids: {"id": ids[at], "y": rng.random(10**6)},
            50,
        )
    return in_new_process(
        f"import os, skigen_stream as ss; os.chdir({str(folder)!r})",
        'ss.evaluate(ss.R2Score(), "model.parquet", truth="gold.parquet", on="id").compute()',
    )


def measure() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.parquet")
        setup = f"import os; os.environ.pop('SKIGEN_STREAM_BACKEND', None); path = {str(path)!r}\n"
        for millions in (10, 100):
            write(path, lambda seed: scores(10**6, seed), millions)
            ours = in_new_process(setup + "import skigen_stream as ss", _OURS)
            theirs = in_new_process(setup + _PEER, "peer()")
            figures = [f"{run['seconds']:.1f} s, {run['peak']:,.0f} MB" for run in (ours, theirs)]
            rows.append(
                [f"{millions}M", *figures, f"**{theirs['seconds'] / ours['seconds']:.0f}x**"]
            )
        block = regression(10**6)
        write(path, lambda _: block, 100)
        own, by_hand = best_times(
            {
                "ours": lambda: ss.evaluate(
                    WORKLOADS[ERRORS].ours, path, y_true="y_true", y_pred="y_pred"
                ).compute(),
                "polars": lambda: (
                    pl.scan_parquet(path).select(errors_in_polars()).collect(engine="streaming")
                ),
            },
            3,
        ).values()
        joined = join(Path(folder))
    return table(["rows", "ours: `binary_metrics`", "pandas with scikit-learn", "lead"], rows) + (
        f"\n\n{ERRORS} over 100M rows take {own:.2f} s: "
        f"**{own / by_hand:.1f}x** the {by_hand:.2f} s "
        "of the same sums in streaming Polars. "
        f"A keyed join of two files of 50M rows takes {joined['seconds']:.0f} s and "
        f"{joined['peak']:,.0f} MB."
    )
