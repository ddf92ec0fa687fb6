"""Keras 3: a metric for `compile`, on the PyTorch, JAX and TensorFlow backends."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ..accumulator import Accumulator, blank_copy, from_state_dict
from ..errors import UndefinedMetricWarning, needing_extra
from ..kernels.arrays import Array
from ._numbers import Numbers

with needing_extra("keras"):
    import keras

__all__ = ["as_metric"]


def as_metric(metric: Accumulator) -> "keras.metrics.Metric":
    """Return a Keras metric, for `model.compile(metrics=[...])` or `weighted_metrics`.

    A set logs each of its members. The state is on the host, in this process, and is not among the
    model's variables.
    """
    return _StreamingMetric(metric)


@keras.saving.register_keras_serializable("skigen_stream", "StreamingMetric")
class _StreamingMetric(keras.metrics.Metric):  # type: ignore[misc]
    """A Keras metric that hands each batch to an accumulator on the host."""

    def __init__(self, metric: Accumulator) -> None:
        numbers = Numbers(metric)
        super().__init__(name=next(iter(numbers.metrics)) if numbers.is_single else "metrics")
        self._numbers = numbers
        self.accumulator = blank_copy(numbers.template)

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        mask = getattr(y_pred, "_keras_mask", None)
        inputs = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight, "mask": mask}
        tensors = {name: tensor for name, tensor in inputs.items() if tensor is not None}

        def update(*arrays: Any) -> Array:
            self.accumulator.update(**dict(zip(tensors, arrays, strict=True)))
            return np.zeros(0, np.float32)

        _on_host(update, list(tensors.values()), n_results=0)

    def result(self) -> Any:
        names = list(self._numbers.metrics)

        def compute() -> Array:
            with warnings.catch_warnings():  # Keras asks after every step, also the first few.
                warnings.simplefilter("ignore", UndefinedMetricWarning)
                by_name = {name: value for name, value, _ in self._numbers.of(self.accumulator)}
            return np.array([by_name.get(name, np.nan) for name in names], np.float32)

        values = _on_host(compute, [], n_results=len(names))
        if len(names) == 1:
            return values[0]
        return {name: values[index] for index, name in enumerate(names)}

    def reset_state(self) -> None:
        _wait_for_updates()
        self.accumulator.reset()

    def get_config(self) -> dict[str, Any]:
        return self._numbers.template.state_dict()

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "_StreamingMetric":
        return cls(from_state_dict(config))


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
