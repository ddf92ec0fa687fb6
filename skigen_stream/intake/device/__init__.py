"""PyTorch tensors on a GPU. It reduces them, and the host gets partial results or a few numbers."""

from typing import TYPE_CHECKING

from ...inputs.arguments import leaves_of
from ...inputs.batch import Batch
from ...inputs.pending_columns import DeviceColumn
from ...state.state import State

if TYPE_CHECKING:
    from .transfer import DeviceTransfer


def holds(batch: Batch) -> bool:
    """Return whether any of the batch's columns is on a device."""
    for argument in batch.arguments.values():
        if isinstance(argument, DeviceColumn):
            return True
        if isinstance(argument, dict) and DeviceColumn in map(type, leaves_of(argument)):
            return True
    return False


def start_transfer(state: State, batch: Batch, outlives_call: bool) -> "DeviceTransfer":
    """Start to bring the batch to the host. It imports PyTorch, which the caller has done."""
    from .transfer import DeviceTransfer

    return DeviceTransfer(state, batch, outlives_call)
