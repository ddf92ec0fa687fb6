"""Reduces a big batch to counts or sums. Nothing here waits for the device.

The result carries a flag, "is_valid": that every kept value meets the reader's constraints. If it
is false the host reads the rows instead, so it is always the host that refuses a batch.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...inputs.batch import Batch
from ...inputs.constraints import NUMBERS, SCORES, WEIGHTS, Constraint, Constraints, common_range
from ...inputs.form import Form
from ...inputs.label_reader import LabelReader
from ...inputs.number_readers import NumberReader
from ...inputs.pending_columns import DeviceColumn
from ...inputs.reader import Reader
from ...inputs.rows import Layout, Schema
from ...kernels.arrays import Array
from ...state.channel import Channel
from ...statistics.base import Statistic
from ...statistics.counts import ClassCounts, ConfusionCounts, Matches, PairCounts, Tally
from ...statistics.moments import Moments
from ...statistics.sums import Errors
from .scores import ScoreFields, tensor_of

BIG_BATCH = 2**16

# Pairs of labels are counted in a square of fixed size, since finding the largest would wait.
_MIN_LABEL_RANGE = 256
_MAX_LABEL_RANGE = 1024


class Unpacked(NamedTuple):
    """A partial result as the host's statistics take it."""

    schema: Schema
    parts: Sequence[PairCounts | Array]  # One for each of the channel's needs.


class PartialResult(NamedTuple):
    """One channel's counts or sums of a batch."""

    tensors: dict[str, Tensor]
    # It takes the stream's schema, and the tensors' copies on the host.
    unpack: Callable[[Schema | None, dict[str, Array]], Unpacked]


class _Elements(NamedTuple):
    """The elements of the truth, as vectors."""

    truth: Tensor
    keep: Tensor
    weight: Tensor | None
    weights_are_valid: Tensor

    def summary(self, is_valid: Tensor) -> dict[str, Tensor]:
        """Return what every partial result has, given the marks of the elements that are valid."""
        all_valid = self.weights_are_valid & self.keep.any() & (is_valid | ~self.keep).all()
        return {"is_valid": all_valid, "n_rows": self.keep.sum()}


def reduce(
    channel: Channel, batch: Batch, fields: dict[DeviceColumn, ScoreFields]
) -> PartialResult | None:
    """Reduce the batch for a channel, or return None unless it is big and the statistics suit."""
    plan, reader, truth = channel.plan, channel.reader, tensor_of(batch, "y_true")
    is_plain = channel.index is None and not plan.constraints and plan.formula is None
    if not is_plain or channel.axes.sources or truth is None or truth.numel() < BIG_BATCH:
        return None
    reads_labels = isinstance(reader, LabelReader) and not reader.one_hot
    if not reads_labels and not isinstance(reader, NumberReader):
        return None
    form = reader.form(batch)
    pred = batch.arguments.get(form.argument)
    if not isinstance(pred, DeviceColumn) or pred.tensor.device != truth.device:
        return None
    if isinstance(reader, LabelReader):
        if form.label_axis is not None:
            return _count_masks(reader, plan.needs, batch, form, truth, pred.tensor)
        if channel.schema is None and reader.ignores_class_axis(batch, form):
            return None  # The host reads a stream's first rows, to warn if they look like masks.
    if form.has_columns:
        return None
    only_counts = all(isinstance(need, Tally) for need in plan.needs)
    only_sums = all(isinstance(need, Errors | Moments) for need in plan.needs)
    if not only_counts and not only_sums:
        return None
    elements = _select(reader, batch, form, truth)
    if elements is None:
        return None
    if isinstance(reader, LabelReader) and only_counts:
        scores = fields.get(pred, pred.tensor)
        return _count_pairs(reader, len(plan.needs), batch, form, elements, scores)
    if isinstance(reader, NumberReader) and only_sums:
        return _sum_errors_and_moments(reader, plan.needs, form, elements, pred.tensor)
    return None


def _select(reader: Reader, batch: Batch, form: Form, truth: Tensor) -> _Elements | None:
    """Mark the elements that count. Return None if the host must read the mask or the weights."""
    given = form.label_axis or form  # The elements stay in the order that the caller gave.
    spread = {}
    for name in filter(batch.has, ("mask", "sample_weight")):
        tensor = tensor_of(batch, name)
        shape = None if tensor is None else given.broadcastable(tuple(tensor.shape))
        if tensor is None or shape is None or tensor.device != truth.device:
            return None
        spread[name] = tensor.reshape(shape).expand(given.shape).reshape(-1)
    keep = spread.get("mask", truth.new_ones(truth.numel(), dtype=torch.bool))
    if keep.dtype != torch.bool:
        return None
    for marks in reader.dropped_by_settings(DeviceColumn(truth)):
        keep = keep & ~marks.reshape(-1)
    values = truth.reshape(-1).double()
    if "sample_weight" not in spread:
        return _Elements(values, keep, None, keep.new_ones(()))
    weight = spread["sample_weight"].double().where(keep, 0.0)
    return _Elements(values, weight > 0, weight, _is_within(weight, WEIGHTS).all())


def _is_within(values: Tensor, constraints: Constraints) -> Tensor:
    lowest, highest = common_range(constraints)
    return (values >= lowest) & (values <= highest)


def _count_pairs(
    reader: LabelReader,
    n_needs: int,
    batch: Batch,
    form: Form,
    elements: _Elements,
    predictions: ScoreFields | Tensor,
) -> PartialResult | None:
    """Count each pair of a true and a predicted label."""
    layout, width = reader.layout(batch, form)
    size = max(form.n_classes, _MIN_LABEL_RANGE)
    if size > _MAX_LABEL_RANGE:
        return None
    in_square = Constraint("labels beyond the square", (), 0, size - 1, whole=True)
    if isinstance(predictions, ScoreFields):
        pred = predictions.tensors["top"].reshape(-1)
        is_valid = ~predictions.tensors["highest"].reshape(-1).isnan()
    elif form.n_classes:
        return None
    elif layout is Layout.LABELS:
        pred = predictions.reshape(-1).double()
        is_valid = in_square.is_in_range(pred)
    else:
        scores = predictions.reshape(-1).double()
        pred, is_valid = reader.is_positive(scores), _is_within(scores, SCORES)
    is_valid = is_valid & in_square.is_in_range(elements.truth)

    # What does not count goes to one more cell, after the square.
    cells = (elements.truth.long() * size + pred.long()).where(elements.keep & is_valid, size**2)
    amounts = torch.ones_like(cells) if elements.weight is None else elements.weight
    totals = amounts.new_zeros(size**2 + 1).index_add_(0, cells, amounts)[:-1]

    def unpack(schema: Schema | None, arrays: dict[str, Array]) -> Unpacked:
        occupied = np.flatnonzero(arrays["totals"])
        schema = reader.fit_schema(schema, layout, width)
        schema, truth, pred = reader.encode_pairs(schema, occupied // size, occupied % size)
        return Unpacked(schema, [PairCounts(truth, pred, arrays["totals"][occupied])] * n_needs)

    return PartialResult(elements.summary(is_valid) | {"totals": totals}, unpack)


def _count_masks(
    reader: LabelReader,
    needs: Sequence[Statistic],
    batch: Batch,
    form: Form,
    truth: Tensor,
    predictions: Tensor,
) -> PartialResult | None:
    """Count the four outcomes of each label, and the samples that are right in all labels."""
    if not all(isinstance(need, ClassCounts | ConfusionCounts | Matches) for need in needs):
        return None
    layout, width = reader.layout(batch, form)
    elements = _select(reader, batch, form, truth)
    if elements is None:
        return None
    pred = predictions.reshape(-1).double()
    if reader.threshold is None:
        is_predicted, is_valid = pred == 1, (pred == 0) | (pred == 1)
    else:
        is_predicted, is_valid = reader.is_positive(pred), _is_within(pred, SCORES)
    is_true = elements.truth == 1
    tensors = elements.summary(is_valid & (is_true | (elements.truth == 0)))

    # As (image, label, pixel), whichever axis the labels are along.
    assert form.label_axis is not None
    shape = math.prod(truth.shape[: form.label_axis.axis]), width, -1
    keep = elements.keep.reshape(shape)
    is_true, is_predicted = is_true.reshape(shape), is_predicted.reshape(shape)
    weight = None if elements.weight is None else elements.weight.reshape(shape)
    n_kept = keep.sum(dim=1)
    tensors["n_rows"] = n_kept.count_nonzero()

    def total(marks: Tensor, weight: Tensor | None, dim: tuple[int, ...]) -> Tensor:
        return (marks if weight is None else weight * marks).sum(dim)

    outcomes = [
        total(keep & (is_true == true) & (is_predicted == predicted), weight, (0, 2))
        for true in (False, True)
        for predicted in (False, True)
    ]
    tensors["by label"] = torch.stack(outcomes, dim=1)
    if any(isinstance(need, Matches) for need in needs):
        is_wrong = (keep & (is_true != is_predicted)).any(dim=1)
        is_right = ~is_wrong & (n_kept > 0)
        mean_weight = None if weight is None else weight.sum(dim=1) / n_kept.clamp(min=1)
        matches = [total(marks, mean_weight, (0, 1)) for marks in (is_wrong, is_right)]
        tensors["by sample"] = torch.stack(matches)

    def unpack(schema: Schema | None, arrays: dict[str, Array]) -> Unpacked:
        parts = [arrays["by sample" if isinstance(need, Matches) else "by label"] for need in needs]
        return Unpacked(reader.fit_schema(schema, layout, width), parts)

    return PartialResult(tensors, unpack)


def _sum_errors_and_moments(
    reader: NumberReader,
    needs: Sequence[Statistic],
    form: Form,
    elements: _Elements,
    predictions: Tensor,
) -> PartialResult:
    """Work out a vector for each need, as its `add_partial` takes it."""
    keep = elements.keep
    truth = elements.truth.where(keep, 0.0)
    pred = predictions.reshape(-1).double().where(keep, 0.0)
    variables = {"truth": truth, "pred": pred, "error": truth - pred}
    weight = keep.double() if elements.weight is None else elements.weight
    total_weight = weight.sum()

    tensors = elements.summary(_is_within(truth, NUMBERS) & _is_within(pred, NUMBERS))
    for position, need in enumerate(needs):
        if isinstance(need, Moments):
            x = variables[need.x]
            y = x if need.y is None else variables[need.y]
            part = _moments(x, y, keep, weight, total_weight)
        else:
            error = variables["error"].abs()
            absolute, squared = (weight * error).sum(), (weight * error * error).sum()
            part = [tensors["n_rows"].double(), total_weight, absolute, squared]
        tensors[f"part {position}"] = torch.stack(part)

    def unpack(schema: Schema | None, arrays: dict[str, Array]) -> Unpacked:
        parts = [arrays[f"part {position}"] for position in range(len(needs))]
        return Unpacked(reader.fit_schema(schema, form), parts)

    return PartialResult(tensors, unpack)


class _Centred(NamedTuple):
    mean: Tensor
    mean_error: Tensor  # What rounding has left out of the mean.
    deviations: Tensor


def _moments(x: Tensor, y: Tensor, keep: Tensor, weight: Tensor, total: Tensor) -> list[Tensor]:
    def centred(values: Tensor) -> _Centred:
        mean = (weight * values).sum() / total
        deviations = values - mean
        return _Centred(mean, (weight * deviations).sum() / total, deviations)

    of_x = centred(x)
    of_y = of_x if y is x else centred(y)
    product = (weight * of_x.deviations * of_y.deviations).sum()
    product -= total * of_x.mean_error * of_y.mean_error
    lowest, highest = x.where(keep, torch.inf).amin(), x.where(keep, -torch.inf).amax()
    return [total, of_x.mean, of_x.mean_error, of_y.mean, of_y.mean_error, product, lowest, highest]
