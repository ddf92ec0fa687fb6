"""Truths and predictions whose rank correlations are hard to get from bins."""

import numpy as np


def normals(rng, n, correlation):
    x = rng.normal(size=n)
    return x, correlation * x + np.sqrt(1 - correlation**2) * rng.normal(size=n)


def grades(values):
    return np.digitize(values, [-1.5, -0.5, 0.3, 1.2]).astype(float)


def timestamps(values):
    return 1.7e9 + 86_400 * values


def probabilities(values):
    return 1 / (1 + np.exp(-3 * values))


def heavy_tails(values):
    return np.sinh(values * np.abs(values))


def counts(values):
    return np.floor(np.exp(5 + 1.2 * values))


def _as(of_x, of_y):
    def draw(rng, n, correlation):
        x, y = normals(rng, n, correlation)
        return of_x(x), of_y(y)

    return draw


KINDS = {
    "normal around 0": normals,
    "timestamps": _as(timestamps, timestamps),
    "timestamps and normal": _as(timestamps, np.asarray),
    "probabilities": _as(probabilities, probabilities),
    "heavy tails": _as(heavy_tails, heavy_tails),
    "counts, with many ties": _as(counts, counts),
    "5 grades and normal": _as(grades, np.asarray),
    "5 grades on both": _as(grades, grades),
}
