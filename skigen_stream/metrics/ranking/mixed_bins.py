"""The mean precision at the positives of a bin whose rows are in an unknown order.

Throughout, a bin has `p` positives and `n` negatives, and ranks below `tp` and `fp` of them.
"""

import numpy as np

from ...kernels.arrays import Floats, Ints
from ...statistics.positive_bins import PositiveBins

_EXACT_TERMS = 16  # Beyond so many, the series for a harmonic sum is good to 1e-9.


def mean_precisions(bins: PositiveBins, rows: Ints) -> tuple[Floats, Floats, Floats]:
    """Return an estimate for each of these bins, and the lowest and highest possible value."""
    p, n = bins.positive[rows], bins.negative[rows]
    tp, fp = bins.positive_above[rows], bins.negative_above[rows]
    high = (tp + p) / (tp + fp + p)  # The positives come first, as one tie.
    low = 1 - np.where(fp + n > 0, (fp + n) / p * np.log1p(p / (tp + fp + n)), 0.0)  # Or last.
    estimate = _at_expected_ranks(p, n, tp, fp) if bins.are_counts else _evenly_mixed(p, n, tp, fp)
    return np.minimum(np.maximum(estimate, low), high), low, high


def _evenly_mixed(p: Floats, n: Floats, tp: Floats, fp: Floats) -> Floats:
    """Mix the weights evenly, as if of very many rows. To take the bin as a tie is biased."""
    share, above = p / (p + n), tp + fp
    head_start = np.where(above > 0, (tp - share * above) * np.log1p((p + n) / above), 0.0)
    return share * (1 + head_start / p)


def _at_expected_ranks(p: Floats, n: Floats, tp: Floats, fp: Floats) -> Floats:
    """Put the j-th positive at its expected rank in the bin, which is j (p + n + 1) / (p + 1).

    Its precision is then `share * (tp + j) / (offset + j)`, whose sum over j is a harmonic one.
    """
    share = (p + 1) / (p + n + 1)
    offset = share * (tp + fp)
    return share * (1 + (tp - offset) * _harmonic_sums(offset, p) / p)


def _harmonic_sums(offset: Floats, count: Floats) -> Floats:
    """Return the sum of 1 / (offset + j), for j from 1 to `count`."""
    sums = _by_series(offset, count)
    small = np.flatnonzero(offset < _EXACT_TERMS)
    if len(small):
        offset, count = offset[small], count[small]
        j = np.arange(1.0, _EXACT_TERMS + 1)[:, None]
        first_terms = ((j <= count) / (offset + j)).sum(axis=0)
        rest = _by_series(offset + _EXACT_TERMS, np.maximum(count - _EXACT_TERMS, 0.0))
        sums[small] = first_terms + rest
    return sums


def _by_series(offset: Floats, count: Floats) -> Floats:
    """Return that sum as a difference of digammas, by their series around a half."""
    start = offset + 0.5
    before, after = 1 / start**2, 1 / (start + count) ** 2
    return np.log1p(count / start) + (after - before) * (1 / 24 - 7 / 960 * (after + before))
