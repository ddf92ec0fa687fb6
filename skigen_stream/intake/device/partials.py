"""Reduces a big batch to counts or sums. Nothing here waits for the device.

The result carries a flag, "sound": that every kept value is within the reader's ranges. If it is
false the host reads the rows instead, so it is always the host that refuses a batch.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...inputs.batch import Batch
from ...inputs.label_reader import LabelReader
from ...inputs.number_readers import NumberReader
from ...inputs.ranges import NUMBERS, SCORES, WEIGHTS, Range
from ...inputs.rows import Layout, Schema
from ...inputs.selection import Form
from ...kernels.arrays import Array
from ...state.channel import Channel
from ...statistics.counts import PairCounts, Tally
from ...statistics.moments import Moments
from ...statistics.sums import Errors
from .columns import tensor_of
from .scores import Fields

BIG_BATCH = 2**16

# Pairs of labels are counted in a square of fixed size, since finding the largest would wait.
_LABEL_RANGE = 256
_MAX_LABEL_RANGE = 1024

Unpacked = tuple[Schema, list[Any]]


class Partial(NamedTuple):
    tensors: dict[str, Tensor]
    # From the stream's schema and the tensors' copies, the new schema and a part for each need.
    unpack: Callable[[Schema | None, dict[str, Array]], Unpacked]


class _Kept(NamedTuple):
    """Vectors with an entry for each element of the truth."""

    truth: Tensor
    keep: Tensor
    weight: Tensor | None
    sound: Tensor

    def tensors(self, fine: Tensor) -> dict[str, Tensor]:
        sound = self.sound & self.keep.any() & (fine | ~self.keep).all()
        return {"sound": sound, "n_rows": self.keep.sum()}


def reduce(channel: Channel, batch: Batch, fields: dict[str, Fields]) -> Partial | None:
    """None unless the batch is big, and the channel's statistics take partial results of it."""
    reader, needs, truth = channel.reader, channel.needs, tensor_of(batch, "y_true")
    if channel.index is not None or channel.domains or truth is None or truth.numel() < BIG_BATCH:
        return None
    form = reader.form(batch)
    pred = tensor_of(batch, form.argument)
    if form.has_columns or pred is None or pred.device != truth.device:
        return None
    if isinstance(reader, LabelReader) and all(isinstance(need, Tally) for need in needs):
        kept = _kept(channel, batch, form, truth)
        return kept and _pairs(reader, len(needs), batch, form, kept, fields.get(form.argument))
    if isinstance(reader, NumberReader) and all(isinstance(n, Errors | Moments) for n in needs):
        kept = _kept(channel, batch, form, truth)
        return kept and Partial(_sums(needs, kept, pred), partial(_unpack_sums, reader, form))
    return None


def _kept(channel: Channel, batch: Batch, form: Form, truth: Tensor) -> _Kept | None:
    spread = {}
    for name in ("mask", "sample_weight"):
        if getattr(batch, name) is not None:
            given = tensor_of(batch, name)
            shape = None if given is None else form.aligned(tuple(given.shape))
            if given is None or shape is None or given.device != truth.device:
                return None
            spread[name] = given.reshape(shape).expand(form.shape).reshape(-1)
    keep = spread.get("mask", truth.new_ones(truth.numel(), dtype=torch.bool))
    if keep.dtype != torch.bool:
        return None
    for marks in channel.reader.dropped(batch.column("y_true")):
        keep = keep & ~marks.reshape(-1)
    values = truth.reshape(-1).double()
    if "sample_weight" not in spread:
        return _Kept(values, keep, None, keep.new_ones(()))
    weight = spread["sample_weight"].double().where(keep, 0.0)
    return _Kept(values, weight > 0, weight, WEIGHTS.holds(weight).all())


def _pairs(
    reader: LabelReader, n_needs: int, batch: Batch, form: Form, kept: _Kept, fields: Fields | None
) -> Partial | None:
    layout, size = reader.layout(batch, form), max(form.n_classes, _LABEL_RANGE)
    if size > _MAX_LABEL_RANGE or (form.n_classes and fields is None):
        return None
    square = Range(0, size - 1, is_whole=True)
    if fields is not None:
        pred, fine = fields.tensors["top"].reshape(-1), ~fields.tensors["highest"].isnan()
    else:
        pred = batch.column(form.argument).values.reshape(-1).double()  # type: ignore[attr-defined]
        fine = (square if layout[0] is Layout.LABELS else SCORES).holds(pred)
        pred = pred if layout[0] is Layout.LABELS else reader.is_positive(pred)
    fine = fine.reshape(-1) & square.holds(kept.truth)
    cells = (kept.truth.long() * size + pred.long()).where(kept.keep & fine, size**2)
    amounts = torch.ones_like(cells) if kept.weight is None else kept.weight
    totals = amounts.new_zeros(size**2 + 1).index_add_(0, cells, amounts)[:-1]

    def unpack(schema: Schema | None, host: dict[str, Array]) -> Unpacked:
        occurred = np.flatnonzero(host["totals"])
        schema = reader.fit_schema(schema, *layout)
        schema, truth, pred = reader.read_pairs(schema, *np.divmod(occurred, size))
        return schema, [PairCounts(truth, pred, host["totals"][occurred])] * n_needs

    return Partial(kept.tensors(fine) | {"totals": totals}, unpack)


def _sums(needs: list[Any], kept: _Kept, given: Tensor) -> dict[str, Tensor]:
    truth, pred = (own.reshape(-1).double().where(kept.keep, 0.0) for own in (kept.truth, given))
    variables = {"truth": truth, "pred": pred, "error": truth - pred}
    weight = kept.keep.double() if kept.weight is None else kept.weight
    total = weight.sum()

    def centred(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean = (weight * values).sum() / total
        return mean, (weight * (values - mean)).sum() / total, values - mean

    tensors = kept.tensors(NUMBERS.holds(truth) & NUMBERS.holds(pred))
    for position, need in enumerate(needs):
        if isinstance(need, Errors):
            error = variables["error"].abs()
            part = [tensors["n_rows"].double(), total, (weight * error).sum()]
            part.append((weight * error * error).sum())
        else:
            x = variables[need.x]
            mean_x, error_x, dx = centred(x)
            mean_y, error_y, dy = centred(variables[need.y]) if need.y else (mean_x, error_x, dx)
            product = (weight * dx * dy).sum() - total * error_x * error_y
            ends = x.where(kept.keep, torch.inf).amin(), x.where(kept.keep, -torch.inf).amax()
            part = [total, mean_x, error_x, mean_y, error_y, product, *ends]
        tensors[f"part {position}"] = torch.stack(part)
    return tensors


def _unpack_sums(
    reader: NumberReader, form: Form, schema: Schema | None, host: dict[str, Array]
) -> Unpacked:
    parts = [part for name, part in host.items() if name.startswith("part")]
    return reader.fit_schema(schema, form), parts
