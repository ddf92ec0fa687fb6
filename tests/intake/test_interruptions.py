"""Whatever cuts a call short, the state is the one before it or the one after."""

import itertools
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import numpy as np
import pytest
from support import data, routes
from support.compare import assert_same, quietly, value
from support.interrupts import at_line, interrupt

import skigen_stream as ss

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


def keyed(rng, n):
    keys = {"groups": rng.choice(list("abcdef"[: n // 6]), n), "units": rng.integers(0, 9, n)}
    return data.named(rng, n) | keys | {"step": n // 12, "sample_weight": rng.random(n)}


STREAMS = {
    "sums": (ss.regression_metrics(), data.regression),
    "scores": (ss.MetricSet([ss.RocAuc(max_bins=8), ss.Accuracy()]), data.binary),
    "wrapped": (ss.Grouped(ss.Windowed(ss.ConfidenceInterval(ss.Accuracy()), 2)), keyed),
}
VERBS = {
    "update": lambda ours, rows, other: ours.update(**rows),
    "update_and_compute": lambda ours, rows, other: quietly(ours.update_and_compute, **rows),
    "merge": lambda ours, rows, other: ours.merge(other),
    "compute": lambda ours, rows, other: value(ours),
    "to_bytes": lambda ours, rows, other: ours.to_bytes(),
    "reset": lambda ours, rows, other: ours.reset(),
}


def outcome(metric):
    loaded = ss.from_bytes(metric.to_bytes())
    return {"rows": loaded.n_samples, **quietly(loaded.compute_flat)}


def is_same(got, wanted):
    return got.keys() == wanted.keys() and np.allclose(
        list(got.values()), list(wanted.values()), 1e-12, equal_nan=True
    )


@pytest.mark.sweep
@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize(
    ("verb", "route"), [*((verb, "queued") for verb in VERBS), ("update", "blocks")]
)
def test_ctrl_c_at_any_line_leaves_the_state_before_or_after(stream, verb, route, monkeypatch):
    (template, draw), rng = STREAMS[stream], np.random.default_rng(0)
    early, rows = [draw(rng, 12) for _ in range(4)], draw(rng, 36)
    rows["sample_weight"] = rng.random(36)  # Of another form, so that the queue must be emptied.
    other = template.copy().update(**rows)
    routes.force(route, monkeypatch)

    def started():
        ours = template.copy()
        for batch in early:
            ours.update(**batch)
        return ours

    finished = started()
    VERBS[verb](finished, rows, other)
    before, after = outcome(started()), outcome(finished)
    for line in itertools.count(0, 11 if stream == "wrapped" or route == "blocks" else 3):
        ours = started()
        try:
            with at_line(line, interrupt) as ran:
                VERBS[verb](ours, rows, other)
        except KeyboardInterrupt:
            got = outcome(ours)
            assert is_same(got, before) or is_same(got, after), line
        if not ran:
            break
    assert line


def test_ctrl_c_between_the_pages_of_ranked_lists_counts_no_row_twice(monkeypatch):
    monkeypatch.setattr("skigen_stream.statistics.top_store._PAGE_LISTS", 2)
    rng = np.random.default_rng(0)
    early, late = (
        {"y_true": rng.integers(0, 2, 30), "y_pred": rng.random(30), "per": np.arange(30) % n}
        for n in (6, 9)
    )
    wanted = ss.Ndcg(4).update(**early).update(**late).compute()
    for line in itertools.count(0, 3):
        ours = ss.Ndcg(4).update(**early)
        with suppress(KeyboardInterrupt), at_line(line, interrupt) as ran:
            ours.compute()
        assert_same(ours.update(**late).compute(), wanted)
        if not ran:
            break
    assert line


@posix
def test_real_signals_never_tear_it(backend, paused_gc):
    rng, zeros, ones = np.random.default_rng(0), np.zeros(256), np.ones(256)
    earlier, n_landed = signal.getsignal(signal.SIGALRM), 0
    try:
        for _ in range(400):
            metric = ss.MeanAbsoluteError().update(zeros, zeros)
            for _ in range(20):
                metric.update(zeros, ones)
            try:
                signal.signal(signal.SIGALRM, lambda *_: interrupt())
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-6, 2e-4))
                metric.compute()
                signal.signal(signal.SIGALRM, lambda *_: None)  # The alarm may be on its way.
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                n_landed += 1
            assert (metric.n_samples, metric.compute()) == (5376, 20 / 21)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
    assert n_landed


def test_a_signal_handler_saves_the_state_before_the_call_and_cannot_change_it():
    rng = np.random.default_rng(0)
    first, second = data.regression(rng, 9), data.regression(rng, 5)
    wanted = value(ss.regression_metrics().update(**first).update(**second))
    for line in range(40, 150, 3):  # The first lines only convert the arguments.
        ours, saved = ss.regression_metrics().update(**first), []

        def handler(ours=ours, saved=saved):
            saved.append(ours.to_bytes())
            with pytest.raises(RuntimeError, match="middle of a call"):
                ours.reset()

        with at_line(line, handler):
            ours.update(**second)
        assert saved == [ss.regression_metrics().update(**first).to_bytes()]
        assert_same(value(ours), wanted)


def run(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", "import numpy as np, skigen_stream as ss\n" + code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@posix
def test_ctrl_c_while_numba_is_imported_does_not_break_the_process():
    pytest.importorskip("numba")
    code = """
import os, signal, sys
from skigen_stream.kernels.backend import backend
class Interrupter:
    def find_spec(self, name, *_):
        if name == "numba.core.decorators":
            sys.meta_path.remove(self)
            os.kill(os.getpid(), signal.SIGINT)
sys.meta_path.insert(0, Interrupter())
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
metric, backend.seconds_in_numpy = ss.MeanAbsoluteError(), 99
try:
    metric.update([0], [9])
except KeyboardInterrupt:
    print(metric.update([0], [1]).update([0], [3]).compute(), backend.name)
"""
    assert run(code, SKIGEN_STREAM_BACKEND="auto") == ["2.0 numba"]


@posix
def test_running_out_of_memory_leaves_it_whole_and_names_the_product():
    code = """
import resource
metric = ss.Grouped(ss.F1Score(average="macro")).update([0, 1], [0, 1], groups=[0, 1])
before, ids = metric.to_bytes(), np.arange(20000)
resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
try:
    metric.update(ids, ids, groups=ids)
except MemoryError as error:
    print(error)
print(metric.to_bytes() == before, metric.update([2], [2], groups=[5]).compute())
"""
    message, after = run(code, SKIGEN_STREAM_BACKEND="numpy", OPENBLAS_NUM_THREADS="1")
    assert "20,000 groups x 20,000 classes" in message
    assert after == "True {0: 1.0, 1: 1.0, 5: 1.0}"


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_during_another_threads_update_goes_on():
    inside, forked = threading.Event(), threading.Event()

    def loss(truth, pred):
        if pred[0] == 9:
            inside.set()
            forked.wait()
        return pred

    metrics = ss.MetricSet({"a": ss.MeanAbsoluteError(), "b": ss.MeanLoss(loss)}).update([0], [1])
    thread = threading.Thread(target=metrics.update, args=([0], [9]))
    thread.start()
    inside.wait()
    if not (child := os.fork()):
        signal.alarm(20)
        try:
            os._exit(metrics.update([0], [3]).compute() != {"a": 2, "b": 2})
        finally:
            os._exit(2)
    forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
    assert metrics.compute() == {"a": 5, "b": 5}
