"""Reduces class scores to the few numbers a sample that the readers and formulas will ask for.

Each field is the twin of the member of `ClassScores` with its name. Nothing here waits for the
device.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ...inputs.batch import Batch
from ...inputs.class_reader import ClassReader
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


def tensor_of(batch: Batch, argument: str) -> Tensor | None:
    """Return an argument's tensor, or None unless it is one that is on a device."""
    column = batch.arguments.get(argument)
    return column.tensor if isinstance(column, DeviceColumn) else None


def reduce_class_scores(
    batch: Batch, argument: str, plans: Sequence[ChannelPlan]
) -> ScoreFields | None:
    """Reduce an argument for all the channels that read it.

    Return None if it is not class scores on a device, or if any of them needs every score.
    """
    scores, truth = tensor_of(batch, argument), tensor_of(batch, "y_true")
    reader = _common_reader(plans)
    if scores is None or reader is None or not scores.numel():
        return None
    if not scores.is_floating_point() and not scores.is_signed():
        return None
    form = reader.form(batch)
    wanted = _wanted_fields(plans, form.n_classes)
    if not form.class_axis or not form.n_classes or wanted is None:
        return None

    shape, scores = tuple(scores.shape), scores.movedim(form.class_axis, -1)
    true_columns = None
    if wanted & _FIELDS_OF_THE_TRUE_CLASS:
        if truth is None or (reader.labels is not None and isinstance(reader.labels[0], str)):
            return None
        true_columns = _true_columns(truth.to(scores.device), reader.labels, form.n_classes)
        true_columns = true_columns.reshape(*scores.shape[:-1], 1)

    rows_a_block, parts = max(_BLOCK // math.prod(scores.shape[1:]), 1), []
    for start in range(0, len(scores), rows_a_block):
        rows = slice(start, start + rows_a_block)
        columns = None if true_columns is None else true_columns[rows]
        parts.append(_reduce_block(scores[rows], columns, wanted, reader.from_logits))
    tensors = {name: torch.cat([part[name] for part in parts]) for name in wanted}
    return ScoreFields(shape, form.n_classes, tensors)


def _common_reader(plans: Sequence[ChannelPlan]) -> ClassReader | None:
    """Return any of the readers, if all of them take class scores in the same way."""
    readers = [plan.reader for plan in plans if isinstance(plan.reader, ClassReader)]
    ways = {(reader.class_axis, reader.labels, reader.from_logits) for reader in readers}
    return readers[0] if len(ways) == 1 and len(readers) == len(plans) else None


def _wanted_fields(plans: Sequence[ChannelPlan], n_classes: int) -> set[str] | None:
    wanted: set[str] = set()
    for plan in plans:
        assert isinstance(plan.reader, ClassReader)
        for_reader = plan.reader.class_score_fields(n_classes)
        for_formula = frozenset() if plan.formula is None else plan.formula.class_score_fields
        if for_reader is None or for_formula is None:
            return None
        wanted |= for_reader | for_formula
    return wanted


def _true_columns(truth: Tensor, labels: Sequence[Label] | None, n_classes: int) -> Tensor:
    """Return each label's column. Any will do for a bad label: the host drops or refuses it."""
    columns = truth.long()
    if labels is not None:
        sorted_labels, column_of_sorted = torch.tensor(labels).sort()
        sorted_labels = sorted_labels.to(truth.device, non_blocking=True)
        column_of_sorted = column_of_sorted.to(truth.device, non_blocking=True)
        positions = torch.searchsorted(sorted_labels, columns.contiguous())
        columns = column_of_sorted[positions.clamp(max=len(labels) - 1)]
    return columns.clamp(0, n_classes - 1)


def _reduce_block(
    scores: Tensor, true_columns: Tensor | None, wanted: set[str], from_logits: bool
) -> dict[str, Tensor]:
    """Reduce scores whose last axis runs over the classes."""
    highest, top = scores.max(dim=-1, keepdim=True)
    fields = {"highest": highest.double(), "top": top}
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
