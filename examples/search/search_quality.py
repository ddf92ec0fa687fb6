"""Two rankers on a log of (query, document) rows that arrive in no order."""

import numpy as np

import skigen_stream as ss

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    comparison = ss.Comparison(ss.retrieval_metrics(k=10), ["keywords", "reranked"])
    for _ in range(20):
        queries, relevance = rng.integers(0, 500, 2000), rng.choice(3, 2000, p=[0.9, 0.07, 0.03])
        noise = rng.normal(size=2000)
        scores = {"keywords": relevance + noise, "reranked": relevance * 1.1 + noise}
        comparison.update(relevance, scores, per=queries)
    for name, change in comparison.compute()["reranked"].items():
        print(f"{name:30}{change.baseline:.3f}  {change:+.3f}")
