"""The number that each sample's truth and scores come to, for the metrics that sum such numbers."""

from typing import ClassVar

import attrs
import numpy as np

from ..inputs.class_scores import ClassScores
from ..inputs.formula import SampleFormula
from ..inputs.rows import Rows
from ..inputs.score_readers import sigmoid
from ..kernels.arrays import Array, Floats, Ints

_EPSILON = float(np.finfo(np.float64).eps)


@attrs.frozen
class ScoreFormula(SampleFormula):
    """A number for each sample, from binary scores or from class scores. It becomes `pred`."""

    from_logits: bool

    def apply(self, rows: Rows) -> Rows:
        if rows.class_scores is None:
            return rows.with_values(rows.truth, self.of_binary(rows.truth, rows.pred))
        return rows.with_values(rows.truth, self.of_classes(rows.truth, rows.class_scores))

    def of_binary(self, truth: Array, scores: Floats) -> Array:
        """Work it out from a truth of 0 or 1, and the positive class's score."""
        raise NotImplementedError

    def of_classes(self, truth: Array, scores: ClassScores) -> Array:
        """Work it out from the true class's column, and every class's score."""
        raise NotImplementedError


class LogLossFormula(ScoreFormula):
    """Minus the log of the probability that was given to the truth."""

    class_score_fields: ClassVar = frozenset({"of_class"})

    def of_binary(self, truth: Ints, scores: Floats) -> Array:
        if not self.from_logits:
            return _clipped_log_loss(np.abs((1 - truth) - scores))
        logit_against_truth = scores * (1 - 2 * truth)
        # This is log(1 + exp(x)), in a form that cannot overflow.
        remainder = np.log1p(np.exp(-np.abs(logit_against_truth)))
        return np.asarray(np.maximum(logit_against_truth, 0.0) + remainder)

    def of_classes(self, truth: Ints, scores: ClassScores) -> Array:
        return self._loss_at(scores.of_class(truth), scores)

    def _loss_at(self, chosen: Floats, scores: ClassScores) -> Floats:
        """Return the loss if the classes with the `chosen` scores were true. Samples run last."""
        if self.from_logits:
            return (scores.highest - chosen) + np.log1p(scores.rest)
        return _clipped_log_loss(chosen)


def _clipped_log_loss(probabilities: Floats) -> Floats:
    return -np.log(np.clip(probabilities, _EPSILON, 1.0 - _EPSILON))


class SoftLogLossFormula(LogLossFormula):
    """The expected log loss, where the truth is a probability for each class."""

    def apply(self, rows: Rows) -> Rows:
        return _without_soft_truth(super().apply(rows))

    def of_binary(self, truth: Array, scores: Floats) -> Array:
        if_negative = super().of_binary(np.zeros(len(truth), np.int64), scores)
        if_positive = super().of_binary(np.ones(len(truth), np.int64), scores)
        return np.asarray((1 - truth) * if_negative + truth * if_positive)

    def of_classes(self, truth: Array, scores: ClassScores) -> Array:
        losses = self._loss_at(scores.floats.T, scores).T
        return np.asarray(np.where(truth > 0, truth * losses, 0.0).sum(axis=1))


class BrierFormula(ScoreFormula):
    """The squared distance, over all classes, from the probabilities to the truth."""

    class_score_fields: ClassVar = frozenset({"squared_distance"})

    def of_binary(self, truth: Ints, scores: Floats) -> Array:
        error = sigmoid(scores * (1 - 2 * truth)) if self.from_logits else scores - truth
        return 2.0 * error**2

    def of_classes(self, truth: Ints, scores: ClassScores) -> Array:
        return scores.squared_distance(truth, self.from_logits)


class SoftBrierFormula(ScoreFormula):
    """The same distance, where the truth is a probability for each class."""

    def apply(self, rows: Rows) -> Rows:
        return _without_soft_truth(super().apply(rows))

    def of_binary(self, truth: Floats, scores: Floats) -> Array:
        probabilities = sigmoid(scores) if self.from_logits else scores
        return 2.0 * (probabilities - truth) ** 2

    def of_classes(self, truth: Floats, scores: ClassScores) -> Array:
        return np.asarray(((scores.probabilities(self.from_logits) - truth) ** 2).sum(axis=1))


def _without_soft_truth(rows: Rows) -> Rows:
    """Drop a truth that may be a matrix, which statistics would take for several outputs."""
    return rows.with_values(rows.pred, rows.pred)


class RankFormula(ScoreFormula):
    """How many classes were scored ahead of the true one."""

    class_score_fields: ClassVar = frozenset({"rank"})

    def of_binary(self, truth: Ints, scores: Floats) -> Array:
        favours_positive = scores > (0.0 if self.from_logits else 0.5)
        return favours_positive ^ truth

    def of_classes(self, truth: Ints, scores: ClassScores) -> Array:
        return scores.rank(truth)


class HingeFormula(ScoreFormula):
    """By how much the true class fails to lead the best other class by 1."""

    def of_binary(self, truth: Ints, scores: Floats) -> Array:
        return np.maximum(1 - scores * (2 * truth - 1), 0.0)

    def of_classes(self, truth: Ints, scores: ClassScores) -> Array:
        is_other = np.arange(scores.n_classes) != truth[:, None]
        best_other = scores.floats.max(axis=1, where=is_other, initial=-np.inf)
        return np.asarray(np.maximum(1 - scores.of_class(truth) + best_other, 0.0))


class ConfidenceFormula(ScoreFormula):
    """A probability as `pred`, and whether it came true as `truth`.

    For binary scores it is the positive class's probability, and else the best class's.
    """

    class_score_fields: ClassVar = frozenset({"top"})

    def apply(self, rows: Rows) -> Rows:
        scores = rows.class_scores
        if scores is None:
            return rows.with_values(
                rows.truth, sigmoid(rows.pred) if self.from_logits else rows.pred
            )
        confidence = 1.0 / (1.0 + scores.rest) if self.from_logits else scores.highest
        return rows.with_values((rows.truth == scores.top).astype(np.int64), confidence)
