"""scikit-learn: a scorer for cross-validation and searches."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..accumulator import Accumulator
from ..errors import InputError
from ..metrics.base import Metric
from ..metrics.class_base import ClassMetric
from ..metrics.probabilities import HingeLoss
from ..metrics.ranking.base import RankingMetric
from ..metrics.score_base import ScoreMetric
from ..saving.description import settings_of
from ._numbers import Numbers

__all__ = ["as_scorer"]


def as_scorer(metric: Accumulator) -> Callable[..., Any]:
    """Return a scorer for `scoring=`. As there, higher is always better, so a loss is negated.

    Metrics of scores, and those with a `threshold`, get `predict_proba`; with `from_logits`, and
    for the hinge loss, `decision_function`. A set gives a dict, where losses start with "neg_".
    """
    return partial(_score, Numbers(metric))


def _score(
    numbers: Numbers, estimator: Any, features: Any, y_true: Any, sample_weight: Any = None
) -> float | dict[str, float]:
    """Return the estimator's score, calling each of its methods at most once."""
    responses: dict[str, Any] = {}
    scores = {}
    for name, metric in numbers.metrics.items():
        method = _response_method(metric, estimator)
        if method not in responses:
            responses[method] = getattr(estimator, method)(features)
        response = responses[method]
        if method != "predict":
            metric, response = _with_matching_columns(metric, estimator.classes_, response)
        for number in Numbers(metric).of_batch(y_true, response, sample_weight):
            if number.higher_is_better:
                scores[name] = number.value
            else:
                scores[f"neg_{name}"] = -number.value
    return scores.popitem()[1] if numbers.is_single else scores


def _response_method(metric: Metric, estimator: Any) -> str:
    """Return the name of the estimator's method whose output the metric reads."""
    if not isinstance(metric, ScoreMetric) and getattr(metric, "threshold", None) is None:
        return "predict"
    assert isinstance(metric, ClassMetric)
    reads_margins = metric.from_logits or isinstance(metric, HingeLoss)
    preferred = "decision_function" if reads_margins else "predict_proba"
    if hasattr(estimator, preferred):
        return preferred
    if isinstance(metric, RankingMetric) and hasattr(estimator, "decision_function"):
        return "decision_function"  # Only the order of the scores matters.
    raise InputError(
        f"{metric.name} needs {preferred}, which this {type(estimator).__name__} lacks. "
        "from_logits=True picks decision_function, and otherwise it is predict_proba."
    )


def _with_matching_columns(metric: Metric, classes: Any, scores: Any) -> tuple[Metric, Any]:
    """Return the metric and the scores, changed so that they agree on each column's class."""
    assert isinstance(metric, ClassMetric)
    if isinstance(scores, list):  # Two columns for each of several labels.
        return metric, np.column_stack([by_class[:, -1] for by_class in scores])
    classes = list(np.asarray(classes).tolist())
    if scores.ndim == 1:  # A binary margin, which is in favour of the second class.
        return metric, -scores if metric.pos_label == classes[0] else scores
    if metric.labels is None:
        return type(metric)(**settings_of(metric) | {"labels": classes}), scores
    if set(classes) - set(metric.labels):
        raise InputError(f"The estimator has the classes {classes!r:.80}. Name them all in labels.")
    absent = np.full(len(scores), -np.inf if metric.from_logits else 0.0)
    by_class = dict(zip(classes, scores.T, strict=True))
    return metric, np.column_stack([by_class.get(label, absent) for label in metric.labels])
