"""PyTorch tensors. On a GPU the device reduces, and only rows or a summary come to the host."""

from ..inputs.batch import SCORED, Batch
from ..inputs.convert import host_view, library_of
from ..state.state import State

# Kinds of device that reduce. Others lack float64, or are the host. Tests add "cpu".
REDUCING = {"cuda"}


def update(state: State, batch: Batch) -> None:
    """Update a state from a batch that may hold tensors."""
    tensors = {name: own for name in SCORED if library_of(own := getattr(batch, name)) == "torch"}
    if any(tensor.device.type in REDUCING for tensor in tensors.values()):
        from .shipment import Shipment

        Shipment(state, batch, outlives_call=False).deliver(state)
        return
    for name, tensor in tensors.items():
        setattr(batch, name, host_view(tensor))
    state.update(batch)
