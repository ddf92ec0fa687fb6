"""Chooses between a kernel's NumPy and Numba forms."""

import importlib
import os
from collections.abc import Callable
from time import perf_counter
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

VARIABLE = "SKIGEN_STREAM_BACKEND"

# About what starting Numba costs. Waiting this long at most doubles the best possible total.
PATIENCE_SECONDS = 1.0


class Kernel(Generic[P, R]):
    """A hot loop. Call `.run`, which is rebound to the chosen form so that choosing is free."""

    def __init__(self, plain: Callable[P, R]) -> None:
        self.plain = plain
        self.run: Callable[P, R] = self.choose_and_run
        backend.kernels.append(self)

    def compiled(self) -> Callable[P, R]:
        module = importlib.import_module(f"{self.plain.__module__}_numba")
        twin: Callable[P, R] = getattr(module, self.plain.__name__)
        return twin

    def choose_and_run(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if backend.name in ("numpy", "numba"):
            self.run = self.plain if backend.name == "numpy" else self.compiled()
            return self.run(*args, **kwargs)
        start = perf_counter()
        result = self.plain(*args, **kwargs)
        backend.seconds_in_numpy += perf_counter() - start
        if backend.seconds_in_numpy > PATIENCE_SECONDS:
            backend.expect_long_job()
        return result


class Backend:
    """The process-wide choice: "numpy", "numba", or "auto" until the work done decides."""

    def __init__(self) -> None:
        self.name: str | None = None
        self.seconds_in_numpy = 0.0
        self.kernels: list[Kernel[..., Any]] = []

    def start(self) -> None:
        """Read the environment once, ahead of any update, so that a bad value fails cleanly."""
        if self.name is None:
            self.select(os.environ.get(VARIABLE) or "auto")

    def select(self, name: str) -> None:
        if name not in ("auto", "numpy", "numba"):
            raise ValueError(f"{VARIABLE} is {name!r}. Set it to numpy or numba, or unset it.")
        if name == "numba" and not _numba_imports():
            raise ImportError(f"{VARIABLE}=numba needs Numba. Install skigen-stream[fast].")
        self.name = name
        for kernel in self.kernels:
            kernel.run = kernel.choose_and_run

    def expect_long_job(self) -> None:
        """Switch to Numba now, if the choice is still open and Numba is installed."""
        if self.name == "auto":
            self.select("numba" if _numba_imports() else "numpy")


def _numba_imports() -> bool:
    try:
        importlib.import_module("numba")
    except ImportError:
        return False
    return True


backend = Backend()
