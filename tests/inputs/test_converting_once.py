"""An argument means the same in every container, however often it comes."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.compare import assert_same, value

import skigen_stream as ss

FRAMES = pd.DataFrame, pl.DataFrame, pa.table
LISTS = list, pd.Series, pl.Series, pa.array


@pytest.mark.parametrize("table", [*FRAMES, lambda c: list(zip(*c.values(), strict=True))])
def test_groups_of_several_columns_stay_so(table):
    metric = ss.Grouped(ss.MeanAbsoluteError())
    for _ in range(3):
        metric.update([1, 2], [1, 4], groups=table({"a": [1, 2], "b": [3, 4]}))
    assert ss.from_bytes(metric.to_bytes()).compute() == {(1, 3): 0, (2, 4): 2}


def test_tuple_keys_are_never_keys_of_elements():
    metric = ss.Grouped(ss.MeanAbsoluteError(flatten=True))
    for _ in range(3):
        metric.update([[0, 0], [0, 0]], [[1, 3], [5, 7]], groups=[(1, 2), (3, 4)])
    assert metric.compute() == {(1, 2): 2, (3, 4): 6}


@pytest.mark.parametrize("scalar", [int, np.int64, np.array, float, pa.scalar])
def test_a_single_step_moves_the_window_whatever_its_type(scalar):
    window = ss.Windowed(ss.Mean(), 2)
    for step, (loss, weight) in enumerate(zip([1, 2, 3, 9], [1, 1, 1, 0], strict=True)):
        window.update([loss], sample_weight=[weight], step=scalar(step))
    assert window.compute() == 3


@pytest.mark.parametrize("stale", [{}, {"b": [np.nan]}], ids=["absent", "all dropped"])
def test_all_heads_share_one_window(stale):
    heads = {"a": ss.Mean(), "b": ss.Mean(nan_policy="omit")}
    window = ss.Windowed(ss.MultiTask(heads), 2).update({"a": [1], "b": [5]}, step=[0])
    for step in range(1, 100):
        window.update({"a": [1]} | stale, step=[step])
    assert_same(value(window), {"a": 1, "b": np.nan})
    assert list(value(ss.from_bytes(window.to_bytes()))) == ["a", "b"]


@pytest.mark.parametrize("container", LISTS)
@pytest.mark.parametrize("second", [["d3"], ["d3", "d4"]], ids=["ragged", "even"])
def test_lists_of_text_are_not_scores_or_relevance(container, second):
    ids, numbers = [["d1", "d7"], second], [[1, 0], [1] * len(second)]
    for rows in ((ids, ids), (numbers, ids), (ids, numbers)):
        with pytest.raises(ss.InputError, match="non-numbers .'d1' at row 0"):
            ss.RecallAtK(2).update(*map(container, rows))


@pytest.mark.parametrize("container", LISTS)
def test_memory_follows_the_values_of_ragged_lists(container):
    rng = np.random.default_rng(0)
    scores = [rng.random(size).tolist() for size in [5] * 500 + [100_000] + [5] * 500]
    truth = [[float(score == max_) for score in row] for row in scores for max_ in [max(row)]]
    truth, scores = container(truth), container(scores)
    tracemalloc.start()
    ndcg = ss.Ndcg(10).update(truth, scores).compute()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert ndcg == 1
    assert peak < 40e6


def test_ragged_lists_take_what_padded_ones_take():
    truth, scores = [[0, 1, 1], [], [1, 0]], [[0.9, 0.5, 0.1], [], [0.2, 0.4]]
    padded = np.array([[0, 1, 1], [0, 0, 0], [1, 0, 0]]), np.array([scores[0], [0] * 3, [2, 4, 0]])
    is_real = np.array([[1, 1, 1], [1, 0, 0], [1, 1, 0]], bool)
    keep = np.array([[0, 1, 1], [1, 1, 1], [1, 1, 1]], bool)
    extras = {"groups": ["a", "b", "a"], "sample_weight": [1, 2, 3]}
    wanted = ss.Grouped(ss.Ndcg()).update(*padded, mask=is_real & keep, **extras).compute()
    for mask in (keep, [[0, 1, 1], [], [1, 1]]):
        assert ss.Grouped(ss.Ndcg()).update(truth, scores, mask=mask, **extras).compute() == wanted
    with pytest.raises(ss.InputError, match="negative values .-1.0 at row 2"):
        ss.Ndcg().update([[0, 1, 1], [], [1, -1]], scores)


@pytest.mark.parametrize("container", [np.array, list])
def test_lists_of_one_item_get_a_warning(container):
    with pytest.warns(UserWarning, match="per="):
        ss.Ndcg(10).update(container([[1], [0], [1]]), container([[0.1], [0.5], [0.3]]))
    assert ss.Ndcg(10).update([[1]], [[0.5]]).update([[0, 1]], [[0.1, 0.5]]).compute() == 1


@pytest.mark.parametrize("metric", [ss.Averaged(ss.RootMeanSquaredError()), ss.Dcg()], ids=repr)
def test_the_pieces_of_an_item_are_never_pooled_as_items(metric):
    rows = [[0, 1]], [[0, 5]]
    by_piece = [metric.copy().update(*np.array(rows)[:, 0, [at]], per=[0]) for at in (0, 1)]
    grouped = ss.Grouped(metric).update(*rows, groups={"a": [[1, 2]], "b": [7]})
    windowed = ss.Windowed(metric, 2).update(*rows, step=[[1, 2]])
    assert list(grouped.compute().values()) == [piece.compute() for piece in by_piece]
    assert list(windowed.by_step().values()) == [piece.compute() for piece in by_piece]
    assert grouped.rollup("a").keys() == [1, 2]
    for pool in (
        grouped.overall,
        ss.from_bytes(grouped.to_bytes()).overall,
        ss.Grouped(metric).merge(grouped).overall,
        grouped.rollup("a").overall,
        lambda: grouped.rollup("b"),
        windowed.compute,
    ):
        with pytest.raises(ValueError, match="per=ids"):
            pool()
    whole = metric.copy().update(*rows).compute()
    long_rows = ss.Grouped(metric).update(rows[0][0], rows[1][0], groups=[1, 2], per=[0, 0])
    assert long_rows.overall() == whole
    assert windowed.update(*rows, step=4).compute() == whole


@pytest.mark.parametrize("table", FRAMES)
def test_a_table_whose_columns_are_the_heads_is_read_by_head(table):
    tasks = ss.MultiTask({"kind": ss.Accuracy(), "age": ss.MeanAbsoluteError()})
    truth, pred = {"kind": ["x", "y"], "age": [30, 40]}, {"age": [33, 40], "kind": ["x", "x"]}
    for _ in range(4):
        tasks.update(table(truth), table(pred))
    assert tasks.compute() == {"kind": 0.5, "age": 1.5}
    with pytest.raises(ss.InputError, match=r"y_true has \['id'\], but the heads"):
        tasks.update(table(truth | {"id": [1, 2]}), table(pred))
    with pytest.raises(ss.InputError, match="Name its columns"):
        tasks.update(table({"kind": [0, 1], "age": [0, 1]}), np.eye(2))


def test_a_metric_beside_the_heads_reads_such_a_table_whole():
    heads = ss.MultiTask({"a": ss.MeanAbsoluteError(), "b": ss.MeanAbsoluteError()})
    metrics = ss.MetricSet({"heads": heads, "all": ss.MeanAbsoluteError()})
    for _ in range(4):
        metrics.update(pd.DataFrame({"a": [0], "b": [0]}), pd.DataFrame({"a": [1], "b": [3]}))
    assert metrics.compute() == {"heads": {"a": 1, "b": 3}, "all": 2}


@pytest.mark.parametrize("max_items", [1000, 3000])
@pytest.mark.parametrize("by_merging", [False, True])
def test_items_that_have_left_the_window_do_not_count(max_items, by_merging):
    window = ss.Windowed(ss.Averaged(ss.Mean(), max_items=max_items), 1)
    for step in range(12):
        rows = {"y_true": np.full(2000, step), "per": np.arange(2000) // 2 + 1000 * step}
        if by_merging:
            window.merge(window.copy().reset().update(**rows, step=step))
        else:
            window.update(**rows, step=step)
    assert ss.from_bytes(window.to_bytes()).compute() == 11
    with pytest.raises(ss.InputError, match="max_items"):
        window.update(np.ones(max_items), per=-1 - np.arange(max_items), step=11)


def test_a_waiting_batch_never_passes_max_items():
    metric = ss.Averaged(ss.Mean(), max_items=9)
    for first in range(0, 8, 2):
        metric.update(np.ones(2), per=np.arange(first, first + 2))
    with pytest.raises(ss.InputError, match="10 items"):
        metric.update(np.ones(2), per=np.arange(8, 10))
    assert metric.n_samples == 8


def test_an_argument_that_nothing_reads_is_not_judged():
    assert ss.MeanAbsoluteError().update([0], [1], y_score=[[1], [2, 3]]).compute() == 1
