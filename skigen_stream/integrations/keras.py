"""Keras 3: a metric for `compile`, on the PyTorch, JAX and TensorFlow backends."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ..accumulator import Accumulator, blank_copy, from_state_dict
from ..errors import UndefinedMetricWarning, needing_extra, warn
from ..intake.tracing import untraced
from ..kernels.arrays import Array
from ._numbers import Numbers

with needing_extra("keras"):
    import keras

    from . import _keras_model

__all__ = ["as_metric"]


def as_metric(metric: Accumulator) -> "keras.metrics.Metric":
    """Return a Keras metric, for `model.compile(metrics=[...])` or `weighted_metrics`.

    A set logs each member under its name. Where that clashes, the key is made as Keras makes its
    own: `out_f1`, `weighted_f1` or `f1_1`. The state is on the host, in this process, and is not
    among the model's variables.
    """
    return _StreamingMetric(metric)


@keras.saving.register_keras_serializable("skigen_stream", "StreamingMetric")
class _StreamingMetric(_keras_model.DirectedMetric):
    """A Keras metric that hands each batch to an accumulator on the host."""

    def __init__(self, metric: Accumulator) -> None:
        numbers = Numbers(metric)
        is_higher = {name: bool(each.higher_is_better) for name, each in numbers.metrics.items()}
        name = next(iter(is_higher)) if numbers.is_single else "metrics"
        super().__init__("loss_1" if name == "loss" else name, is_higher)  # Keras logs "loss".
        _warn_of_wrong_guesses(is_higher)
        self._has_had_mask = self._has_lacked_mask = False
        self._numbers = numbers
        self.accumulator = blank_copy(numbers.template)

    @untraced
    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        mask = _keras_model.mask_of(y_pred)
        if keras.config.backend() == "jax":
            self._warn_of_lost_mask(mask, sample_weight)
        inputs = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight, "mask": mask}
        tensors = {name: tensor for name, tensor in inputs.items() if tensor is not None}

        def update(*arrays: Any) -> Array:
            self.accumulator.update(**dict(zip(tensors, arrays, strict=True)))
            return np.zeros(0, np.float32)

        _on_host(update, list(tensors.values()), n_results=0)

    @untraced
    def result(self) -> Any:
        names = keys = list(self.value_names)
        if (model := _keras_model.running_model(self)) is not None:
            keys = _keras_model.log_keys(model, self)
            _keras_model.declare_directions(model)

        def compute() -> Array:
            with warnings.catch_warnings():  # Keras asks after every step, also the first few.
                warnings.simplefilter("ignore", UndefinedMetricWarning)
                by_name = {name: value for name, value, _ in self._numbers.of(self.accumulator)}
            return np.array([by_name.get(name, np.nan) for name in names], np.float32)

        values = _on_host(compute, [], n_results=len(names))
        if len(names) == 1:
            return values[0]
        return {key: values[index] for index, key in enumerate(keys)}

    def reset_state(self) -> None:
        _wait_for_updates()
        self.accumulator.reset()

    def get_config(self) -> dict[str, Any]:
        return self._numbers.template.state_dict()

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "_StreamingMetric":
        return cls(from_state_dict(config))

    def _warn_of_lost_mask(self, mask: Any, sample_weight: Any) -> None:
        """On JAX, Keras's training step drops the mask when it takes the gradient."""
        model = _keras_model.running_model(self)
        has_weight_per_step = sample_weight is not None and len(sample_weight.shape) > 1
        if model is None or has_weight_per_step or _keras_model.is_working_out_shapes():
            return
        self._has_had_mask |= mask is not None or _keras_model.has_masked_output(model, self)
        self._has_lacked_mask |= mask is None
        if self._has_had_mask and self._has_lacked_mask:
            warn(
                "On JAX, Keras gives metrics no mask while training, so the training values of "
                f"{list(self.value_names)} count the padding. Those of validation and evaluate "
                "do not. Pass the mask as sample_weight, and the metric in weighted_metrics."
            )
            self._has_lacked_mask = False


def _warn_of_wrong_guesses(higher_is_better: dict[str, bool]) -> None:
    """Warn if this Keras has callbacks that would take a value's worse side for its better."""
    if _keras_model.CALLBACKS_ASK_FOR_DIRECTION:
        return
    modes = {
        name: "max" if is_higher else "min"
        for name, is_higher in higher_is_better.items()
        if is_higher != ("acc" in name)
    }
    if modes:
        warn(
            f"In Keras {keras.__version__}, ModelCheckpoint and ReduceLROnPlateau guess the better "
            f"side from a name, and guess these wrong. Give them mode= as in {modes}, or upgrade "
            "Keras."
        )


def _on_host(function: Callable[..., Array], tensors: list[Any], n_results: int) -> Any:
    """Call the function now; or, in a step that is being compiled, each time that the step runs.

    It returns `n_results` float32 values, which come back as a tensor.
    """
    backend = keras.config.backend()
    is_symbolic = any(
        isinstance(tensor, keras.KerasTensor) or getattr(tensor, "is_meta", False)
        for tensor in tensors
    )
    if is_symbolic:  # Keras is only working out shapes.
        return None
    if backend == "jax":
        import jax
        from jax.experimental import io_callback

        result = jax.ShapeDtypeStruct((n_results,), np.float32)
        return io_callback(function, result, *map(jax.lax.stop_gradient, tensors), ordered=True)
    if backend == "tensorflow":
        import tensorflow as tf

        return tf.reshape(tf.numpy_function(function, tensors, tf.float32), [n_results])
    return keras.ops.convert_to_tensor(function(*tensors))


def _wait_for_updates() -> None:
    """Let the updates finish that JAX has queued and not yet run."""
    if keras.config.backend() == "jax":
        import jax

        jax.effects_barrier()
