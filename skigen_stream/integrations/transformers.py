"""Hugging Face Transformers: `compute_metrics` for `Trainer`."""

from collections.abc import Callable
from typing import Any

from ..accumulator import Accumulator, blank_copy

__all__ = ["compute_metrics"]

_PADDING = -100


def compute_metrics(
    metric: Accumulator, *, causal: bool = False
) -> Callable[..., dict[str, float]]:
    """A function for `Trainer(compute_metrics=...)`, with or without `batch_eval_metrics`.

    The Trainer has gathered its inputs across ranks already. Labels of -100 are dropped.
    Predictions are logits, so give score metrics `from_logits=True`. With `causal`, each position
    predicts the next label, as in a causal language model.
    """
    running = blank_copy(metric)

    def compute(prediction: Any, compute_result: bool = True) -> dict[str, float]:
        outputs, labels = prediction.predictions, prediction.label_ids
        logits = outputs[0] if isinstance(outputs, tuple | list) else outputs
        if causal:
            logits, labels = logits[:, :-1], labels[:, 1:]
        # A regression target of -100 is a value like any other.
        is_class = "float" not in str(labels.dtype)
        goes_on = False
        try:
            running.update(labels, logits, mask=labels != _PADDING if is_class else None)
            goes_on = not compute_result
            return running.compute_flat() if compute_result else {}
        finally:
            if not goes_on:
                running.reset()

    return compute
