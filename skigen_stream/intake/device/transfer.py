"""A batch on its way from the device to the host."""

import copy
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from ...errors import InputError
from ...inputs.batch import ARGUMENTS, Batch
from ...inputs.class_scores import ReducedScores
from ...state.state import State
from . import partials
from .columns import on_device
from .scores import Fields, reduced


def reduce_on_device(
    state: State, batch: Batch
) -> tuple[dict[str, Fields], list[partials.Partial]]:
    """`Fields` for the arguments that are class scores; and a partial for every channel or none."""
    if not all(own.reader.reads_as_given and not own.axes.sources for own in state.channels):
        return {}, []
    batch, fields = on_device(batch), {}
    with suppress(InputError):  # The host will find the same fault, and report it in its turn.
        for argument in ("y_pred", "y_score"):
            readers = [c.reader for c in state.channels if c.reader.argument(batch) == argument]
            if (own := reduced(batch, argument, readers)) is not None:
                fields[argument] = own
        results = []
        for channel in state.channels:
            if (result := partials.reduce(channel, batch, fields)) is None:
                return fields, []
            results.append(result)
        return fields, results
    return fields, []


class DeviceTransfer:
    """Making one only queues work on the device."""

    def __init__(self, state: State, batch: Batch, reduces: bool, outlives_call: bool) -> None:
        self._devices: set[torch.device] = set()
        self._outlives_call = outlives_call
        with torch.no_grad():
            fields, results = reduce_on_device(state, batch) if reduces else ({}, [])
            self._partials = [own._replace(tensors=self._sent(own.tensors)) for own in results]
            arguments = {name: getattr(batch, name) for name in ARGUMENTS} | fields
            # Beside partial results, the rows stay on the device in case one of those is unsound.
            self._arguments = self._kept(arguments) if results else self._sent(arguments)
        self._arrivals = [
            torch.cuda.current_stream(device).record_event() for device in self._devices
        ]

    def has_arrived(self) -> bool:
        return all(event.query() for event in self._arrivals)

    def as_state(self, like: State) -> State | None:
        """Wait, and return the partial results as a state; None if the host must read the rows."""
        for event in self._arrivals:
            event.synchronize()
        if not self._partials or not all(own.tensors["sound"] for own in self._partials):
            return None
        state = like.empty_like()
        with suppress(InputError):
            for channel, (tensors, unpack) in zip(state.channels, self._partials, strict=True):
                host = {name: tensor.numpy() for name, tensor in tensors.items()}
                schema, parts = unpack(channel.schema, host)
                channel.add_partials(schema, int(host["n_rows"]), parts)
            return state
        return None

    def arguments(self) -> tuple[Any, ...]:
        """For the host to read, after `as_state`."""
        return tuple(map(_for_host, self._arguments.values()))

    def _sent(self, value: Any) -> Any:
        if isinstance(value, Tensor) and value.is_cuda:
            self._devices.add(value.device)
            return value.detach().to("cpu", non_blocking=True)
        if isinstance(value, Fields):
            return value._replace(tensors=self._sent(value.tensors))
        if isinstance(value, dict):
            return {name: self._sent(own) for name, own in value.items()}
        return self._kept(value)

    def _kept(self, value: Any) -> Any:
        """Safe from what the caller does next."""
        if not self._outlives_call or isinstance(value, Fields):
            return value
        if isinstance(value, dict):
            return {name: self._kept(own) for name, own in value.items()}
        return value.detach().clone() if isinstance(value, Tensor) else copy.deepcopy(value)


def _for_host(value: Any) -> Any:
    if isinstance(value, Fields):
        fields = {name: tensor.cpu().numpy() for name, tensor in value.tensors.items()}
        return ReducedScores(value.shape, value.n_classes, fields)
    return value.cpu() if isinstance(value, Tensor) else value
