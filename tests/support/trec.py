"""Drawn retrieval runs, and what trec_eval makes of them."""

import numpy as np
import pytest

NAMES = {
    "ndcg": "ndcg_cut",
    "mean_average_precision": "map_cut",
    "precision": "P",
    "recall": "recall",
    "hit_rate": "success",
}


def drawn_run(rng, as_id, n_queries=40):
    """For each query, a dict of id to relevance, and a list of distinct ids, which may be empty."""
    judged, run = [], []
    for number in range(n_queries):
        ids = rng.permutation(40)[: rng.integers(1, 12)].tolist()
        judged.append({as_id(id): int(rng.integers(0, 4)) for id in ids})
        n_results = 0 if number % 9 == 4 else rng.integers(1, 35)
        run.append([as_id(id) for id in rng.permutation(40)[:n_results].tolist()])
    return judged, run


def trec_eval(judged, run, cuts, weights=None):
    """The values of `retrieval_metrics`. A query without results counts 0, as with trec_eval -c."""
    pytrec_eval = pytest.importorskip("pytrec_eval")
    qrels = {str(q): {str(id): row[id] for id in row} for q, row in enumerate(judged)}
    values = {}
    for k in cuts:
        scored = {
            str(q): {str(id): -float(rank) for rank, id in enumerate(row[:k])}
            for q, row in enumerate(run)
            if row
        }
        asked = {f"{name}.{k}" for name in NAMES.values()} | {"recip_rank"}
        found = pytrec_eval.RelevanceEvaluator(qrels, asked).evaluate(scored)
        theirs = {ours: f"{name}_{k}" for ours, name in NAMES.items()}
        for ours, name in (theirs | {"mean_reciprocal_rank": "recip_rank"}).items():
            by_query = [found[q][name] if q in scored else 0 for q in qrels]
            values[f"{ours}_at_{k}"] = float(np.average(by_query, weights=weights))
    order = [*list(NAMES)[:2], "mean_reciprocal_rank", *list(NAMES)[2:]]
    return {f"{name}_at_{k}": values[f"{name}_at_{k}"] for k in cuts for name in order}
