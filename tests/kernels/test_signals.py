"""What a signal handler raises during a compiled kernel reaches the caller as it is."""

import copy
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import skigen_stream as ss
from skigen_stream.kernels.backend import backend as chosen_backend

pytest.importorskip("numba")

ARGUMENTS = runpy.run_path(str(Path(__file__).with_name("test_twins.py")))["ARGUMENTS"]

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX signals")


def interrupt(work, seconds, exception):
    """Do `work`, and have a real signal raise `exception` after so many seconds."""

    def handler(*_):
        raise exception

    previous = signal.signal(signal.SIGALRM, handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        work()
        time.sleep(5)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("kernel", chosen_backend.kernels, ids=lambda kernel: kernel.name)
def test_every_kernel_passes_on_what_a_handler_raises(kernel, paused_gc):
    name = kernel.name
    if name == "insert_keys":
        arguments = np.full(1024, -1, np.int32), np.arange(200)[:, None].copy(), 0
    else:
        arguments = ARGUMENTS[name](np.random.default_rng(0))
    run = kernel.compiled()
    run(*copy.deepcopy(arguments))
    for exception in [KeyboardInterrupt(), SystemExit(3), TimeoutError()] * 3:
        calls = [copy.deepcopy(arguments) for _ in range(40)]
        with pytest.raises(type(exception)) as raised:
            interrupt(lambda calls=calls: [run(*call) for call in calls], 1e-4, exception)
        assert raised.value is exception


def test_an_update_is_interrupted_whole(backend, paused_gc):
    rng = np.random.default_rng(0)
    rows = {"y_true": rng.integers(0, 3, 50_000), "y_score": rng.random(50_000)}
    metric = ss.Ndcg(10).update(**rows, per=np.arange(50_000) % 5000)
    metric.compute()

    def feed():
        while True:
            metric.update(**rows, per=np.arange(50_000) % 5000)

    for seconds in np.linspace(0.002, 0.02, 25):
        with pytest.raises(KeyboardInterrupt):
            interrupt(feed, seconds, KeyboardInterrupt())
        assert metric.n_samples % 50_000 == 0


# The timer's thread gets its turn, and sends Ctrl-C, when the kernel lets go of the GIL.
COMMAND = """
import os, signal, sys, threading
from skigen_stream.cli import main
from skigen_stream.kernels.backend import backend
from skigen_stream.kernels.top_scores import merge_top

signal.signal(signal.SIGINT, signal.default_int_handler)
backend.select("numba")
compiled = merge_top.compiled()

def until_interrupted(*arguments):
    sys.setswitchinterval(10)
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    while True:
        compiled(*arguments)

merge_top.run = until_interrupted
main()
"""


def test_the_command_exits_with_130(tmp_path):
    pytest.importorskip("typer")
    path = tmp_path / "ranked.csv"
    rows = (f"{row % 50},{row % 3},{row * 37 % 101}\n" for row in range(2000))
    path.write_text("query,relevance,score\n" + "".join(rows))
    flags = ["--task", "retrieval", "--true", "relevance", "--score", "score", "--per", "query"]
    command = [sys.executable, "-c", COMMAND, "evaluate", str(path), *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 130, done.stderr
    assert "Traceback" not in done.stderr
