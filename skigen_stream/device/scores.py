"""Reduces class scores to the few numbers a sample that the readers will ask for.

Each field is the twin of a member of `ClassScores`. Nothing here waits for the device.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..inputs.batch import Batch
from ..inputs.class_reader import ClassReader, class_axis_of
from ..inputs.label_reader import LabelReader
from ..inputs.reader import Reader
from ..inputs.score_readers import ConfidenceReader, DistanceReader, RankReader, SurpriseReader
from ..inputs.vocabulary import Label

# Scores widened to float64 at a time.
_BLOCK = 2**24


class Fields(NamedTuple):
    shape: tuple[int, ...]
    n_classes: int
    tensors: dict[str, Tensor]


def reduced(batch: Batch, argument: str, readers: Sequence[Reader]) -> Fields | None:
    """None if the argument is not class scores, or if one of its readers needs them whole."""
    scores, truth = getattr(batch, argument), batch.y_true
    own = [reader for reader in readers if isinstance(reader, ClassReader)]
    if not readers or len(own) < len(readers) or not hasattr(truth, "shape"):
        return None
    if len({(r.class_axis, r.labels, r.from_logits) for r in own}) > 1:
        return None
    axis = class_axis_of(tuple(truth.shape), tuple(scores.shape), own[0].class_axis)
    if axis is None or scores.shape[axis] < 2 or not scores.numel() or scores.dtype == torch.bool:
        return None
    needed = [_fields_for(reader, scores.shape[axis]) for reader in own]
    if None in needed:
        return None
    wanted = {name for names in needed for name in names or ()}
    columns = None
    if wanted & {"own", "ahead", "distance"}:
        if not isinstance(truth, Tensor) or isinstance((own[0].labels or [0])[0], str):
            return None
        columns = _columns(truth.to(scores.device), own[0].labels, scores.shape[axis])
    shape, scores = tuple(scores.shape), scores.detach().movedim(axis, -1)
    columns = None if columns is None else columns.reshape(*scores.shape[:-1], 1)
    step = max(_BLOCK // math.prod(scores.shape[1:]), 1)
    parts = [
        _reduce(
            scores[at : at + step],
            None if columns is None else columns[at : at + step],
            wanted,
            own[0].from_logits,
        )
        for at in range(0, len(scores), step)
    ]
    return Fields(
        shape, shape[axis], {name: torch.cat([p[name] for p in parts]) for name in wanted}
    )


def _fields_for(reader: ClassReader, n_classes: int) -> set[str] | None:
    if n_classes == 2 and reader.two_columns_are_binary:
        return None
    checked = {"highest", "rest"} if reader.from_logits else {"highest", "lowest", "total"}
    return {
        LabelReader: {"highest", "top"},
        RankReader: {"highest", "ahead"},
        ConfidenceReader: checked | {"top"},
        SurpriseReader: checked | {"own"},
        DistanceReader: checked | {"distance"},
    }.get(type(reader))


def _columns(truth: Tensor, labels: Sequence[Label] | None, n_classes: int) -> Tensor:
    """Any column will do for a bad label: the host drops or refuses its sample."""
    truth = truth.detach().long()
    if labels is not None:
        known, order = (
            own.to(truth.device, non_blocking=True) for own in torch.tensor(labels).sort()
        )
        truth = order[torch.searchsorted(known, truth.contiguous()).clamp(max=len(labels) - 1)]
    return truth.clamp(0, n_classes - 1)


def _reduce(
    scores: Tensor, columns: Tensor | None, wanted: set[str], from_logits: bool
) -> dict[str, Tensor]:
    highest, top = scores.max(dim=-1, keepdim=True)
    fields = {"highest": highest.double(), "top": top}
    if "total" in wanted:
        fields["lowest"] = scores.amin(dim=-1, keepdim=True).double()
        fields["total"] = scores.sum(dim=-1, keepdim=True, dtype=torch.float64)
    if "rest" in wanted:
        odds = (scores.double() - fields["highest"]).exp_().scatter_(-1, top, 0.0)
        fields["rest"] = odds.sum(dim=-1, keepdim=True)
    if columns is not None:
        own = scores.gather(-1, columns)
        fields["own"] = own.double()
        if "ahead" in wanted:
            later = torch.arange(scores.shape[-1], device=scores.device) > columns
            fields["ahead"] = ((scores > own) | ((scores == own) & later)).sum(dim=-1, keepdim=True)
        if "distance" in wanted:
            chances = (
                odds.scatter_(-1, top, 1.0) / (1 + fields["rest"])
                if from_logits
                else scores.double()
            )
            gaps = chances.scatter(-1, columns, chances.gather(-1, columns) - 1)
            fields["distance"] = gaps.square_().sum(dim=-1, keepdim=True)
    return {name: fields[name].squeeze(-1) for name in wanted}
