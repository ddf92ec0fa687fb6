"""Truths and predictions whose rank correlations are hard to get from bins."""

import numpy as np
from scipy.special import ndtr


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


def clipped(values):
    return np.clip(values, -0.7, 0.7)


def with_outliers(values):
    return np.append([0.0, 1e100], timestamps(values[2:]))


def _as(of_x, of_y):
    def draw(rng, n, correlation):
        x, y = normals(rng, n, correlation)
        return of_x(x), of_y(y)

    return draw


KINDS = {
    "normal around 0": normals,
    "timestamps": _as(timestamps, timestamps),
    "timestamps and normal": _as(timestamps, np.asarray),
    "timestamps with outliers": _as(with_outliers, with_outliers),
    "clipped at both ends": _as(clipped, clipped),
    "probabilities": _as(probabilities, probabilities),
    "heavy tails": _as(heavy_tails, heavy_tails),
    "counts, with many ties": _as(counts, counts),
    "5 grades and normal": _as(grades, np.asarray),
    "5 grades on both": _as(grades, grades),
}


def cauchy_at_an_offset(rng, n, correlation):
    """Bins are even here, and the tails use them up, so most rows share a few."""
    return [1000 + np.tan(np.pi * (ndtr(values) - 0.5)) for values in normals(rng, n, correlation)]
