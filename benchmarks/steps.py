"""What one step of a training loop costs, on CPU tensors and one core."""

import os
from collections.abc import Callable
from typing import Any

import torch
import torchmetrics as tm

import skigen_stream as ss

from .measuring import best_times, table


def looping(step: Callable[..., Any], metric: Any, batches: list[Any]) -> Callable[[], Any]:
    def run() -> Any:
        metric.reset()
        for batch in batches:
            step(*batch)
        return metric.compute()

    return run


def measure() -> str:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    torch.set_num_threads(1)
    torch.manual_seed(0)
    logits = [(torch.randint(10, (64,)), torch.randn(64, 10)) for _ in range(2000)]
    losses = [(torch.rand(()),) for _ in range(2000)]
    scores = [(torch.randint(2, (256,)), torch.rand(256)) for _ in range(50)]
    tokens = [(torch.randint(50_257, (1, 256)), torch.randn(1, 256, 50_257))] * 4
    accuracy = tm.classification.MulticlassAccuracy(10, average="micro", validate_args=False)
    auc = tm.classification.BinaryAUROC(validate_args=False)
    jobs = {
        "accuracy from 64 x 10 logits": (ss.Accuracy(), accuracy, logits),
        "`Mean` of a scalar loss": (ss.Mean(), tm.MeanMetric(nan_strategy="disable"), losses),
        "`update_and_compute`: that accuracy": (ss.Accuracy(), accuracy, logits),
        "`update_and_compute`: AUC of 256 rows": (ss.RocAuc(), auc, scores),
        "perplexity from 256 x 50,257 float32 logits": (
            ss.Perplexity(from_logits=True),
            tm.text.Perplexity(),
            tokens,
        ),
    }
    rows = []
    for work, (ours, theirs, batches) in jobs.items():
        steps = (ours.update_and_compute, theirs) if "and" in work else (ours.update, theirs.update)
        runs = {
            "theirs": looping(steps[1], theirs, [batch[::-1] for batch in batches]),
            "ours": looping(steps[0], ours, batches),
        }
        slow, quick = (own / len(batches) * 1e6 for own in best_times(runs).values())
        rows.append([work, f"{slow:,.1f}", f"{quick:,.1f}", f"**{slow / quick:.1f}x**"])
    return table(["step", "torchmetrics, µs", "ours, µs", "lead"], rows)
