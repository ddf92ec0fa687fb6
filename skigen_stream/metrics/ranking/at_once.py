"""The exact AUC of scores that are all at hand, which needs no histogram."""

import math
from functools import partial

import numpy as np

from ...inputs.batch import Batch
from ...kernels.arrays import ArrayLike, keep_freed_memory
from ...kernels.pairs import doubled_pairs_in_order
from .areas import RocAuc

MAX_SORTED = 2**24  # Sorting copies the scores, so more of them are streamed.


def exact_roc_auc(metric: RocAuc, arguments: dict[str, ArrayLike]) -> float | None:
    """Return the AUC of the arguments of one update, by sorting.

    Return None unless it is the whole area of unweighted binary scores, with both classes present.
    """
    is_plain = (metric.max_bins, metric.max_fpr, metric.average) == ("auto", None, "macro")
    if not is_plain or arguments["sample_weight"] is not None:
        return None
    convert = partial(metric._empty.plan.converter.convert_one, may_stay_on_device=False)
    batch = Batch({name: convert(name, data) for name, data in arguments.items()})
    shape = getattr(batch.arguments.get("y_pred"), "shape", ())
    if not shape or math.prod(shape[1:]) != 1 or math.prod(shape) > MAX_SORTED:
        return None
    keep_freed_memory()
    (channel,) = metric._empty.channels
    with np.errstate(all="ignore"):
        rows = channel.reader.read(batch, None)
    if rows is None or rows.pred.ndim != 1:
        return None
    channel.plan.check_schema(rows.schema)
    is_positive, scores = rows.truth > 0, rows.pred
    if batch.column("y_pred").values.dtype == np.float32:  # As they came, they sort twice as fast.
        scores = scores.astype(np.float32)
    positives, negatives = scores.compress(is_positive), scores.compress(~is_positive)
    n_pairs = len(positives) * len(negatives)
    if not n_pairs:
        return None
    positives.sort()
    negatives.sort()
    return doubled_pairs_in_order.run(positives, negatives) / (2 * n_pairs)
