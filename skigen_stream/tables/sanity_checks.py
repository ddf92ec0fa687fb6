"""Warns of columns that can be read as they were named, but were likely meant otherwise."""

from collections.abc import Mapping

import numpy as np

from ..accumulator import Accumulator
from ..errors import Remedy, warn
from ..inputs.column_order import warn_of_order
from ..inputs.containers import to_column
from ..inputs.score_readers import ScoreReader
from ..kernels.arrays import ArrayLike
from .chunk import Chunk
from .columns import ColumnNames


def run_sanity_checks(
    metric: Accumulator, names: ColumnNames, chunk: Chunk, arguments: Mapping[str, ArrayLike]
) -> None:
    """Warn of likely mistakes, judging by the first chunk, which the metric has just accepted."""
    if is_truth_also_prediction(names, chunk):
        warn("One column is both the truth and the prediction, so it is perfect.", Remedy.TRUTH)
    _check_column_order(metric, names)
    readers = [plan.reader for plan in metric._plans if isinstance(plan.reader, ScoreReader)]
    if readers and not readers[0].from_logits and _look_like_confidences(arguments, readers[0]):
        warn(
            "The scores are all 0.5 or more, even where the negative class is predicted. They are "
            "read as the positive class's probability.",
            Remedy.CONFIDENCE,
        )


def is_truth_also_prediction(names: ColumnNames, chunk: Chunk) -> bool:
    """Return whether the same columns were named as the truth and as a prediction."""
    truths, predictions = [], []
    for entry in names.entries():
        # Positions are compared, since the names y and Y may mean one column or two.
        positions = [chunk.positions.get(name, name) for name in entry.names]
        if entry.argument == "y_true":
            truths.append(positions)
        elif entry.argument in ("y_pred", "y_score"):
            predictions.append(positions)
    return any(positions in truths for positions in predictions)


def _check_column_order(metric: Accumulator, names: ColumnNames) -> None:
    """Warn if the predicted columns' names suggest another order than that of the truth."""
    schemas = metric._intake.read(
        lambda state: [channel.schema for channel in state.channels if channel.schema]
    )
    true_names = next(entry.names for entry in names.entries() if entry.argument == "y_true")
    has_one_truth = len(true_names) == 1
    for entry in names.entries():
        if entry.argument in ("y_pred", "y_score") and len(entry.names) > 1 and schemas:
            classes = schemas[0].vocabulary.labels.tolist()
            expected = classes if has_one_truth else true_names
            warn_of_order(entry.argument, entry.names, expected, has_one_truth)


def _look_like_confidences(arguments: Mapping[str, ArrayLike], reader: ScoreReader) -> bool:
    """Return whether the scores seem to be of the predicted class, and not of the positive one."""
    y_pred, y_score = arguments.get("y_pred"), arguments.get("y_score")
    if y_pred is None or y_score is None or reader.reads_prediction:
        return False
    if isinstance(y_pred, Mapping) or isinstance(y_score, Mapping):
        return False
    labels, scores = to_column(y_pred, ""), to_column(y_score, "")
    if len(scores.shape) > 1 or labels.shape != scores.shape or scores.names is not None:
        return False

    values = scores.filled()
    is_positive = labels.equals(reader.pos_label)
    positives, negatives = values[is_positive], values[~is_positive]
    are_all_high = values.min() >= 0.5 and values.max() <= 1 and (negatives > 0.5).any()
    # Then the labels may just come from a threshold above 0.5.
    are_separable = negatives.max(initial=0.5) < positives.min(initial=np.inf)
    return bool(are_all_high and not are_separable)
