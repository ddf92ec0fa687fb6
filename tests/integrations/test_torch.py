import json
import os
import pickle
import subprocess
import sys

import pytest
from support import clusters

import skigen_stream as ss

torch = pytest.importorskip("torch")
integration = pytest.importorskip("skigen_stream.integrations.torch")

RANK = """
import json, pickle, sys, torch, torch.distributed as dist, skigen_stream as ss
from skigen_stream.integrations.torch import Deferred, sync, unpadded_sampler

rank, folder = int(sys.argv[1]), sys.argv[2]
dist.init_process_group("gloo", f"file://{folder}/meet", rank=rank, world_size=3)
metric, shards = pickle.load(open(f"{folder}/job", "rb"))
if rank < 2:
    metric.update(**shards[rank])
sync(metric).save(f"{folder}/{rank}.state")

accuracy, hits = ss.Accuracy(), torch.tensor([0, 0, 0, 1, 1])
for batch in torch.utils.data.DataLoader(hits, sampler=unpadded_sampler(hits)):
    accuracy.update(torch.ones(1), batch)
try:
    sync(Deferred(ss.Mean()).update(torch.tensor(1.0) / (rank - 1)))
except ss.InputError as error:
    print(json.dumps([metric.n_samples, sync(accuracy).compute(), str(error)]))
dist.destroy_process_group()
"""


def test_three_processes_one_of_them_without_rows(tmp_path):
    table = clusters.frame()
    shards = [
        {k: part[name].tolist() for k, name in clusters.COLUMNS.items()}
        for part in (table[:900], table[900:])
    ]
    (tmp_path / "job").write_bytes(pickle.dumps((clusters.metric(), shards)))
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    ranks = [
        subprocess.Popen(
            [sys.executable, "-c", RANK, str(rank), tmp_path],
            stdout=subprocess.PIPE,
            env=environment,
        )
        for rank in range(3)
    ]
    printed = [
        json.loads(process.communicate(timeout=300)[0].splitlines()[-1]) for process in ranks
    ]
    for rank, (own_rows, accuracy, refusal) in enumerate(printed):
        clusters.assert_equals_one_process(ss.load(tmp_path / f"{rank}.state"), table)
        assert (own_rows, accuracy) == ([900, 3100, 0][rank], 0.4)
        assert refusal.startswith("On rank 1: Batch 0")


def test_without_a_process_group():
    metric = ss.Mean().update([1])
    assert integration.sync(metric).update([3]).compute() == 2
    assert metric.compute() == 1
    assert list(integration.unpadded_sampler("abc")) == [0, 1, 2]


def test_a_deferred_bad_batch_raises_once_at_the_next_read():
    metric = integration.Deferred(ss.MetricSet([ss.MeanAbsoluteError()]))
    for pred in (1.0, torch.nan, 3.0, torch.inf):
        metric.update(torch.zeros(2), torch.tensor([pred, pred]))
    with pytest.raises(ss.InputError, match="Batch 1 .*y_pred has missing.*1 later"):
        metric.compute()
    assert metric.compute() == {"mean_absolute_error": 2}
    assert pickle.loads(pickle.dumps(metric)).merge(metric.copy()).n_samples == 8
    assert metric["mean_absolute_error"].compute() == 2
    assert metric.reset().n_samples == 0
