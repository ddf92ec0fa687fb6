"""Models can be compared row by row only if all of them keep the same rows."""

from collections.abc import Hashable, Sequence

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array
from .batch import Batch
from .selection import Selection


def require_same_rows(batch: Batch, reading: Hashable, selection: Selection | None) -> None:
    """Raise unless a model has kept the rows that the first model kept of this batch.

    Args:
        batch: the whole batch, with every model's part.
        reading: what is equal for all the models that are paired, and for no others.
        selection: the rows that this model has kept, or None if it has none.
    """
    kept: Sequence[int | Array | None] = [0]
    if selection is not None:
        kept = [selection.n_samples, selection.source, selection.keep]
    kept_by_baseline = batch.baseline_rows.setdefault(reading, kept)
    if not all(map(_are_equal, kept, kept_by_baseline)):
        raise InputError(
            "it lacks or drops other rows than the baseline does, so they cannot be paired. Leave "
            "them out for all models, as with mask."
        )


def _are_equal(first: int | Array | None, second: int | Array | None) -> bool:
    if first is None or second is None:
        return first is second
    return np.array_equal(first, second)
