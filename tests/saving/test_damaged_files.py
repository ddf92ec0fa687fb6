"""Saved state is untrusted: whatever is wrong with it, the answer is `StateError`."""

import io
import json
import pickle
import signal
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest

import skigen_stream as ss


def sample():
    metric = ss.Grouped(ss.MetricSet([ss.F1Score(threshold=0.5), ss.RocAuc()]))
    return metric.update([0, 1, 0, 1], [0.1, 0.9, 0.6, 0.7], groups=["a", "a", "b", "b"])


def rewritten(change, save=np.savez):
    arrays = dict(np.load(io.BytesIO(sample().to_bytes())))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    save(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def test_the_format_is_a_plain_npz():
    assert ss.from_bytes(rewritten(lambda *_: None)).compute() == sample().compute()


def test_every_truncation_and_flipped_byte_is_refused_or_harmless():
    whole = sample().to_bytes()
    for place in range(0, len(whole), 7):
        with pytest.raises(ss.StateError):
            ss.from_bytes(whole[:place])
        try:
            opened = ss.from_bytes(
                whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
            )
        except ss.StateError:
            continue
        assert opened.to_bytes() == whole


@pytest.mark.parametrize("foreign", [b"", b"y,p\n1,1\n", pickle.dumps({"a": 1}), None, "text"])
def test_foreign_data(foreign):
    with pytest.raises(ss.StateError):
        ss.from_bytes(foreign)
    with pytest.raises(ss.StateError):
        ss.Accuracy().load_state_dict(foreign)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(format_version=99), "newer release"),
        (lambda header, _: header.update({"class": "os.system"}), "unknown class"),
        (lambda header, _: header["settings"].update(max_groups=-1), "max_groups"),
        (lambda header, _: header["settings"].update(max_groups=1), "more than max_groups"),
        (lambda header, _: header["channels"][1]["schema"].update(width=10**9), "not a whole"),
        (lambda header, _: header["channels"][1]["schema"].update(positive=None), "not a whole"),
        (lambda _, arrays: arrays.pop("0.rows"), "0.rows"),
        (lambda _, arrays: arrays.update(more=np.zeros(1)), "belong to nothing"),
        (lambda _, arrays: arrays.update({"0.rows": np.array([print])}), "wrong type"),
        (lambda _, arrays: arrays["0.0.counts"].fill(-1), "negative"),
        (lambda _, arrays: arrays["0.keys"].fill(7), "malformed"),
        (lambda _, arrays: arrays["1.0.sizes"].fill(10**12), "impossible sizes"),
        (lambda _, arrays: arrays["1.0.bins"].fill(1), "impossible bins"),
    ],
)
def test_forged_contents(change, message):
    with pytest.raises(ss.StateError, match=message):
        ss.from_bytes(rewritten(change))


def test_groups_that_left_the_window_do_not_count_against_the_limit():
    metric = ss.Grouped(ss.Windowed(ss.MeanAbsoluteError(), 2), max_groups=2)
    for step in range(12):
        metric.update([step], [0], groups=[step], step=step)
        assert ss.from_bytes(metric.to_bytes()).compute() == metric.compute()


def test_oversized_files_are_refused_in_little_memory(tmp_path):
    bomb = rewritten(
        lambda _, arrays: arrays.update({"0.rows": np.zeros(10**7, int)}), np.savez_compressed
    )
    claim = io.BytesIO()
    with zipfile.ZipFile(claim, "w") as archive, archive.open("header.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "|u1", "fortran_order": False, "shape": (10**12,)}
        )
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate(10**10)
    tracemalloc.start()
    for read, source in (
        (ss.from_bytes, bomb),
        (ss.from_bytes, claim.getvalue()),
        (ss.load, tmp_path / "sparse"),
    ):
        with pytest.raises(ss.StateError):
            read(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6


def test_other_settings_are_refused():
    with pytest.raises(ss.StateError, match="average"):
        ss.F1Score().load_state_dict(ss.F1Score(average="macro").state_dict())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_save_that_is_killed_leaves_the_old_file_whole(tmp_path):
    sample().save(path := tmp_path / "state")
    killed_in_mid_write = (
        "import resource, signal, sys, numpy as np, skigen_stream as ss\n"
        "metric = ss.RocAuc().update(np.arange(9999) % 2, np.arange(9999))\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))\n"
        "metric.save(sys.argv[1])"
    )
    done = subprocess.run([sys.executable, "-B", "-c", killed_in_mid_write, path])
    assert done.returncode == -signal.SIGXFSZ
    assert ss.load(path).compute() == sample().compute()


def test_torch_loads_a_state_dict_with_its_defaults(tmp_path):
    torch = pytest.importorskip("torch")
    torch.save(sample().state_dict(), tmp_path / "checkpoint")
    assert (
        sample().reset().load_state_dict(torch.load(tmp_path / "checkpoint")).compute()
        == sample().compute()
    )
