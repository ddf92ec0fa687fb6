"""Confusion matrices."""

from itertools import compress
from typing import ClassVar, Literal

import numpy as np

from ...inputs.column import object_array
from ...inputs.rows import Layout, Schema
from ...inputs.vocabulary import Label
from ...kernels.arrays import Array
from ...results.summary import Summary
from ...results.table import FrameColumns
from ...results.values import Values
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.base import Statistic
from ...statistics.counts import ClassCounts, ConfusionCounts
from .base import LabelMetric

_SUMMED_AXES = {"true": (-1,), "pred": (-2,), "all": (-2, -1)}


def _against_the_rest(metric: LabelMetric, summary: Summary) -> list[Array]:
    """Return, for each slot, `[[TN, FP], [FN, TP]]` for each of its classes."""
    counts = summary.statistic(ClassCounts)
    classes = metric._classes(counts)
    outcomes = classes.outcomes
    cells = np.stack([outcomes.tn, outcomes.fp, outcomes.fn, outcomes.tp], axis=-1)
    cells = cells.astype(counts.totals.dtype)  # Integers, unless there were weights.
    return [
        slot_cells[present].reshape(-1, 2, 2)
        for slot_cells, present in zip(cells, classes.present, strict=True)
    ]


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

    higher_is_better = None
    _has_interval = False

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (ClassCounts() if self.tags else ConfusionCounts(),)

    @property
    def classes(self) -> list[Label]:
        """The label of each row and column."""
        summary = self._summary()
        if summary is None:
            return list(self.labels or ())
        if self.tags:
            classes = self._classes(summary.statistic(ClassCounts))
            return list(compress(classes.names, classes.present[0]))
        names, _ = self._arranged(summary.statistic(ConfusionCounts).totals[0], summary.schema)
        return names

    def _columns(self, limit: int | None) -> FrameColumns:
        matrix = self.compute()
        if matrix.ndim == 3:
            tn, fp, fn, tp = matrix.reshape(-1, 4).T.tolist()
            return {"label": self.classes, "tn": tn, "fp": fp, "fn": fn, "tp": tp}
        classes = self.classes[:limit]
        columns: FrameColumns = {"true": classes}
        for name, column in zip(classes, matrix[:limit, :limit].T.tolist(), strict=False):
            columns[f"predicted {name}"] = column
        return columns

    def _evaluate(self, summary: Summary) -> Values:
        if self.tags:
            matrices = _against_the_rest(self, summary)
        else:
            by_slot = summary.statistic(ConfusionCounts).totals
            matrices = [self._arranged(counts, summary.schema)[1] for counts in by_slot]
        return Values(object_array([self._normalised(matrix) for matrix in matrices]))

    def _normalised(self, matrix: Array) -> Array:
        if self.normalize is None:
            return matrix
        sums = matrix.sum(axis=_SUMMED_AXES[self.normalize], keepdims=True)
        return np.where(sums > 0, matrix / sums, 0.0)

    def _arranged(self, counts: Array, schema: Schema) -> tuple[list[Label], Array]:
        """Return the classes that occur, or that `labels` names, and their matrix of counts."""
        if schema.layout is Layout.MULTILABEL:
            return schema.classes, counts.copy()
        position = {name: index for index, name in enumerate(schema.classes)}
        occurs = (counts.sum(axis=0) + counts.sum(axis=1) > 0) | (self.labels is not None)
        names = [name for name in self._class_order(schema) if occurs[position[name]]]
        order = np.array([position[name] for name in names], np.int64)
        return names, counts[np.ix_(order, order)]

    def _without_rows(self) -> Array:
        n_classes = len(self.labels) if self.labels else 1
        return np.full((n_classes, n_classes), np.nan)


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
        return Values(object_array(_against_the_rest(self, summary)))

    def _without_rows(self) -> Array:
        n_classes = len(self.labels) if self.labels else 1
        return np.full((n_classes, 2, 2), np.nan)
