"""Reduces class scores to the few numbers a sample that the readers and formulas will ask for.

Each field is the twin of the member of `ClassScores` with its name. Nothing here waits for the
device.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...inputs import one_hot
from ...inputs.batch import Batch
from ...inputs.class_reader import ClassReader
from ...inputs.column import Column
from ...inputs.pending_columns import DeviceColumn
from ...inputs.vocabulary import Label
from ...state.plan import ChannelPlan

# Scores widened to float64 at a time.
_BLOCK = 2**24

_FIELDS_OF_THE_TRUE_CLASS = frozenset({"of_class", "rank", "squared_distance"})


class ScoreFields(NamedTuple):
    """What is left of class scores of this shape: a tensor in the truth's shape for each field."""

    shape: tuple[int, ...]
    n_classes: int
    tensors: dict[str, Tensor]


class Reading(NamedTuple):
    """A channel, and its head's or model's part of the batch."""

    plan: ChannelPlan
    part: Batch


class _Request(NamedTuple):
    """What one channel wants of class scores."""

    reader: ClassReader
    part: Batch
    class_axis: int
    fields: frozenset[str]


def tensor_of(batch: Batch, argument: str) -> Tensor | None:
    """Return an argument's tensor, or None unless it is one that is on a device."""
    column = batch.arguments.get(argument)
    return column.tensor if isinstance(column, DeviceColumn) else None


def reduce_all_scores(readings: Sequence[Reading]) -> dict[DeviceColumn, ScoreFields]:
    """Reduce each column of class scores, and each one-hot truth, that no channel needs whole."""
    of_truth: dict[DeviceColumn, list[Reading]] = {}
    of_scores: dict[DeviceColumn, list[Reading]] = {}
    for reading in readings:
        plan, part = reading
        for readers, argument in ((of_truth, "y_true"), (of_scores, plan.reader.argument(part))):
            column = part.arguments.get(argument)
            if isinstance(column, DeviceColumn) and column.tensor.numel():
                readers.setdefault(column, []).append(reading)
    reduced = {}
    for column, its_readings in of_truth.items():
        if (fields := _reduce_one_hot(column.tensor, its_readings)) is not None:
            reduced[column] = fields
    for column, its_readings in of_scores.items():
        if (fields := _reduce_class_scores(column.tensor, its_readings)) is not None:
            reduced[column] = fields
    return reduced


def _reduce_one_hot(truth: Tensor, readings: Sequence[Reading]) -> ScoreFields | None:
    axes = {_one_hot_axis(plan, tuple(truth.shape)) for plan, _ in readings}
    axis = axes.pop()
    if axes or not axis:
        return None
    tensors = _reduce_in_blocks(truth.movedim(axis, -1), None, frozenset(one_hot.FIELDS), False)
    return ScoreFields(tuple(truth.shape), truth.shape[axis], tensors)


def _one_hot_axis(plan: ChannelPlan, shape: tuple[int, ...]) -> int | None:
    """Return the class axis of a truth of this shape, if the channel takes it as one-hot."""
    reader = plan.reader
    if not isinstance(reader, ClassReader) or not reader.one_hot:
        return None
    return (
        reader.one_hot_axis % len(shape) if one_hot.has_axis(shape, reader.one_hot_axis) else None
    )


def _reduce_class_scores(scores: Tensor, readings: Sequence[Reading]) -> ScoreFields | None:
    """Return None if they are not class scores, or if one set of fields cannot serve all."""
    if not scores.is_floating_point() and not scores.is_signed():
        return None
    requests = [request for reading in readings if (request := _request_of(reading))]
    if len(requests) < len(readings) or len({request.class_axis for request in requests}) > 1:
        return None
    with_truth = [request for request in requests if request.fields & _FIELDS_OF_THE_TRUE_CLASS]
    truths = {(id(r.part.arguments["y_true"]), r.reader.labels) for r in with_truth}
    scales = {r.reader.from_logits for r in requests if "squared_distance" in r.fields}
    if len(truths) > 1 or len(scales) > 1:
        return None

    shape, scores = tuple(scores.shape), scores.movedim(requests[0].class_axis, -1)
    true_columns = None
    if with_truth:
        true_columns = _true_columns(with_truth[0], scores.device).clamp(0, scores.shape[-1] - 1)
        true_columns = true_columns.reshape(*scores.shape[:-1], 1)
    wanted = frozenset().union(*(request.fields for request in requests))
    tensors = _reduce_in_blocks(scores, true_columns, wanted, from_logits=any(scales))
    return ScoreFields(shape, scores.shape[-1], tensors)


def _request_of(reading: Reading) -> _Request | None:
    """Return None unless the channel reads class scores, and needs only some fields of them."""
    plan, part = reading
    reader = plan.reader
    if not isinstance(reader, ClassReader):
        return None
    as_labels = part
    if reader.one_hot:
        shape = part.peek("y_true").shape
        if (axis := _one_hot_axis(plan, shape)) is None:
            return None
        no_labels = np.broadcast_to(0, shape[:axis] + shape[axis + 1 :])  # Only its shape is read.
        as_labels = part.with_columns({"y_true": Column(no_labels)})
    form = reader.form(as_labels)
    for_reader = reader.class_score_fields(form.n_classes)
    for_formula = frozenset() if plan.formula is None else plan.formula.class_score_fields
    if not form.class_axis or not form.n_classes or for_reader is None or for_formula is None:
        return None
    return _Request(reader, part, form.class_axis, for_reader | for_formula)


def _true_columns(request: _Request, device: torch.device) -> Tensor:
    """Return each label's column. Any will do for a bad label: the host drops or refuses it."""
    reader, truth = request.reader, tensor_of(request.part, "y_true")
    if truth is None:
        return _on(device, _true_columns_on_host(request))
    if reader.one_hot:
        axis_last = truth.movedim(reader.one_hot_axis, -1)
        return _on(device, _reduce_in_blocks(axis_last, None, frozenset({"top"}), False)["top"])
    labels = _on(device, truth).long()
    if reader.labels is None or isinstance(reader.labels[0], str):
        return labels
    sorted_labels, column_of_sorted = torch.tensor(reader.labels).sort()
    positions = torch.searchsorted(_on(device, sorted_labels), labels.contiguous())
    return _on(device, column_of_sorted)[positions.clamp(max=len(reader.labels) - 1)]


def _true_columns_on_host(request: _Request) -> Tensor:
    reader, truth = request.reader, request.part.column("y_true")
    if reader.one_hot:
        return torch.tensor(truth.values.argmax(reader.one_hot_axis))
    with np.errstate(invalid="ignore"):
        if truth.names is None and reader.labels is None:
            return torch.tensor(truth.values.astype(np.int64))
    column_of: dict[Label, int] = {label: at for at, label in enumerate(reader.labels or ())}
    return torch.tensor([column_of.get(label, 0) for label in truth.objects().ravel().tolist()])


def _on(device: torch.device, tensor: Tensor) -> Tensor:
    """Start a copy to the device. Only from pinned memory does that not wait for its stream."""
    if tensor.is_cpu and device.type == "cuda":
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=True)


def _reduce_in_blocks(
    scores: Tensor, true_columns: Tensor | None, wanted: frozenset[str], from_logits: bool
) -> dict[str, Tensor]:
    """Reduce scores whose last axis runs over the classes, a bounded number of them at a time."""
    sample_axes = scores.shape[:-1]
    axis = next((axis for axis, length in enumerate(sample_axes) if length > 1), None)
    if axis is None or scores.numel() <= _BLOCK:
        return _reduce_block(scores, true_columns, wanted, from_logits)
    # Cut the first axis that is long. A slice that is still too large is cut along the next.
    length = max(_BLOCK * sample_axes[axis] // scores.numel(), 1)
    blocks = torch.split(scores, length, axis)
    columns: Sequence[Tensor | None] = [None] * len(blocks)
    if true_columns is not None:
        columns = torch.split(true_columns, length, axis)
    parts = [
        _reduce_in_blocks(block, its_columns, wanted, from_logits)
        for block, its_columns in zip(blocks, columns, strict=True)
    ]
    return {name: torch.cat([part[name] for part in parts], axis) for name in wanted}


def _reduce_block(
    scores: Tensor, true_columns: Tensor | None, wanted: frozenset[str], from_logits: bool
) -> dict[str, Tensor]:
    """Reduce scores whose last axis runs over the classes."""
    if not scores.is_floating_point() and not scores.is_signed():  # As a one-hot truth may be.
        scores = scores.double()
    highest, top = scores.max(dim=-1, keepdim=True)
    fields = {"highest": highest.double(), "top": top}
    if "n_nonzero" in wanted:
        fields["n_nonzero"] = scores.count_nonzero(dim=-1).unsqueeze(-1)
    if "total" in wanted:
        fields["lowest"] = scores.amin(dim=-1, keepdim=True).double()
        fields["total"] = scores.sum(dim=-1, keepdim=True, dtype=torch.float64)
    if "rest" in wanted:
        odds = (scores.double() - fields["highest"]).exp_().scatter_(-1, top, 0.0)
        fields["rest"] = odds.sum(dim=-1, keepdim=True)
    if true_columns is not None:
        true_scores = scores.gather(-1, true_columns)
        fields["of_class"] = true_scores.double()
        if "rank" in wanted:
            is_later = torch.arange(scores.shape[-1], device=scores.device) > true_columns
            is_ahead = (scores > true_scores) | ((scores == true_scores) & is_later)
            fields["rank"] = is_ahead.sum(dim=-1, keepdim=True)
        if "squared_distance" in wanted:
            if from_logits:
                chances = odds.scatter_(-1, top, 1.0) / (1 + fields["rest"])
            else:
                chances = scores.double()
            gaps = chances.scatter(-1, true_columns, chances.gather(-1, true_columns) - 1)
            fields["squared_distance"] = gaps.square_().sum(dim=-1, keepdim=True)
    return {name: fields[name].squeeze(-1) for name in wanted}
