"""Reduces a big batch to counts or sums. Nothing here waits for the device.

A summary carries a flag, "sound". If that is false, the host reads the rows instead, and so it is
always the host that refuses a batch and names the row.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array
from ..inputs.batch import Batch
from ..inputs.class_reader import LARGEST_FLOAT
from ..inputs.class_scores import ReducedScores
from ..inputs.label_reader import LabelReader, logit
from ..inputs.number_readers import NumberReader
from ..inputs.reader import Reader, squeezed
from ..inputs.selection import MAX_MAGNITUDE
from ..state.channel import Channel
from ..statistics.counts import Tally
from ..statistics.moments import Moments
from ..statistics.sums import Errors
from .scores import Fields

BIG_BATCH = 2**16

# Pairs of labels are counted in a square of fixed size, since finding the largest would wait.
_LABEL_RANGE = 256
_MAX_LABEL_RANGE = 1024


class Summary(NamedTuple):
    tensors: dict[str, Tensor]
    fill: Callable[[Channel, dict[str, Array]], None]  # Given an empty channel and their copies.


class _Kept(NamedTuple):
    truth: Tensor
    keep: Tensor
    weight: Tensor | None
    sound: Tensor


def summarise(channel: Channel, batch: Batch) -> Summary | None:
    """None unless the batch is big, and of a form that the channel's statistics have a sum for."""
    reader, truth, pred = channel.recipe.reader, batch.y_true, batch.y_pred
    if channel.index is not None or channel.recipe.domain_checks or not isinstance(truth, Tensor):
        return None
    if truth.numel() < BIG_BATCH or truth.is_complex():
        return None
    if not isinstance(pred, Fields):
        shape = squeezed(tuple(truth.shape))
        is_like = (
            isinstance(pred, Tensor)
            and squeezed(tuple(pred.shape)) == shape
            and not pred.is_complex()
        )
        if not is_like or pred.device != truth.device or (len(shape) > 1 and not reader.flatten):
            return None
    needs = channel.recipe.needs
    if isinstance(reader, LabelReader) and all(isinstance(need, Tally) for need in needs):
        kept = _kept(reader, batch)
        return None if kept is None else _pairs(reader, kept, pred)
    if isinstance(reader, NumberReader) and all(
        isinstance(need, Errors | Moments) for need in needs
    ):
        kept = _kept(reader, batch)
        return None if kept is None else _sums(needs, kept, pred)
    return None


def _kept(reader: Reader, batch: Batch) -> _Kept | None:
    truth, spread = batch.y_true.detach(), {}
    for name in ("mask", "sample_weight"):
        if (given := getattr(batch, name)) is None:
            continue
        if (
            not isinstance(given, Tensor)
            or given.device != truth.device
            or given.shape not in (truth.shape, truth.shape[:1])
        ):
            return None
        spread[name] = (
            given.detach()
            .reshape(*given.shape, *[1] * (truth.ndim - given.ndim))
            .expand(truth.shape)
            .reshape(-1)
        )
    truth = truth.reshape(-1)
    keep = spread.get("mask", torch.ones_like(truth, dtype=torch.bool))
    if keep.dtype != torch.bool:
        return None
    if isinstance(reader.ignore_index, int | float):
        keep = keep & (truth.double() != reader.ignore_index)
    if reader.nan_policy == "omit":
        keep = keep & ~truth.isnan()
    if "sample_weight" not in spread:
        return _Kept(truth, keep, None, keep.any())
    weight = spread["sample_weight"].double().where(keep, 0.0)
    return _Kept(
        truth,
        weight > 0,
        weight,
        (weight > 0).any() & ((weight >= 0) & (weight <= MAX_MAGNITUDE)).all(),
    )


def _pairs(reader: LabelReader, kept: _Kept, pred: Tensor | Fields) -> Summary | None:
    truth, size = (
        kept.truth,
        max(pred.n_classes, _LABEL_RANGE) if isinstance(pred, Fields) else _LABEL_RANGE,
    )
    if isinstance(pred, Fields):
        if size > _MAX_LABEL_RANGE or pred.tensors["top"].device != truth.device:
            return None
        codes, fine = pred.tensors["top"].reshape(-1), ~pred.tensors["highest"].reshape(-1).isnan()
    elif reader.threshold is not None:
        scores, cut = pred.detach().reshape(-1).double(), reader.threshold
        codes, fine = (
            (scores >= (logit(cut) if reader.from_logits else cut)).long(),
            scores.isfinite(),
        )
    else:
        codes = pred.detach().reshape(-1).long()
        fine = (codes == pred.reshape(-1)) & (codes >= 0) & (codes < size)
    labels = truth.long()
    fine = fine & (labels == truth) & (labels >= 0) & (labels < size)
    cells = (labels * size + codes).where(kept.keep & fine, size**2)
    tensors = {"sound": kept.sound & (fine | ~kept.keep).all()}
    for name, values in (("counts", torch.ones_like(cells)), ("weights", kept.weight)):
        if values is not None:
            tensors[name] = values.new_zeros(size**2 + 1).index_add_(0, cells, values)[:-1]
    n_classes, is_cut = (
        pred.n_classes if isinstance(pred, Fields) else 0,
        reader.threshold is not None,
    )

    def fill(channel: Channel, host: dict[str, Array]) -> None:
        """One weighted row for each pair that occurred goes the usual way, through every check."""
        occurred = np.flatnonzero(host["counts"])
        true, predicted = np.divmod(occurred, size)
        given: Any = (2 * predicted - 1) * LARGEST_FLOAT if is_cut else predicted
        if n_classes:
            # Shaped so that the classes are on whichever axis the reader expects them.
            axis = reader.class_axis or -1
            true = true.reshape(-1, *[1] * (abs(axis) - 1))
            shape = (
                (*true.shape, n_classes) if axis > 0 else (len(true), n_classes, *true.shape[1:])
            )
            given = ReducedScores(
                shape, n_classes, {"top": predicted, "highest": np.zeros(len(true))}
            )
        _add(
            channel,
            Batch(true, given, sample_weight=host.get("weights", host["counts"])[occurred]),
            host["counts"].sum(),
        )
        for tally in channel.statistics if "weights" not in host else ():
            assert isinstance(tally, Tally)
            tally.weights_to_counts()

    return Summary(tensors, fill)


def _sums(needs: list[Any], kept: _Kept, given: Tensor) -> Summary:
    truth, pred = (
        t.detach().reshape(-1).double().where(kept.keep, 0.0) for t in (kept.truth, given)
    )
    variables = {"truth": truth, "pred": pred, "error": truth - pred}
    weight = kept.keep.double() if kept.weight is None else kept.weight
    count, total = kept.keep.sum().double(), weight.sum()
    nothing = torch.zeros_like(total)

    def centred(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean = (weight * values).sum() / total
        return mean, (weight * (values - mean)).sum() / total, values - mean

    in_range = torch.maximum(truth.abs(), pred.abs()).amax() <= MAX_MAGNITUDE
    tensors = {"sound": kept.sound & in_range, "count": count}
    for position, need in enumerate(needs):
        if isinstance(need, Errors):
            error = variables["error"].abs()
            sums = count, total, (weight * error).sum(), (weight * error * error).sum()
            saved = {"sums": [part for value in sums for part in (value, nothing)]}
        else:
            x = variables[need.x]
            (mean_x, error_x, dx), (mean_y, error_y, dy) = (
                centred(x),
                centred(variables[need.y or need.x]),
            )
            saved = {
                "weight": [total, nothing],
                "mean_x": [mean_x, error_x],
                "mean_y": [mean_y, error_y],
                "product": [(weight * dx * dy).sum() - total * error_x * error_y, nothing],
                "range": [
                    x.where(kept.keep, torch.inf).amin(),
                    x.where(kept.keep, -torch.inf).amax(),
                ],
            }
        tensors |= {f"{position}.{name}": torch.stack(values) for name, values in saved.items()}
    return Summary(tensors, _fill_sums)


def _fill_sums(channel: Channel, host: dict[str, Array]) -> None:
    """The tensors are in the form of saved state. One made-up row gives the channel its layout."""
    stand_in = np.array([0.0 if channel.recipe.reader.ignore_index else 1.0])
    _add(channel, Batch(stand_in, stand_in), host["count"])

    def read(position: int, name: str, dtype: type, shape: Any) -> Array:
        return host[f"{position}.{name}"].reshape(shape).copy()

    for position, statistic in enumerate(channel.statistics):
        statistic.load(partial(read, position), 1)


def _add(channel: Channel, batch: Batch, n_samples: Any) -> None:
    channel.add(*channel.read(batch))
    channel.settle()
    channel.counts[0] = n_samples
