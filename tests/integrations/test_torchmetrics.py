import io
import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics as reference

import skigen_stream as ss

torch, torchmetrics = map(pytest.importorskip, ("torch", "torchmetrics"))
as_metric = pytest.importorskip("skigen_stream.integrations.torchmetrics").as_metric

RNG = np.random.default_rng(0)
SCORES = torch.from_numpy(RNG.random(40))
LABELS = (torch.from_numpy(RNG.random(40)) < SCORES).long()
BATCHES = list(zip(SCORES.split(16), LABELS.split(16), strict=True))
AUC = reference.roc_auc_score(LABELS, SCORES)
BATCH_AUCS = [reference.roc_auc_score(labels, scores) for scores, labels in BATCHES]


def floats(values):
    return {key: value.item() for key, value in values.items()}


def test_forward_gives_the_batch_and_compute_all_rows():
    auc = as_metric(ss.RocAuc())
    assert [auc(*batch).item() for batch in BATCHES] == pytest.approx(BATCH_AUCS)
    assert auc.compute().item() == pytest.approx(AUC)
    assert (auc.update_count, auc.higher_is_better) == (3, True)
    auc.reset()
    auc.update(preds=BATCHES[1][0], target=BATCHES[1][1])
    assert auc.compute().item() == pytest.approx(BATCH_AUCS[1])


@pytest.mark.parametrize(
    "copy", [torchmetrics.Metric.clone, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_has_rows_of_its_own(copy):
    mean = as_metric(ss.Mean())
    mean.update(torch.tensor(1.0, requires_grad=True))
    other = copy(mean)
    other.update([5.0])
    assert (mean.compute(), other.compute()) == (1, 3)
    mean.merge_state(other)
    assert mean.compute() == 7 / 3


def test_members_that_agree_on_the_first_batch_share_no_state():
    members = {f"at{t}": as_metric(ss.Recall(threshold=t / 100)) for t in (50, 75)}
    collection = torchmetrics.MetricCollection(
        members | {"theirs": torchmetrics.classification.BinaryRecall()}
    ).clone(prefix="val/")
    collection.update(torch.tensor([0.0625, 0.9375]), torch.tensor([0, 1]))
    collection.update(torch.tensor([0.625, 0.625]), torch.tensor([1, 1]))
    assert floats(collection.compute()) == {"val/at50": 1, "val/at75": 1 / 3, "val/theirs": 1}


@pytest.mark.parametrize("verb", ["update", "forward"])
def test_each_member_of_a_collection_gets_the_keywords_that_it_reads(verb):
    collection = torchmetrics.MetricCollection(
        {
            "all": as_metric(ss.MeanAbsoluteError()),
            "by": as_metric(ss.Grouped(ss.MeanAbsoluteError())),
        }
    )
    batch = {"sample_weight": [3, 1, 4], "groups": ["a", "a", "b"]}
    getattr(collection, verb)([1, 5, 7], [0, 0, 0], indexes="for another member", **batch)
    grouped = ss.Grouped(ss.MeanAbsoluteError()).update([0, 0, 0], [1, 5, 7], **batch)
    assert floats(collection.compute()) == {"all": 4.5, **grouped.compute_flat()}
    assert {2, 7} <= set(grouped.compute_flat().values())


@pytest.mark.parametrize("verb", ["update", "forward"])
def test_a_refused_batch_changes_nothing(verb):
    error = as_metric(ss.MeanAbsoluteError())
    error([1], [0])
    with pytest.raises(ss.InputError, match="weight=.*sample_weight"):
        getattr(error, verb)([9], [0], weight=[1])
    for batch in ([9, 9], [0]), ([9],), (None, [0]):
        with pytest.raises(ss.InputError):
            getattr(error, verb)(*batch)
    assert error.compute() == 1


def test_a_weight_in_the_place_of_the_target_is_refused():
    with pytest.raises(ss.InputError):
        as_metric(ss.Mean()).update([1.0, 5.0], [3.0, 1.0])


def test_sets_arrays_and_curves():
    both = as_metric(ss.MetricSet({"auc": ss.RocAuc(), "f1": ss.F1Score(threshold=0.5)}))
    f1 = reference.f1_score(LABELS, SCORES >= 0.5)
    assert floats(both(SCORES, LABELS)) == pytest.approx({"auc": AUC, "f1": f1})
    assert floats(both.compute()) == pytest.approx({"auc": AUC, "f1": f1})
    recall = as_metric(ss.Recall(average=None))
    assert recall(["cat", "dog", "dog"], ["cat", "cat", "dog"]).tolist() == [0.5, 1]
    matrix = as_metric(ss.ConfusionMatrix())([0, 1, 1], [0, 0, 1])
    assert matrix.tolist() == [[1, 1], [0, 1]]
    curve = as_metric(ss.RocCurve())(SCORES, LABELS)
    assert torch.trapezoid(curve[1], curve[0]).item() == pytest.approx(AUC)


def test_inputs_need_not_be_tensors():
    heads = as_metric(ss.MultiTask({"pet": ss.Accuracy(), "age": ss.MeanAbsoluteError()}))
    values = heads({"pet": ["a", "b"], "age": [1, 5]}, {"pet": ["a", "a"], "age": [0, 0]})
    assert sorted(floats(values).values()) == [0.5, 3]


def test_forward_moves_a_window_as_update_does():
    called, updated = (as_metric(ss.Windowed(ss.Mean(), 2)) for _ in range(2))
    for value in 1.0, 2.0, 4.0:
        assert value in floats(called([value])).values()
        updated.update([value])
    assert floats(called.compute()) == floats(updated.compute())
    assert 3 in floats(called.compute()).values()


def test_a_deferred_metric():
    from skigen_stream.integrations.torch import Deferred

    auc = as_metric(Deferred(ss.RocAuc()))
    auc.update(*BATCHES[0])
    assert [auc(*batch).item() for batch in BATCHES[1:]] == pytest.approx(BATCH_AUCS[1:])
    assert auc.clone().compute().item() == pytest.approx(AUC)


def test_rows_are_in_a_checkpoint_only_if_persistent():
    saved, loaded = (torch.nn.ModuleDict({"mean": as_metric(ss.Mean())}) for _ in range(2))
    saved["mean"].update([9.0])
    assert not saved.state_dict()
    saved["mean"].persistent(True)
    torch.save(saved.half().state_dict(), file := io.BytesIO())
    state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    loaded["mean"].update([100.0])
    loaded.load_state_dict(state)
    loaded["mean"].update([1.0])
    assert loaded["mean"].compute() == 5
    with pytest.raises(ss.StateError, match="same settings"):
        torch.nn.ModuleDict({"mean": as_metric(ss.RocAuc())}).load_state_dict(state)


@pytest.mark.filterwarnings("ignore")
def test_self_log_on_step_and_on_epoch(tmp_path):
    lightning = pytest.importorskip("lightning.pytorch")
    steps = []

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.zeros(1))
            self.auc = as_metric(ss.RocAuc())
            rows = as_metric(ss.Accuracy(threshold=-1, normalize=False))
            self.collection = torchmetrics.MetricCollection({"positives": rows})

        def training_step(self, batch):
            self.auc(*batch)
            self.log("auc", self.auc, on_step=True, on_epoch=True)
            return self.weight.sum()

        def on_train_batch_end(self, *_):
            steps.append(self.trainer.callback_metrics["auc_step"].item())

        def validation_step(self, batch):
            self.collection.update(*batch)
            self.log_dict(self.collection)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    best = lightning.callbacks.ModelCheckpoint(tmp_path, monitor="positives", mode="max")
    trainer = lightning.Trainer(
        max_epochs=2, callbacks=[best], accelerator="cpu", logger=False, enable_progress_bar=False
    )
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(SCORES, LABELS), 16)
    trainer.fit(Model(), loader, loader)
    assert steps == pytest.approx(BATCH_AUCS * 2)
    assert trainer.callback_metrics["auc_epoch"].item() == pytest.approx(AUC)
    assert best.best_model_score == trainer.callback_metrics["positives"] == LABELS.sum()
    assert Model.load_from_checkpoint(best.best_model_path).auc.accumulator.n_samples == 0


TWO_RANKS = """
import json, warnings, lightning, torch, skigen_stream as ss
from torch.utils.data import DataLoader
from skigen_stream.integrations.torch import unpadded_sampler
from skigen_stream.integrations.torchmetrics import as_metric

class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.train_mean, self.val_mean = as_metric(ss.Mean()), as_metric(ss.Mean())
    def training_step(self, batch):
        self.train_mean(batch)
        self.log("train", self.train_mean, on_step=True, on_epoch=True)
        return self.weight.sum()
    def validation_step(self, batch):
        self.val_mean.update(batch)
        self.log("val", self.val_mean)
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

rows = 2.0 ** torch.arange(11)
trainer = lightning.Trainer(
    accelerator="cpu", devices=2, strategy="ddp", max_epochs=1, logger=False,
    enable_progress_bar=False,
)
held_out = DataLoader(rows, 5, sampler=unpadded_sampler(rows))
trainer.fit(Model(), DataLoader(rows[:8], 2), held_out)
seen = {key: trainer.callback_metrics[key].item() for key in ("train_epoch", "val")}
rank = trainer.global_rank

mean = as_metric(ss.Mean())
mean.persistent(True)
seen["one rank has rows"] = []
for value in 1.0, 3.0:
    if rank == 0:
        mean.update([value])
    seen["one rank has rows"].append(mean.compute().item())

def resumed(state):
    fresh = as_metric(ss.Mean())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fresh.load_state_dict(state)
    fresh.update([0.0])
    return [fresh.compute().item(), any("sync_context" in str(w.message) for w in caught)]

if rank == 1:
    mean.update([11.0])
with mean.sync_context():
    total = mean.state_dict()
seen["synced"] = resumed(total)
seen["each its own"] = resumed(mean.state_dict())
first = [mean.state_dict()]
torch.distributed.broadcast_object_list(first)
seen["the first's"] = resumed(first[0])
open(f"seen{rank}", "w").write(json.dumps(seen))
"""


def test_two_ranks_count_each_row_once(tmp_path):
    pytest.importorskip("lightning")
    (tmp_path / "fit.py").write_text(TWO_RANKS)
    loopback = {
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "MASTER_ADDR": "127.0.0.1",
    }
    subprocess.run(
        [sys.executable, "fit.py"], cwd=tmp_path, env=os.environ | loopback, check=True, timeout=300
    )
    for rank in 0, 1:
        assert json.loads((tmp_path / f"seen{rank}").read_text()) == {
            "train_epoch": 255 / 8,
            "val": pytest.approx(2047 / 11),
            "one rank has rows": [1, 2],
            "synced": [3, False],
            "each its own": [3, False],
            "the first's": [1, rank == 1],
        }
