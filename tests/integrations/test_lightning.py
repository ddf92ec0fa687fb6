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


@pytest.mark.parametrize("step", [2, 5, 7])
def test_resuming_in_mid_epoch_counts_each_row_once(tmp_path, step):
    fit(
        tmp_path,
        lightning.callbacks.ModelCheckpoint(
            tmp_path, "{step}", every_n_train_steps=1, save_top_k=-1
        ),
    )
    epochs = fit(
        tmp_path,
        lightning.callbacks.ModelCheckpoint(tmp_path / "again"),
        tmp_path / f"step={step}.ckpt",
    )
    assert epochs == [epoch(1), epoch(2)][-len(epochs) :]
