"""A batch on its way from the device to the host."""

import copy
from contextlib import suppress
from typing import Any

import attrs
import torch
from torch import Tensor

from ..errors import InputError
from ..inputs.batch import ARGUMENTS, Batch
from ..inputs.class_scores import ReducedScores
from ..inputs.score_readers import ScoreReader
from ..state.state import State
from .scores import Fields, reduced
from .summaries import Summary, summarise


def reduce_on_device(state: State, batch: Batch) -> tuple[Batch, list[Summary]]:
    """The batch with `Fields` for class scores; and a summary for every channel, or for none."""
    readers: dict[str, list[Any]] = {"y_pred": [], "y_score": []}
    for reader in (channel.recipe.reader for channel in state.channels):
        reads_scores = batch.y_pred is None or isinstance(reader, ScoreReader)
        readers["y_score" if reads_scores and batch.y_score is not None else "y_pred"].append(
            reader
        )
    changes: dict[str, Any] = {}
    for argument, own in readers.items():
        if isinstance(getattr(batch, argument), Tensor):
            changes[argument] = (
                (reduced(batch, argument, own) or getattr(batch, argument)) if own else None
            )
    batch = attrs.evolve(batch, **changes)
    summaries = []
    for channel in state.channels:
        if (summary := summarise(channel, batch)) is None:
            return batch, []
        summaries.append(summary)
    return batch, summaries


class Shipment:
    """Making one only queues work on the device. `deliver` waits for it, and updates the state."""

    def __init__(self, state: State, batch: Batch, outlives_call: bool) -> None:
        state.check_usable(batch)
        self._devices: set[torch.device] = set()
        self._outlives_call = outlives_call
        with torch.no_grad():
            batch, summaries = reduce_on_device(state, batch)
            self._summaries = [own._replace(tensors=self._sent(own.tensors)) for own in summaries]
            arguments = {name: getattr(batch, name) for name in ARGUMENTS}
            # Beside summaries, the rows stay on the device in case one of those is unsound.
            self._arguments = self._kept(arguments) if summaries else self._sent(arguments)
        self._arrivals = [
            torch.cuda.current_stream(device).record_event() for device in self._devices
        ]

    def has_arrived(self) -> bool:
        return all(event.query() for event in self._arrivals)

    def deliver(self, state: State) -> None:
        for event in self._arrivals:
            event.synchronize()
        if not self._delivered_summaries(state):
            state.update(Batch(**{name: _for_host(own) for name, own in self._arguments.items()}))

    def _delivered_summaries(self, state: State) -> bool:
        if not self._summaries or not all(own.tensors["sound"] for own in self._summaries):
            return False
        with state.lock, suppress(InputError):
            part = state.scratch()
            for channel, (tensors, fill) in zip(part.channels, self._summaries, strict=True):
                fill(channel, {name: tensor.numpy() for name, tensor in tensors.items()})
            state.absorb(part)
            return True
        return False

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
    if not isinstance(value, Fields):
        return value
    fields = {name: tensor.cpu().numpy() for name, tensor in value.tensors.items()}
    return ReducedScores(value.shape, value.n_classes, fields)
