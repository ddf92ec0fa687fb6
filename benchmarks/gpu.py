"""CUDA tensors, beside torchmetrics. `python -m benchmarks.gpu cpu` tries it out without a GPU."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torchmetrics as tm

import skigen_stream as ss
from skigen_stream.integrations.torch import Deferred

from .measuring import best_times, table
from .peers import STREAMING
from .workloads import AUC, ERRORS, WORKLOADS, ten_classes

JOBS: dict[str, tuple[Any, Callable[[int], dict[str, Any]], Callable[[], list[Any]]]] = {
    "confusion matrix": (
        ss.ConfusionMatrix(),
        ten_classes,
        lambda: [tm.classification.MulticlassConfusionMatrix(10, validate_args=False)],
    ),
    **{work: (*WORKLOADS[work], STREAMING["torchmetrics"][work]) for work in (ERRORS, AUC)},
}


def run_ours(build: Callable[[], Any], truth: Any, pred: Any, n_batches: int) -> Any:
    metric = build()
    is_checked = truth.is_cuda and isinstance(metric, Deferred)
    if is_checked:
        torch.cuda.set_sync_debug_mode("error")
    for _ in range(n_batches):
        metric.update(truth, pred)
    if is_checked:
        torch.cuda.set_sync_debug_mode("default")
    return metric.compute()


def run_theirs(build: Callable[[], list[Any]], truth: Any, pred: Any, n_batches: int) -> Any:
    metrics = [metric.to(truth.device) for metric in build()]
    for _ in range(n_batches):
        for metric in metrics:
            metric.update(pred, truth)
    return [metric.compute().cpu() for metric in metrics]


def measure(device: str = "cuda") -> str:
    if device == "cuda" and not torch.cuda.is_available():
        return "Not measured: this machine has no GPU."
    rows = []
    for work, (ours, draw, theirs) in JOBS.items():
        for size, n_batches in ((256, 2000), (2**24, 4 if device == "cuda" else 1)):
            truth, pred = (torch.from_numpy(own).to(device) for own in draw(size).values())
            runs = {
                "torchmetrics": partial(run_theirs, theirs),
                "ours": partial(run_ours, ours.copy),
                "ours, `Deferred`": partial(run_ours, partial(Deferred, ours)),
            }
            times = best_times(
                {k: partial(run, truth, pred, n_batches) for k, run in runs.items()},
                2 if device == "cuda" else 1,
            )
            rows.append(
                [work, f"{size:,}", *(f"{t / n_batches * 1e6:,.0f}" for t in times.values())]
            )
    return table(["work", "batch", *(f"{name}, µs a batch" for name in runs)], rows)


if __name__ == "__main__":
    print(measure(*sys.argv[1:]))
