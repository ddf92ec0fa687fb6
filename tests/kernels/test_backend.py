import os
import subprocess
import sys

import pytest

HEAVY = "numba torch pandas polars pyarrow matplotlib duckdb scipy sklearn typer rich"


def run(code, **environment):
    inherited = {k: v for k, v in os.environ.items() if k != "SKIGEN_STREAM_BACKEND"}
    code = "import sys, numpy as np, skigen_stream as ss\n" + code
    return subprocess.run(
        [sys.executable, "-c", code], env=inherited | environment, capture_output=True, text=True
    )


def test_a_short_script_imports_nothing_heavy():
    done = run(
        "ss.binary_metrics(threshold=0.5).update([0, 1] * 999, [0.2, 0.9] * 999).compute()\n"
        f"print([name for name in {HEAVY!r}.split() if name in sys.modules])"
    )
    assert done.stdout == "[]\n"


@pytest.mark.parametrize("has_numba", [True, False])
def test_a_long_job_switches_to_numba_if_it_is_there(has_numba):
    pytest.importorskip("numba")
    done = run(
        ("" if has_numba else "sys.modules['numba'] = None\n")
        + "from skigen_stream.kernels import backend\n"
        "backend.PATIENCE_SECONDS, metric = 0.001, ss.MeanSquaredError()\n"
        "for _ in range(200): metric.update(np.zeros(50_000), np.ones(50_000))\n"
        "print(backend.backend.name, metric.compute())"
    )
    assert done.stdout == ("numba 1.0\n" if has_numba else "numpy 1.0\n")


def test_it_works_where_numba_is_told_not_to_compile():
    pytest.importorskip("numba")
    done = run(
        "logits = np.zeros((64, 2048), np.float32)\n"
        "print(ss.Perplexity(from_logits=True).update(np.arange(64), logits).compute())\n"
        "assert ss.kernels.backend.backend.name == 'numpy'",
        SKIGEN_STREAM_BACKEND="numba",
        NUMBA_DISABLE_JIT="1",
    )
    assert (done.stderr, float(done.stdout)) == ("", pytest.approx(2048))


def test_a_backend_that_cannot_be_had_is_named():
    assert "Set it to numpy or numba" in run("ss.Accuracy()", SKIGEN_STREAM_BACKEND="gpu").stderr
    without = run("sys.modules['numba'] = None; ss.Accuracy()", SKIGEN_STREAM_BACKEND="numba")
    assert "skigen-stream[fast]" in without.stderr
