"""Tensors as the readers need to see them, to tell a batch's form and what it drops."""

from typing import Any

import torch
from torch import Tensor

from ...inputs.batch import ARGUMENTS, Batch


class TensorColumn:
    """The twin of `Column`. Nothing here waits for the device."""

    masked = None

    def __init__(self, tensor: Tensor) -> None:
        self.values = tensor.detach()
        self.shape = tuple(tensor.shape) or (1,)
        self.is_float = tensor.is_floating_point()

    def equals(self, value: Any) -> Tensor:
        if isinstance(value, str):
            return torch.zeros_like(self.values, dtype=torch.bool)
        return self.values.double().eq(value)

    def missing(self) -> Tensor | None:
        return self.values.isnan() if self.is_float else None


def on_device(batch: Batch) -> Batch:
    """The same batch, whose tensors the readers will look at where they are."""
    given = {name: getattr(batch, name) for name in ARGUMENTS}
    twin = Batch(**given)
    for name, own in given.items():
        if isinstance(own, Tensor) and not own.is_complex():
            twin.converted[name] = TensorColumn(own)
    return twin


def tensor_of(batch: Batch, argument: str) -> Tensor | None:
    column = batch.converted.get(argument)
    return column.values if isinstance(column, TensorColumn) else None
