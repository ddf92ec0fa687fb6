"""The headline jobs on other forms of input."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from .measuring import best_times, streaming, table
from .workloads import AUC, ERRORS, F1, WORKLOADS

N_ROWS = 2**22
PLAIN = "plain arrays"


def forms(work: str) -> dict[str, dict[str, Any]]:
    rows, rng = WORKLOADS[work].draw(N_ROWS), np.random.default_rng(1)
    order, truth = np.argsort(rows["y_pred"]), rows["y_true"]

    def each(change: Any) -> dict[str, Any]:
        return {name: change(column) for name, column in rows.items()}

    found = {
        PLAIN: rows,
        "32-bit numbers": each(lambda a: a.astype(np.float32 if a.dtype.kind == "f" else np.int32)),
        "weights": rows | {"sample_weight": rng.random(N_ROWS)},
        "a mask that drops a fifth": rows | {"mask": rng.random(N_ROWS) < 0.8},
        "strided": each(lambda a: a.repeat(2)[::2]),
        "PyTorch tensors": each(torch.from_numpy),
        "sorted by prediction": each(lambda a: a[order]),
    }
    if work != ERRORS:
        found["one class a batch"] = each(lambda a: a[np.argsort(truth, kind="stable")])
    if work == F1:
        names = np.array([f"class {number}" for number in range(10)])
        found["string labels, pandas"] = each(lambda a: pd.array(names[a], "string[pyarrow]"))
        found["string labels, NumPy"] = each(lambda a: names[a])
        found["string labels, objects"] = each(lambda a: names.astype(object)[a])
    return found


def measure() -> str:
    cells: dict[str, dict[str, str]] = {}
    for work, (metric, _) in WORKLOADS.items():
        by_form = forms(work)
        plain = by_form.pop(PLAIN)
        for form, rows in by_form.items():
            ratios = []
            for size in (65_536, 256):
                runs = {PLAIN: streaming(metric, plain, size), form: streaming(metric, rows, size)}
                times = best_times(runs, 2)
                ratios.append(f"{times[form] / times[PLAIN]:.1f}")
            cells.setdefault(form, {})[work] = " / ".join(ratios)
    works = ERRORS, F1, AUC
    rows = ([form, *(by_work.get(work, "") for work in works)] for form, by_work in cells.items())
    return table(["input", *works], rows)
