"""scikit-learn: a scorer for cross-validation and searches."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..accumulator import Accumulator
from ..errors import InputError, needing_extra, warn
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array, ArrayLike
from ..metrics.base import Metric
from ..metrics.class_base import UNSTATED, ClassMetric
from ..metrics.probabilities import HingeLoss
from ..metrics.ranking.base import RankingMetric
from ..metrics.retrieval import RetrievalMetric
from ._class_scores import match_scores, reads_scores
from ._numbers import Numbers

with needing_extra("sklearn"):
    from sklearn.base import is_outlier_detector
    from sklearn.metrics._scorer import _Scorer

__all__ = ["as_scorer"]

_METHODS = ["predict_proba", "decision_function", "predict"]


def as_scorer(metric: Accumulator) -> Callable[..., Any]:
    """Return a scorer for `scoring=`. As there, higher is always better, so a loss is negated.

    Metrics of scores, and those with a `threshold`, get `predict_proba`; with `from_logits`, and
    for the hinge loss, `decision_function`. A set gives a dict, where losses start with "neg_".
    With metadata routing, ask for weights by `.set_score_request(sample_weight=True)`.
    """
    return _MetricScorer(Numbers(metric))


class _MetricScorer(_Scorer):  # type: ignore[misc]
    """What `make_scorer` returns, but for the one step that gets the estimator's output.

    There, a score function is not told the classes of the columns, a set's members would all get
    one method's output, and scorers in a dict share a column whatever their `pos_label`.
    """

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        pos_label = getattr(next(iter(numbers.metrics.values())), "pos_label", UNSTATED)
        super().__init__(
            score_func=_ScoreOfLabels(numbers),
            sign=1,
            kwargs={} if pos_label is UNSTATED else {"pos_label": pos_label},
            response_method=_METHODS,
        )

    def __repr__(self) -> str:
        return f"as_scorer({', '.join(self._numbers.metrics)})"

    def __call__(
        self, estimator: Any, features: Any, y_true: Any, sample_weight: Any = None
    ) -> float | dict[str, float]:
        return _score(self._numbers, estimator, features, y_true, sample_weight)

    def _score(
        self,
        method_caller: object,
        estimator: Any,
        features: Any,
        y_true: Any,
        sample_weight: Any = None,
    ) -> float | dict[str, float]:
        return self(estimator, features, y_true, sample_weight)


class _ScoreOfLabels:
    """The scorer's function, which `TunedThresholdClassifierCV` calls for each threshold."""

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self.__name__ = next(iter(numbers.metrics))

    def __call__(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        sample_weight: ArrayLike = None,
        **_already_in_metric: Label,
    ) -> float:
        metric, *others = self._numbers.metrics.values()
        if others or reads_scores(metric):
            raise InputError(
                "A threshold is tuned on one metric of predicted labels. "
                "Pass one such as F1Score(), without a threshold of its own."
            )
        (number,) = self._numbers.of_batch(y_true, y_pred, sample_weight)
        return number.value if number.higher_is_better else -number.value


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
        truth, response = y_true, responses[method]
        if method != "predict":
            metric, truth, response = _matched(metric, estimator, y_true, response)
        for number in Numbers(metric).of_batch(truth, response, sample_weight):
            if number.higher_is_better:
                scores[name] = number.value
            else:
                scores[f"neg_{name}"] = -number.value
    return scores.popitem()[1] if numbers.is_single else scores


def _response_method(metric: Metric, estimator: Any) -> str:
    """Return the name of the estimator's method whose output the metric reads."""
    if isinstance(metric, RetrievalMetric) and hasattr(estimator, "classes_"):
        return next(method for method in _METHODS if hasattr(estimator, method))
    if not reads_scores(metric):
        return "predict"
    assert isinstance(metric, ClassMetric)
    wants_margins = metric.from_logits or isinstance(metric, HingeLoss)
    preferred = "decision_function" if wants_margins else "predict_proba"
    if hasattr(estimator, preferred):
        return preferred
    if isinstance(metric, RankingMetric) and hasattr(estimator, "decision_function"):
        return "decision_function"  # Only the order of the scores matters.
    raise InputError(
        f"{metric.name} needs {preferred}, which this {type(estimator).__name__} lacks. "
        "from_logits=True picks decision_function, and otherwise it is predict_proba."
    )


def _matched(
    metric: Metric, estimator: Any, y_true: Any, scores: Any
) -> tuple[Metric, ArrayLike, Array]:
    """Return the metric, the truth and the scores, which now agree on each column's class."""
    if isinstance(scores, list):
        return metric, y_true, _score_of_each_output(metric, scores, estimator.classes_)
    truth, scores = np.asarray(y_true), np.asarray(scores)
    is_multilabel = scores.ndim == 2 and truth.shape == scores.shape
    classes = None if is_multilabel else _classes_of(estimator, truth)
    if isinstance(metric, ClassMetric):
        metric, scores = match_scores(metric, truth, scores, classes)
        return metric, y_true, scores
    if classes is None:
        return metric, y_true, scores
    return metric, *_classes_as_items(truth, scores, classes)


def _classes_of(estimator: Any, truth: Array) -> Sequence[Label] | None:
    """Return the estimator's classes, or None if it has none, as an outlier detector."""
    if hasattr(estimator, "classes_"):
        return list(np.asarray(estimator.classes_).tolist())
    if is_outlier_detector(estimator) and not set(truth.ravel().tolist()) <= {-1, 1}:
        warn(
            f"{type(estimator).__name__} scores inliers higher, so the higher label is taken for "
            "the inliers. Label outliers -1 and inliers 1, as it does."
        )
    return None


def _score_of_each_output(metric: Metric, outputs: list[Array], classes: list[Array]) -> Array:
    """Return a column for each output, from the probabilities of that output's classes."""
    columns = []
    for probabilities, its_classes in zip(outputs, classes, strict=True):
        if isinstance(metric, RetrievalMetric):
            columns.append(probabilities @ its_classes)  # The expected relevance.
        elif its_classes[-1] == 0:  # The label never occurred in training.
            columns.append(np.zeros(len(probabilities)))
        else:
            columns.append(probabilities[:, -1])
    return np.column_stack(columns)


def _classes_as_items(truth: Array, scores: Array, classes: Sequence[Label]) -> tuple[Array, Array]:
    """Make each row a query whose items are the classes. Return the true item, and the scores."""
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    position = {label: column for column, label in enumerate(classes)}
    # A class that training never saw is one more item, which is not retrieved.
    items = np.array([position.get(label, len(classes)) for label in truth.ravel().tolist()])
    if (items == len(classes)).all():
        raise InputError(f"y has none of the estimator's classes, {classes!r:.80}. Use those.")
    return items, np.column_stack([scores, np.full(len(scores), -np.inf)])
