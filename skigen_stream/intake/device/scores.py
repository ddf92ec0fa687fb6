"""Reduces class scores to the few numbers a sample that the readers will ask for.

Each field is the twin of a member of `ClassScores`. Nothing here waits for the device.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ...inputs.batch import Batch
from ...inputs.class_reader import ClassReader
from ...inputs.reader import Reader
from ...inputs.vocabulary import Label
from .columns import tensor_of

# Scores widened to float64 at a time.
_BLOCK = 2**24


class Fields(NamedTuple):
    shape: tuple[int, ...]
    n_classes: int
    tensors: dict[str, Tensor]


def reduced(batch: Batch, argument: str, readers: Sequence[Reader]) -> Fields | None:
    """None if the argument is not class scores, or if one of its readers needs them whole."""
    scores, truth = tensor_of(batch, argument), tensor_of(batch, "y_true")
    own = [reader for reader in readers if isinstance(reader, ClassReader)]
    if scores is None or len({(r.class_axis, r.labels, r.from_logits) for r in own}) != 1:
        return None
    form = own[0].form(batch)
    axis, needed = form.class_axis, [reader.score_fields(form.n_classes) for reader in own]
    if axis in (None, 0) or not form.n_classes or None in needed or len(own) < len(readers):
        return None
    if not scores.numel() or not (scores.is_floating_point() or scores.is_signed()):
        return None
    assert axis is not None
    wanted = {name for names in needed for name in names or ()}
    columns = None
    if wanted & {"own", "ahead", "distance"}:
        if truth is None or isinstance((own[0].labels or [0])[0], str):
            return None
        columns = _columns(truth.to(scores.device), own[0].labels, scores.shape[axis])
    shape, scores = tuple(scores.shape), scores.movedim(axis, -1)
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


def _columns(truth: Tensor, labels: Sequence[Label] | None, n_classes: int) -> Tensor:
    """Any column will do for a bad label: the host drops or refuses its sample."""
    truth = truth.long()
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
