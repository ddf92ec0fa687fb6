"""Each statistic, fed and merged directly, against fractions and plain counting."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from skigen_stream.inputs.rows import Layout, Rows, Schema
from skigen_stream.inputs.vocabulary import Vocabulary
from skigen_stream.statistics.base import Block
from skigen_stream.statistics.contingency import Contingency
from skigen_stream.statistics.counts import ClassCounts, ConfusionCounts, sum_of_others
from skigen_stream.statistics.moments import Moments
from skigen_stream.statistics.sums import Errors
from skigen_stream.statistics.top_store import TopStore
from skigen_stream.statistics.undo import NO_UNDO, Undo

N_ROWS, N_SLOTS, N_CLASSES = 240, 3, 4
NUMBERS = Schema(Layout.VALUES)
LABELS = Schema(Layout.LABELS, 1, Vocabulary(np.arange(N_CLASSES)))
SLOTS = np.arange(N_ROWS) * 7 % 11 % N_SLOTS


def block_of(schema, truth, pred, weight, rows=slice(None)):
    weight = None if weight is None else weight[rows]
    checked = Rows(schema, truth[rows], pred[rows], selection=None, weight=weight)
    return Block(checked, SLOTS[rows], N_SLOTS)


def fed_in_parts(declared, schema, *columns):
    """Add two blocks to one statistic, and merge in a third from another."""
    first, second = declared.blank(schema, N_SLOTS), declared.blank(schema, N_SLOTS)
    for statistic, rows in ((first, slice(5)), (second, slice(5, 90)), (first, slice(90, None))):
        statistic.add(block_of(schema, *columns, rows), NO_UNDO)
    first.merge(second, np.arange(N_SLOTS), np.arange(N_SLOTS))
    return first


def fractions_in(slot, values):
    return np.array([Fraction(value) for value in values[slot == SLOTS].tolist()])


@pytest.mark.parametrize("offset", [0, 1e12])
def test_moments(backend, offset):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=N_ROWS) + offset
    pred, weight = truth + rng.normal(size=N_ROWS), rng.lognormal(sigma=2, size=N_ROWS)
    moments = fed_in_parts(Moments("truth", "pred"), NUMBERS, truth, pred, weight)
    for slot in range(N_SLOTS):
        x, y, w = (fractions_in(slot, values) for values in (truth, pred, weight))
        mean_x, mean_y = (w * x).sum() / w.sum(), (w * y).sum() / w.sum()
        products = (w * (x - mean_x) * (y - mean_y)).sum()
        assert moments.mean[slot, 0] == pytest.approx(float(mean_x), rel=1e-13)
        assert moments.spread[slot, 0] == pytest.approx(float(products), rel=1e-12)
        assert (moments.lowest[slot, 0], moments.highest[slot, 0]) == (min(x), max(x))


def test_errors(backend):
    truth, pred, weight = np.random.default_rng(1).lognormal(sigma=4, size=(3, N_ROWS))
    errors = fed_in_parts(Errors(), NUMBERS, truth, pred, weight)
    for slot in range(N_SLOTS):
        y, p, w = (fractions_in(slot, values) for values in (truth, pred, weight))
        exact = len(y), w.sum(), (w * abs(y - p)).sum(), (w * (y - p) ** 2).sum()
        found = errors.count, errors.weight, errors.absolute, errors.squared
        assert [part[slot, 0] for part in found] == pytest.approx(list(map(float, exact)), 1e-14)


def test_merging_keeps_what_rounding_would_drop(backend):
    def holding(error):
        errors = Errors().blank(NUMBERS, 1)
        errors.add(Block(Rows(NUMBERS, np.array([error]), np.zeros(1), None), None, 1), NO_UNDO)
        return errors

    total, only_slot = holding(2.0**53), np.zeros(1, np.int64)
    for _ in range(10):
        total.merge(holding(1.0), only_slot, only_slot)
    assert total.absolute[0, 0] == 2**53 + 10


@pytest.mark.parametrize("is_weighted", [False, True])
def test_counts_of_labels(backend, is_weighted):
    rng = np.random.default_rng(2)
    truth, pred = rng.integers(0, N_CLASSES, (2, N_ROWS))
    amounts = rng.integers(1, 9, N_ROWS) / 4 if is_weighted else np.ones(N_ROWS)
    columns = truth, pred, amounts if is_weighted else None
    table = Counter()
    for *cell, amount in zip(SLOTS, truth, pred, amounts, strict=True):
        table[tuple(cell)] += amount

    matrices = fed_in_parts(ConfusionCounts(), LABELS, *columns).totals
    assert {cell: total for cell, total in np.ndenumerate(matrices) if total} == table
    cells = fed_in_parts(Contingency(), LABELS, *columns).cells()
    assert [((s, t, p), w) for s, t, p, w in zip(*cells, strict=True)] == sorted(table.items())
    outcomes = fed_in_parts(ClassCounts(), LABELS, *columns).outcomes()
    for slot, label in np.ndindex(N_SLOTS, N_CLASSES):
        is_true, is_predicted, weights = truth == label, pred == label, amounts * (slot == SLOTS)
        assert outcomes.tp[slot, label] == weights[is_true & is_predicted].sum()
        assert outcomes.fp[slot, label] == weights[~is_true & is_predicted].sum()
        assert outcomes.fn[slot, label] == weights[is_true & ~is_predicted].sum()
        assert outcomes.tn[slot, label] == weights[~is_true & ~is_predicted].sum()


def test_the_total_of_the_other_classes_does_not_cancel():
    assert sum_of_others(np.array([[1.0, 1e30, 2.0]])).tolist() == [[1e30, 3.0, 1e30]]


@pytest.mark.parametrize("k", [1, 3, None])
def test_the_best_scores_of_each_list(backend, k):
    scores = np.random.default_rng(3).integers(0, 20, N_ROWS) / 4
    store = TopStore(N_SLOTS, k, 2)
    for rows in np.split(np.arange(N_ROWS), 4):
        store.add(SLOTS[rows], [scores[rows], np.ones(len(rows))], rows >= 0, NO_UNDO)
        (page,) = store.pages()
    for slot, entries in enumerate(np.split(page.entries, page.starts[1:-1])):
        best = sorted(Counter(scores[slot == SLOTS]).items(), reverse=True)[:k]
        assert list(map(tuple, entries)) == best


@pytest.mark.parametrize(
    ("declared", "schema"),
    [(Errors(), NUMBERS), (Moments(), NUMBERS), (ClassCounts(), LABELS), (Contingency(), LABELS)],
)
def test_rolling_back_restores_every_array(backend, declared, schema):
    truth, pred = np.random.default_rng(4).integers(0, N_CLASSES, (2, N_ROWS))
    if schema is NUMBERS:
        truth, pred = truth * 1.0, pred * 1.0
    statistic, undo = fed_in_parts(declared, schema, truth, pred, None), Undo()
    before = {name: array.tolist() for name, array in statistic.to_arrays(N_SLOTS).items()}
    statistic.add(block_of(schema, pred, truth, None, slice(2)), undo)
    statistic.add(block_of(schema, pred, truth, np.full(N_ROWS, 0.5)), undo)
    statistic.merge(statistic.copied(schema), np.arange(N_SLOTS), SLOTS[:N_SLOTS], undo)
    undo.roll_back()
    assert {name: array.tolist() for name, array in statistic.to_arrays(N_SLOTS).items()} == before
