import gc
import importlib.util
import os
import sys
import zlib

import pytest
from hypothesis import HealthCheck, Phase, settings

from skigen_stream.kernels.backend import backend as chosen_backend

# The engines read these as they are imported or started. They keep them on this machine.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
os.environ.setdefault("KERAS_BACKEND", "torch")
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, HF_HUB_OFFLINE="1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "4")),
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("seeded")


@pytest.fixture(params=["numpy", "numba"])
def backend(request):
    """Runs a test on each set of kernels."""
    if request.param == "numba" and importlib.util.find_spec("numba") is None:
        pytest.skip("Numba is not installed")
    chosen_backend.select(request.param)
    yield request.param
    chosen_backend.select("numpy")


@pytest.fixture
def paused_gc():
    """Python discards an exception in a collector's callback, even one that a signal raised."""
    gc.disable()
    yield
    gc.enable()


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail a test that is skipped for want of a package"
    )
    parser.addoption("--quick", action="store_true", help="run a fixed fifth of each sweep")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        left = {
            item
            for item in items
            if item.get_closest_marker("sweep") and zlib.crc32(item.name.encode()) % 5
        }
        config.hook.pytest_deselected(items=list(left))
        items[:] = [item for item in items if item not in left]


def _forbid_skip(report, config):
    if (
        report.skipped
        and config.getoption("--no-skips")
        and "shared data" not in str(report.longrepr)
    ):
        report.outcome = "failed"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _forbid_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _forbid_skip((yield), collector.config)
