"""Whichever way scores take into a histogram, the bins are those of the definition."""

import numpy as np
import pytest

import skigen_stream as ss
from skigen_stream.kernels.bins import score_keys
from skigen_stream.kernels.ordering import order_by_cell_and_score
from skigen_stream.kernels.score_words import as_words, scores_of
from skigen_stream.statistics import bin_store
from skigen_stream.statistics.histogram import ScoreHistogram

N = 3000

# Each kind of scores, with the type of word that holds it.
KINDS = {
    "probabilities": (lambda rng: rng.random(N).astype("f4"), np.uint32),
    "tiny probabilities": (lambda rng: (rng.random(N) ** 40).astype("f4"), np.uint32),
    "zeros of both signs": (lambda rng: rng.choice([0.0, -0.0, 0.5, 1.0], N), np.uint32),
    "logits": (lambda rng: rng.normal(size=N).astype("f4").round(2), np.int32),
    "tiny logits": (lambda rng: rng.normal(size=N).astype("f4") * np.float32(1e-30), np.int64),
    "huge logits": (lambda rng: rng.normal(size=N).astype("f4") * np.float32(1e19), np.int64),
    "float64": (lambda rng: 1 - rng.random(N) * 1e-12, np.uint64),
    "float64 at the end": (lambda rng: np.append(np.zeros(N - 2), [0.1, 0.5]), np.uint64),
    "signed float64": (lambda rng: rng.normal(size=N), np.int64),
    "all magnitudes": (lambda rng: rng.normal(size=N) * 10.0 ** rng.integers(-300, 300, N), None),
}


def by_definition(truth, scores, max_bins):
    scores = scores.astype(float) + 0.0
    keys, level = np.unique(scores, return_inverse=True)[1], 0
    while len(np.unique(keys)) > max_bins:
        keys, level = score_keys(scores) >> level, level + 1
    bins = [(scores[keys == key], truth[keys == key]) for key in np.unique(keys)]
    return [[part.min(), part.max(), (y == 0).sum(), y.sum()] for part, y in bins], level


def histograms_of(metric):
    return metric._summary().statistic(ScoreHistogram).histograms()


@pytest.mark.parametrize("kind", KINDS)
def test_a_word_holds_its_score_and_label_exactly_and_sorts_as_the_score(kind, backend):
    (draw, word_type), rng = KINDS[kind], np.random.default_rng(0)
    scores, labels = draw(rng).astype(float).reshape(-1, 3), rng.integers(0, 2, (N // 3, 3))
    with np.errstate(over="ignore"):
        words = as_words(scores, labels)
    if word_type is None:
        assert words is None
        return
    assert words.dtype == word_type
    assert (scores_of(words) == scores.T).all()
    assert ((words & 1) == labels.T).all()
    assert (scores_of(np.sort(words)) == np.sort(scores.T)).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("max_bins", [2, 100, N])
@pytest.mark.parametrize("weight", [None, 1.0])
def test_the_bins_are_those_of_the_definition(kind, max_bins, weight, backend, monkeypatch):
    monkeypatch.setattr(bin_store, "_MAX_PARTS", 2)  # So that most batches meet existing bins.
    rng = np.random.default_rng(1)
    truth, scores = rng.integers(0, 2, N), KINDS[kind][0](rng)
    metric = ss.RocAuc(max_bins=max_bins)
    for rows in np.split(np.arange(N), [1, 30, 100, 1200, 1400]):
        weights = weight and np.ones(len(rows))
        metric.update(truth[rows], scores[rows], sample_weight=weights)
    wanted, level = by_definition(truth, scores, max_bins)
    _, bins, levels = histograms_of(metric)
    assert (bins.tolist(), levels.tolist()) == (wanted, [level])


def test_each_column_has_its_own_bins_and_batches_may_need_different_words(backend):
    rng = np.random.default_rng(2)
    scores = np.concatenate([draw(rng) for draw, _ in KINDS.values()]).reshape(-1, 3)
    truth, metric = rng.integers(0, 2, scores.shape), ss.RocAuc(max_bins=500)
    for rows in np.split(np.arange(len(scores)), len(KINDS)):
        metric.update(truth[rows], scores[rows])
    starts, bins, levels = histograms_of(metric)
    for column in range(3):
        wanted = by_definition(truth[:, column], scores[:, column], 500)
        assert (bins[starts[column] : starts[column + 1]].tolist(), levels[column]) == wanted


def test_unweighted_scores_need_no_argsort(monkeypatch):
    monkeypatch.setattr(bin_store, "order_by_cell_and_score", None)
    rng = np.random.default_rng(3)
    logits, classes = rng.normal(size=(100, 4)), np.arange(100) % 4
    assert ss.RocAuc().update(classes % 2, classes % 2 - 0.5).compute() == 1
    assert ss.AveragePrecision().update(logits > 0, logits).compute() == 1
    logits[np.arange(100), classes] = 99
    assert ss.RocAuc(multi_class="ovr", from_logits=True).update(classes, logits).compute() == 1


def test_what_waits_is_bounded():
    rng, metric, sizes = np.random.default_rng(4), ss.RocAuc(max_bins=256), []
    for _ in range(60):
        metric.update(rng.integers(0, 2, 20_000), rng.random(20_000))
        sizes.append(metric._intake.state.nbytes())
    assert max(sizes) < 300_000


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_cells", [1, 7, 2**45, 2**62])
def test_the_order_by_cell_and_score_is_a_lexsort(kind, n_cells):
    rng = np.random.default_rng(5)
    scores = KINDS[kind][0](rng).astype(float) + 0.0
    scores[0] = 0  # An outlier, which leaves fewer bits to tell the others apart.
    cells = rng.choice([0, n_cells // 2, n_cells - 1], N)
    order = order_by_cell_and_score(cells, scores, n_cells)
    assert order.tolist() == np.lexsort((scores, cells)).tolist()
