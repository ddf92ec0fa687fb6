"""Keeps the checkpoint with the best validation AUC, and logs from inside the module too."""

import tempfile

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader, TensorDataset

import skigen_stream as ss
from skigen_stream.integrations.lightning import MetricsCallback
from skigen_stream.integrations.torchmetrics import as_metric


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(4, 1)
        self.accuracy = as_metric(ss.Accuracy(threshold=0.5, from_logits=True))

    def training_step(self, batch):
        features, labels = batch
        logits = self.linear(features)
        self.accuracy(logits, labels)  # In torchmetrics' order: the predictions come first.
        self.log("train/accuracy", self.accuracy, on_step=True, on_epoch=True)
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, labels)

    def validation_step(self, batch):
        features, labels = batch
        return {"y_true": labels, "y_pred": self.linear(features)}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.5)


def loader():
    features = torch.randn(512, 4)
    return DataLoader(TensorDataset(features, (features[:, :1] > torch.randn(512, 1)).float()), 64)


if __name__ == "__main__":
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        metrics = MetricsCallback(ss.binary_metrics(threshold=0.5, from_logits=True))
        best = ModelCheckpoint(folder, monitor="val/roc_auc", mode="max")
        trainer = lightning.Trainer(
            max_epochs=3, callbacks=[metrics, best], logger=False, devices=1
        )
        trainer.fit(Classifier(), loader(), loader())
        print(f"best val/roc_auc {best.best_model_score:.3f}")
