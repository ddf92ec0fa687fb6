import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import ndcg_score
from support import data, routes
from support.compare import assert_same

import skigen_stream as ss


@pytest.mark.parametrize("k", [5, 100])
def test_long_rows_in_any_split_equal_trec_eval(backend, k, monkeypatch):
    pytrec_eval, rng = pytest.importorskip("pytrec_eval"), np.random.default_rng(0)
    monkeypatch.setattr("skigen_stream.statistics.top_store._MIN_WAITING", 100)
    monkeypatch.setattr("skigen_stream.statistics.top_store._PAGE_LISTS", 7)
    query, relevance = rng.integers(0, 30, 6000), rng.choice([0] * 9 + [1, 3], 6000)
    relevance[query == 0] = 0
    scores = np.where(rng.random(6000) < 0.1, -np.inf, rng.permutation(6000) - 3000.0)
    judged, run = (
        {
            str(q): {str(i): own[i].item() for i in np.flatnonzero(query == q) if own[i] > -np.inf}
            for q in range(30)
        }
        for own in (relevance, scores)
    )
    names = {
        "ndcg": "ndcg_cut",
        "mean_average_precision": "map_cut",
        "precision": "P",
        "recall": "recall",
        "hit_rate": "success",
    }
    asked = {f"{name}.{k}" for name in names.values()} | {"recip_rank"}
    theirs = pd.DataFrame(pytrec_eval.RelevanceEvaluator(judged, asked).evaluate(run)).T.mean()
    rows = {"y_true": relevance, "y_pred": scores, "per": query}
    ours = data.streamed(ss.retrieval_metrics(k), rows, rng, 3, 30).compute()
    assert_same(
        {name: ours[f"{name}_at_{k}"] for name in names},
        {n: theirs[f"{own}_{k}"] for n, own in names.items()},
    )
    assert_same(data.streamed(ss.MeanReciprocalRank(), rows, rng).compute(), theirs["recip_rank"])


def test_many_queries_take_little_more_memory_than_their_state(backend, monkeypatch):
    monkeypatch.setattr("skigen_stream.statistics.top_store._MIN_WAITING", 1000)
    monkeypatch.setattr("skigen_stream.statistics.top_store._PAGE_LISTS", 128)
    rng = np.random.default_rng(0)
    size = 800_000  # So many that the queue, whose size is fixed, is a small part of the peak.
    rows = rng.integers(0, 2, size), rng.random(size), rng.permutation(size) // 50

    def run(n_rows):
        metric = ss.Ndcg(20)
        for at in range(0, n_rows, 2000):
            truth, scores, query = (own[at : at + 2000] for own in rows)
            metric.update(truth, scores, per=query)
        return metric, metric.compute()

    run(20_000)  # Whatever is imported or compiled on first use.
    tracemalloc.start()
    metric, value = run(size)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    saved = metric.to_bytes()
    assert peak < 1.8 * len(saved)
    order = np.argsort(rows[2], kind="stable")
    wanted = ndcg_score(*(own[order].reshape(-1, 50) for own in rows[:2]), k=20, ignore_ties=True)
    assert_same([value, ss.from_bytes(saved).compute()], [wanted, wanted])


def test_ties_get_the_mean_of_their_orders():
    assert ss.Ndcg(10).update([[1, 0, 0]], [[1, 1, 1]]).compute() == pytest.approx(
        0.710310, abs=1e-6
    )
    truth, scores = np.random.default_rng(0).integers(0, 4, (2, 50, 300))
    assert_same(ss.ndcg_score(truth, scores, k=90), ndcg_score(truth, scores, k=90))


def test_unretrieved_items_and_negative_scores():
    found = ss.retrieval_metrics().update([[0, 1, 1]], [[2, 1, -np.inf]]).compute()
    assert (found["mean_average_precision_at_10"], found["mean_reciprocal_rank_at_10"]) == (
        0.25,
        0.5,
    )
    assert ss.MeanReciprocalRank().update([[0, 1]], [[-2, -1]]).compute() == 1


TRUTH, SCORES = [[0, 1], [], [0, 0, 1], [1]], [[0.9, 0.1], [], [0.5, 0.2, 0.3], [0.0]]


@pytest.mark.parametrize(
    "container",
    [list, pd.Series, pl.Series, pa.array, lambda own: pa.chunked_array([own[:3], own[3:]])],
)
def test_ragged_lists(container):
    assert ss.MeanReciprocalRank().update(container(TRUTH), container(SCORES)).compute() == 0.5
    by_index = ss.MeanReciprocalRank().update([1, 2], container([SCORES[0], SCORES[2]]))
    assert by_index.compute() == 0.5
    with pytest.raises(ss.InputError, match="At row 2, y_true has 1 items beside 3 scores"):
        ss.Ndcg().update(container([*TRUTH[:2], [1], [1]]), container(SCORES))


@pytest.mark.parametrize("route", routes.SETTINGS)
def test_an_index_a_mask_and_tensors(route, monkeypatch):
    torch, rng = pytest.importorskip("torch"), np.random.default_rng(0)
    index, scores = rng.integers(0, 6, 40), rng.random((40, 6))
    mask = (rng.random((40, 6)) < 0.8) | (np.eye(6)[index] > 0)
    wanted = ss.retrieval_metrics(3).update(np.eye(6)[index], np.where(mask, scores, -np.inf))
    routes.force(route, monkeypatch)
    ours = ss.retrieval_metrics(3)
    for _ in range(4):
        ours.update(torch.tensor(index), torch.tensor(scores), mask=torch.tensor(mask))
    with pytest.raises(ss.InputError, match="name no item .6 at row 39"):
        ours.update(torch.tensor([*index[1:], 6]), torch.tensor(scores), mask=torch.tensor(mask))
    assert_same(ours.compute(), wanted.compute())


def test_queries_without_a_relevant_item():
    rows = [[0, 0], [1, 0]], [[1, 0], [1, 0]]
    assert [ss.Ndcg(empty=own).update(*rows).compute() for own in ("zero", "skip")] == [0.5, 1]
    strict = ss.Ndcg(empty="raise")
    for _ in range(3):
        strict.update([[1, 0]] * 2, rows[1])
    with pytest.raises(ss.InputError, match="no relevant item"):
        strict.update(*rows)
    waiting = strict.reset().update([0], [1], per=["a"])
    with pytest.raises(ss.InputError, match="no relevant item"):
        waiting.compute()
    assert waiting.update([1], [2], per=["a"]).compute() == 1


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ({"y_true": [-1], "y_pred": [1], "per": [1]}, "negative"),
        ({"y_true": [1], "y_pred": [np.nan], "per": [1]}, "missing"),
        ({"y_true": [1], "y_pred": [np.inf], "per": [1]}, "infinite"),
        ({"y_true": [1], "y_pred": [1], "per": [None]}, "per has missing"),
        ({"y_true": [1, 1], "y_pred": [1, 1], "per": [2, 3]}, "3 items, and max_items is 2"),
        ({"y_true": [[1, 0]], "y_pred": [[1, 0]]}, "Only some updates had per"),
    ],
)
def test_bad_input_loses_nothing(rows, words):
    metric = ss.Ndcg(3, max_items=2).update([1], [1], per=[1])
    before = metric.to_bytes()
    with pytest.raises(ss.InputError, match=words):
        metric.update(**rows)
    assert metric.to_bytes() == before


def test_k_is_at_least_one_and_in_the_name():
    with pytest.raises(ss.InputError, match="from 1"):
        ss.PrecisionAtK(0)
    metrics = [ss.Ndcg(), ss.Ndcg(10), ss.PrecisionAtK(10), ss.HitRate(10), ss.PassAtK(5)]
    assert list(ss.MetricSet(metrics)) == [
        "ndcg",
        "ndcg_at_10",
        "precision_at_10",
        "hit_rate_at_10",
        "pass_at_5",
    ]
