"""Confusion matrices."""

from typing import Any, ClassVar, Literal

import numpy as np

from ...inputs.column import object_array
from ...inputs.rows import Layout, Schema
from ...inputs.vocabulary import Label
from ...kernels.arrays import Array
from ...results.summary import Summary
from ...results.values import Values
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.counts import ClassCounts, ConfusionCounts
from .base import LabelMetric

_SUMMED_AXES = {"true": (-1,), "pred": (-2,), "all": (-2, -1)}


@with_settings
class ConfusionMatrix(LabelMetric):
    """Rows are true classes and columns predicted ones; `classes` names both.

    Multilabel data gives `[[TN, FP], [FN, TP]]` for each label.

    normalize: divide by the sum of each row ("true"), each column ("pred") or everything ("all").

    >>> ConfusionMatrix().update(["a", "b", "b"], ["a", "a", "b"]).compute()
    array([[1, 0],
           [1, 1]])
    """

    _result: ClassVar[Array]

    normalize: Literal["true", "pred", "all"] | None = setting(
        default=None, check=checks.one_of(None, "true", "pred", "all")
    )

    needs = (ConfusionCounts(),)
    higher_is_better = None
    _has_interval = False

    @property
    def classes(self) -> list[Label]:
        """The label of each row and column."""
        summary = self._summary()
        if summary is None:
            return list(self.labels or ())
        return self._arranged(summary.statistics[0].totals[0], summary.schema)[0]

    def _columns(self, limit: int | None) -> dict[str, list[Any]]:
        matrix, classes = self.compute(), self.classes
        if matrix.ndim == 3:
            cells = zip(("tn", "fp", "fn", "tp"), matrix.reshape(-1, 4).T.tolist(), strict=True)
            return {"label": classes, **dict(cells)}
        by_prediction = zip(classes[:limit], matrix[:limit, :limit].T.tolist(), strict=False)
        return {
            "true": classes[:limit],
            **{f"predicted {name}": own for name, own in by_prediction},
        }

    def _evaluate(self, summary: Summary) -> Values:
        totals = summary.statistics[0].totals
        return Values(object_array([self._matrix(own, summary.schema) for own in totals]))

    def _matrix(self, counts: Array, schema: Schema) -> Array:
        matrix = self._arranged(counts, schema)[1]
        if self.normalize is None:
            return matrix
        sums = matrix.sum(axis=_SUMMED_AXES[self.normalize], keepdims=True)
        return np.where(sums > 0, matrix / sums, 0.0)

    def _arranged(self, counts: Array, schema: Schema) -> tuple[list[Label], Array]:
        """The classes that occur, or that `labels` names, and their matrix."""
        if schema.layout is Layout.MULTILABEL:
            return schema.classes, counts.copy()
        position = {name: at for at, name in enumerate(schema.classes)}
        occurs = (counts.sum(axis=0) + counts.sum(axis=1) > 0) | (self.labels is not None)
        names = [name for name in self._class_order(schema) if occurs[position[name]]]
        order = np.array([position[name] for name in names], np.int64)
        return names, counts[np.ix_(order, order)]

    def _without_rows(self) -> Any:
        return np.full((len(self.labels or [None]),) * 2, np.nan)


class MultilabelConfusionMatrix(LabelMetric):
    """`[[TN, FP], [FN, TP]]` for each class or label, against the rest.

    >>> MultilabelConfusionMatrix().update(["a", "b"], ["a", "a"]).compute().tolist()
    [[[0, 1], [0, 1]], [[1, 0], [1, 0]]]
    """

    _result: ClassVar[Array]

    needs = (ClassCounts(),)
    higher_is_better = None
    _has_interval = False

    def _evaluate(self, summary: Summary) -> Values:
        (counts,) = summary.statistics
        classes = self._classes(counts)
        own = classes.outcomes
        matrices = np.stack([own.tn, own.fp, own.fn, own.tp], axis=-1).astype(counts.totals.dtype)
        by_slot = zip(matrices, classes.present, strict=True)
        return Values(object_array([own[met].reshape(-1, 2, 2) for own, met in by_slot]))

    def _without_rows(self) -> Any:
        return np.full((len(self.labels or [None]), 2, 2), np.nan)
