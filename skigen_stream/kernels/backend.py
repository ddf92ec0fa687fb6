"""Chooses between a kernel's NumPy and Numba forms."""

import importlib
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from time import perf_counter
from types import ModuleType
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

VARIABLE = "SKIGEN_STREAM_BACKEND"

# About what starting Numba costs. Waiting this long at most doubles the best possible total.
PATIENCE_SECONDS = 1.0

_importing = threading.Lock()


class Kernel(Generic[P, R]):
    """A hot loop. Call `.run`, which is rebound to the chosen form so that choosing is free."""

    def __init__(self, plain: Callable[P, R], name: str | None = None) -> None:
        """Its twin has the same name, or this one, in the module whose name ends in `_numba`."""
        self.plain, self.name = plain, name or plain.__name__
        self.run: Callable[P, R] = self.choose_and_run
        backend.kernels.append(self)

    @cache  # noqa: B019 (kernels live for ever)
    def compiled(self) -> Callable[P, R]:
        """Return the Numba twin, which is compiled or loaded from the cache on first use."""
        module = _import_uninterrupted(f"{self.plain.__module__}_numba")
        twin: Callable[P, R] = getattr(module, self.name)
        return twin

    def choose_and_run(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Bind `run` to the chosen form. While the choice is open, time the NumPy form."""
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
        """Switch every kernel to this backend, from its next call on."""
        if name not in ("auto", "numpy", "numba"):
            raise ValueError(f"{VARIABLE} is {name!r}. Set it to numpy or numba, or unset it.")
        if name == "numba" and not _numba_imports():
            raise ImportError(f"{VARIABLE}=numba needs Numba. Install skigen-stream[fast].")
        if name == "numba" and sys.modules["numba"].config.DISABLE_JIT:
            name = "numpy"  # Uncompiled, the twins would be slow, and some would not run at all.
        self.name = name
        for kernel in self.kernels:
            kernel.run = kernel.choose_and_run

    def expect_long_job(self) -> None:
        """Switch to Numba now, if the choice is still open and Numba is installed."""
        if self.name == "auto":
            self.select("numba" if _numba_imports() else "numpy")


def _numba_imports() -> bool:
    """Return whether Numba can be imported, by importing it."""
    with suppress(ImportError):
        return bool(_import_uninterrupted("numba"))
    return False


def _import_uninterrupted(name: str) -> ModuleType:
    # A new thread that imported a module which the caller is itself importing would wait for ever.
    # These import only the kernels, which are whole by now.
    try:
        return uninterrupted(importlib.import_module, name)
    except Exception as error:
        raise ImportError(f"{name} cannot be imported: {error!r}") from None


def uninterrupted(function: Callable[[T], R], argument: T) -> R:
    """Call it on a thread, which Ctrl-C does not reach: a half-imported Numba stays broken."""
    results: list[R] = []
    errors: list[Exception] = []

    def work() -> None:
        with _importing:
            try:
                results.append(function(argument))
            except Exception as error:
                errors.append(error)

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    if errors:
        raise errors[0]
    return results[0]


if hasattr(os, "register_at_fork"):  # A child would inherit half an import, and its locks.
    os.register_at_fork(
        before=_importing.acquire,
        after_in_parent=_importing.release,
        after_in_child=_importing.release,
    )

backend = Backend()
