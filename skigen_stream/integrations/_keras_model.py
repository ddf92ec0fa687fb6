"""What a Keras metric must know of its model. All our use of Keras's private names is here."""

import inspect
import weakref
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import keras
from keras.src.backend.common.masking import get_keras_mask
from keras.src.backend.common.symbolic_scope import in_symbolic_scope
from keras.src.trainers.compile_utils import MetricsList

# In Keras 3.10, ModelCheckpoint and ReduceLROnPlateau go by a metric's name alone.
CALLBACKS_ASK_FOR_DIRECTION = hasattr(keras.callbacks.ModelCheckpoint, "_set_monitor_op")


class DirectedMetric(keras.metrics.Metric):  # type: ignore[misc]
    """A Keras metric with one or more named values, each of which has a better side."""

    def __init__(self, name: str, higher_is_better: dict[str, bool]) -> None:
        super().__init__(name=name)
        self.value_names = tuple(higher_is_better)
        self.directions = tuple("up" if higher else "down" for higher in higher_is_better.values())
        if len(self.directions) == 1:
            self._direction = self.directions[0]


class _Place(NamedTuple):
    """Where a metric was given to `compile`."""

    metric: Any
    output_index: int
    prefix: str  # The output's name and "_", if the model has several.
    is_weighted: bool


class _LoggedValue(NamedTuple):
    metric: DirectedMetric
    key: str
    direction: str


def mask_of(tensor: Any) -> Any:
    """Return the mask that Keras keeps with a tensor, or None."""
    return get_keras_mask(tensor)


def is_working_out_shapes() -> bool:
    """Return whether Keras is calling us with stand-ins, which have no masks."""
    return bool(in_symbolic_scope())


def running_model(metric: DirectedMetric) -> Any:
    """Return the model that was compiled with this metric and is calling it now, or None.

    Keras gives a metric no reference to its model, so we look among the callers.
    """
    frame = inspect.currentframe()
    while frame is not None:
        caller = frame.f_locals.get("self") if "self" in frame.f_code.co_varnames else None
        if isinstance(caller, keras.Model) and any(p.metric is metric for p in _places(caller)):
            return caller
        frame = frame.f_back
    return None


def has_masked_output(model: Any, metric: DirectedMetric) -> bool:
    """Return whether the graph of a functional or sequential model masks this metric's output."""
    outputs = getattr(model, "outputs", None) or []
    names = getattr(model, "output_names", None) or []
    by_prefix = {f"{name}_": output for name, output in zip(names, outputs, strict=False)}
    for place in _places(model):
        if place.metric is metric and place.output_index < len(outputs):
            return mask_of(by_prefix.get(place.prefix, outputs[place.output_index])) is not None
    return False


def log_keys(model: Any, metric: DirectedMetric) -> list[str]:
    """Return a key for each of the metric's values that nothing else in the model's logs has."""
    keys = [value.key for value in _logged_values(model) if value.metric is metric]
    return keys[: len(metric.value_names)]  # It may have been given to `compile` twice.


def declare_directions(model: Any) -> None:
    """Let callbacks find the direction of those values whose key is not their metric's name."""
    if any(isinstance(metric, _Directions) for metric in model._metrics):
        return
    if any(value.key != value.metric.name for value in _logged_values(model)):
        model._metrics.append(_Directions(model))


class _Directions(MetricsList):  # type: ignore[misc]
    """Logs nothing. Callbacks search a model's lists of metrics for the key that they monitor."""

    def __init__(self, model: Any) -> None:
        keras.metrics.Metric.__init__(self, name="directions")
        self._model = weakref.ref(model)

    @property
    def metrics(self) -> list[DirectedMetric]:
        return [
            DirectedMetric(value.key, {value.key: value.direction == "up"})
            for value in _logged_values(self._model())
        ]

    def update_state(self, *batch: Any, **keywords: Any) -> None:
        pass

    def reset_state(self) -> None:
        pass

    def result(self) -> dict[str, Any]:
        return {}


def _places(model: Any) -> Iterator[_Place]:
    """Yield the model's compiled metrics, in the order in which Keras names them."""
    compiled = getattr(model, "_compile_metrics", None)
    if compiled is None or not compiled.built:
        return
    for is_weighted in (False, True):
        by_output = compiled._flat_weighted_metrics if is_weighted else compiled._flat_metrics
        for index, listed in enumerate(by_output):
            if listed is not None:
                prefix = f"{listed.output_name}_" if listed.output_name else ""
                for metric in listed.metrics:
                    yield _Place(metric, index, prefix, is_weighted)


def _logged_values(model: Any) -> list[_LoggedValue]:
    """Return our values in the model's logs.

    Keras names a metric of one value. A set's member keeps its bare name, unless something else
    has that too; then it is named by Keras's rule.
    """
    values, sets = [], []
    taken: set[str] = set()
    for place in _places(model):
        metric = place.metric
        key = _take_key(metric.name, place, taken)
        if isinstance(metric, DirectedMetric) and len(metric.value_names) == 1:
            values.append(_LoggedValue(metric, key, metric.directions[0]))
        elif isinstance(metric, DirectedMetric):
            sets.append(place)
    taken |= {tracker.name for tracker in model.metrics if not isinstance(tracker, _Directions)}
    counts = Counter(name for place in sets for name in place.metric.value_names)
    unique = {name for name, count in counts.items() if count == 1} - taken
    taken |= unique
    for place in sets:
        for name, direction in zip(place.metric.value_names, place.metric.directions, strict=True):
            key = name if name in unique else _take_key(name, place, taken)
            values.append(_LoggedValue(place.metric, key, direction))
    return values


def _take_key(name: str, place: _Place, taken: set[str]) -> str:
    """Add a new key to `taken` and return it: `out_f1`, or else `out_weighted_f1` or `out_f1_1`."""
    stem = place.prefix + name
    if stem in taken and place.is_weighted:
        stem = f"{place.prefix}weighted_{name}"
    key, number = stem, 0
    while key in taken:
        number += 1
        key = f"{stem}_{number}"
    taken.add(key)
    return key
