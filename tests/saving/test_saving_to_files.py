"""`save` treats the file that it replaces as its owner would."""

import io
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import skigen_stream as ss

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and pipes")
METRIC = ss.Mean().update([1, 2])


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "state").touch(0o600)
    METRIC.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_the_longest_name_will_do(tmp_path):
    METRIC.save(path := tmp_path / ("n" * 255))
    assert ss.load(path).compute() == 1.5


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        saving = pool.submit(METRIC.save, path)
        assert ss.load(path).compute() == 1.5
        saving.result()
    assert path.is_fifo()


def test_it_never_seeks():
    class Volume(io.BytesIO):
        def seek(self, *_):
            pytest.fail("Some volumes accept a seek, and then refuse the write.")

    METRIC._write(volume := Volume())
    assert ss.from_bytes(volume.getvalue()).compute() == 1.5
