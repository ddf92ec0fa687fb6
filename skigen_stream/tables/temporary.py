"""Folders for temporary copies of the user's data, which even SIGTERM does not leave behind."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The process that made each folder. A forked child must leave its parent's folders alone.
_owners: dict[Path, int] = {}


def make_folder() -> Path:
    """Return a new folder, which the caller must pass to `remove_folder`."""
    folder = Path(tempfile.mkdtemp())
    _owners[folder] = os.getpid()
    return folder


def remove_folder(folder: Path) -> None:
    """Remove a folder with all that it holds, if this process made it."""
    if _owners.get(folder) == os.getpid():
        shutil.rmtree(folder, ignore_errors=True)
        _owners.pop(folder, None)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Give a folder that lasts for the block."""
    folder = make_folder()
    try:
        yield folder
    finally:
        remove_folder(folder)


@contextmanager
def cleaning_up_on_sigterm() -> Iterator[None]:
    """Within the block, let SIGTERM remove the folders before it ends the process.

    A program's own handler is left in place. Only the main thread can set one.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _clean_up_and_terminate)
    else:
        yield
        return
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is _clean_up_and_terminate:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _clean_up_and_terminate(signal_number: int, frame: object) -> None:
    for folder in list(_owners):
        remove_folder(folder)
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
    raise SystemExit(128 + signal_number)  # A container's first process survives the signal.
