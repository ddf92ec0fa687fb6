"""A metric's results for many slots at once, and one slot's result as users get it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np

from ..errors import InputError, Notice, Sentence, UndefinedMetricWarning
from ..kernels.arrays import Array, Bools, Floats


class Note(NamedTuple):
    """A warning that holds for the slots in `where`."""

    where: Bools
    text: str
    category: type[Notice] = UndefinedMetricWarning
    advice: tuple[Sentence, ...] = ()


@attrs.define(eq=False)
class Values:
    """`data` has an entry a slot: a number, an object, or a row of numbers for `names`."""

    data: Array
    names: list[Any] | None = None
    present: Bools | None = None  # Which of `names` each slot has.
    notes: list[Note] = attrs.Factory(list)
    bounds: Callable[[], tuple[Floats, Floats]] | None = None  # Worked out only if asked for.
    # If set, a value is this named tuple of `parts`, each of which is shaped as `data`.
    record: Callable[..., Any] | None = None
    parts: tuple[Floats, ...] = ()
    standard_error: Floats | None = None

    @property
    def are_floats(self) -> bool:
        return self.names is None and self.record is None and self.data.dtype == np.float64

    def pick(self, data: Array, slot: int) -> Any:
        if self.names is None:
            return data.item(slot)
        return data[slot].copy() if self.present is None else data[slot, self.present[slot]]

    def value(self, slot: int) -> Any:
        if self.record is None:
            return self.pick(self.data, slot)
        return self.record(*(self.pick(part, slot) for part in self.parts))

    def names_in(self, slot: int) -> list[Any] | None:
        if self.names is None or self.present is None:
            return self.names
        return [name for name, held in zip(self.names, self.present[slot], strict=True) if held]


def as_tree(value: Any, names: list[Any] | None = None) -> Any:
    """A value as a float or nested dicts of floats; None for a curve or a matrix."""
    if isinstance(value, float):
        return value
    if names is not None:
        if isinstance(value, tuple):
            record: Any = type(value)
            rows = zip(*((part * 1.0).tolist() for part in value), strict=True)
            return {name: record(*row)._asdict() for name, row in zip(names, rows, strict=True)}
        return dict(zip(names, value.tolist(), strict=True))
    if isinstance(value, tuple) and all(isinstance(part, float | None) for part in value):
        return dict(zip(getattr(value, "_fields", ()), value, strict=True))
    return value.to_dict() if hasattr(value, "to_dict") else None


def flatten(tree: Any, path: str | None, sep: str, into: dict[str, float]) -> dict[str, float]:
    if isinstance(tree, float):
        if path in into:
            raise InputError(f"Two values have the flat key {path!r}. Pass another sep.")
        into[path or ""] = tree
    elif tree is not None:
        for text, branch in zip(key_texts(list(tree), sep), tree.values(), strict=True):
            flatten(branch, text if path is None else path + sep + text, sep, into)
    return into


def key_texts(keys: list[Any], sep: str) -> list[str]:
    """Keys as text. Where two would read alike, such as None and "None", strings are quoted."""
    texts = [key if type(key) is str else _key_text(key, sep, str) for key in keys]
    if len(set(texts)) == len(texts):
        return texts
    distinct, counts = np.unique(np.array(texts, object), return_counts=True)
    clashing = set(distinct[counts > 1])
    return [
        _key_text(key, sep, repr) if text in clashing else text
        for key, text in zip(keys, texts, strict=True)
    ]


def _key_text(key: Any, sep: str, show: Any) -> str:
    if isinstance(key, tuple):
        return sep.join(_key_text(part, sep, show) for part in key)
    return str(show(key) if isinstance(key, str) else key)
