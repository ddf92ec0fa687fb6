"""The sum of a softmax, in float64 whatever the type of the logits."""

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel


def odds_against(logits: Array, top: Ints) -> Floats:
    """Return each class's odds against its row's best class, `top`, which itself gets 0."""
    rows = np.arange(len(logits))
    odds: Floats = np.subtract(logits, logits[rows, top][:, None], dtype=np.float64, order="C")
    np.exp(odds, out=odds)
    odds[rows, top] = 0.0
    return odds


@Kernel
def total_odds_against(logits: Array, top: Ints) -> Floats:
    """Sum each row's `odds_against`. Rows are contiguous float32 or float64, with a finite best."""
    total: Floats = odds_against(logits, top).sum(axis=1)
    return total


@Kernel
def row_sums(values: Floats) -> Floats:
    """Return the sum of each row of a matrix."""
    # `sum` is slow on short rows, and `einsum` is less accurate on long ones.
    sums: Floats = np.einsum("ij->i", values) if values.shape[1] <= 256 else values.sum(axis=1)
    return sums
