"""How well two clusterings of the same samples agree, whatever they call their clusters."""

import math
from typing import Any, ClassVar, Literal

import numpy as np

from ..errors import Notice
from ..inputs.cached import cached
from ..inputs.cluster_reader import ClusterReader
from ..inputs.column import object_array
from ..inputs.reader import Reader
from ..kernels.arrays import Array, Floats, Ints
from ..kernels.key_table import dense_codes
from ..kernels.runs import totals_by
from ..results.summary import Summary
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.contingency import Cells, Contingency
from ..values import HomogeneityCompletenessV
from .base import Metric


class _Table:
    """What the formulas want of the contingency tables, for each slot."""

    def __init__(self, cells: Cells, n_slots: int) -> None:
        self.cells, self._n_slots = cells, n_slots
        self.total = self._by_slot(cells.slots, cells.weights)
        # For each labelling: each cell's cluster; and each cluster's slot and size.
        self.margins = [self._margin(labels) for labels in (cells.truth, cells.pred)]

    def _margin(self, labels: Ints) -> tuple[Ints, Ints, Floats]:
        names, codes = dense_codes([labels])
        keys = np.arange(len(names))
        if self._n_slots > 1:
            keys, codes = dense_codes([self.cells.slots * len(names) + codes])
        return codes, keys // len(names), totals_by(codes, self.cells.weights, len(keys))

    def _by_slot(self, slots: Ints, values: Array) -> Floats:
        return totals_by(slots, values, self._n_slots)

    @cached
    def pairs(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Ordered pairs that are together in neither labelling, one, the other, or both."""
        (slots, _, _, weights), total = self.cells, self.total[self.cells.slots]
        truth, pred = (sizes[codes] - weights for codes, _, sizes in self.margins)
        others = total - weights - truth - pred, pred, truth, weights - 1
        tn, fp, fn, tp = (self._by_slot(slots, weights * own) for own in others)
        return tn, fp, fn, tp

    @cached
    def entropies(self) -> list[Floats]:
        shares = ((slots, sizes / self.total[slots]) for _, slots, sizes in self.margins)
        by_slot = [self._by_slot(s, np.where(p > 0, -p * np.log(p), 0.0)) for s, p in shares]
        return [np.where(n > 1, own, 0.0) for own, n in zip(by_slot, self.n_clusters, strict=True)]

    @cached
    def n_clusters(self) -> list[Floats]:
        return [self._by_slot(slots, sizes > 0) for _, slots, sizes in self.margins]

    @cached
    def information(self) -> Floats:
        (slots, _, _, weights), total = self.cells, self.total[self.cells.slots]
        truth, pred = (sizes[codes] for codes, _, sizes in self.margins)
        terms = weights / total * np.log(weights / truth * (total / pred))
        return np.clip(self._by_slot(slots, terms), 0.0, np.minimum(*self.entropies))


class ClusteringMetric(Metric):
    """A weight counts a row that many times."""

    _result: ClassVar[float]

    needs = (Contingency(),)
    _limits, _is_biased = (0.0, 1.0), True
    _counts_samples: ClassVar[bool] = False  # So that the scale of the weights matters.

    def _of_table(self, table: _Table) -> Any:
        raise NotImplementedError

    def _reader(self) -> Reader:
        return self._reader_of(ClusterReader)

    def _evaluate(self, summary: Summary) -> Values:
        cells, n_slots = summary.statistics[0].cells(), len(summary.counts)
        if not len(cells.slots):
            return Values(np.full(n_slots, np.nan))
        values = Values(self._of_table(_Table(cells, n_slots)))
        if self._counts_samples:
            is_odd = np.bincount(cells.slots, cells.weights % 1, n_slots) > 0
            text = "takes each weight as a number of samples, and some are not whole"
            values.notes.append(Note(is_odd, text, Notice))
        return values


class Rand(ClusteringMetric):
    """The share of pairs of samples that both labellings put together, or both apart.

    >>> Rand().update([0, 0, 1, 1], ["a", "a", "a", "b"]).compute()
    0.5
    """

    _counts_samples = True

    def _of_table(self, table: _Table) -> Floats:
        tn, fp, fn, tp = table.pairs
        return np.where(fp + fn > 0, (tp + tn) / (tp + tn + fp + fn), 1.0)


class AdjustedRand(ClusteringMetric):
    """The Rand index, rescaled so that chance is 0.

    >>> AdjustedRand().update([0, 0, 1, 1], [5, 5, 2, 2]).compute()
    1.0
    """

    _limits, _counts_samples = (-0.5, 1.0), True

    def _of_table(self, table: _Table) -> Floats:
        tn, fp, fn, tp = table.pairs
        index = 2 * (tp * tn - fn * fp) / ((tp + fn) * (fn + tn) + (tp + fp) * (fp + tn))
        return np.where(fp + fn > 0, index, 1.0)


class FowlkesMallows(ClusteringMetric):
    """The geometric mean of the precision and the recall of pairs that are together.

    >>> FowlkesMallows().update([0, 0, 1, 1], [0, 1, 0, 1]).compute()
    0.0
    """

    _counts_samples = True

    def _of_table(self, table: _Table) -> Floats:
        _, fp, fn, tp = table.pairs
        return np.where(tp > 0, np.sqrt(tp / (tp + fp) * (tp / (tp + fn))), 0.0)


class PairConfusionMatrix(ClusteringMetric):
    """Ordered pairs of samples: apart or together in the truth (rows) and the prediction.

    >>> PairConfusionMatrix().update([0, 0, 1], [0, 0, 0]).compute().tolist()
    [[0, 4], [0, 2]]
    """

    _result: ClassVar[Array]  # type: ignore[assignment]

    higher_is_better = None
    _has_interval, _counts_samples = False, True

    def _of_table(self, table: _Table) -> Any:
        matrices = np.stack(table.pairs, axis=1).reshape(-1, 2, 2)
        is_exact = not (matrices % 1).any() and matrices.max() < 2**53
        return object_array(list(matrices.astype(np.int64) if is_exact else matrices))

    def _without_rows(self) -> Any:
        return np.full((2, 2), np.nan)


class MutualInfo(ClusteringMetric):
    """What one labelling tells of the other, in nats.

    >>> round(MutualInfo().update([0, 0, 1, 1], [1, 1, 0, 0]).compute(), 4)
    0.6931
    """

    _limits = (0.0, math.inf)

    def _of_table(self, table: _Table) -> Floats:
        return table.information


_MEANS: dict[str, Any] = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: np.sqrt(a * b),
    "min": np.minimum,
    "max": np.maximum,
}


@with_settings
class NormalizedMutualInfo(ClusteringMetric):
    """The mutual information, over a mean of the two labellings' entropies.

    average_method: that mean: "arithmetic", "geometric", "min" or "max".

    >>> NormalizedMutualInfo().update([0, 0, 1, 1], [0, 1, 0, 1]).compute()
    0.0
    """

    average_method: Literal["arithmetic", "geometric", "min", "max"] = setting(
        default="arithmetic", check=checks.one_of(*_MEANS)
    )

    def _by_chance(self, table: _Table) -> Floats | float:
        return 0.0

    def _of_table(self, table: _Table) -> Floats:
        chance, most = self._by_chance(table), _MEANS[self.average_method](*table.entropies)
        share = np.where(most - chance > 1e-13, (table.information - chance) / (most - chance), 1.0)
        n_single = sum(count == 1 for count in table.n_clusters)
        return np.where(n_single, n_single == 2, share)


class AdjustedMutualInfo(NormalizedMutualInfo):
    """The normalised mutual information, rescaled so that chance is 0.

    >>> round(AdjustedMutualInfo().update([0, 0, 1, 1], [0, 1, 0, 1]).compute(), 9)
    -0.5
    """

    _limits, _counts_samples = (-math.inf, 1.0), True

    def _by_chance(self, table: _Table) -> Floats:
        edges = np.arange(1, len(table.total))
        by_slot = (
            np.split(np.ceil(sizes - 1e-9), slots.searchsorted(edges))
            for _, slots, sizes in table.margins
        )
        return np.array(list(map(_expected_information, *by_slot)))


def _expected_information(truth: Floats, pred: Floats) -> float:
    """Of two labellings with clusters of these sizes, shuffled. Each overlap is hypergeometric."""
    total, expected = max(truth.sum(), pred.sum()), 0.0
    sizes, n_of_size = (own[:, None] for own in np.unique(pred[pred > 0], return_counts=True))
    for size, count in zip(*np.unique(truth[truth > 0], return_counts=True), strict=True):
        # Its chances follow from their ratios, and are nil this far from the mode.
        modes = (size + 1) * (sizes + 1) // (total + 2)
        steps = np.arange(1, min(size, sizes.max(), 12 * modes.max() ** 0.5 + 25) + 1)
        above, below = modes + steps, modes - steps
        spare = total - size - sizes
        up = np.maximum((size - above + 1) * (sizes - above + 1), 0) / (above * (spare + above))
        down = np.maximum((below + 1) * (spare + below + 1), 0) / ((size - below) * (sizes - below))
        chances = np.hstack([np.ones(sizes.shape), up.cumprod(axis=1), down.cumprod(axis=1)])
        overlaps = np.maximum(np.hstack([modes, above, below]), 1e-300)
        terms = overlaps / total * np.log(overlaps / size * (total / sizes))
        expected += count * (n_of_size * terms * chances / chances.sum(axis=1)[:, None]).sum()
    return expected


def _share_of(table: _Table, entropy: Floats) -> Floats:
    return np.where(entropy > 0, table.information / entropy, 1.0)


class Homogeneity(ClusteringMetric):
    """1 if each predicted cluster holds one true class only.

    >>> Homogeneity().update([0, 0, 1, 1], [0, 1, 2, 3]).compute()
    1.0
    """

    def _of_table(self, table: _Table) -> Floats:
        return _share_of(table, table.entropies[0])


class Completeness(ClusteringMetric):
    """1 if each true class lies in one predicted cluster.

    >>> Completeness().update([0, 0, 1, 1], [0, 1, 2, 3]).compute()
    0.5
    """

    def _of_table(self, table: _Table) -> Floats:
        return _share_of(table, table.entropies[1])


@with_settings
class VMeasure(ClusteringMetric):
    """The harmonic mean of homogeneity and completeness.

    beta: completeness counts this many times as much.

    >>> round(VMeasure().update([0, 0, 1, 1], [0, 1, 2, 3]).compute(), 4)
    0.6667
    """

    beta: float = setting(default=1.0, check=checks.non_negative)

    def _of_table(self, table: _Table) -> Any:
        h, c = (_share_of(table, entropy) for entropy in table.entropies)
        return np.where(h * c > 0, (1 + self.beta) * h * c / (self.beta * h + c), 0.0)


class HomogeneityCompletenessVMeasure(VMeasure):
    """`(homogeneity, completeness, v_measure)`.

    >>> HomogeneityCompletenessVMeasure().update([0, 0, 1, 1], [0, 1, 2, 3]).compute()[:2]
    (1.0, 0.5)
    """

    _result: ClassVar[HomogeneityCompletenessV]  # type: ignore[assignment]

    _has_interval = False

    def _of_table(self, table: _Table) -> Any:
        parts = (
            *(_share_of(table, entropy) for entropy in table.entropies),
            super()._of_table(table),
        )
        return object_array(list(map(HomogeneityCompletenessV, *(own.tolist() for own in parts))))

    def _without_rows(self) -> Any:
        return HomogeneityCompletenessV(math.nan, math.nan, math.nan)
