"""The verbs that every metric, set and wrapper shares."""

import base64
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, Self, TypeVar

import attrs

from . import archive, description, device
from .arrays import ArrayLike
from .errors import InputError, MergeError, StateError
from .files import FilePath, replacing
from .inputs.batch import Batch
from .results import Leaf, Result, evaluate_all, warn_of
from .settings import with_settings
from .state import storage
from .state.axes import Axes
from .state.state import State
from .state.summary import Context
from .values import flatten

A = TypeVar("A", bound="Accumulator")


@with_settings
class Accumulator:
    """Anything that is updated with batches, merged, and computed. Threads may share one."""

    def __init_subclass__(cls) -> None:
        description.register(cls)

    def __attrs_post_init__(self) -> None:
        self._check_settings()
        self._leaves: list[Leaf]
        self._state: State
        leaves = self._place_again(Axes())
        vars(self).update(_leaves=leaves, _state=State.planned([leaf.request for leaf in leaves]))

    def update(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike = None,
        *,
        y_score: ArrayLike = None,
        sample_weight: ArrayLike = None,
        mask: ArrayLike = None,
        groups: ArrayLike = None,
        step: ArrayLike = None,
        units: ArrayLike = None,
    ) -> Self:
        """Add a batch. If it is refused, with `InputError`, nothing has changed.

        Score metrics read `y_score` if it is given. `mask` keeps what is True. `groups`, `step`
        and `units` are for `Grouped`, `Windowed` and `ConfidenceInterval`.
        """
        state, is_pair = (
            self._state,
            y_score is sample_weight is mask is groups is step is units is None,
        )
        if not (is_pair and not state.is_view and state.lock.take(y_true, y_pred)):
            device.update(
                state, Batch(y_true, y_pred, y_score, sample_weight, mask, groups, step, units)
            )
        return self

    def update_and_compute(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike = None,
        *,
        y_score: ArrayLike = None,
        sample_weight: ArrayLike = None,
        mask: ArrayLike = None,
        groups: ArrayLike = None,
        step: ArrayLike = None,
        units: ArrayLike = None,
    ) -> Any:
        """Add a batch, and return the value of that batch alone."""
        batch = Batch(y_true, y_pred, y_score, sample_weight, mask, groups, step, units)
        part = self._state.update_apart(lambda state: device.update(state, batch))
        return self._with_state(part).compute()

    def merge(self, other: "Accumulator") -> Self:
        """Add the rows of another accumulator with the same settings, which stays as it is."""
        if difference := description.difference(self, other):
            raise MergeError(f"Cannot merge: {difference}. Build both with the same settings.")
        self._state.merge(
            other.copy()._state if other._state.lock is self._state.lock else other._state
        )
        return self

    def compute(self) -> Any:
        """The value of all rows so far. It changes nothing."""
        return self._compute(flat=False)

    def compute_flat(self, prefix: str = "", sep: str = "/") -> dict[str, float]:
        """Every number under a flat key, for loggers. Curves and matrices are left out.

        A `prefix` that ends in a letter or digit is followed by `sep`.
        """
        prefix += sep if prefix[-1:].isalnum() else ""
        flat = flatten(self._compute(flat=True), None, sep, {})
        return {prefix + key: value for key, value in flat.items()}

    @property
    def n_samples(self) -> int:
        """How many rows were kept, whatever their weights."""
        return self._state.n_samples()

    def reset(self) -> Self:
        """Forget all rows."""
        self._state.become(self._blank()._state)
        return self

    def copy(self) -> Self:
        """An independent accumulator with the same settings and rows."""
        twin = self._blank()
        storage.copy_into(twin._state, self._state)
        return twin

    def to_bytes(self) -> bytes:
        """Settings and state, for `from_bytes`."""
        buffer = io.BytesIO()
        self._write(buffer)
        return buffer.getvalue()

    def save(self, path: FilePath) -> None:
        """Write settings and state, for `load`. An interrupted save leaves the old file whole."""
        with replacing(path) as file:
            self._write(file)

    def state_dict(self) -> dict[str, Any]:
        """Settings and state as plain values, for checkpoints."""
        return {"class": type(self).__name__, "state": base64.b64encode(self.to_bytes()).decode()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> Self:
        """Replace the state with one that was saved under the same settings."""
        with archive.refusing_damage():
            saved = from_bytes(base64.b64decode(state_dict["state"], validate=True))
        if difference := description.difference(self, saved):
            raise StateError(f"Cannot load this state: {difference}. Use the same settings.")
        self._state.become(saved._state)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.to_bytes(), [leaf.metric._unsaved() for leaf in self._leaves])

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy()

    def __repr__(self) -> str:
        shown = []
        for field in sorted(description.fields_of(self), key=lambda field: field.kw_only):
            value = getattr(self, field.name)
            if field.alias == "name" and value == self._default_name():
                continue
            if field.default is attrs.NOTHING or description.describe(
                value
            ) != description.describe(field.default):
                shown.append(f"{field.alias}={value!r:.400}")
        return f"{type(self).__name__}({', '.join(shown)})"

    @property
    def _key(self) -> str | None:
        """Its key in a `MetricSet` that is given a list."""
        return None

    @classmethod
    def _default_name(cls) -> str:
        words = re.sub(r"(?<!^)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", cls.__name__)
        return words.lower()

    def _check_settings(self) -> None:
        """Raise for settings that are fine apart but not together."""

    def _place(self, axes: Axes) -> list[Leaf]:
        """Its metrics, under the wrappers that `axes` describes."""
        raise NotImplementedError

    def _place_again(self, axes: Axes) -> list[Leaf]:
        """Through a stateless twin: were the state to refer to us, freeing it would be delayed."""
        return self._with_state(None)._place(axes)

    def _arrange(
        self, results: Iterator[Result], contexts: Sequence[Context], flat: bool, named: bool
    ) -> list[Any]:
        """Its value in each context, from the next results. `named` says that a set named it."""
        raise NotImplementedError

    def _compute(self, flat: bool) -> Any:
        results = evaluate_all(self._leaves, self._state)
        (value,) = self._arrange(iter(results), [Context()], flat, False)
        warn_of(results)
        return value

    def _blank(self) -> Self:
        return self._with_state(State.planned([leaf.request for leaf in self._leaves]))

    def _with_state(self, state: State | None) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _state=state)
        return twin

    def _write(self, file: BinaryIO) -> None:
        with self._state.lock:
            channels, arrays = storage.export(self._state)
            archive.write(file, {**description.describe(self), "channels": channels}, arrays)


def merge(accumulators: Iterable[A]) -> A:
    """A new accumulator with the rows of all the given ones, which stay as they are."""
    remaining = iter(accumulators)
    first = next(remaining, None)
    if not isinstance(first, Accumulator):
        raise MergeError(f"Pass one or more accumulators to merge; the first was {first!r:.80}.")
    total = first.copy()
    for accumulator in remaining:
        total.merge(accumulator)
    return total


def from_bytes(data: bytes) -> Any:
    """The accumulator that `to_bytes` described. Raises `StateError` for anything else."""
    with archive.refusing_damage():
        return _read(io.BytesIO(data))


def load(path: FilePath) -> Any:
    """The accumulator that `save` wrote. Raises `StateError` for any other file."""
    with open(path, "rb") as file, archive.refusing_damage():
        return _read(file)


def blank_copy(accumulator: A) -> A:
    """An accumulator with the same settings and no rows."""
    if not isinstance(accumulator, Accumulator):
        hint = " Call the class to make one." if isinstance(accumulator, type) else ""
        raise InputError(f"{accumulator!r:.80} is not a metric, set or wrapper.{hint}")
    return accumulator._blank()


def _read(file: BinaryIO, unsaved: Sequence[Any] = ()) -> Accumulator:
    opened = archive.Archive(file)
    functions = (function for _, function in unsaved if function is not None)
    saved = {key: opened.header[key] for key in ("class", "settings")}
    accumulator: Accumulator = description.build(saved, functions)
    storage.restore(accumulator._state, opened.header["channels"], opened.array)
    opened.finish()
    return accumulator


def _unpickle(data: bytes, unsaved: Sequence[Any]) -> Accumulator:
    """Pickles name this function, so it must stay here. Their classes were imported on the way."""
    for cls, _ in unsaved:
        if cls is not None:
            description.register(cls)
    with archive.refusing_damage():
        return _read(io.BytesIO(data), unsaved)
