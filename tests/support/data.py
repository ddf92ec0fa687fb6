"""Seeded rows for each task, as the keywords of `update`."""

import numpy as np


def regression(rng, n):
    truth = rng.lognormal(size=n)
    return {"y_true": truth, "y_pred": truth * rng.lognormal(sigma=0.4, size=n)}


def outputs(rng, n):
    return regression(rng, (n, 3))


def values(rng, n):
    return {"y_true": rng.normal(size=n)}


def measurements(rng, n):
    return {"y_true": rng.integers(-30, 30, n) / 4}


def categories(rng, n):
    return {
        "y_true": rng.choice(["newt", "cat", "yak", "ant", ""], n, p=[0.5, 0.3, 0.1, 0.09, 0.01])
    }


def binary(rng, n):
    score = rng.integers(1, 40, n) / 40
    return {
        "y_true": (rng.random(n) < score).astype(int),
        "y_pred": (score > 0.5).astype(int),
        "y_score": score,
    }


def multiclass(rng, n):
    score = rng.dirichlet(np.ones(4), n)
    truth = (rng.random((n, 1)) > score.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return {"y_true": truth, "y_pred": score.argmax(axis=1), "y_score": score}


def named(rng, n):
    rows, names = multiclass(rng, n), np.array(["newt", "cat", "yak", "ant"])
    return {"y_true": names[rows["y_true"]], "y_pred": names[rows["y_pred"]]}


def multilabel(rng, n):
    return binary(rng, (n, 3))


def lists(rng, n):
    scores = np.where(rng.random((n, 7)) < 0.1, -np.inf, rng.integers(-3, 6, (n, 7)) / 2)
    return {"y_true": rng.choice([0, 0, 0, 0, 1, 2], (n, 7)), "y_score": scores}


def long_rows(rng, n):
    rows = {name: own[:, 0] for name, own in lists(rng, n).items()}
    return rows | {"per": rng.integers(0, 40, n).astype(str)}


def ranked_ids(rng, n):
    """A dict of id to relevance for each query, and ranked ids, of which some come twice."""
    grades = [rng.integers(0, 3, rng.integers(0, 5)).tolist() for _ in range(n)]
    relevant = [{str(rng.integers(12)): grade for grade in row} for row in grades]
    return {"y_true": np.fromiter(relevant, object, n), "y_pred": rng.integers(0, 12, (n, 6))}


def held_out_ids(rng, n):
    return {"y_true": rng.integers(0, 12, n), "y_pred": rng.integers(0, 12, (n, 6))}


def users(rng, n):
    return binary(rng, n) | {"per": rng.integers(0, 25, n)}


def series(rng, n):
    return regression(rng, n) | {"per": rng.integers(0, 25, n)}


def images(rng, n):
    return {name: rng.choice([0, 0, 0, 3, 7], (n, 2, 3)) for name in ("y_true", "y_pred")}


def masks(rng, n):
    return binary(rng, (n, 3, 2, 2))


def scaled(rng, n):
    return regression(rng, n) | {"scale": rng.lognormal(size=n)}


def bands(rng, n):
    return {"y_true": rng.integers(0, 9, n), "y_pred": np.sort(rng.integers(0, 9, (n, 2)))}


def passes(rng, n):
    return {"y_true": rng.random(n) < 0.7}


def attempts(rng, n):
    return {"y_true": rng.random((n, 6)) < rng.random((n, 1))}


def ragged(rows):
    return np.fromiter(rows, object, len(rows))


def ragged_attempts(rng, n):
    return {"y_true": ragged([(rng.random(m) < 0.3).tolist() for m in rng.integers(3, 9, n)])}


def long_attempts(rng, n):
    return {"y_true": rng.random(n) < 0.3, "per": rng.integers(0, 25, n)}


TAGS = ["ant", "bee", "cat", "dog", "eel"]
SPAN_TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "E-LOC", "S-ORG"]


def tags(rng, n):
    return {
        name: ragged([rng.choice(TAGS, m).tolist() for m in rng.integers(0, 4, n)])
        for name in ("y_true", "y_pred")
    }


def tagged_sentences(rng, n):
    """All have one length, so that any row's prediction fits any other's truth."""
    truth = rng.choice(SPAN_TAGS, (n, 5))
    pred = np.where(rng.random((n, 5)) < 0.8, truth, rng.choice(SPAN_TAGS, (n, 5)))
    return {"y_true": truth, "y_pred": pred}


def soft(rng, n):
    return {"y_true": rng.random(n), "y_score": rng.random(n)}


def distributions(rng, n):
    return {name: rng.dirichlet(np.ones(3), n) for name in ("y_true", "y_score")}


def sentences(rng, n):
    words = ["The", "the", "boats", "boat", "sailed", "north,", "at", "3.5", "knots.", "(a)"]
    truth = [rng.choice(words, rng.integers(0, 9)) for _ in range(n)]
    pred = [[rng.choice([word, word, word, "", "east\n"]) for word in row] for row in truth]
    truth, pred = (np.array([" ".join(row) for row in rows], object) for rows in (truth, pred))
    return {"y_true": truth, "y_pred": pred}


def several_references(rng, n):
    rows, others = sentences(rng, n), sentences(rng, n)["y_true"]
    return rows | {"y_true": np.column_stack([others, rows["y_true"]])}


def take(rows, which):
    return {
        name: take(column, which) if isinstance(column, dict) else column[which]
        for name, column in rows.items()
    }


def shards(rows, rng, n_shards):
    """The rows shuffled and cut unevenly. Some shards may be empty."""
    n = len(rows["y_true"])
    cuts = np.sort(rng.integers(0, n + 1, n_shards - 1))
    return [take(rows, part) for part in np.split(rng.permutation(n), cuts)]


def merged_at_random(accumulators, rng):
    pool = list(accumulators)
    while len(pool) > 1:
        other = pool.pop(rng.integers(len(pool)))
        pool[rng.integers(len(pool))].merge(other)
    return pool[0]


def streamed(template, rows, rng, n_workers=3, n_batches=8):
    """Batches dealt to workers at random, then merged in a random tree."""
    workers = [template.copy() for _ in range(n_workers)]
    for shard in shards(rows, rng, n_batches):
        workers[rng.integers(n_workers)].update(**shard)
    return merged_at_random(workers, rng)
