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

    def update(outputs: Any, labels: Any) -> None:
        logits = outputs[0] if isinstance(outputs, tuple | list) else outputs
        if causal:
            logits, labels = logits[:, :-1], labels[:, 1:]
        # A regression target of -100 is a value like any other.
        is_class = "float" not in str(labels.dtype)
        running.update(labels, logits, mask=labels != _PADDING if is_class else None)

    def compute(prediction: Any, compute_result: bool = True) -> dict[str, float]:
        given, goes_on = (prediction.predictions, prediction.label_ids), False
        try:
            # Without `eval_do_concat_batches`, both are lists of batches.
            for batch in zip(*given, strict=True) if isinstance(given[1], list) else [given]:
                update(*batch)
            goes_on = not compute_result
            return running.compute_flat() if compute_result else {}
        finally:
            if not goes_on:
                running.reset()

    return compute
