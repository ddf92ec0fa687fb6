"""A retrieval run beside its judgements, whose rows need not match."""

import json

import numpy as np
import pandas as pd
import pytest
from support.compare import assert_same
from support.trec import drawn_run, trec_eval

import skigen_stream as ss

JUDGED, RUN = drawn_run(np.random.default_rng(0), "d{}".format)
LONG = {"y_true": "rel", "y_score": "score", "per": "query", "on": ["query", "doc"]}


def long_tables():
    qrels = [(q, doc, row[doc]) for q, row in enumerate(JUDGED) for doc in row]
    run = [
        (q, doc, -rank / 2)
        for q, row in enumerate([*RUN, ["d1"], ["d1", "d2"]])
        for rank, doc in enumerate(row)
    ]
    return (
        pd.DataFrame(qrels, columns=["query", "doc", "rel"]),
        pd.DataFrame(run, columns=["query", "doc", "score"]).sample(frac=1, random_state=0),
    )


def stored(table, path):
    if path.suffix == ".csv":
        table.to_csv(path, index=False)
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, table.to_dict("records"))))
    elif path.suffix == ".parquet":
        table.to_parquet(path, index=False)
    else:
        return table
    return path


@pytest.mark.parametrize("suffix", ["", ".csv", ".parquet"])
def test_long_rows_equal_trec_eval(suffix, tmp_path):
    qrels, run = long_tables()
    qrels, run = stored(qrels, tmp_path / f"qrels{suffix}"), stored(run, tmp_path / f"run{suffix}")
    with pytest.warns(UserWarning, match=r"2 queries have no judgement.*\('40', '41'\)"):
        ours = ss.evaluate(ss.retrieval_metrics([3, 30]), run, truth=qrels, **LONG)
    assert_same(ours.compute(), trec_eval(JUDGED, RUN, [3, 30]))


@pytest.mark.filterwarnings("ignore:2 queries")
def test_a_row_that_one_side_lacks_has_the_group_and_weight_of_its_query():
    qrels, run = long_tables()
    qrels = qrels.assign(odd=qrels["query"] % 2, weight=qrels["query"] + 1)
    metric = ss.Grouped(ss.retrieval_metrics(5))
    ours = ss.evaluate(metric, run, truth=qrels, groups="odd", sample_weight="weight", **LONG)
    weights = np.arange(40) + 1
    wanted = {odd: trec_eval(JUDGED[odd::2], RUN[odd::2], [5], weights[odd::2]) for odd in (0, 1)}
    assert_same(dict(ours.compute()), wanted)


@pytest.mark.parametrize("suffix", ["", ".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("as_id", [int, "d{}".format])
def test_a_list_of_ids_a_query(suffix, as_id, tmp_path):
    judged, run = drawn_run(np.random.default_rng(1), as_id)
    if suffix == ".parquet":
        judged = [dict.fromkeys(row, 1) for row in judged]
    relevant = [list(row) for row in judged] if suffix == ".parquet" else judged
    truth = pd.DataFrame({"query": range(40), "relevant": relevant})
    results = pd.DataFrame({"query": range(41), "ranked": [*run, [as_id(1)]]})
    results = results[results["ranked"].map(len) > 0]
    truth, results = (
        stored(truth, tmp_path / f"t{suffix}"),
        stored(results, tmp_path / f"r{suffix}"),
    )
    with pytest.warns(UserWarning, match="1 query has no judgement"):
        ours = ss.evaluate(ss.retrieval_metrics(5, ids=True), results, truth=truth, on="query")
    assert_same(ours.compute(), trec_eval(judged, run, [5]))


def test_ids_as_people_write_them_in_cells(tmp_path):
    path = tmp_path / "rows.tsv"
    rows = ["b\t['a' 'b']", "7.0\t[ 8  7]", "{'b', 'c'}\t['a', 'b']", "NA\t('a', 'NA')"]
    path.write_text("\n".join(["y\tp", *rows]))
    metric = ss.MeanReciprocalRank(ids=True)
    assert ss.evaluate(metric, path, y_true="y", y_pred="p").compute() == 0.5
    with pytest.raises(ss.InputError, match="ids=True"):
        ss.evaluate(ss.Ndcg(), path, y_true="y", y_pred="p")
    path.write_text("\n".join(["y\tp", *rows, "a\t[a, b"]))
    with pytest.raises(ss.InputError, match=r"row 5.*column 'p': not a list of ids"):
        ss.evaluate(metric, path, y_true="y", y_pred="p")


def test_the_advice_for_a_nan_leads_to_the_right_number():
    qrels, run = long_tables()
    joined = qrels.merge(run, how="outer")
    names = {"y_true": "rel", "y_score": "score", "per": "query"}
    with pytest.raises(ss.InputError, match=r"relevance 0.*leave out the queries") as refusal:
        ss.evaluate(ss.Ndcg(), joined, **names)
    assert "omit" not in str(refusal.value)
    joined = joined[joined["query"].isin(qrels["query"])].fillna({"rel": 0})
    with pytest.raises(ss.InputError, match="the score -inf") as refusal:
        ss.evaluate(ss.Ndcg(), joined, **names)
    assert "mask" not in str(refusal.value)
    ours = ss.evaluate(ss.retrieval_metrics(5), joined.fillna({"score": -np.inf}), **names)
    assert_same(ours.compute(), trec_eval(JUDGED, RUN, [5]))


@pytest.mark.filterwarnings("ignore:2 queries")
def test_faults_in_the_files_are_still_refused():
    qrels, run = long_tables()
    run = run.sort_index()
    for truth, results, words in (
        (qrels, pd.concat([run, run[:1]]), "1 key is more than once in the predictions"),
        (pd.concat([qrels, qrels[:1]]), run, "1 key is more than once in the truth"),
        (qrels, run.assign(score=run["score"].shift()), "row 1, column 'score': missing"),
        (qrels, run.assign(query=run["query"] + 100), "No query of the predictions"),
    ):
        with pytest.raises(ss.InputError, match=words):
            ss.evaluate(ss.Ndcg(), results, truth=truth, **LONG)
    with pytest.warns(UserWarning, match="written alike"):
        ss.evaluate(ss.Ndcg(), run.assign(doc=run["doc"].str.upper()), truth=qrels, **LONG)
    with pytest.raises(ss.InputError, match=r"one to one.*per names the query"):
        ss.evaluate(ss.Ndcg(), run, truth=qrels, **LONG | {"on": "doc"})
    with pytest.raises(ss.InputError, match="one to one"):
        ss.evaluate(ss.Averaged(ss.MeanAbsoluteError()), run, truth=qrels, **LONG)


def test_an_item_that_the_run_lacks_takes_no_group_if_its_query_has_several():
    qrels = {"query": [1, 1], "doc": [1, 3], "rel": [1, 1]}
    run = {"query": [1, 1], "doc": [1, 2], "score": [0.9, 0.5], "kind": ["a", "b"]}
    recall = ss.evaluate(ss.Grouped(ss.RecallAtK(k=5)), run, truth=qrels, groups="kind", **LONG)
    assert recall.compute() == {"a": 1.0, "b": 0.0, None: 0.0}
