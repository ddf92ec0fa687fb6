"""Update plus compute, beside the peers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from skigen_stream.kernels.backend import backend

from .measuring import best_times, streaming, table
from .peers import STREAMING, peer_runs
from .workloads import WORKLOADS

N_ROWS = {65_536: 2**24, 256: 2**21}
CHART = Path(__file__).parents[1] / "docs" / "speed.svg"


def on(name: str, run: Callable[[], Any]) -> Callable[[], Any]:
    return lambda: (backend.select(name), run())


def measure() -> str:
    rows, ratios = [], {}
    for work, (ours, draw) in WORKLOADS.items():
        for size, n_rows in N_ROWS.items():
            columns = draw(n_rows)
            as_bytes = [column.view(np.uint8) for column in columns.values()]
            peers, run = peer_runs(work, columns, size), streaming(ours, columns, size)
            own = {"Numba": on("numba", run), "NumPy": on("numpy", run)}
            times = best_times(peers | own | {"read": lambda: [a.max() for a in as_bytes]}, 3)  # noqa: B023
            # scikit-learn takes no batches, so it is no measure of the cost of a small one.
            fastest = min(times[name] for name in (peers if size > 256 else STREAMING))
            ratios[f"{work}\n{size:,} rows a batch"] = [fastest / times[name] for name in own]
            each = [f"{seconds / n_rows * 1e9:.1f}" for seconds in times.values()]
            rows.append(
                [work, f"{size:,}", *each, *(f"**{fastest / times[n]:.1f}x**" for n in own)]
            )
    draw_chart(ratios)
    backend.select("numba")
    head = ["work", "batch", *peers, "ours, Numba", "ours, NumPy", "reading the inputs"]
    return table([*head, "lead, Numba", "lead, NumPy"], rows)


def draw_chart(ratios: dict[str, list[float]]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(ratios))
    for offset, label, values in zip(
        (-0.2, 0.2), ("with Numba", "NumPy alone"), np.array(list(ratios.values())).T, strict=True
    ):
        axes.bar_label(axes.barh(places + offset, values, 0.4, label=label), fmt="%.1fx", padding=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(places, list(ratios))
    axes.set_xlabel("speed, as a multiple of the fastest peer's")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        figure.savefig(CHART, metadata={"Date": None, "Creator": None})
