"""Timing, memory and tables, for all the benchmarks."""

import json
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from skigen_stream.inputs.containers import take_rows
from skigen_stream.kernels.backend import backend

K = TypeVar("K")

_BRIEF_SECONDS = 0.05


def best_times(contenders: Mapping[K, Callable[[], Any]], rounds: int = 5) -> dict[K, float]:
    """Each one's best time in seconds. They take turns, so that noise falls on all alike.

    A brief run is made up to three times in a turn, so that it is not timed only in the caches that
    the one before has left.
    """
    best = dict.fromkeys(contenders, float("inf"))
    for attempt in range(rounds + 1):
        for name, run in contenders.items():
            for _ in range(3):
                start = time.perf_counter()
                run()
                seconds = time.perf_counter() - start
                if attempt:  # The first round compiles and warms up.
                    best[name] = min(best[name], seconds)
                if seconds > _BRIEF_SECONDS:
                    break
    return best


def on_backend(name: str, run: Callable[[], Any]) -> Callable[[], Any]:
    def switch_and_run() -> Any:
        if backend.name != name:
            backend.select(name)
        return run()

    return switch_and_run


def cut(columns: Mapping[str, Any], size: int) -> list[dict[str, Any]]:
    n_rows = len(next(iter(columns.values())))
    return [take_rows(columns, at, at + size) for at in range(0, n_rows, size)]


def streaming(template: Any, columns: Mapping[str, Any], size: int) -> Callable[[], Any]:
    """A run that updates a fresh copy of `template` batch by batch, then computes."""
    batches = cut(columns, size)
    pairs = [(b["y_true"], b["y_pred"]) for b in batches] if len(columns) == 2 else []

    def run() -> Any:
        metric = template.copy()
        for truth, pred in pairs:
            metric.update(truth, pred)
        for batch in () if pairs else batches:
            metric.update(**batch)
        return metric.compute()

    return run


def allocated(run: Callable[[], Any]) -> tuple[float, float]:
    """In MB, by tracemalloc: what the result of `run` holds, and the peak on the way."""
    tracemalloc.start()
    result = run()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return held / 1e6, peak / 1e6


def in_new_process(setup: str, work: str) -> dict[str, Any]:
    """Time `work`, an expression, in a new interpreter. Memory is peak resident MB, on Linux."""
    code = f"""
import json, re, time
def peak(): return int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1e3
{setup}
open("/proc/self/clear_refs", "w").write("5")
before, start = peak(), time.perf_counter()
value = {work}
seconds = time.perf_counter() - start
print(json.dumps(dict(value=value, seconds=seconds, peak=peak(), added=peak() - before)))
"""
    done = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout.splitlines()[-1]))


def table(head: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
