"""PyTorch tensors on a GPU. It reduces them, and the host gets partial results or a few numbers."""

from typing import TYPE_CHECKING

import numpy as np

from ...inputs.batch import SCORED, Batch
from ...inputs.containers import library_of
from ...inputs.parts import arrays_in
from ...state.state import State

if TYPE_CHECKING:
    from .transfer import DeviceTransfer

# Kinds of device that reduce. Others lack float64, or are the host. Tests add "cpu".
REDUCING = {"cuda"}


def holds(batch: Batch) -> bool:
    """Whether a device that reduces holds some of what is scored."""
    if type(batch.y_true) is type(batch.y_pred) is np.ndarray and batch.y_score is None:
        return False
    scored = arrays_in({name: getattr(batch, name) for name in SCORED})
    return any(library_of(own) == "torch" and own.device.type in REDUCING for own in scored)


def ship(state: State, batch: Batch, outlives_call: bool) -> "DeviceTransfer":
    from .transfer import DeviceTransfer

    return DeviceTransfer(state, batch, holds(batch), outlives_call)
