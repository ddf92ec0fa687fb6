"""Retrieval, means over items and clustering, beside the libraries that people use for them."""

import math
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
import torchmetrics as tm
from sklearn import metrics as sk
from torchmetrics.segmentation import DiceScore

import skigen_stream as ss

from .measuring import best_times, in_new_process, streaming, table
from .workloads import scores

N_QUERIES, N_ITEMS, BATCH = 100_000, 100, 65_536
AT_10 = ss.MetricSet([ss.Ndcg(10), ss.MeanAveragePrecision(10), ss.MeanReciprocalRank(10)])


def lists() -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    relevance = (rng.random((N_QUERIES, N_ITEMS)) < 0.1).astype(np.int64)
    return relevance, (rng.random(relevance.shape) + relevance / 4).astype(np.float32)


def long_rows() -> dict[str, Any]:
    order = np.random.default_rng(1).permutation(N_QUERIES * N_ITEMS)
    relevance, score = (own.ravel()[order] for own in lists())
    return {"y_true": relevance, "y_pred": score, "per": order // N_ITEMS}


def in_torchmetrics(rows: dict[str, Any]) -> list[float]:
    kinds = (
        tm.retrieval.RetrievalNormalizedDCG,
        tm.retrieval.RetrievalMAP,
        tm.retrieval.RetrievalMRR,
    )
    metrics = tm.MetricCollection([kind(top_k=10) for kind in kinds])
    metrics.update(*(torch.from_numpy(rows[name]) for name in ("y_pred", "y_true", "per")))
    return [float(own) for own in metrics.compute().values()]


def in_ranx(relevance: Any, score: Any) -> Any:
    import ranx

    judged = ranx.Qrels(
        {
            str(q): {str(i): 1 for i in own.nonzero()[0]} or {"none": 1}
            for q, own in enumerate(relevance)
        }
    )
    run = ranx.Run(
        {
            str(q): dict(zip(map(str, range(N_ITEMS)), own.tolist(), strict=True))
            for q, own in enumerate(score)
        }
    )
    return lambda: ranx.evaluate(judged, run, ["ndcg@10", "map@10", "mrr@10"])


def line(work: str, ours: float, peer: str, theirs: float) -> list[str]:
    return [work, f"{ours:.3f}", peer, f"{theirs:.2f}", f"**{theirs / ours:,.1f}x**"]


def beside(work: str, ours: Any, peers: dict[str, Any], rounds: int = 3) -> list[str]:
    times = best_times({"": ours, **peers}, rounds)
    fastest = min(peers, key=times.__getitem__)
    return line(work, times[""], fastest, times[fastest])


def retrieval() -> tuple[list[list[str]], str]:
    relevance, score = lists()
    peers = {
        "ranx": in_ranx(relevance, score),
        "scikit-learn, NDCG alone": lambda: sk.ndcg_score(relevance, score, k=10),
    }
    ours = streaming(AT_10, {"y_true": relevance, "y_pred": score}, 1024)
    as_lists = beside("NDCG, MAP and MRR at 10: 100,000 lists of 100", ours, peers, 2)
    untied = {
        "scikit-learn, NDCG alone, `ignore_ties=True`": lambda: sk.ndcg_score(
            relevance, score, k=10, ignore_ties=True
        )
    }
    shortcut = beside("the same, beside a peer that does less", ours, untied)
    setup = "from benchmarks.fields import *; rows = long_rows()\n"
    own = in_new_process(
        f"{setup}streaming(AT_10, {{k: v[:BATCH] for k, v in rows.items()}}, BATCH)()",
        "streaming(AT_10, rows, BATCH)()",
    )
    theirs = in_new_process(setup, "in_torchmetrics(rows)")
    memory = "The long rows add {:,.0f} MB to our peak memory, and {:,.0f} MB to torchmetrics'."
    memory = memory.format(own["added"], theirs["added"])
    return [
        as_lists,
        shortcut,
        line("the same as 10M shuffled rows", own["seconds"], "torchmetrics", theirs["seconds"]),
    ], memory


def id_lists() -> tuple[Any, Any]:
    """Three relevant ids for each query, and ten ranked ones, among which are a third of those."""
    rng = np.random.default_rng(0)
    ids = (rng.integers(50_000, size=(N_QUERIES, 1)) + np.arange(30) * 1237) % 50_000
    relevant, ranked = (rng.permuted(ids, axis=1)[:, :size].copy() for size in (3, 10))
    return relevant, ranked


def ndcg_and_recall(relevant: list[list[Any]], ranked: list[list[Any]]) -> tuple[float, float]:
    ndcg = recall = 0.0
    for wanted, found in zip(map(set, relevant), ranked, strict=True):
        ranks = [rank for rank, item in enumerate(found) if item in wanted]
        ideal = sum(1 / math.log2(rank + 2) for rank in range(min(len(wanted), 10)))
        ndcg += sum(1 / math.log2(rank + 2) for rank in ranks) / ideal
        recall += len(ranks) / len(wanted)
    return ndcg / len(ranked), recall / len(ranked)


def ids() -> list[list[str]]:
    arrays = id_lists()
    as_lists = [array.tolist() for array in arrays]
    as_text = [array.astype(str).tolist() for array in arrays]
    six, peer = ss.retrieval_metrics(10, ids=True), "a Python loop for NDCG and recall"
    rows = []
    for work, (relevant, ranked), theirs, batch in (
        ("six metrics of 100,000 lists of 10 ids, from arrays", arrays, as_lists, N_QUERIES),
        ("the same in batches of 256", arrays, as_lists, 256),
        ("the same at once, from Python lists", as_lists, as_lists, N_QUERIES),
        ("the same with ids that are strings", as_text, as_text, N_QUERIES),
    ):
        ours = streaming(six, {"y_true": relevant, "y_pred": ranked}, batch)
        rows.append(beside(work, ours, {peer: partial(ndcg_and_recall, *theirs)}))
    return rows


def gauc() -> list[str]:
    rows = scores(5 * 10**6) | {"per": np.random.default_rng(1).permutation(5 * 10**6) // 50}
    some = pd.DataFrame(rows).query("per < 5000")
    times = best_times(
        {
            0: streaming(ss.Averaged(ss.RocAuc()), rows, BATCH),
            1: lambda: (
                some.groupby("per")
                .apply(lambda own: sk.roc_auc_score(own.y_true, own.y_pred))
                .mean()
            ),
        },
        2,
    )
    peer = "pandas with scikit-learn, scaled up from 5,000 users"
    return line("GAUC: 100,000 users of 50 rows", times[0], peer, times[1] * 20)


def measure() -> str:
    truth, logits = torch.randint(19, (8, 512, 512)), torch.randn(8, 19, 512, 512)
    dice = ss.Averaged(ss.DiceScore(average="macro", class_axis=1))

    def their_dice() -> Any:
        metric = DiceScore(19, average="macro", input_format="index")
        metric.update(logits.argmax(dim=1), truth)
        return metric.compute()

    first, other = np.random.default_rng(0).integers(0, 1000, (2, 10**7))
    second = np.where(np.arange(10**7) % 2, first, other)
    with warnings.catch_warnings(action="ignore"):
        rows, memory = retrieval()
        rows += [
            *ids(),
            gauc(),
            beside(
                "Dice of each image: 8 x 19 x 512 x 512 logits",
                lambda: dice.copy().update(truth, logits).compute(),
                {"torchmetrics": their_dice},
            ),
            beside(
                "adjusted Rand index: 10M rows, 1,000 clusters",
                lambda: ss.adjusted_rand_score(first, second),
                {"scikit-learn": lambda: sk.adjusted_rand_score(first, second)},
            ),
        ]
    return table(["work", "ours, s", "the fastest peer", "s", "lead"], rows) + f"\n\n{memory}"
