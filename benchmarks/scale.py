"""Wide scores, huge updates, long streams and start-up."""

from typing import Any
from unittest import mock

import numpy as np

import skigen_stream as ss

from .measuring import allocated, best_times, cut, in_new_process, table
from .workloads import WORKLOADS

_SETUP = """
import numpy as np, skigen_stream as ss
from benchmarks.workloads import WORKLOADS
rng = np.random.default_rng(0)
"""
_WIDE = """
truth, logits = rng.integers(0, 100_000, 2048), rng.standard_normal((2048, 100_000), np.float32)
metrics = ss.MetricSet([ss.Accuracy(), ss.TopKAccuracy(5), ss.Perplexity(from_logits=True)])
metrics.copy().update(truth[:1], logits[:1]).compute()
"""


def many_classes() -> ss.RocAuc:
    rng, metric = np.random.default_rng(0), ss.RocAuc(multi_class="ovr", from_logits=True)
    for _ in range(200):
        metric.update(np.arange(1000), rng.standard_normal((1000, 1000), np.float32))
    return metric


def one_job(work: str) -> list[str]:
    metric, draw = WORKLOADS[work]
    rows = draw(2**25)
    batches = cut(rows, 65_536)

    def stream(n_batches: int) -> Any:
        own = metric.copy()
        for batch in batches[:n_batches]:
            own.update(**batch)
        return own.compute()

    def on_one_thread() -> Any:
        with mock.patch("skigen_stream.intake.blocks.MAX_THREADS", 1):
            return metric.copy().update(**rows)

    runs = {"short": lambda: stream(51), "long": lambda: stream(510), "one": on_one_thread}
    times = best_times(runs | {"huge": lambda: metric.copy().update(**rows)}, 3)
    peaks = " and ".join(f"{allocated(runs[name])[1]:.1f}" for name in ("short", "long"))
    scratch = in_new_process(
        _SETUP + f"metric, draw = WORKLOADS[{work!r}]; rows = draw(2**25)\n"
        "metric.copy().update(**draw(10**6)).compute()",
        "metric.update(**rows).n_samples",
    )["added"]
    ratios = times["long"] / times["short"], times["one"] / times["huge"]
    return [work, f"{ratios[0]:.1f}x", peaks, f"{scratch:.0f}", f"{ratios[1]:.1f}x"]


def measure() -> str:
    head = [
        "work",
        "time of 33M rows over 3.3M",
        "their peaks, MB",
        "scratch of one 33M-row update, MB",
    ]
    wide = in_new_process(_SETUP + _WIDE, "metrics.update(truth, logits).compute()")
    held, peak = allocated(many_classes)
    return table([*head, "its gain from threads"], map(one_job, WORKLOADS)) + (
        f"\n\n- Accuracy, top-5 and perplexity from float32 logits of 2,048 x 100,000 take "
        f"{wide['seconds']:.1f} s and {wide['added']:.0f} MB beyond the input."
        f"\n- One-vs-rest AUC of 1,000 classes over 200,000 rows holds {held:.0f} MB, "
        f"with a peak of {peak:.0f} MB."
    )
