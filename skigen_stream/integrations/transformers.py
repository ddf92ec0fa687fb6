"""Hugging Face Transformers: `compute_metrics` for `Trainer`."""

import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..accumulator import Accumulator, blank_copy
from ..composition.multi_task import MultiTask
from ..errors import InputError
from ..inputs.reader import squeezed

__all__ = ["compute_metrics"]

_PADDING = -100


def compute_metrics(
    metric: Accumulator, *, causal: bool = False
) -> Callable[..., dict[str, float]]:
    """A function for `Trainer(compute_metrics=...)`, with or without `batch_eval_metrics`.

    The Trainer has gathered its inputs across ranks already. Its padding of -100 is dropped.
    Predictions are logits, so give score metrics `from_logits=True`. With `causal`, each position
    predicts the next label, as in a causal language model. Several labels, such as the start and
    the end of an answer, go in order to the heads of a `MultiTask`.
    """
    running = blank_copy(metric)
    current_loop: FrameType | None = None

    def compute(prediction: Any, compute_result: bool = True) -> dict[str, float]:
        nonlocal current_loop
        given, goes_on, loop = (prediction.predictions, prediction.label_ids), False, _loop()
        if loop is not current_loop:
            running.reset()
        current_loop = loop
        try:
            # Without `eval_do_concat_batches`, both are lists of batches.
            for batch in zip(*given, strict=True) if isinstance(given[1], list) else [given]:
                running.update(**_arguments(running, *batch, causal, loop))
            goes_on = not compute_result
            return running.compute_flat() if compute_result else {}
        finally:
            if not goes_on:
                running.reset()
                current_loop = None

    return compute


def _loop() -> FrameType | None:
    """The call of the Trainer that we are in. Nothing else tells us that an evaluation is new."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return next((own for own in frames if own.f_code.co_name == "evaluation_loop"), None)


def _arguments(
    metric: Accumulator, outputs: Any, labels: Any, causal: bool, loop: FrameType | None
) -> dict[str, Any]:
    outputs = list(outputs) if isinstance(outputs, tuple | list) else [outputs]
    first = labels[0] if isinstance(labels, tuple | list) else labels
    one_a_label = squeezed(tuple(first.shape))
    while len(outputs) > 1 and outputs[0].ndim < 2 and tuple(outputs[0].shape) != one_a_label:
        del outputs[0]  # An auxiliary loss, as mixtures of experts give.
    if not isinstance(labels, tuple | list):
        return _pair(outputs[0], labels, causal, loop)
    heads = metric._plain()
    if not isinstance(heads, MultiTask) or not len(heads) == len(labels) <= len(outputs):
        raise InputError(
            f"The Trainer gave {len(labels)} labels and {len(outputs)} outputs. Use a MultiTask "
            'with a head for each label, in order, such as MultiTask({"start": Accuracy(), '
            '"end": Accuracy()}); or keep one label with TrainingArguments(label_names=[...]).'
        )
    pairs = {head: _pair(outputs[at], labels[at], causal, loop) for at, head in enumerate(heads)}
    return {name: {h: pairs[h][name] for h in pairs} for name in ("y_true", "y_pred", "mask")}


def _pair(logits: Any, labels: Any, causal: bool, loop: FrameType | None) -> dict[str, Any]:
    if not _is_float(logits) and labels.ndim == logits.ndim == 2:
        settings = getattr(loop and loop.f_locals.get("self"), "args", None)
        if logits.shape != labels.shape or getattr(settings, "predict_with_generate", False):
            raise InputError(
                "The predictions are generated ids, which do not line up with the labels. Set "
                "predict_with_generate=False to score logits; or decode both, and score the texts."
            )
    if causal:
        logits, labels = logits[:, :-1], labels[:, 1:]
    keep = labels != _PADDING
    if _is_float(labels):  # A target of -100 is a value like any other, unless both are padded.
        is_alike = labels.ndim > 1 and tuple(logits.shape[: labels.ndim]) == tuple(labels.shape)
        keep = keep | (logits != _PADDING).reshape(*labels.shape, -1).any(-1) if is_alike else None
    return {"y_true": labels, "y_pred": logits, "mask": keep}


def _is_float(array: Any) -> bool:
    return "float" in str(array.dtype)
