"""PyTorch tensors. On a GPU the device reduces, and only rows or a summary come to the host."""

import sys

from ..inputs.batch import SCORED, Batch
from ..state.state import State

# Kinds of device that reduce. Others lack float64, or are the host. Tests add "cpu".
REDUCING = {"cuda"}


def update(state: State, batch: Batch) -> None:
    if is_on_device(batch):
        from .shipment import Shipment

        Shipment(state, batch, outlives_call=False).deliver(state)
    else:
        state.update(batch)


def is_on_device(batch: Batch) -> bool:
    """Also swaps the host's tensors for NumPy views of them, which are quicker to read."""
    torch, found = sys.modules.get("torch"), False
    for argument in SCORED if torch is not None else ():
        tensor = getattr(batch, argument)
        if isinstance(tensor, torch.Tensor):  # type: ignore[union-attr]
            kind = "cpu" if tensor.is_cpu else tensor.device.type
            found |= kind in REDUCING
            if kind == "cpu" and kind not in REDUCING and tensor.element_size() >= 4:
                setattr(batch, argument, tensor.numpy(force=tensor.requires_grad))
    return found
