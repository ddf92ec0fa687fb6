"""A language model's usual numbers, with intervals, from made-up documents and attempts."""

import numpy as np

import skigen_stream as ss

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    heads = {
        "perplexity": ss.PerplexityOfLosses(),
        "bits_per_byte": ss.RatioOfSums(),
        "pass_at_5": ss.PassAtK(5),
    }
    metrics = ss.ConfidenceInterval(ss.MultiTask(heads))
    for _ in range(10):
        tokens, loss = rng.integers(50, 900, 32), rng.normal(2.5, 0.4, 32)  # Of each document.
        metrics.update(
            {"perplexity": loss, "bits_per_byte": loss * tokens / np.log(2)},
            {"bits_per_byte": tokens * rng.uniform(3.5, 4.5, 32)},
            sample_weight={"perplexity": tokens},
        )
    metrics.update({"pass_at_5": rng.random((164, 20)) < rng.beta(0.5, 2, (164, 1))})
    for name, interval in metrics.compute().items():
        print(f"{name:15}{interval:.3f}")
