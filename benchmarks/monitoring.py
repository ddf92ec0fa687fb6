"""Drift beside SciPy, a quantile beside DataSketches, and the error of drift beyond max_bins."""

import warnings
from collections.abc import Callable
from functools import partial
from timeit import timeit
from typing import Any

import numpy as np
from datasketches import kll_doubles_sketch
from scipy import stats

import skigen_stream as ss

from .measuring import allocated, best_times, on_backend, table

N_ROWS, BATCH_SIZE, Q = 10_000_000, 65_536, 0.99
BACKENDS = "numba", "numpy"

# Each draws the old side for a shift of 0, and the new one for a shift of 1.
COLUMNS: dict[str, Callable[[np.random.Generator, int, int], Any]] = {
    "normal": lambda rng, n, shift: rng.normal(0.1 * shift, 1, n),
    "probabilities": lambda rng, n, shift: rng.beta(2 + 0.2 * shift, 5, n),
    "log-normal": lambda rng, n, shift: rng.lognormal(0.1 * shift, 2, n),
    "Cauchy": lambda rng, n, shift: rng.standard_cauchy(n) * (1 + 0.1 * shift),
    "seconds since 1970": lambda rng, n, shift: rng.normal(1.7e9 + 3600 * shift, 86_400, n),
    "half of them 0": lambda rng, n, shift: rng.normal(0.1 * shift, 1, n).clip(0),
    "normal, with no drift": lambda rng, n, shift: rng.normal(0, 1, n),
}


def sides(column: str, n_rows: int) -> list[Any]:
    return [COLUMNS[column](np.random.default_rng(shift), n_rows, shift) for shift in (0, 1)]


def filled(metric: Any, values: Any) -> Any:
    for start in range(0, len(values), BATCH_SIZE):
        metric.update(values[start : start + BATCH_SIZE])
    return metric


def our_drift(old: Any, new: Any) -> Any:
    return ss.drift(filled(ss.Histogram(), old), filled(ss.Histogram(), new))


def scipys_drift(old: Any, new: Any) -> tuple[float, float]:
    return stats.ks_2samp(old, new, method="asymp").statistic, stats.wasserstein_distance(old, new)


def drift_speed() -> str:
    old, new = sides("normal", N_ROWS)
    runs = {name: on_backend(name, partial(our_drift, old, new)) for name in BACKENDS}
    times = best_times(runs, 3)
    runs["SciPy"] = partial(scipys_drift, old, new)
    times["SciPy"] = timeit(runs["SciPy"], number=1)  # It is too slow to repeat.
    rows = []
    for name, label in zip(runs, ("ours, Numba", "ours, NumPy", "SciPy"), strict=True):
        _, peak = allocated(runs[name])
        lead = f"**{times['SciPy'] / times[name]:.0f}x**" if name in BACKENDS else ""
        rows.append([label, f"{times[name]:.2f}", f"{peak:,.0f}", lead])
    return table(["drift, 10M rows a side", "seconds", "peak MB", "lead"], rows)


def our_quantile(values: Any) -> float:
    return float(filled(ss.Quantile(Q), values).compute())


def klls_quantile(values: Any) -> float:
    return float(filled(kll_doubles_sketch(), values).get_quantile(Q))


def quantile_row(column: str) -> list[str]:
    values = COLUMNS[column](np.random.default_rng(0), N_ROWS, 0)
    exact = np.quantile(values, Q, method="averaged_inverted_cdf")
    runs = {name: on_backend(name, partial(our_quantile, values)) for name in BACKENDS}
    times = best_times(runs | {"KLL": partial(klls_quantile, values)}, 3)
    our_error = abs(our_quantile(values) / exact - 1)
    klls_error = np.median([abs(klls_quantile(values) / exact - 1) for _ in range(5)])
    leads = [f"**{times['KLL'] / times[name]:.1f}x**" for name in BACKENDS]
    return [column, f"{klls_error:.0e}", f"{our_error:.0e}", f"{times['KLL']:.2f}", *leads]


def error_row(column: str) -> list[str]:
    old, new = sides(column, 1_000_000)
    ks, wasserstein = scipys_drift(old, new)
    with warnings.catch_warnings(record=True, action="always") as caught:
        ours = our_drift(old, new)
    of_ks = f"{ks:.4f}", f"{abs(ours.ks - ks):.0e}"
    of_wasserstein = f"{wasserstein:.4g}", f"{abs(ours.wasserstein / wasserstein - 1):.0e}"
    return [column, *of_ks, *of_wasserstein, "yes" if caught else "no"]


def measure() -> str:
    quantile_head = ["0.99 quantile of 10M values", "KLL's relative error", "ours", "KLL, seconds"]
    quantiles = map(quantile_row, ("normal", "log-normal"))
    error_head = ["1M rows a side", "ks", "its error", "wasserstein", "its relative error", "warns"]
    tables = [
        drift_speed(),
        table([*quantile_head, "lead, Numba", "lead, NumPy"], quantiles),
        table(error_head, map(error_row, COLUMNS)),
    ]
    return "\n\n".join(tables)
