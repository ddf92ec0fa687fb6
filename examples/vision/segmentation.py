"""Dice of discs of all sizes. Pooled pixels hide that the small ones are found badly."""

import numpy as np

import skigen_stream as ss

if __name__ == "__main__":
    rng, distance = np.random.default_rng(0), np.hypot(*np.mgrid[-32:32, -32:32])
    dice = ss.DiceScore(threshold=0.5, from_logits=True)
    metrics = ss.MetricSet({"all pixels": dice, "each image": ss.Averaged(dice)})
    for _ in range(10):
        depth = rng.uniform(1, 25, (8, 1, 1)) - distance
        metrics.update(depth > 0, depth - 1 + rng.normal(size=depth.shape))
    for name, value in metrics.compute().items():
        print(f"Dice of {name}: {value:.3f}")
