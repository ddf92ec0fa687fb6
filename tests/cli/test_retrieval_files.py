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
