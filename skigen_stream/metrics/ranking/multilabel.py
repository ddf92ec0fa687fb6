"""How each sample's scores rank its own labels."""

import math
from typing import ClassVar

import numpy as np

from ...errors import InputError
from ...inputs.rows import Layout, Schema
from ...inputs.score_readers import RankingReader
from ...kernels.arrays import Floats
from ...results.summary import Summary
from ...results.values import Values
from ...statistics.base import Block, Statistic
from ...statistics.histogram import Bins, histograms_of_samples, map_histograms
from ...statistics.sums import SampleMeans
from ..score_base import ScoreMetric


class _LabelRanking(ScoreMetric):
    """A mean over multilabel samples. A label's rank counts all its ties, as in scikit-learn."""

    _result: ClassVar[float]

    _reads = RankingReader
    _when_undefined: ClassVar[float] = 0.0

    def _of_sample(self, positives: Floats, tp: Floats, ranks: Floats) -> Floats:
        """Return each sample's value. The last axis runs over its distinct scores, from the top.

        `positives` counts the true labels at each score, `tp` the true labels down to it, and
        `ranks` all the labels down to it.
        """
        raise NotImplementedError

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (SampleMeans(self._of_samples),)

    def _of_samples(self, block: Block) -> Floats:
        def of_bins(bins: Bins) -> Floats:
            positives, negatives = bins.positive[..., ::-1], bins.negative[..., ::-1]
            ranks = (positives + negatives).cumsum(axis=-1)
            return self._of_sample(positives, positives.cumsum(axis=-1), ranks)

        rows = block.rows
        kept = np.ones(rows.truth.shape, bool) if rows.keep is None else rows.keep
        return np.asarray(map_histograms(histograms_of_samples(rows, kept), of_bins, 1)[0])

    def _check_schema(self, schema: Schema) -> None:
        if schema.layout is not Layout.MULTILABEL:
            raise InputError(
                f"{type(self).__name__} is for multilabel data, and these are {schema}. "
                "Give y_true a column of 0 and 1 for each label."
            )

    def _evaluate(self, summary: Summary) -> Values:
        return Values(summary.statistic(SampleMeans).mean(self._when_undefined))


class CoverageError(_LabelRanking):
    """How far down the scores one must go to cover all of a sample's true labels.

    >>> CoverageError().update([[1, 0, 1]], [[0.9, 0.5, 0.1]]).compute()
    3.0
    """

    higher_is_better = False
    _limits = (0.0, math.inf)

    def _of_sample(self, positives: Floats, tp: Floats, ranks: Floats) -> Floats:
        return np.asarray((ranks * (positives > 0)).max(axis=-1))


class LabelRankingLoss(_LabelRanking):
    """The share of a sample's (true, false) pairs of labels that are in the wrong order.

    >>> LabelRankingLoss().update([[1, 0, 1]], [[0.9, 0.5, 0.1]]).compute()
    0.5
    """

    higher_is_better = False

    def _of_sample(self, positives: Floats, tp: Floats, ranks: Floats) -> Floats:
        fp = ranks - tp
        return np.asarray((positives * fp).sum(axis=-1) / (tp * fp)[..., -1])


class LabelRankingAveragePrecision(_LabelRanking):
    """For each true label, the share of true ones among those scored as high or higher.

    >>> LabelRankingAveragePrecision().update([[0, 1, 0]], [[0.9, 0.5, 0.1]]).compute()
    0.5
    """

    _when_undefined = 1.0

    def _of_sample(self, positives: Floats, tp: Floats, ranks: Floats) -> Floats:
        return np.asarray((positives * tp / ranks).sum(axis=-1) / tp[..., -1])
