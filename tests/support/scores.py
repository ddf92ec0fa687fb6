"""Kinds of score that defeat an even grid on [0, 1]."""

import numpy as np


def _draw(rng, n, share=0.5):
    truth = rng.random(n) < share
    return truth.astype(np.int64), rng.normal(size=n) + 1.5 * truth - 0.75


def _sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def _kind(transform, share=0.5):
    def draw(rng, n):
        truth, signal = _draw(rng, n, share)
        return truth, transform(signal)

    return draw


KINDS = {
    "ordinary probabilities": _kind(_sigmoid),
    "wide logits": _kind(lambda signal: 15 * signal),
    "overconfident float32": _kind(lambda signal: _sigmoid(12 * signal).astype(np.float32)),
    "all near 1": _kind(lambda signal: _sigmoid(signal + 14)),
    "0.1% positives": _kind(lambda signal: _sigmoid(signal - 8), 0.001),
}
