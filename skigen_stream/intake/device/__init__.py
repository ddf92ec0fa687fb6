"""PyTorch tensors on a GPU. It reduces them, and the host gets partial results or a few numbers."""

from typing import TYPE_CHECKING

import numpy as np

from ...inputs.batch import Batch
from ...inputs.convert import library_of
from ...state.state import State

if TYPE_CHECKING:
    from .shipment import Shipment

# Kinds of device that reduce. Others lack float64, or are the host. Tests add "cpu".
REDUCING = {"cuda"}


def holds(batch: Batch) -> bool:
    """Whether a device that reduces holds some of what is scored."""
    if type(batch.y_true) is type(batch.y_pred) is np.ndarray and batch.y_score is None:
        return False
    for own in (batch.y_true, batch.y_pred, batch.y_score):
        is_tensor = own is not None and library_of(own) == "torch"
        if is_tensor and own.device.type in REDUCING:
            return True
    return False


def ship(state: State, batch: Batch, outlives_call: bool) -> "Shipment":
    from .shipment import Shipment

    return Shipment(state, batch, holds(batch), outlives_call)
