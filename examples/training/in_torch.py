"""An evaluation loop, alone or as: torchrun --nproc-per-node 2 examples/training/in_torch.py"""

import os

import torch
from torch.utils.data import DataLoader, TensorDataset

import skigen_stream as ss
from skigen_stream.integrations.torch import Deferred, sync, unpadded_sampler

if __name__ == "__main__":
    device = torch.device("cpu")
    if torch.cuda.is_available():
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
    if is_distributed := "RANK" in os.environ:
        torch.distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")

    torch.manual_seed(0)
    inputs, model = torch.randn(1001, 8), torch.nn.Linear(8, 5)
    dataset = TensorDataset(inputs, (model(inputs) + torch.randn(1001, 5) / 4).argmax(dim=1))

    metrics = Deferred(ss.MetricSet([ss.Accuracy(), ss.LogLoss(from_logits=True)]))
    for features, labels in DataLoader(dataset, 64, sampler=unpadded_sampler(dataset)):
        metrics.update(labels, model.to(device)(features.to(device)))
    total = sync(metrics)
    print(total.n_samples, total.compute())
    if is_distributed:
        torch.distributed.destroy_process_group()
