"""One call of `roc_auc_score` beside compiled peers, and what it costs to start."""

import os
import subprocess
import sys
import tempfile
from functools import partial

import rapidstats
import scors

import skigen_stream as ss
from skigen_stream.kernels.backend import backend

from .measuring import best_times, table
from .workloads import scores


def beside_peers(n_rows: int) -> list[str]:
    truth, score = scores(n_rows).values()
    functions = {
        "scors": scors.roc_auc,
        "rapidstats": rapidstats.metrics.roc_auc,
        "ours": ss.roc_auc_score,
    }
    runs = {name: partial(function, truth > 0, score) for name, function in functions.items()}
    assert abs(runs["ours"]() - runs["scors"]()) < 1e-12
    found = []
    for name in ("numba", "numpy"):
        backend.select(name)
        found.append(best_times(runs, rounds=200))
    times = [found[0]["scors"], found[0]["rapidstats"], *(own["ours"] for own in found)]
    leads = (min(own["scors"], own["rapidstats"]) / own["ours"] for own in found)
    return [f"{n_rows:,}", *(f"{t * 1e6:,.0f}" for t in times), *(f"**{x:.1f}x**" for x in leads)]


def starting() -> str:
    programs = {
        "bare": "import numpy, attrs",
        "ours": "import skigen_stream as ss; ss.MeanSquaredError()",
    }
    unset = "PYTHONDONTWRITEBYTECODE", "SKIGEN_STREAM_BACKEND"
    with tempfile.TemporaryDirectory() as bytecode:
        usual = {name: own for name, own in os.environ.items() if name not in unset}
        run = partial(subprocess.run, check=True, env=usual | {"PYTHONPYCACHEPREFIX": bytecode})
        runs = {name: partial(run, [sys.executable, "-c", own]) for name, own in programs.items()}
        seconds = best_times(runs, rounds=20)
    return (
        f"A process that imports us and makes a metric takes {seconds['ours'] * 1e3:.0f} ms: "
        f"**{seconds['ours'] / seconds['bare']:.2f}x** one that imports NumPy and attrs."
    )


def measure() -> str:
    head = ["rows", "scors", "rapidstats", "ours, Numba", "ours, NumPy"]
    rows = map(beside_peers, (10_000, 200_000))
    return f"{table([*head, 'lead, Numba', 'lead, NumPy'], rows)}\n\n{starting()}"
