"""The figures of drift, from all the rows, by NumPy and SciPy."""

from collections import Counter

import numpy as np
from scipy import stats
from scipy.spatial.distance import jensenshannon


def of_shares(old, new):
    old, new = np.divide(old, np.sum(old)), np.divide(new, np.sum(new))
    floored_old, floored_new = np.maximum(old, 1e-4), np.maximum(new, 1e-4)
    psi = np.sum((floored_new - floored_old) * np.log(floored_new / floored_old))
    return psi, jensenshannon(old, new, base=2)


def exact_drift(reference, current):
    old, new = (values[~np.isnan(values)] for values in (reference, current))
    cuts = np.unique(np.quantile(old, np.arange(1, 10) / 10, method="inverted_cdf"))
    counts = [
        [*np.bincount((kept[:, None] > cuts).sum(axis=1), minlength=10), len(values) - len(kept)]
        for kept, values in ((old, reference), (new, current))
    ]
    ks = stats.ks_2samp(old, new, method="asymp").statistic
    return ks, stats.wasserstein_distance(old, new), *of_shares(*counts)


def drift_of_counts(reference, current):
    """Return psi and jensen_shannon for two of pandas' columns of categories."""
    old, new = (Counter(map(str, column.fillna("(missing)"))) for column in (reference, current))
    return of_shares(*([side[value] for value in old | new] for side in (old, new)))
