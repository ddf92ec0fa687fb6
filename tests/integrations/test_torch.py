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
from skigen_stream.integrations.torch import Deferred, padded_batches, sync, unpadded_sampler

rank, folder = int(sys.argv[1]), sys.argv[2]
hits = torch.tensor([0, 0, 0, 1, 1])
sampler, batches = unpadded_sampler(hits), padded_batches(hits, 1)
dist.init_process_group("gloo", f"file://{folder}/meet", rank=rank, world_size=3)
metric, shards = pickle.load(open(f"{folder}/job", "rb"))
if rank < 2:
    metric.update(**shards[rank])
sync(metric).save(f"{folder}/{rank}.state")

accuracy, padded = ss.Accuracy(), ss.Mean()
for indices, mask in batches:
    dist.barrier()
    padded.update(hits[indices], mask=mask)
assert (len(batches), sync(padded).n_samples, sync(padded).compute()) == (2, 5, 0.4)
for batch in torch.utils.data.DataLoader(hits, sampler=sampler):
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


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("wrap", [lambda metric: metric, integration.Deferred])
def test_inside_a_compiled_step(wrap):
    torch.compiler.reset()
    eager = ss.multiclass_metrics(from_logits=True)
    ours, losses = wrap(eager.copy()), wrap(ss.Mean())

    @torch.compile(backend="aot_eager")
    def step(truth, features):
        logits = features * 2
        ours.update(truth, logits)
        return logits + losses.update_and_compute(logits.sum()) + losses.compute()

    for size in (8, 8, 8, 8, 5, 9):
        truth, features = torch.arange(size) % 3, torch.randn(size, 3, requires_grad=True)
        step(truth, features).sum().backward()
        eager.update(truth, features * 2)
    assert ours.compute() == pytest.approx(eager.compute())
    assert losses.n_samples == 6


class OnAnotherDevice(torch.Tensor):
    """As on MPS: it is neither the host nor CUDA, and all that it can do here is leave."""

    device, is_cpu = torch.device("mps"), False

    def numpy(self, *, force=False):
        assert force
        return self.as_subclass(torch.Tensor).numpy()

    def double(self):
        raise TypeError("It has no float64.")


def test_a_device_that_is_not_cuda():
    metric = integration.Deferred(ss.Perplexity(from_logits=True))
    for _ in range(3):
        given = torch.zeros(2, dtype=torch.long), torch.zeros(2, 4)
        metric.update(*(own.as_subclass(OnAnotherDevice) for own in given))
    assert metric.compute() == pytest.approx(4)
