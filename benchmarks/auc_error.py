"""The error and the memory of ROC AUC, beside the peers'."""

import warnings

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torchmetrics.classification import BinaryAUROC

import skigen_stream as ss
from tests.support.scores import KINDS

from .measuring import cut, in_new_process, table

N_ROWS, BATCH = 2_000_000, 65_536

_SETUP = """
import torch, skigen_stream as ss
from benchmarks import peers, workloads
warm = ss.RocAuc()  # On few rows: memory that is freed stays resident, and would hide the peak.
for _ in range(2): warm.update(**workloads.scores(99)).compute()
batches = lambda: (workloads.scores(2**16, seed).values() for seed in range(256))
def ours():
    metric = ss.RocAuc()
    for truth, score in batches(): metric.update(truth, score)
    return metric.compute()
def streaming(library):
    (metric,) = peers.STREAMING[library][workloads.AUC]()
    for truth, score in batches(): metric.update(torch.from_numpy(score), torch.from_numpy(truth))
    return float(metric.compute())
def collected():
    return peers.sk.roc_auc_score(*map(workloads.np.concatenate, zip(*batches())))
"""
_RUNS = {
    "ours": "ours()",
    "torchmetrics": "streaming('torchmetrics')",
    "torcheval": "streaming('torcheval')",
    "scikit-learn": "collected()",
}


def measure() -> str:
    rows = []
    for kind, draw in KINDS.items():
        truth, scores = draw(np.random.default_rng(0), N_ROWS)
        ours, theirs = ss.RocAuc(), [BinaryAUROC(), BinaryAUROC(thresholds=200)]
        with warnings.catch_warnings(action="ignore"):
            for batch in cut({"y_true": truth, "y_pred": scores}, BATCH):
                ours.update(**batch)
                for metric in theirs:
                    metric.update(*(torch.from_numpy(batch[key]) for key in ("y_pred", "y_true")))
        exact, (low, high) = roc_auc_score(truth, scores), ours.bounds()
        errors = [abs(float(metric.compute()) - exact) for metric in (ours, *theirs)]
        figures = [f"{value:.0e}" for value in (errors[0], (high - low) / 2, *errors[1:])]
        rows.append([kind, *figures[:2], f"{len(ours.to_bytes()) / 1e6:.1f}", *figures[2:]])
    head = ["scores, 2M rows", "our error", "our bound", "our state, MB"]
    errors_table = table(
        [*head, "torchmetrics, all rows kept", "torchmetrics, 200 thresholds"], rows
    )
    peaks = [f"{in_new_process(_SETUP, work)['added']:.0f}" for work in _RUNS.values()]
    return (
        errors_table + "\n\n" + table(["16.8M rows", *_RUNS], [["peak memory added, MB", *peaks]])
    )
