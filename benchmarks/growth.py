"""Work whose cost must follow the rows at hand, and not the size that the state has reached."""

from typing import Any

import numpy as np

import skigen_stream as ss

from .measuring import best_times, streaming, table
from .workloads import scores


def discovering(n_classes: int, as_text: bool) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.arange(n_classes).repeat(10))
    pred = np.where(rng.random(len(truth)) < 0.7, truth, rng.permutation(truth))
    names = np.array([f"class {n}" for n in range(n_classes)]) if as_text else np.arange(n_classes)
    return {"y_true": names[truth], "y_pred": names[pred]}


def grouped_auc(n_groups: int, rows_a_group: int) -> ss.Grouped:
    rows = scores(n_groups * rows_a_group)
    metric = ss.Grouped(ss.RocAuc(zero_division=0), max_groups=10**6)
    return metric.update(**rows, groups=np.arange(n_groups).repeat(rows_a_group))


def measure() -> str:
    f1, lines = ss.F1Score(average="macro"), []

    def compare(work: str, small: Any, large: Any) -> None:
        first, second = best_times({0: small, 1: large}, 3).values()
        lines.append([work, f"{first * 1e3:,.2f}", f"{second * 1e3:,.2f}", f"{second / first:.1f}"])

    for form, metric, as_text in (
        ("integers", f1, False),
        ("strings", f1, True),
        ("with an interval", ss.ConfidenceInterval(f1), False),
    ):
        runs = (streaming(metric, discovering(n, as_text), 1000) for n in (3000, 30_000))
        compare(f"macro F1 discovers 3,000 / 30,000 classes, {form}", *runs)
    part = grouped_auc(10, 10)
    compare(
        "100 merges of 100 rows into AUC of 1,000 / 100,000 groups",
        *(
            lambda total=grouped_auc(n, 10): [total.merge(part) for _ in range(100)]  # noqa: B008
            for n in (1000, 100_000)
        ),
    )
    compare(
        "`compute()` of AUC over 100,000 / 1M groups of 5 rows",
        *(grouped_auc(n, 5).compute for n in (10**5, 10**6)),
    )
    return table(["work", "small, ms", "large, ms", "ratio"], lines)
