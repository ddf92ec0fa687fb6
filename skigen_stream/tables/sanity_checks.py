"""Warns of columns that can be read as they were named, but were likely meant otherwise."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..accumulator import Accumulator
from ..errors import Remedy, warn
from ..inputs.column_order import warn_of_order
from ..inputs.containers import to_column
from ..inputs.score_readers import ScoreReader
from .chunk import Chunk
from .columns import ColumnNames


def is_its_own_truth(names: ColumnNames, chunk: Chunk) -> bool:
    """By position in the header, since y and Y may be one column, or two."""
    given = [
        (argument, [chunk.positions.get(n, n) for n in own]) for argument, own in names.given()
    ]
    truth = [own for argument, own in given if argument == "y_true"]
    return any(own in truth for argument, own in given if argument in ("y_pred", "y_score"))


def run_sanity_checks(
    metric: Accumulator, names: ColumnNames, chunk: Chunk, arguments: Mapping[str, Any]
) -> None:
    """Once the first rows have been accepted."""
    if is_its_own_truth(names, chunk):
        warn("One column is both the truth and the prediction, so it is perfect.", Remedy.TRUTH)
    schemas = metric._intake.read(
        lambda state: [own.schema for own in state.channels if own.schema]
    )
    truth = next(own for argument, own in names.given() if argument == "y_true")
    for argument, own in names.given():
        if argument in ("y_pred", "y_score") and len(own) > 1 and schemas:
            classes = schemas[0].vocabulary.labels.tolist()
            warn_of_order(argument, own, truth if len(truth) > 1 else classes, len(truth) == 1)
    readers = [own.reader for own in metric._plans if isinstance(own.reader, ScoreReader)]
    if readers and not readers[0].from_logits and _holds_confidences(arguments, readers[0]):
        warn(
            "The scores are all 0.5 or more, even where the negative class is predicted. They are "
            "read as the positive class's probability.",
            Remedy.CONFIDENCE,
        )


def _holds_confidences(arguments: Mapping[str, Any], reader: ScoreReader) -> bool:
    given = arguments.get("y_pred"), arguments.get("y_score")
    if any(own is None or isinstance(own, Mapping) for own in given) or reader.reads_prediction:
        return False
    pred, scores = (to_column(own, "") for own in given)
    if len(scores.shape) > 1 or pred.shape != scores.shape or scores.names is not None:
        return False
    values, is_positive = scores.filled(), pred.equals(reader.pos_label)
    # A threshold above 0.5 would explain it, if it parted the two.
    is_parted = values[~is_positive].max(initial=0.5) < values[is_positive].min(initial=np.inf)
    is_clear = values.min() >= 0.5 and values.max() <= 1 and (values[~is_positive] > 0.5).any()
    return bool(is_clear and not is_parted)
