"""The speed, the memory and the error of rank correlations, beside SciPy's."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

import skigen_stream as ss
from tests.support.value_pairs import KINDS, cauchy_at_an_offset, normals

from .measuring import allocated, best_times, on_backend, streaming, table

BATCH, CORRELATION = 65_536, 0.7
SCIPY = {ss.SpearmanCorrelation: stats.spearmanr, ss.KendallTau: stats.kendalltau}
MOST_ROWS = {ss.SpearmanCorrelation: 10_000_000, ss.KendallTau: 2_000_000}


def timed(run: Callable[[], Any]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def speed(kind: Any, n_rows: int) -> list[str]:
    truth, pred = normals(np.random.default_rng(0), n_rows, CORRELATION)
    ours = streaming(kind(), {"y_true": truth, "y_pred": pred}, BATCH)
    runs = {
        "scipy": partial(SCIPY[kind], truth, pred),
        "numpy": on_backend("numpy", ours),
        "numba": on_backend("numba", ours),
    }
    times = best_times(runs, 1 if n_rows > 10**6 else 5)
    leads = [
        f"{times[name] * 1e3:,.1f} (**{times['scipy'] / times[name]:.1f}x**)"
        for name in ("numba", "numpy")
    ]
    peaks = [f"{allocated(runs[name])[1]:,.0f}" for name in ("numpy", "numba", "scipy")]
    return [kind.__name__, f"{n_rows:,}", f"{times['scipy'] * 1e3:,.1f}", *leads, " / ".join(peaks)]


def errors(name: str, draw: Callable[..., Any]) -> list[str]:
    truth, pred = draw(np.random.default_rng(0), 2_000_000, CORRELATION)
    cells = []
    for kind, of_scipy in SCIPY.items():
        metric, exact = kind().update(truth, pred), of_scipy(truth, pred).statistic
        with warnings.catch_warnings(record=True, action="always") as warned:
            error = abs(metric.compute() - exact)
        low, high = metric.bounds()
        assert low <= exact <= high
        cells += [f"{error:.0e}" + (", warns" if warned else ""), f"{(high - low) / 2:.0e}"]
    return [name, *cells]


def interval_seconds(n_rows: int) -> str:
    interval = ss.ConfidenceInterval(ss.SpearmanCorrelation())
    interval.update(*normals(np.random.default_rng(0), n_rows, CORRELATION))
    return f"{timed(interval.compute):.1f} s for {n_rows:,} rows"


def measure() -> str:
    speeds = table(
        ["metric", "rows", "SciPy, ms", "Numba, ms", "NumPy, ms", "peak MB: NumPy / Numba / SciPy"],
        [speed(kind, n_rows) for kind in SCIPY for n_rows in (10_000, 200_000, MOST_ROWS[kind])],
    )
    kinds = KINDS | {"Cauchy's tails around 1,000": cauchy_at_an_offset}
    accuracy = table(
        ["values, 2M rows", "Spearman's error", "its bound", "Kendall's error", "its bound"],
        [errors(name, draw) for name, draw in kinds.items()],
    )
    intervals = " and ".join(map(interval_seconds, (10_000, 1_000_000)))
    return f"{speeds}\n\n{accuracy}\n\nA confidence interval of Spearman's takes {intervals}."
