"""Hugging Face Transformers: `compute_metrics` for `Trainer`."""

import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..accumulator import Accumulator, blank_copy
from ..composition.multi_task import MultiTask
from ..errors import InputError
from ..inputs.form import squeezed

__all__ = ["compute_metrics"]

_PADDING = -100


def compute_metrics(
    metric: Accumulator, *, causal: bool = False, tokenizer: Any = None
) -> Callable[..., dict[str, float]]:
    """Return a function for `Trainer(compute_metrics=...)`, with or without `batch_eval_metrics`.

    The Trainer has gathered its inputs across ranks already. Its padding of -100 is dropped.
    Predictions are logits, so give score metrics `from_logits=True`. With `causal`, each position
    predicts the next label, as in a causal language model. Several labels, such as the start and
    the end of an answer, go in order to the heads of a `MultiTask`.

    With a `tokenizer`, the metric gets texts: it decodes the labels, and the ids that a
    `Seq2SeqTrainer` generates under `predict_with_generate=True`.
    """
    if tokenizer is not None and not hasattr(tokenizer, "batch_decode"):
        raise InputError(f"tokenizer is {tokenizer!r:.80}. Pass the model's tokenizer object.")
    if tokenizer is not None and causal:
        raise InputError("causal shifts logits, and tokenizer decodes generated ids. Pass one.")
    running = blank_copy(metric)
    current_loop: FrameType | None = None

    def compute(prediction: Any, compute_result: bool = True) -> dict[str, float]:
        nonlocal current_loop
        outputs, labels = prediction.predictions, prediction.label_ids
        loop = _evaluation_loop()
        if loop is not current_loop:
            running.reset()
        current_loop = loop
        if not isinstance(labels, list):  # Without `eval_do_concat_batches`, both are lists.
            outputs, labels = [outputs], [labels]
        expects_more = False  # It stays so if a batch is refused, which ends the evaluation too.
        try:
            for batch_outputs, batch_labels in zip(outputs, labels, strict=True):
                if tokenizer is None:
                    arguments = _arguments(running, batch_outputs, batch_labels, causal, loop)
                else:
                    arguments = _text_arguments(tokenizer, batch_outputs, batch_labels, loop)
                running.update(**arguments)
            expects_more = not compute_result
            return running.compute_flat() if compute_result else {}
        finally:
            if not expects_more:
                running.reset()
                current_loop = None

    return compute


def _evaluation_loop() -> FrameType | None:
    """Return the Trainer's call that we are in. Nothing else shows that an evaluation is new."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code.co_name == "evaluation_loop":
            return frame
    return None


def _trainer_of(loop: FrameType | None) -> Any:
    return None if loop is None else loop.f_locals.get("self")


def _generates(trainer: Any) -> bool:
    return bool(getattr(getattr(trainer, "args", None), "predict_with_generate", False))


def _text_arguments(
    tokenizer: Any, outputs: Any, labels: Any, loop: FrameType | None
) -> dict[str, Any]:
    """Return the keywords of `update` for one batch of generated ids and labels."""
    generated = outputs[0] if isinstance(outputs, tuple | list) else outputs
    if _is_float(generated) or generated.ndim != 2:
        raise InputError(
            f"The predictions have shape {tuple(generated.shape)} and type {generated.dtype}, so "
            "they are not generated ids. Use a Seq2SeqTrainer with predict_with_generate=True."
        )
    if getattr(labels, "ndim", None) != 2 or _is_float(labels):
        raise InputError("The labels are not one matrix of token ids, so they cannot be decoded.")
    trainer = _trainer_of(loop)
    config = getattr(getattr(trainer, "model", None), "config", None)
    if _generates(trainer) and not getattr(config, "is_encoder_decoder", True):
        raise InputError(
            "The model has no encoder, so each generated text begins with its input. Call "
            "generate() yourself, cut the prompts off, and update the metric with the texts."
        )
    return {"y_true": _decoded(tokenizer, labels), "y_pred": _decoded(tokenizer, generated)}


def _decoded(tokenizer: Any, ids: Any) -> list[str]:
    unpadded = [[token for token in row if token != _PADDING] for row in ids.tolist()]
    return [text.strip() for text in tokenizer.batch_decode(unpadded, skip_special_tokens=True)]


def _arguments(
    metric: Accumulator, outputs: Any, labels: Any, causal: bool, loop: FrameType | None
) -> dict[str, Any]:
    """Return the keywords of `update` for one batch of the model's outputs and labels."""
    outputs = list(outputs) if isinstance(outputs, tuple | list) else [outputs]
    first_labels = labels[0] if isinstance(labels, tuple | list) else labels
    label_shape = squeezed(tuple(first_labels.shape))
    while len(outputs) > 1 and outputs[0].ndim < 2 and tuple(outputs[0].shape) != label_shape:
        del outputs[0]  # An auxiliary loss, as mixtures of experts give.
    if not isinstance(labels, tuple | list):
        return _head_arguments(outputs[0], labels, causal, loop)
    heads = metric._plain()
    if not isinstance(heads, MultiTask) or not len(heads) == len(labels) <= len(outputs):
        raise InputError(
            f"The Trainer gave {len(labels)} labels and {len(outputs)} outputs. Use a MultiTask "
            'with a head for each label, in order, such as MultiTask({"start": Accuracy(), '
            '"end": Accuracy()}); or keep one label with TrainingArguments(label_names=[...]).'
        )
    arguments: dict[str, dict[str, Any]] = {"y_true": {}, "y_pred": {}, "mask": {}}
    for head, logits, head_labels in zip(heads, outputs, labels, strict=False):
        for name, value in _head_arguments(logits, head_labels, causal, loop).items():
            arguments[name][head] = value
    return arguments


def _head_arguments(
    logits: Any, labels: Any, causal: bool, loop: FrameType | None
) -> dict[str, Any]:
    """Return the keywords of `update` for one output, with a mask that drops the padding."""
    are_ids = not _is_float(logits) and labels.ndim == logits.ndim == 2
    if are_ids and (logits.shape != labels.shape or _generates(_trainer_of(loop))):
        raise InputError(
            "The predictions are generated ids, which do not line up with the labels. Set "
            "predict_with_generate=False to score logits; or pass tokenizer= to compute_metrics, "
            "with a text metric."
        )
    if causal:
        logits, labels = logits[:, :-1], labels[:, 1:]
    if not _is_float(labels):
        mask = labels != _PADDING
    elif labels.ndim > 1 and tuple(logits.shape[: labels.ndim]) == tuple(labels.shape):
        # A float target of -100 is a value like any other, unless the prediction is padded too.
        has_prediction = (logits != _PADDING).reshape(*labels.shape, -1).any(-1)
        mask = (labels != _PADDING) | has_prediction
    else:
        mask = None
    return {"y_true": labels, "y_pred": logits, "mask": mask}


def _is_float(array: Any) -> bool:
    """Return whether a NumPy array or a tensor holds floats."""
    return "float" in str(array.dtype)
