"""Detection mAP through `sync`, the Lightning callback and the torchmetrics adapter."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from support.scenes import by_pycocotools, scenes

import skigen_stream as ss

torch = pytest.importorskip("torch")

KEY = "detection_average_precision/map"
SIDES = scenes(np.random.default_rng(0), 24).values()
TARGETS, DETECTIONS = (
    [{key: torch.tensor(values) for key, values in image.items()} for image in side]
    for side in SIDES
)
BATCHES = [(TARGETS[at : at + 8], DETECTIONS[at : at + 8]) for at in (0, 8, 16)]

RANK = """
import pickle, sys, torch.distributed as dist, skigen_stream as ss
from skigen_stream.integrations.torch import Deferred, sync

rank, folder = int(sys.argv[1]), sys.argv[2]
dist.init_process_group("gloo", f"file://{folder}/meet", rank=rank, world_size=2)
metric = Deferred(ss.DetectionAveragePrecision()) if rank else ss.DetectionAveragePrecision()
for batch in pickle.load(open(f"{folder}/batches", "rb"))[rank::2]:
    metric.update(*batch)
print(sync(metric).compute()["map"])
dist.destroy_process_group()
"""


@pytest.fixture
def wanted():
    return pytest.approx(by_pycocotools(*SIDES)["map"], abs=1e-12)


def test_ranks_with_unequal_shares_sync(wanted, tmp_path):
    (tmp_path / "batches").write_bytes(pickle.dumps(BATCHES))
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    commands = ([sys.executable, "-c", RANK, rank, tmp_path] for rank in "01")
    ranks = [subprocess.Popen(own, env=environment, stdout=subprocess.PIPE) for own in commands]
    assert [float(rank.communicate(timeout=300)[0]) for rank in ranks] == [wanted] * 2


def test_the_adapter_takes_detections_first(wanted):
    adapter = pytest.importorskip("skigen_stream.integrations.torchmetrics")
    metric = adapter.as_metric(ss.DetectionAveragePrecision())
    for targets, detections in BATCHES:
        assert 0 <= metric(detections, targets)[KEY] <= 1
    assert metric.compute()[KEY].item() == wanted


@pytest.mark.filterwarnings("ignore")
def test_the_callback_logs_it(wanted):
    integration = pytest.importorskip("skigen_stream.integrations.lightning")
    lightning = pytest.importorskip("lightning")

    class Detector(lightning.LightningModule):
        def validation_step(self, number):
            targets, detections = BATCHES[number]
            return {"y_true": targets, "y_pred": detections}

    callback = integration.MetricsCallback(ss.DetectionAveragePrecision())
    trainer = lightning.Trainer(accelerator="cpu", callbacks=[callback], logger=False)
    loader = torch.utils.data.DataLoader(range(3), batch_size=None)
    (logged,) = trainer.validate(Detector(), loader, verbose=False)
    assert logged[f"val/{KEY}"] == pytest.approx(wanted.expected, abs=1e-6)
