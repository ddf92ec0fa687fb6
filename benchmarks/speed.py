"""Update plus compute, beside the peers."""

from itertools import product
from pathlib import Path

import numpy as np
import torch

from .measuring import best_times, on_backend, streaming, table
from .peers import STREAMING, peer_runs
from .workloads import WORKLOADS

N_ROWS = {"50,000": 50_000, "1M": 10**6, "16.8M": 2**24}
BATCH_SIZES = 256, 65_536
BACKENDS = {"numba": "with Numba", "numpy": "NumPy alone"}
CHART = Path(__file__).parents[1] / "docs" / "speed.svg"


def measure() -> str:
    rows, leads = [], {}
    for (work, (ours, draw)), (size_name, n_rows) in product(WORKLOADS.items(), N_ROWS.items()):
        columns = draw(n_rows)
        tensors = {name: torch.from_numpy(column) for name, column in columns.items()}
        for batch_size in BATCH_SIZES:
            peers, run = peer_runs(work, columns, batch_size), streaming(ours, tensors, batch_size)
            runs = peers | {name: on_backend(name, run) for name in BACKENDS}
            times = best_times(runs, 1 if n_rows > 10**6 else 6)
            # scikit-learn takes no batches, so it is no measure of the cost of a small one.
            fastest = min(times[name] for name in (peers if batch_size > 256 else STREAMING))
            lead = leads[work, size_name, batch_size] = [fastest / times[b] for b in BACKENDS]
            each = [f"{seconds / n_rows * 1e9:.1f}" for seconds in times.values()]
            rows.append(
                [work, size_name, f"{batch_size:,}", *each, *(f"**{x:.1f}x**" for x in lead)]
            )
    draw_chart(leads)
    head = ["work", "rows", "batch", *peers, "ours, Numba", "ours, NumPy"]
    return table([*head, "lead, Numba", "lead, NumPy"], rows)


def draw_chart(leads: dict[tuple[str, str, int], list[float]]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8.5, 4.2), layout="constrained")
    jobs = list(product(WORKLOADS, N_ROWS))
    places = np.arange(len(jobs))
    for axes, batch_size in zip(figure.subplots(1, 2, sharey=True), BATCH_SIZES, strict=True):
        by_backend = np.array([leads[*job, batch_size] for job in jobs]).T
        for offset, label, values in zip((-0.2, 0.2), BACKENDS.values(), by_backend, strict=True):
            bars = axes.barh(places + offset, values, 0.4, label=label)
            axes.bar_label(bars, fmt="%.1fx", padding=3, fontsize="small")
        axes.axvline(1, color="black", linewidth=1)
        axes.set_title(f"batches of {batch_size:,} rows")
        axes.set_xlabel("speed, as a multiple of the fastest peer's")
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_yticks(places, [f"{work}, {size} rows" for work, size in jobs])
    axes.invert_yaxis()
    axes.legend(frameon=False, loc="upper right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        figure.savefig(CHART, metadata={"Date": None, "Creator": None})
