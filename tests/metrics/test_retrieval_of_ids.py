"""Retrieval metrics with ids=True."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import data, routes
from support.compare import assert_same
from support.trec import drawn_run, trec_eval

import skigen_stream as ss


def objects(rows):
    return np.fromiter(rows, object, len(rows))


def mrr(*arguments, settings=None, **keywords):
    metric = ss.MeanReciprocalRank(ids=True, **settings or {})
    return metric.update(*arguments, **keywords).compute()


@pytest.mark.parametrize("as_id", [int, "d{}".format, lambda id: (id - 20) * 2**58])
def test_graded_ids_in_any_split_equal_trec_eval(backend, as_id):
    rng = np.random.default_rng(0)
    judged, run = drawn_run(rng, as_id)
    rows = {"y_true": objects(judged), "y_pred": objects(run)}
    ours = data.streamed(ss.retrieval_metrics([3, 30], ids=True), rows, rng)
    assert ours.n_samples == len(run)
    assert_same(ours.compute(), trec_eval(judged, run, [3, 30]))


COLUMNS = [
    list,
    objects,
    pd.Series,
    pl.Series,
    pa.array,
    lambda rows: pa.chunked_array([pa.array(rows)[:3], pa.array(rows)[3:]]),
    lambda rows: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(rows))),
    lambda rows: [np.array(row)[()] for row in rows],
]


@pytest.mark.parametrize("as_id", [int, "d{}".format])
@pytest.mark.parametrize("column", COLUMNS)
def test_lists_and_single_ids_in_every_container(column, as_id):
    judged, run = drawn_run(np.random.default_rng(1), as_id)
    wanted = trec_eval([dict.fromkeys(row, 1) for row in judged], run, [5])
    for relevant in (column([list(row) for row in judged]), [set(row) for row in judged]):
        ours = ss.retrieval_metrics(5, ids=True).update(relevant, column(run))
        assert_same(ours.compute(), wanted)
    firsts = [next(iter(row)) for row in judged]
    ours = ss.retrieval_metrics(5, ids=True).update(column(firsts), column(run))
    assert_same(ours.compute(), trec_eval([{id: 1} for id in firsts], run, [5]))


def as_maps(rows):
    return pa.array([list(row.items()) for row in rows], pa.map_(pa.string(), pa.int64()))


@pytest.mark.parametrize("column", [pd.Series, pa.array, as_maps])
@pytest.mark.parametrize("in_polars", [False, True])
def test_dicts_as_objects_structs_and_maps(column, in_polars):
    judged, run = drawn_run(np.random.default_rng(2), "d{}".format)
    relevant = column(judged)
    if in_polars:
        is_pandas = column is pd.Series
        relevant = pl.Series(judged, dtype=pl.Object) if is_pandas else pl.from_arrow(relevant)
    ours = ss.retrieval_metrics(5, ids=True).update(relevant, run)
    assert_same(ours.compute(), trec_eval(judged, run, [5]))


@pytest.mark.parametrize("route", routes.SETTINGS)
def test_padded_tensors(route, monkeypatch):
    torch, rng = pytest.importorskip("torch"), np.random.default_rng(0)
    ranked = rng.permuted(np.tile(np.arange(12), (40, 1)), axis=1)[:, :6]
    relevant, is_real = rng.integers(0, 12, (40, 3)), rng.random((40, 6)) < 0.8
    relevant[::2, 2] = -1
    judged = [{id: 1 for id in row if id >= 0} for row in relevant.tolist()]
    run = [row[keep].tolist() for row, keep in zip(ranked, is_real, strict=True)]
    routes.force(route, monkeypatch)
    masked, padded = (ss.retrieval_metrics(4, ids=True, ignore_index=-1) for _ in range(2))
    for _ in range(4):
        masked.update(torch.tensor(relevant), torch.tensor(ranked), mask=torch.tensor(is_real))
        padded.update(torch.tensor(relevant), torch.tensor(np.where(is_real, ranked, -1)))
    for ours in (masked, padded):
        assert_same(ours.compute(), trec_eval(judged, run, [4]))


def test_rows_of_mixed_kinds_and_ids_as_digits():
    relevant = ["b", {"b"}, {"a": 0, "b": 2}, np.array(["b", "b"]), 7, ["7"], (2**64 + 1,)]
    ranked = [["a", "b"]] * 4 + [["07", "7"], [8, 7], [2**64, 2**64 + 1]]
    assert mrr(relevant, ranked) == 0.5
    assert ss.RecallAtK(2, ids=True).update(relevant, ranked).compute() == 1
    assert mrr([[], []], [[], []]) == 0


def test_a_masked_id_is_left_out_whatever_the_other_rows_are():
    without_5 = np.ma.masked_equal([5, 1], 5)
    for other in ([1], {1}, {1: 2}, 1):
        assert mrr([without_5, other], [[5, 1], [5, 1]]) == 0.5
    for other in ([2], None):
        assert mrr([[1], [1]], [without_5, other], mask=[True, False]) == 1


def test_masked_elements_of_matrices_are_left_out():
    without_5 = np.ma.masked_equal([[5, 1]], 5)
    assert mrr(without_5, [[5, 1]]) == 0.5
    assert mrr([[1]], without_5) == 1


def test_the_ids_of_a_dropped_query_are_not_read():
    assert mrr([[1, None], [1]], [[None], [2, 1]], mask=[False, True]) == 0.5


def test_an_id_without_a_relevance_may_be_omitted():
    assert mrr([{5: None, 1: 2}], [[5, 1]], settings={"nan_policy": "omit"}) == 0.5


def test_unsigned_ids_beyond_int64_keep_their_value():
    ranked = np.array([[2**64 - 2, 2**64 - 1]], np.uint64)
    assert mrr([[str(2**64 - 1)]], ranked) == 0.5
    assert mrr([[-2]], ranked) == 0


def test_models_with_lists_of_other_lengths_are_paired():
    comparison = ss.Comparison(ss.MeanReciprocalRank(ids=True), ["old", "new"])
    comparison.update([1, 2] * 20, {"old": [[], [3, 2]] * 20, "new": [[1], [2, 3, 4]] * 20})
    assert [comparison[model].compute()[0] for model in comparison] == [0.25, 1]


def test_missing_and_ignored_truth():
    omit = {"nan_policy": "omit"}
    assert mrr([None, [2, None]], [None, [1, 2]], settings=omit) == 0.5
    assert ss.Ndcg(ids=True, **omit).update([None], [None]).n_samples == 0
    assert mrr([np.nan, 2], [[0], [1, 2]], settings=omit) == 0.5
    for missing in (np.nan, np.float32("nan"), pd.NA):
        assert mrr([missing, [2]], [[0], [1, 2]], settings=omit) == 0.5
    assert mrr([-1, 2], [[0], [1, 2]], settings={"ignore_index": -1}) == 0.5
    assert mrr([[], [2]], [[0], [1, 2]], settings={"empty": "skip"}) == 0.5
    for padding in (-1, 0):
        with pytest.warns(UserWarning, match="ignore_index"):
            mrr([[4, padding, padding]], [[padding, 4]])


@pytest.mark.parametrize("as_id", [int, str])
@pytest.mark.parametrize("ignored", [-1, "-1"])
def test_padding_is_the_same_id_as_an_integer_and_as_digits(ignored, as_id):
    one, five, padding = map(as_id, (1, 5, -1))
    settings = {"ignore_index": ignored}
    assert mrr([[one, padding]], [[five, padding]], settings=settings) == 0
    assert mrr([[one]], [[padding, one]], settings=settings) == 1
    assert mrr([padding, one], [[five], [one]], settings=settings) == 1
    assert mrr([[7]], [[7]], settings={"ignore_index": "07"}) == 1
    with pytest.warns(UserWarning, match="ignore_index"):
        mrr([[one, padding]], [[five, padding]])


@pytest.mark.parametrize(
    ("relevant", "ranked", "words"),
    [
        ([[1], None], [[1], [2]], "y_true has missing values .None at row 1"),
        ([[1], [2]], [[1], None], "has an empty list"),
        ([[1]], [None], "has an empty list"),
        ([[1], [2]], [[1], [2, None]], "y_pred has missing values .None at row 1"),
        ([[0, 1]], [[0.9, 0.1]], "fractional.*leave out ids=True"),
        ([[True, False]], [[1, 0]], "no ids"),
        (np.float32([[2**24 + 1]]), [[1, 0]], "too large"),
        ([1, 2], [1, 2], "one value a row"),
        ([[1], [2]], [{1, 2}, {2, 3}], "rank nothing"),
        (["a", "b"], [["a"], "b c"], "rank nothing"),
        ([[1]], [{1: 0.5}], "rank nothing"),
        ([1, 2], [[1, 2]], "2 rows and y_pred has 1"),
        ("ab", [["a"], ["b"]], "one string"),
        ([[(1, 2)]], [[1]], "lists within"),
        ([{1: 1}, {1: -1}], [[1], [1]], "unusable relevance .-1 at row 1"),
        ([{1: "high"}], [[1]], "unusable relevance"),
        ([{1: 401}], [[1]], "too large"),
        ([{1: None}], [[1]], "missing"),
    ],
)
def test_bad_input_loses_nothing(relevant, ranked, words):
    metric = ss.Ndcg(3, "exponential", ids=True)
    for _ in range(3):
        metric.update([[1000, 5]], [[5, 1000]])
    before = metric.to_bytes()
    with pytest.raises(ss.InputError, match=words):
        metric.update(relevant, ranked)
    assert metric.to_bytes() == before


def test_per_and_other_settings_are_refused():
    with pytest.raises(ss.InputError, match="per has no use"):
        mrr([[1]], [[1]], per=[1])
    with pytest.raises(ss.MergeError, match="ids"):
        ss.Ndcg(ids=True).merge(ss.Ndcg())
    for k in ([], [5, 5], [5, 0]):
        with pytest.raises(ss.InputError, match="k is"):
            ss.retrieval_metrics(k)


@pytest.mark.parametrize(
    ("relevant", "ranked"),
    [
        ([[11, 12, 13]], [[97, 98, 99]]),
        ([[1, 2, 3]], [[7, 8, 9]]),
        ([[11, 0], [40]], [[11, 2], [7]]),
        ([2], [[9, 2, 14]]),
    ],
)
def test_ids_read_as_relevance_give_a_warning(relevant, ranked):
    with pytest.warns(UserWarning, match="ids=True"):
        ss.Ndcg(3).update(relevant, ranked)


def test_grades_and_whole_scores_give_none():
    for truth, scores in (
        ([[3, 2, 1]], [[1, 2, 3]]),
        ([[0, 1, 4]], [[50, 20, 90]]),
        ([[10, 0, 0, 1, 5]], [[1, 0, 0, 0, 1]]),
        ([[11, 12, 13]], [[0.1, 0.2, 0.3]]),
        ([2], [[3, 2, 1]]),
    ):
        assert ss.Ndcg().update(truth, scores).compute() > 0


@pytest.mark.parametrize(
    ("relevant", "ranked"),
    [
        ([[11]], [[11, 12]]),
        ([[11, 12], [4]], [[11, 12, 13], [5, 6]]),
        ([11], [[11, 12]]),
        ([{11, 12}], [[11, 12, 13]]),
        ([{11: 2}], [[11, 12]]),
        ([["a", "b"]], [["a", "c"]]),
        (["a"], [["a", "c"]]),
    ],
)
def test_refusals_of_ids_name_the_setting(relevant, ranked):
    with pytest.raises(ss.InputError, match="ids=True"):
        ss.Ndcg().update(relevant, ranked)


def test_a_refusal_of_scores_does_not():
    with pytest.raises(ss.InputError) as refusal:
        ss.Ndcg().update([[1, 0, 0]], [[0.2, 0.1]])
    assert "ids" not in str(refusal.value)


@pytest.mark.parametrize("written", ["['a', 'b']", "[1, 2]", "{1, 2}", '{"a": 2}'])
def test_lists_of_ids_that_are_still_text_are_warned_of(written):
    with pytest.warns(UserWarning, match="lists as text"):
        ss.RecallAtK(2, ids=True).update(pd.Series([written]), [["a", "b"]])


def test_an_id_in_braces_is_not_taken_for_a_set():
    guid = "{12345678-1234-5678-1234-567812345678}"
    assert ss.RecallAtK(2, ids=True).update([guid], [["a", guid]]).compute() == 1
