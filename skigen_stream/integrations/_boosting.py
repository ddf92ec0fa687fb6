"""What XGBoost and LightGBM share: the values of metrics on one evaluation set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError, Remedy, warn
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array, ArrayLike
from ..metrics.base import Metric
from ..metrics.class_base import UNSTATED, ClassMetric, optional_labels
from ..metrics.labels.base import LabelMetric
from ..metrics.probabilities import HingeLoss
from ..metrics.retrieval import RetrievalMetric
from ..saving import settings as checks
from ._class_scores import match_scores, reads_margins, reads_scores
from ._numbers import Number, Numbers

NAME_CLASSES = "Pass as_eval_metric(..., classes=numpy.unique(y)), with your own labels as y."


class EvalSet(NamedTuple):
    """The rows of an evaluation set. The rows of one query are next to each other."""

    truth: Array
    predictions: Array
    weight: Array | None = None
    query_sizes: Array | None = None


def checked_classes(classes: ArrayLike) -> Sequence[Label] | None:
    """Return the argument `classes` as a tuple of distinct labels, or None."""
    labels: Sequence[Label] | None = checks.checked("classes", classes, optional_labels)
    return labels


def named_labels(metric: Metric) -> list[Label]:
    """Return the classes that the user has named in a metric's settings."""
    if not isinstance(metric, ClassMetric):
        return []
    named = [*(metric.labels or ()), *(getattr(metric, "average_over", None) or ())]
    if metric.pos_label is not UNSTATED and metric.pos_label is not None:
        named.append(metric.pos_label)
    return named


def evaluate(numbers: Numbers, rows: EvalSet, classes: Sequence[Label] | None) -> list[Number]:
    """Return the value of each metric. The truth holds positions in `classes`, if there are any."""
    labels = rows.truth if classes is None else _decoded(rows, classes)
    inputs = {
        name: _input_of(metric, rows, labels, classes) for name, metric in numbers.metrics.items()
    }
    if all(inputs[name].is_unchanged(metric, rows) for name, metric in numbers.metrics.items()):
        return numbers.of_batch(rows.truth, rows.predictions, rows.weight)  # One reading for all.
    return [
        number._replace(name=name)
        for name, (metric, truth, predictions, per) in inputs.items()
        for number in Numbers(metric).of_batch(truth, predictions, rows.weight, per)
    ]


class _Input(NamedTuple):
    """One metric, and the arguments of its `update`."""

    metric: Metric
    truth: Array
    predictions: Array
    per: Array | None = None

    def is_unchanged(self, metric: Metric, rows: EvalSet) -> bool:
        has_same_rows = self.truth is rows.truth and self.predictions is rows.predictions
        return self.metric is metric and has_same_rows and self.per is None


def _input_of(
    metric: Metric, rows: EvalSet, labels: Array, classes: Sequence[Label] | None
) -> _Input:
    predictions = rows.predictions
    if isinstance(metric, RetrievalMetric) and predictions.ndim == 1:
        return _Input(metric, rows.truth, predictions, _query_of_each_row(metric, rows))
    if not isinstance(metric, ClassMetric):
        return _Input(metric, rows.truth, predictions)
    if classes is None:
        _require_known_labels(metric, rows)
    if predictions.shape == labels.shape and not reads_scores(metric):
        return _Input(metric, labels, _predicted_labels(metric, predictions, classes))
    if classes is not None:
        _require_score_for_each(classes, predictions)
    _warn_of_other_scale(metric, predictions)
    metric, scores = match_scores(metric, labels, predictions, classes)
    return _Input(metric, labels, scores)


def _query_of_each_row(metric: Metric, rows: EvalSet) -> Array:
    if rows.query_sizes is None:
        raise InputError(
            f"{metric.name} is a mean over queries, and this evaluation set has none. "
            "Give the set its query groups, with group= or a ranker's eval_group=."
        )
    return np.repeat(np.arange(len(rows.query_sizes)), rows.query_sizes)


def _are_positions(values: Array, classes: Sequence[Label]) -> bool:
    return bool(np.isin(values, np.arange(len(classes))).all())


def _decoded(rows: EvalSet, classes: Sequence[Label]) -> Array:
    """Return the true labels, from their positions in `classes`."""
    if rows.truth.ndim > 1:
        raise InputError("classes is for one label a row. Name several columns with labels=[...].")
    if not _are_positions(rows.truth, classes):
        raise InputError(
            f"classes names the labels 0 to {len(classes) - 1}, but the model's labels are "
            f"{np.unique(rows.truth).tolist()!r:.80}. Name every class; or, if those are your "
            "own labels, leave out classes."
        )
    return np.asarray(classes)[rows.truth.astype(np.intp)]


def _predicted_labels(metric: Metric, predictions: Array, classes: Sequence[Label] | None) -> Array:
    """Return the labels that an objective such as multi:softmax has predicted."""
    if classes is None:
        return predictions
    if not _are_positions(predictions, classes):
        raise InputError(f"{metric.name} needs labels, and the model gave none.", Remedy.THRESHOLD)
    return np.asarray(classes)[predictions.astype(np.intp)]


def _require_score_for_each(classes: Sequence[Label], scores: Array) -> None:
    n_scored = 2 if scores.ndim == 1 else scores.shape[1]
    if n_scored != len(classes):
        raise InputError(
            f"classes has {len(classes)} labels, but the model's scores are for {n_scored}.",
            NAME_CLASSES,
        )


def _require_known_labels(metric: ClassMetric, rows: EvalSet) -> None:
    """Refuse settings that name a class by anything but the number that the model has for it."""
    named = named_labels(metric)
    if not named or rows.truth.ndim > 1:
        return
    has_columns = rows.predictions.ndim == 2
    unknown: list[Label]
    if not has_columns and not reads_scores(metric):
        # Predicted labels don't tell how many classes there are.
        unknown = [label for label in named if isinstance(label, str)]
    else:
        n_scored = rows.predictions.shape[1] if has_columns else 2
        known = {*range(n_scored), *np.unique(rows.truth).tolist()}
        is_listed = metric.labels is not None and known <= set(metric.labels)
        unknown = [] if is_listed else [label for label in named if label not in known]
    if unknown:
        raise InputError(
            f"{metric.name} names the class {unknown[0]!r:.80}, but the model has numbered its "
            "classes from 0.",
            NAME_CLASSES,
        )


def _warn_of_other_scale(metric: ClassMetric, scores: Array) -> None:
    """Warn of margins taken for probabilities, or the reverse, where no reader would."""
    is_cut = isinstance(metric, LabelMetric) and metric.threshold is not None
    if is_cut and not reads_margins(metric) and (scores.min() < 0 or scores.max() > 1):
        warn(
            "threshold cuts scores that leave [0, 1]. With a custom objective, the model gives "
            "margins in place of probabilities.",
            Remedy.FROM_LOGITS,
        )
    if isinstance(metric, HingeLoss) and scores.min() >= 0 and scores.max() <= 1:
        warn(
            "The hinge loss needs margins, but all scores are in [0, 1]. The model gives margins "
            "only with a custom objective, or one such as binary:logitraw."
        )
