"""AUC and mean average precision at the sizes of validation sets, and their intervals."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
import torcheval.metrics as te
import torchmetrics.classification as tm
from sklearn.metrics import average_precision_score, roc_auc_score

import skigen_stream as ss

from .measuring import allocated, best_times, on_backend, streaming, table
from .peers import streaming_peer
from .workloads import class_scores, label_scores, scores


class Job(NamedTuple):
    draw: Callable[[], dict[str, Any]]
    ours: ss.Accumulator
    torchmetrics: Callable[[], Any]
    torcheval: Callable[[], Any]


def binary(n_rows: int) -> Job:
    theirs = partial(tm.BinaryAUROC, validate_args=False), te.BinaryAUROC
    return Job(partial(scores, n_rows), ss.RocAuc(), *theirs)


def one_vs_rest(n_rows: int, n_classes: int) -> Job:
    return Job(
        partial(class_scores, n_rows, n_classes),
        ss.RocAuc(multi_class="ovr"),
        partial(tm.MulticlassAUROC, n_classes, validate_args=False),
        partial(te.MulticlassAUROC, num_classes=n_classes),
    )


def multilabel(n_rows: int, n_labels: int) -> Job:
    return Job(
        partial(label_scores, n_rows, n_labels),
        ss.AveragePrecision(),
        partial(tm.MultilabelAveragePrecision, n_labels, validate_args=False),
        partial(te.MultilabelAUPRC, num_labels=n_labels),
    )


JOBS = [
    ("AUC, 10,000 rows", 256, binary(10_000)),
    ("AUC, 10,000 rows", 65_536, binary(10_000)),
    ("AUC, 200,000 rows", 256, binary(200_000)),
    ("AUC, 200,000 rows", 65_536, binary(200_000)),
    ("one-vs-rest AUC, 50,000 x 10", 256, one_vs_rest(50_000, 10)),
    ("one-vs-rest AUC, 50,000 x 100", 256, one_vs_rest(50_000, 100)),
    ("one-vs-rest AUC, 20,000 x 1,000", 256, one_vs_rest(20_000, 1000)),
    ("multilabel mAP, 40,000 x 80", 256, multilabel(40_000, 80)),
    ("multilabel mAP, 20,000 x 527", 256, multilabel(20_000, 527)),
]

_TEN_EPOCHS = """
import torch
truth = torch.randint(100, (50_000,))
batches = list(zip(truth.split(256), torch.randn(50_000, 100).softmax(1).split(256)))
{}
for epoch in range(10):
    metric.reset()
    for truth, scores in batches:
        metric.update({})
    metric.compute()
"""
_PROCESSES = {
    "ours": ("import skigen_stream as ss; metric = ss.RocAuc(multi_class='ovr')", "truth, scores"),
    "torchmetrics": (
        "from torchmetrics.classification import MulticlassAUROC\n"
        "metric = MulticlassAUROC(100, validate_args=False)",
        "scores, truth",
    ),
    "torcheval": (
        "from torcheval.metrics import MulticlassAUROC; metric = MulticlassAUROC(num_classes=100)",
        "scores, truth",
    ),
}


def beside_peers(work: str, batch_size: int, job: Job) -> list[str]:
    columns = {name: torch.from_numpy(column) for name, column in job.draw().items()}
    n_scores = columns["y_pred"].numel()
    run = streaming(job.ours, columns, batch_size)
    runs = {
        "torchmetrics": streaming_peer(lambda: [job.torchmetrics()], columns, batch_size),
        "torcheval": streaming_peer(lambda: [job.torcheval()], columns, batch_size),
        "numba": on_backend("numba", run),
        "numpy": on_backend("numpy", run),
    }
    times = best_times(runs, 2 if n_scores > 10**6 else 8)
    fastest = min(times["torchmetrics"], times["torcheval"])
    leads = [f"**{fastest / times[name]:.1f}x**" for name in ("numba", "numpy")]
    each = [f"{seconds / n_scores * 1e9:.0f}" for seconds in times.values()]
    return [work, f"{batch_size:,}", *each, *leads]


def whole_processes() -> str:
    def run(name: str, *settings: str) -> None:
        command = ["env", "-u", "SKIGEN_STREAM_BACKEND", *settings, sys.executable, "-c"]
        subprocess.run([*command, _TEN_EPOCHS.format(*_PROCESSES[name])], check=True)

    def without_cache() -> None:
        with tempfile.TemporaryDirectory() as folder:
            run("ours", f"NUMBA_CACHE_DIR={folder}")

    times = best_times(
        {name: partial(run, name) for name in _PROCESSES} | {"first": without_cache}, 1
    )
    return (
        f"- A whole process with no setting, which imports PyTorch and runs ten epochs of the "
        f"50,000 x 100 case, takes {times['ours']:.1f} s; with torchmetrics "
        f"{times['torchmetrics']:.1f} s, and with torcheval {times['torcheval']:.1f} s. The first "
        f"after installing, which compiles, takes {times['first']:.1f} s."
    )


def first_compute(build: Callable[[], ss.Accumulator]) -> Callable[[], Any]:
    """A run of `compute()` alone, on rows that have not been computed before."""
    accumulators = iter([build() for _ in range(20)])
    return lambda: next(accumulators).compute()


def intervals() -> list[str]:
    rng, (truth, chance) = np.random.default_rng(0), scores(60_000).values()
    models = {f"model {i}": chance + rng.normal(size=len(truth)) / 10 for i in range(5)}
    groups = rng.integers(0, 5, len(truth))
    both = ss.MetricSet([ss.RocAuc(), ss.AveragePrecision()])
    comparison = ss.Grouped(ss.Comparison(both, list(models)))
    runs = {
        "plain": first_compute(lambda: ss.RocAuc().update(truth, chance)),
        "interval": first_compute(lambda: ss.ConfidenceInterval(ss.RocAuc()).update(truth, chance)),
        "tests": first_compute(lambda: comparison.copy().update(truth, models, groups=groups)),
        "scikit-learn": lambda: [
            score(truth[groups == group], model[groups == group])
            for score in (roc_auc_score, average_precision_score)
            for model in models.values()
            for group in range(5)
        ],
    }
    times = best_times({name: on_backend("numba", run) for name, run in runs.items()}, 3)
    clusters = rng.integers(0, 10_000, (2, 200_000))
    _, peak = allocated(ss.ConfidenceInterval(ss.AdjustedRand()).update(*clusters).compute)
    return [
        f"- On 60,000 rows, `compute()` of AUC with an interval takes "
        f"{times['interval'] * 1e3:.0f} ms: "
        f"{times['interval'] / times['plain']:.0f} times as long as without.",
        f"- Paired tests of AUC and average precision, for 5 models in 5 groups of those rows, "
        f"take {times['tests'] / times['scikit-learn']:.1f} times as long as scikit-learn's "
        "50 values.",
        f"- The interval of the adjusted Rand index, for 200,000 rows in 10,000 clusters, has a "
        f"peak of {peak:.0f} MB.",
    ]


def average_precision_error() -> str:
    truth, predicted = label_scores(20_000, 1000, share=0.01).values()
    with warnings.catch_warnings(action="ignore"):  # Its bounds are far wider than its error.
        ours = ss.AveragePrecision().update(truth, predicted).compute()
    error = abs(ours - average_precision_score(truth, predicted))
    return f"- On 20,000 rows of 1,000 labels, 1% of them true, binned mAP is off by {error:.0e}."


def measure() -> str:
    head = ["work", "batch", "torchmetrics", "torcheval", "ours, Numba", "ours, NumPy"]
    speeds = table([*head, "lead, Numba", "lead, NumPy"], [beside_peers(*job) for job in JOBS])
    return "\n".join([speeds, "", whole_processes(), *intervals(), average_precision_error()])
