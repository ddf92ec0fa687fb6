"""A batch on its way from the device to the host."""

import copy
from contextlib import suppress
from typing import NamedTuple

import torch
from torch import Tensor

from ...errors import InputError
from ...inputs.arguments import Columns, Converted
from ...inputs.batch import Batch
from ...inputs.class_scores import ReducedScoresColumn
from ...inputs.column import TypedColumn
from ...inputs.convert import Converter
from ...inputs.parts import part_of
from ...inputs.pending_columns import DeviceColumn, LargeColumn
from ...state.state import State
from ...statistics.undo import NO_UNDO
from . import partials
from .partials import PartialResult
from .scores import Reading, ScoreFields, reduce_all_scores


class Reduced(NamedTuple):
    """What a device can work out of a batch."""

    fields: dict[DeviceColumn, ScoreFields]  # For each column that has a class axis.
    partial_results: list[PartialResult]  # For every channel, or for none.


def reduce_on_device(state: State, batch: Batch) -> Reduced:
    """Queue the work that makes the batch smaller on its device."""
    fields: dict[DeviceColumn, ScoreFields] = {}
    with suppress(InputError):  # The host will find the same fault, and report it in its turn.
        parts = ((channel.plan, part_of(batch, channel.axes.sources)) for channel in state.channels)
        fields = reduce_all_scores(
            [Reading(plan, part) for plan, part in parts if part is not None]
        )
        results = []
        for channel in state.channels:
            result = partials.reduce(channel, batch, fields)
            if result is None:
                return Reduced(fields, [])
            results.append(result)
        return Reduced(fields, results)
    return Reduced(fields, [])


class _HeldFields(TypedColumn):
    """Stands for a column of class scores while its fields are on their way."""

    def __init__(self, fields: ScoreFields) -> None:
        self.fields = fields


class DeviceTransfer:
    """Reduces a batch on its device, and copies the rest to the host. Making one never waits."""

    def __init__(self, state: State, batch: Batch, outlives_call: bool) -> None:
        """If it `outlives_call`, it keeps copies, since the caller may change their arrays."""
        self._devices: set[torch.device] = set()
        self._outlives_call = outlives_call
        with torch.no_grad():
            fields, results = reduce_on_device(state, batch)
            self._partial_results = [
                result._replace(tensors=self._send_all(result.tensors)) for result in results
            ]
            # Beside partial results, the rest stays on the device, in case one of those is invalid.
            self._columns = {
                name: self._hold(column, fields, send=not results)
                for name, column in batch.arguments.items()
            }
        self._arrivals = [
            torch.cuda.current_stream(device).record_event() for device in self._devices
        ]

    def has_arrived(self) -> bool:
        return all(event.query() for event in self._arrivals)

    def as_state(self, like: State) -> State | None:
        """Wait, and return the partial results as a state; None if the host must read the rows."""
        for event in self._arrivals:
            event.synchronize()
        results = self._partial_results
        if not results or not all(result.tensors["is_valid"] for result in results):
            return None
        state = like.empty_like()
        with suppress(InputError):
            for channel, result in zip(state.channels, results, strict=True):
                arrays = {name: tensor.numpy() for name, tensor in result.tensors.items()}
                schema, parts = result.unpack(channel.schema, arrays)
                channel.plan.check_schema(schema)
                channel.resize(schema, NO_UNDO)
                channel.counts += int(arrays["n_rows"])
                for statistic, part in zip(channel.statistics, parts, strict=True):
                    statistic.add_partial(part)
            return state
        return None

    def host_columns(self, converter: Converter) -> Columns:
        """Return the batch for the host to read. Call `as_state` first."""
        return {name: _on_host(name, column, converter) for name, column in self._columns.items()}

    def _hold(
        self, column: Converted, fields: dict[DeviceColumn, ScoreFields], send: bool
    ) -> Converted:
        """Return the column as we keep it: on its way to the host if `send`, or else in place."""
        if isinstance(column, dict):
            return type(column)(
                {key: self._hold(part, fields, send) for key, part in column.items()}
            )
        if isinstance(column, DeviceColumn) and column in fields:
            reduced = fields[column]
            tensors = self._send_all(reduced.tensors) if send else reduced.tensors
            return _HeldFields(reduced._replace(tensors=tensors))
        if isinstance(column, DeviceColumn):
            tensor = column.tensor
            return DeviceColumn(self._send(tensor) if send else self._safe_from_caller(tensor))
        if not self._outlives_call:
            return column
        return copy.deepcopy(column.whole() if isinstance(column, LargeColumn) else column)

    def _send_all(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: self._send(tensor) for name, tensor in tensors.items()}

    def _send(self, tensor: Tensor) -> Tensor:
        """Start a copy to the host, which may be read only once the device's event has passed."""
        if not tensor.is_cuda:
            return self._safe_from_caller(tensor)
        self._devices.add(tensor.device)
        return tensor.to("cpu", non_blocking=True)

    def _safe_from_caller(self, tensor: Tensor) -> Tensor:
        return tensor.clone() if self._outlives_call else tensor


def _on_host(argument: str, column: Converted, converter: Converter) -> Converted:
    if isinstance(column, dict):
        parts = {key: _on_host(argument, part, converter) for key, part in column.items()}
        return type(column)(parts)
    if isinstance(column, _HeldFields):
        shape, n_classes, tensors = column.fields
        arrays = {field: tensor.cpu().numpy() for field, tensor in tensors.items()}
        return ReducedScoresColumn(shape, n_classes, arrays)
    if isinstance(column, DeviceColumn):
        return converter.convert_one(argument, column.tensor.cpu(), may_stay_on_device=False)
    return column
