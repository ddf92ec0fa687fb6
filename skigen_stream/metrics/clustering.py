"""How well two clusterings of the same samples agree, whatever they call their clusters."""

import math
from collections.abc import Callable
from typing import ClassVar, Literal, NamedTuple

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

_TOO_LITTLE = "these are too small to count pairs of samples"
_RESCALE = "Scale the weights so that the smallest is 1, or pass none."


class _Labelling(NamedTuple):
    """The clusters of the truth or of the prediction, numbered across all slots."""

    cluster_of_cell: Ints
    slots: Ints  # The slot of each cluster.
    sizes: Floats  # The weight of each cluster.

    @property
    def size_by_cell(self) -> Floats:
        """The size of the cluster that each cell is in."""
        return self.sizes[self.cluster_of_cell]


class _Table:
    """The contingency tables of all slots, and what formulas need of them, by slot.

    A cell holds the samples that have one true and one predicted label.
    """

    def __init__(self, cells: Cells, n_slots: int) -> None:
        self.cells = cells
        self._n_slots = n_slots
        self.total = self._sum_by_slot(cells.slots, cells.weights)
        self.truth = self._labelling(cells.truth)
        self.pred = self._labelling(cells.pred)

    def _labelling(self, labels: Ints) -> _Labelling:
        distinct, clusters = dense_codes([labels])
        keys = np.arange(len(distinct))
        if self._n_slots > 1:  # A label is a separate cluster in each slot.
            keys, clusters = dense_codes([self.cells.slots * len(distinct) + clusters])
        sizes = totals_by(clusters, self.cells.weights, len(keys))
        return _Labelling(clusters, keys // len(distinct), sizes)

    def _sum_by_slot(self, slots: Ints, values: Array) -> Floats:
        return totals_by(slots, values, self._n_slots)

    def n_clusters(self, labelling: _Labelling) -> Floats:
        return self._sum_by_slot(labelling.slots, labelling.sizes > 0)

    def _entropy(self, labelling: _Labelling) -> Floats:
        shares = labelling.sizes / self.total[labelling.slots]
        terms = np.where(shares > 0, -shares * np.log(shares), 0.0)
        entropy = self._sum_by_slot(labelling.slots, terms)
        return np.where(self.n_clusters(labelling) > 1, entropy, 0.0)  # Exactly, despite rounding.

    @cached
    def truth_entropy(self) -> Floats:
        return self._entropy(self.truth)

    @cached
    def pred_entropy(self) -> Floats:
        return self._entropy(self.pred)

    @cached
    def mutual_information(self) -> Floats:
        slots, weights = self.cells.slots, self.cells.weights
        total = self.total[slots]
        lift = weights / self.truth.size_by_cell * (total / self.pred.size_by_cell)
        information = self._sum_by_slot(slots, weights / total * np.log(lift))
        return np.clip(information, 0.0, np.minimum(self.truth_entropy, self.pred_entropy))

    @property
    def homogeneity(self) -> Floats:
        return np.where(self.truth_entropy > 0, self.mutual_information / self.truth_entropy, 1.0)

    @property
    def completeness(self) -> Floats:
        return np.where(self.pred_entropy > 0, self.mutual_information / self.pred_entropy, 1.0)

    @cached
    def pairs(self) -> tuple[Floats, Floats, Floats, Floats]:
        """`(tn, fp, fn, tp)` of the ordered pairs of samples, where positive means together."""
        slots, weights = self.cells.slots, self.cells.weights
        # For a sample of each cell: how many others share its cluster in which labellings.
        in_both = weights - 1
        in_truth_only = self.truth.size_by_cell - weights
        in_pred_only = self.pred.size_by_cell - weights
        in_neither = self.total[slots] - weights - in_truth_only - in_pred_only
        return (
            self._sum_by_slot(slots, weights * in_neither),
            self._sum_by_slot(slots, weights * in_pred_only),
            self._sum_by_slot(slots, weights * in_truth_only),
            self._sum_by_slot(slots, weights * in_both),
        )

    @property
    def has_too_little_weight(self) -> Array:
        """Mark the slots that weigh less than one pair, or have fewer than no pairs together."""
        return np.asarray((self.total < 2) | (self.pairs[3] < 0))


class ClusteringMetric(Metric):
    """A metric of two labellings of the same rows. A weight counts a row that many times."""

    _result: ClassVar[float]

    needs = (Contingency(),)
    _limits = (0.0, 1.0)
    _is_biased = True
    _counts_samples: ClassVar[bool] = False  # So that the scale of the weights matters.

    def _of_table(self, table: _Table) -> Array:
        """Return the value for each slot."""
        raise NotImplementedError

    def _reader(self) -> Reader:
        return self._reader_of(ClusterReader)

    def _evaluate(self, summary: Summary) -> Values:
        cells = summary.statistic(Contingency).cells()
        n_slots = len(summary.counts)
        if not len(cells.slots):
            return Values(np.full(n_slots, np.nan))
        table = _Table(cells, n_slots)
        values = Values(self._of_table(table))
        if self._counts_samples:
            has_fractions = np.bincount(cells.slots, cells.weights % 1, n_slots) > 0
            is_undefined = has_fractions & table.has_too_little_weight
            for slot in np.flatnonzero(is_undefined):
                values.data[slot] = self._without_rows()
            text = "takes each weight as a number of samples, and"
            values.notes += [
                Note(has_fractions & ~is_undefined, f"{text} some are not whole", Notice),
                Note(is_undefined, f"is undefined: it {text} {_TOO_LITTLE}", advice=(_RESCALE,)),
            ]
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

    _limits = (-0.5, 1.0)
    _counts_samples = True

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
    _has_interval = False
    _counts_samples = True

    def _of_table(self, table: _Table) -> Array:
        matrices = np.stack(table.pairs, axis=1).reshape(-1, 2, 2)
        is_exact = not (matrices % 1).any() and matrices.max() < 2**53
        return object_array(list(matrices.astype(np.int64) if is_exact else matrices))

    def _without_rows(self) -> Array:
        return np.full((2, 2), np.nan)


class MutualInfo(ClusteringMetric):
    """What one labelling tells of the other, in nats.

    >>> round(MutualInfo().update([0, 0, 1, 1], [1, 1, 0, 0]).compute(), 4)
    0.6931
    """

    _limits = (0.0, math.inf)

    def _of_table(self, table: _Table) -> Floats:
        return table.mutual_information


_MEANS: dict[str, Callable[[Floats, Floats], Floats]] = {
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
        """Return the mutual information that is to count as a score of 0."""
        return 0.0

    def _of_table(self, table: _Table) -> Floats:
        chance = self._by_chance(table)
        span = _MEANS[self.average_method](table.truth_entropy, table.pred_entropy) - chance
        score = np.where(span > 1e-13, (table.mutual_information - chance) / span, 1.0)
        # A labelling of one cluster agrees fully with another such, and with no other at all.
        truth_is_single = table.n_clusters(table.truth) == 1
        pred_is_single = table.n_clusters(table.pred) == 1
        return np.where(truth_is_single | pred_is_single, truth_is_single & pred_is_single, score)


class AdjustedMutualInfo(NormalizedMutualInfo):
    """The normalised mutual information, rescaled so that chance is 0.

    >>> round(AdjustedMutualInfo().update([0, 0, 1, 1], [0, 1, 0, 1]).compute(), 9)
    -0.5
    """

    _limits = (-math.inf, 1.0)
    _counts_samples = True

    def _by_chance(self, table: _Table) -> Floats:
        def whole_sizes_by_slot(labelling: _Labelling) -> list[Floats]:
            slot_starts = labelling.slots.searchsorted(np.arange(1, len(table.total)))
            return np.split(np.ceil(labelling.sizes - 1e-9), slot_starts)

        truth, pred = whole_sizes_by_slot(table.truth), whole_sizes_by_slot(table.pred)
        return np.array(list(map(_expected_information, truth, pred)))


def _expected_information(truth: Floats, pred: Floats) -> float:
    """Return the mean mutual information of shuffled labellings with clusters of these sizes.

    The overlap of two clusters is hypergeometric. Below, `a` is the size of a true cluster, and `b`
    is a column of the distinct sizes of the predicted ones.
    """
    total = max(truth.sum(), pred.sum())
    true_sizes, true_counts = np.unique(truth[truth > 0], return_counts=True)
    pred_sizes, pred_counts = np.unique(pred[pred > 0], return_counts=True)
    b = pred_sizes[:, None]
    expected = 0.0
    for a, true_count in zip(true_sizes, true_counts, strict=True):
        modes = (a + 1) * (b + 1) // (total + 2)
        reach = min(a, b.max(), 12 * modes.max() ** 0.5 + 25)  # Further out, the chances are nil.
        steps = np.arange(1, reach + 1)
        above, below = modes + steps, modes - steps
        # Each overlap's chance, as a ratio to that of its neighbour towards the mode.
        spare = total - a - b
        up = np.maximum((a - above + 1) * (b - above + 1), 0) / (above * (spare + above))
        down = np.maximum((below + 1) * (spare + below + 1), 0) / ((a - below) * (b - below))
        chances = np.hstack([np.ones(b.shape), up.cumprod(axis=1), down.cumprod(axis=1)])
        overlaps = np.maximum(np.hstack([modes, above, below]), 1e-300)
        terms = overlaps / total * np.log(overlaps / a * (total / b))
        weighted = pred_counts[:, None] * terms * chances / chances.sum(axis=1)[:, None]
        expected += true_count * weighted.sum()
    return expected


class Homogeneity(ClusteringMetric):
    """1 if each predicted cluster holds one true class only.

    >>> Homogeneity().update([0, 0, 1, 1], [0, 1, 2, 3]).compute()
    1.0
    """

    def _of_table(self, table: _Table) -> Floats:
        return table.homogeneity


class Completeness(ClusteringMetric):
    """1 if each true class lies in one predicted cluster.

    >>> Completeness().update([0, 0, 1, 1], [0, 1, 2, 3]).compute()
    0.5
    """

    def _of_table(self, table: _Table) -> Floats:
        return table.completeness


@with_settings
class VMeasure(ClusteringMetric):
    """The harmonic mean of homogeneity and completeness.

    beta: completeness counts this many times as much.

    >>> round(VMeasure().update([0, 0, 1, 1], [0, 1, 2, 3]).compute(), 4)
    0.6667
    """

    beta: float = setting(default=1.0, check=checks.non_negative)

    def _of_table(self, table: _Table) -> Array:
        h, c = table.homogeneity, table.completeness
        return np.where(h * c > 0, (1 + self.beta) * h * c / (self.beta * h + c), 0.0)


class HomogeneityCompletenessVMeasure(VMeasure):
    """`(homogeneity, completeness, v_measure)`.

    >>> HomogeneityCompletenessVMeasure().update([0, 0, 1, 1], [0, 1, 2, 3]).compute()[:2]
    (1.0, 0.5)
    """

    _result: ClassVar[HomogeneityCompletenessV]  # type: ignore[assignment]

    _has_interval = False

    def _of_table(self, table: _Table) -> Array:
        rows = np.column_stack([table.homogeneity, table.completeness, super()._of_table(table)])
        return object_array([HomogeneityCompletenessV(*row) for row in rows.tolist()])

    def _without_rows(self) -> HomogeneityCompletenessV:
        return HomogeneityCompletenessV(math.nan, math.nan, math.nan)
