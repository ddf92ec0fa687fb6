"""A window of time, beside the same window over steps that the caller has numbered."""

import datetime as dt
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

import skigen_stream as ss

from .measuring import best_times, table

FIRST_SECOND, SECONDS_A_DAY = 1_767_225_600, 86_400


def feeding(window: ss.Windowed, values: Any, steps: Sequence[Any]) -> Callable[[], Any]:
    def run() -> Any:
        window.reset()
        for step in steps:
            window.update(values, values, step=step)
        return window.compute()

    return run


def measure() -> str:
    rng = np.random.default_rng(0)
    metric, rows = ss.MeanAbsoluteError(), []
    for batch_size, n_batches in ((256, 4000), (65_536, 64)):
        offsets = np.sort(rng.integers(0, 30 * SECONDS_A_DAY, batch_size * n_batches))
        seconds = FIRST_SECOND + offsets.reshape(n_batches, batch_size)
        days, times = seconds // SECONDS_A_DAY, seconds.astype("M8[s]").astype("M8[ns]")
        forms = {
            "NumPy's, a row": (list(days), list(times)),
            "pandas' with a zone, a row": (
                [pd.Series(batch) for batch in days],
                [pd.Series(batch).dt.tz_localize("UTC") for batch in times],
            ),
            "one `datetime` a batch": (
                days[:, 0].tolist(),
                [dt.datetime.fromtimestamp(first, dt.UTC) for first in seconds[:, 0]],
            ),
        }
        values = rng.random(batch_size)
        for form, (numbers, timestamps) in forms.items():
            runs = {
                "numbered": feeding(ss.Windowed(metric, 7), values, numbers),
                "timed": feeding(ss.Windowed(metric, "7d", every="1d"), values, timestamps),
            }
            numbered, timed = (own / seconds.size * 1e9 for own in best_times(runs).values())
            cells = f"{numbered:.1f}", f"{timed:.1f}", f"**{timed / numbered:.2f}x**"
            rows.append([form, f"{batch_size:,}", *cells])
    return table(["times", "batch", "numbered, ns a row", "timed, ns a row", "time taken"], rows)
