"""Makes a metric and a model agree on the class that each score belongs to."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array
from ..metrics.base import Metric
from ..metrics.class_base import UNSTATED, ClassMetric
from ..metrics.labels.base import LabelMetric
from ..metrics.probabilities import HingeLoss
from ..metrics.ranking.areas import RocAuc
from ..metrics.ranking.base import RankingMetric
from ..metrics.score_base import ScoreMetric
from ..saving.description import settings_of


def reads_scores(metric: Metric) -> bool:
    """Return whether this is a classification metric that needs scores, and not labels."""
    has_threshold = isinstance(metric, LabelMetric) and metric.threshold is not None
    return has_threshold or isinstance(metric, ScoreMetric)


def reads_margins(metric: ClassMetric) -> bool:
    """Return whether the metric's settings say that its scores are no probabilities."""
    if isinstance(metric, LabelMetric) and metric.threshold is not None:
        return metric.from_logits or not 0 < metric.threshold <= 1
    return metric.from_logits or isinstance(metric, HingeLoss)


def match_scores(
    metric: ClassMetric, truth: Array, scores: Array, classes: Sequence[Label] | None
) -> tuple[ClassMetric, Array]:
    """Return the metric and the scores, changed so that they agree on each score's class.

    Column i is for `classes[i]`, and a single score is in favour of the last class. Without
    `classes`, column i is for the label i, and a single score is in favour of the higher label.
    """
    if scores.ndim == 2 and scores.shape != truth.shape:
        return _match_columns(metric, scores, classes)
    is_multilabel = metric.multilabel or (scores.ndim == 2 and not metric.flatten)
    if is_multilabel or getattr(metric, "soft_labels", False):
        return metric, scores
    if classes is None or scores.ndim == 2:
        classes = _two_labels(metric, truth)
    metric = _with_either_class_positive(metric, classes)
    if metric.pos_label == classes[-1] or metric.pos_label not in classes:
        return metric, scores
    # Where only the order counts, negating keeps apart the tiny scores that 1 - p would tie.
    if reads_margins(metric) or isinstance(metric, RankingMetric):
        return metric, -scores
    return metric, 1.0 - scores.astype(np.float64)


def _match_columns(
    metric: ClassMetric, scores: Array, classes: Sequence[Label] | None
) -> tuple[ClassMetric, Array]:
    if classes is None:
        if metric.labels is None:
            return metric, scores
        classes = range(scores.shape[1])
    metric = _with_either_class_positive(metric, classes)
    if metric.labels is None:
        return _with_setting(metric, "labels", list(classes)), scores
    if set(classes) - set(metric.labels):
        raise InputError(
            f"The estimator has the classes {list(classes)!r:.80}. Name them all in labels."
        )
    absent = np.full(len(scores), -np.inf if metric.from_logits else 0.0)
    by_class = dict(zip(classes, scores.T, strict=True))
    return metric, np.column_stack([by_class.get(label, absent) for label in metric.labels])


def _two_labels(metric: ClassMetric, truth: Array) -> list[Label]:
    """Return the labels of a binary truth in rising order, or 0 and 1 if it has just one."""
    seen = np.unique(truth).tolist()
    labels = [label for label in seen if label == label and not metric._ignores(label)]  # No NaN.
    if len(labels) > 1:
        return labels
    return [-1, 1] if metric.pos_label == -1 else [0, 1]


def _with_either_class_positive(metric: ClassMetric, classes: Sequence[Label]) -> ClassMetric:
    """Give the whole ROC AUC a `pos_label` if it lacks one. Both classes have the same area."""
    is_symmetric = isinstance(metric, RocAuc) and metric.max_fpr is None
    needs_label = metric.pos_label is UNSTATED and len(classes) == 2 and set(classes) != {0, 1}
    if is_symmetric and needs_label:
        return _with_setting(metric, "pos_label", classes[1])
    return metric


def _with_setting(metric: ClassMetric, keyword: str, value: object) -> ClassMetric:
    settings = settings_of(metric)
    settings[keyword] = value
    return type(metric)(**settings)
