import json
import os
import subprocess
import sys

import pytest

import skigen_stream as ss

torch, lightning = map(pytest.importorskip, ("torch", "lightning.pytorch"))
MetricsCallback = pytest.importorskip("skigen_stream.integrations.lightning").MetricsCallback
pytestmark = pytest.mark.filterwarnings("ignore")


class Model(lightning.LightningModule):
    """Its error on a row is the epoch's number plus 1, so that a total shows what was counted."""

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))

    def training_step(self, batch, index):
        return {
            "loss": self.weight.sum(),
            "y_true": batch,
            "y_pred": batch + self.current_epoch + 1,
        }

    def validation_step(self, batch, index, dataloader_idx=0):
        return batch, batch + (100 if self.trainer.sanity_checking else self.current_epoch + 1)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


class History(lightning.Callback):
    def __init__(self):
        self.epochs = []

    def on_train_epoch_end(self, trainer, module):
        self.epochs.append({key: float(own) for key, own in trainer.callback_metrics.items()})


def fit(folder, checkpoint, resume=None):
    metrics = ss.MetricSet(
        {"error": ss.MeanAbsoluteError(), "rows": ss.Accuracy(normalize=False, threshold=1e9)}
    )
    callbacks = [
        MetricsCallback(metrics, stages=["train", "val"]),
        history := History(),
        checkpoint,
    ]
    trainer = lightning.Trainer(
        max_epochs=2,
        callbacks=callbacks,
        default_root_dir=folder,
        accelerator="cpu",
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    loader = torch.utils.data.DataLoader(torch.zeros(10), batch_size=2)
    trainer.fit(Model(), loader, [loader, loader], ckpt_path=resume)
    return history.epochs


def epoch(error):
    return {
        f"{stage}/{k}": v
        for stage in ("train", "val", "val/1")
        for k, v in (("error", error), ("rows", 10))
    }


def test_it_logs_each_epoch_for_a_checkpoint_to_monitor(tmp_path):
    best = lightning.callbacks.ModelCheckpoint(tmp_path, monitor="val/error", mode="min")
    assert fit(tmp_path, best) == [epoch(1), epoch(2)]
    assert best.best_model_score == 1
    again = lightning.callbacks.ModelCheckpoint(tmp_path / "again")
    assert fit(tmp_path, again, best.best_model_path)[-1] == epoch(2)


QUIET = {
    "accelerator": "cpu",
    "logger": False,
    "enable_progress_bar": False,
    "enable_model_summary": False,
}


def rows(n_rows=10, **settings):
    """Distinct, so that their mean tells which were counted."""
    return torch.utils.data.DataLoader(2.0 ** torch.arange(n_rows), 2, **settings)


def module_of(package):
    class Recorder(package.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight, self.trained_on = torch.nn.Parameter(torch.zeros(1)), []

        def training_step(self, batch, index):
            if index == 1:
                return None
            self.trained_on += batch.tolist()
            return {"loss": self.weight.sum(), "y_true": batch}

        def validation_step(self, batch, index, dataloader_idx=0):
            return {"y_true": batch["a"] if isinstance(batch, dict) else batch}

        def on_save_checkpoint(self, checkpoint):
            checkpoint["trained_on"] = list(self.trained_on)

        def on_load_checkpoint(self, checkpoint):
            self.trained_on = checkpoint["trained_on"]

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    return Recorder()


def validate(callbacks, loader):
    trainer = lightning.Trainer(callbacks=callbacks, enable_checkpointing=False, **QUIET)
    return trainer.validate(module_of(lightning), loader, verbose=False)[0]


@pytest.mark.parametrize("step", [1, 2, 3])
def test_a_resumed_epoch_counts_the_rows_that_the_model_was_trained_on(tmp_path, step):
    every = lightning.callbacks.ModelCheckpoint(
        tmp_path, "{step}", every_n_train_steps=1, save_top_k=-1
    )
    for callbacks, resume in ([every], None), ([], tmp_path / f"step={step}.ckpt"):
        callbacks.append(MetricsCallback(ss.Mean(), stages="train"))
        trainer = lightning.Trainer(
            max_epochs=1, callbacks=callbacks, default_root_dir=tmp_path, **QUIET
        )
        trainer.fit(module := module_of(lightning), rows(), ckpt_path=resume)
        assert trainer.callback_metrics["train/mean"] == sum(module.trained_on) / 8


def test_the_older_package_name_and_a_step_that_returns_none(tmp_path):
    package = pytest.importorskip("pytorch_lightning")
    callbacks = [
        MetricsCallback(ss.Mean(), stages=["train", "val"]),
        MetricsCallback(
            ss.Mean(),
            stages="train",
            prefix="own",
            extract=lambda out, _: {"y_true": out["y_true"]},
        ),
    ]
    trainer = package.Trainer(max_epochs=1, callbacks=callbacks, default_root_dir=tmp_path, **QUIET)
    trainer.fit(module_of(package), rows(6), rows(4))
    assert trainer.callback_metrics == {
        "train/mean": 51 / 4,
        "own/train/mean": 51 / 4,
        "val/mean": 15 / 4,
    }


def test_two_callbacks_that_log_one_name_are_warned_of():
    with pytest.warns(UserWarning, match="val/mean.*prefix="):
        validate([MetricsCallback(ss.Mean()), MetricsCallback(ss.Mean())], rows(4))


def test_loaders_that_run_as_one_are_logged_as_one():
    combined = lightning.utilities.CombinedLoader({"a": rows(4), "b": rows(4)}, "max_size_cycle")
    assert validate([MetricsCallback(ss.Mean())], combined) == {"val/mean": 15 / 4}


TWO_RANKS = """
import json, lightning, torch, skigen_stream as ss
from torch.utils.data import DataLoader
from skigen_stream.integrations.lightning import MetricsCallback
from skigen_stream.integrations.torch import unpadded_sampler

class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
    def training_step(self, batch):
        return {"loss": self.weight.sum(), "y_true": batch, "y_pred": batch}
    def validation_step(self, batch):
        return batch, batch
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

rows = torch.arange(11)
counted = MetricsCallback(ss.Accuracy(normalize=False), stages=["train", "val"])
held_out = DataLoader(rows, 5, sampler=unpadded_sampler(rows))
trainer = lightning.Trainer(
    accelerator="cpu", devices=2, strategy="ddp", max_epochs=1, callbacks=[counted], logger=False,
    enable_progress_bar=False,
)
trainer.fit(Model(), DataLoader(torch.arange(12), 2), held_out)
if trainer.is_global_zero:
    logged = {key: own.item() for key, own in trainer.callback_metrics.items()}
    open("logged", "w").write(json.dumps(logged))
"""


def test_two_ranks_count_each_row_once_in_training_and_in_validation(tmp_path):
    (tmp_path / "fit.py").write_text(TWO_RANKS)
    loopback = {
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "MASTER_ADDR": "127.0.0.1",
    }
    subprocess.run(
        [sys.executable, "fit.py"], cwd=tmp_path, env=os.environ | loopback, check=True, timeout=300
    )
    assert json.loads((tmp_path / "logged").read_text()) == {
        "train/accuracy": 12,
        "val/accuracy": 11,
    }
