"""The headline jobs in torchmetrics, torcheval and scikit-learn."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torcheval.metrics as te
import torchmetrics as tm
from sklearn import metrics as sk

from .workloads import AUC, ERRORS, F1

STREAMING: dict[str, dict[str, Callable[[], list[Any]]]] = {
    "torchmetrics": {
        ERRORS: lambda: [tm.MeanSquaredError(), tm.MeanAbsoluteError(), tm.R2Score()],
        F1: lambda: [tm.classification.MulticlassF1Score(10, validate_args=False)],
        AUC: lambda: [tm.classification.BinaryAUROC(validate_args=False)],
    },
    "torcheval": {
        ERRORS: lambda: [te.MeanSquaredError(), te.R2Score()],  # It has no MAE.
        F1: lambda: [te.MulticlassF1Score(num_classes=10, average="macro")],
        AUC: lambda: [te.BinaryAUROC()],
    },
}
SCIKIT_LEARN = {
    ERRORS: [sk.mean_squared_error, sk.mean_absolute_error, sk.r2_score],
    F1: [partial(sk.f1_score, average="macro")],
    AUC: [sk.roc_auc_score],
}


def streaming_peer(
    build: Callable[[], list[Any]], tensors: dict[str, Any], size: int
) -> Callable[[], list[float]]:
    """A run that updates new metrics of a peer batch by batch, then computes."""
    batches = list(zip(tensors["y_pred"].split(size), tensors["y_true"].split(size), strict=True))

    def run() -> list[float]:
        metrics = build()
        for batch in batches:
            for metric in metrics:
                metric.update(*batch)
        return [float(metric.compute()) for metric in metrics]

    return run


def peer_runs(
    work: str, columns: dict[str, Any], size: int
) -> dict[str, Callable[[], list[float]]]:
    """scikit-learn cannot stream, so it is given all the rows at once, for free."""
    truth, pred = columns["y_true"], columns["y_pred"]
    tensors = {name: torch.from_numpy(column) for name, column in columns.items()}
    runs = {name: streaming_peer(STREAMING[name][work], tensors, size) for name in STREAMING}
    return runs | {"scikit-learn": lambda: [f(truth, pred) for f in SCIKIT_LEARN[work]]}
