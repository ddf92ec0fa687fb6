"""Retrieval from lists of ids, and from a run beside its judgements."""

from pathlib import Path

import pytest
from support.command import flat, run

MRR, RECALL = "mean_reciprocal_rank_at_10", "recall_at_10"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_run_and_judgements_that_do_not_match():
    Path("qrels.csv").write_text("q,doc,rel\n1,b,1\n1,c,1\n2,a,1\n")
    Path("run.csv").write_text("q,doc,score\n1,a,0.9\n1,b,0.4\n3,a,0.5\n3,b,0.1\n")
    job = "evaluate run.csv --task retrieval --truth-file qrels.csv --on q --on doc --per q"
    values = flat(job)
    assert (values[MRR], values[RECALL]) == (0.25, 0.25)
    result = run(job)
    assert "1 query has no judgement" in result.stderr
    assert "1 query without judgements left out" in result.output


def test_lists_of_ids():
    Path("rows.jsonl").write_text('{"y": ["b", "c"], "p": ["a", "b"]}\n{"y": {"7": 2}, "p": [7]}\n')
    job = "evaluate rows.jsonl --task retrieval --true y --pred p"
    values = flat(job, "--ids")
    assert (values[MRR], values[RECALL]) == (0.75, 0.75)
    assert flat(job, "--ids", "--metric", "recall_at_1") == {"recall_at_1": 0.5}
    assert "pass --ids" in run(job, status=2).stderr
    assert "only to --task retrieval" in run(job, "--ids", "--task", "binary", status=2).stderr
    Path("rows.jsonl").write_text('{"y": [11, 12], "p": [98, 99]}\n')
    assert "pass --ids" in run(job).stderr


def test_two_models_files_of_ids_that_lack_other_queries():
    Path("truth.tsv").write_text("q\ty\n" + "".join(f"{q}\t{q}\n" for q in range(40)))
    for name, queries in (("old", range(50, 19, -1)), ("new", range(30))):
        Path(f"{name}.tsv").write_text("q\tp\n" + "".join(f"{q}\t[{q}, 99]\n" for q in queries))
    values = flat("compare old.tsv new.tsv --task retrieval --ids --truth-file truth.tsv --on q")
    assert [values[f"new/{RECALL}/{side}"] for side in ("baseline", "candidate")] == [0.5, 0.75]


def test_two_runs_that_retrieve_other_items_are_compared_by_query():
    stats = pytest.importorskip("scipy.stats")
    queries = range(60)
    Path("qrels.csv").write_text("q,doc,rel\n" + "".join(f"{q},right,1\n" for q in queries))
    ranks = {"old": [1 + q % 5 for q in queries], "new": [1 + q % 3 for q in queries[:-1]]}
    for model, its_ranks in ranks.items():
        lines = ["q,doc,score\n", "99,unjudged,1\n"]
        for q, rank in enumerate(its_ranks):
            lines += [f"{q},{model}{above},2\n" for above in range(1, rank)] + [f"{q},right,1\n"]
        Path(f"{model}.csv").write_text("".join(lines))
    job = "compare old.csv new.csv --task retrieval --truth-file qrels.csv --on q --on doc --per q"
    values = flat(job, "--metric", MRR, "--save", "state")
    old, new = [1 / rank for rank in ranks["old"]], [1 / rank for rank in ranks["new"]] + [0]
    assert values[f"new/{MRR}/baseline"] == pytest.approx(sum(old) / 60)
    assert values[f"new/{MRR}/candidate"] == pytest.approx(sum(new) / 60)
    assert values[f"new/{MRR}/p_value"] == pytest.approx(stats.ttest_rel(new, old).pvalue, rel=0.3)
    assert flat("show state") == values
    run(job.replace("old.csv new.csv", "new.csv old.csv"), "--fail-if-worse", MRR, status=1)


def test_a_column_of_ranks_as_scores_gives_a_warning():
    Path("run.csv").write_text("q,rel,Rank\n1,1,1\n1,0,2\n")
    job = "evaluate run.csv --task retrieval --true rel --per q --score"
    assert "The highest score ranks first" in run(job, "Rank").stderr
    assert "ndcg_at_10" in run(job, "Rank", "--metric", "ndcg@10", status=2).stderr
