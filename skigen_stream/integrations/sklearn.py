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
    """For `scoring=`. As there, higher is always better, so a loss is negated.

    Metrics of scores, and those with a `threshold`, get `predict_proba`; with `from_logits`, and
    for the hinge loss, `decision_function`. A set gives a dict, where losses start with "neg_".
    """
    return partial(_score, Numbers(metric))


def _score(
    numbers: Numbers, estimator: Any, features: Any, y_true: Any, sample_weight: Any = None
) -> float | dict[str, float]:
    responses: dict[str, Any] = {}
    scores = {}
    for name, metric in numbers.metrics.items():
        method = _method(metric, estimator)
        if method not in responses:
            responses[method] = getattr(estimator, method)(features)
        response = responses[method]
        if method != "predict":
            metric, response = _matched(metric, estimator.classes_, response)
        for _, value, is_gain in Numbers(metric).of_batch(y_true, response, sample_weight):
            scores[name if is_gain else f"neg_{name}"] = value if is_gain else -value
    return scores.popitem()[1] if numbers.is_single else scores


def _method(metric: Any, estimator: Any) -> str:
    if not isinstance(metric, ScoreMetric) and getattr(metric, "threshold", None) is None:
        return "predict"
    reads_margins = metric.from_logits or isinstance(metric, HingeLoss)
    methods = ["decision_function"] if reads_margins else ["predict_proba"]
    methods += ["decision_function"] * isinstance(metric, RankingMetric)
    if method := next((own for own in methods if hasattr(estimator, own)), None):
        return method
    raise InputError(
        f"{metric.name} needs {methods[0]}, which this {type(estimator).__name__} lacks. "
        "from_logits=True picks decision_function, and otherwise it is predict_proba."
    )


def _matched(metric: Metric, classes: Any, scores: Any) -> tuple[Metric, Any]:
    """The metric and the scores, agreeing on which column is which class."""
    assert isinstance(metric, ClassMetric)
    if isinstance(scores, list):  # Two columns for each of several labels.
        return metric, np.column_stack([own[:, -1] for own in scores])
    classes = list(np.asarray(classes).tolist())
    if scores.ndim == 1:
        return metric, -scores if metric.pos_label == classes[0] else scores
    if metric.labels is None:
        return type(metric)(**settings_of(metric) | {"labels": classes}), scores
    if set(classes) - set(metric.labels):
        raise InputError(f"The estimator has the classes {classes!r:.80}. Name them all in labels.")
    absent = np.full(len(scores), -np.inf if metric.from_logits else 0.0)
    by_class = dict(zip(classes, scores.T, strict=True))
    return metric, np.column_stack([by_class.get(label, absent) for label in metric.labels])
