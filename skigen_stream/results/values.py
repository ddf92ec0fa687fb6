"""Holds a metric's results for many slots at once, and gives one slot's as users get it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np

from ..errors import InputError, Notice, Sentence, UndefinedMetricWarning
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array, Bools, Floats
from .summary import Key

# A number, or nested dicts of numbers. None stands for a value that has no such form.
Tree: TypeAlias = "float | Mapping[Key, Tree] | None"


class Fields(dict[str, float]):
    """The fields of a named tuple in a tree, as opposed to members or classes that users name."""


class DictKey(NamedTuple):
    """Among `Values.names`, it says that the value is a dict, and where in it a number goes."""

    key: str
    label: Label | None = None  # If set, `key` has a dict by class, and this is the class.
    is_dict: bool = False  # If set, it has no number, and only opens that dict.


def nested(keys: Sequence[Any], entries: Sequence[object]) -> dict[str, Any]:
    """Return a dict with each of the entries at its `DictKey`."""
    result: dict[str, Any] = {}
    for (key, label, is_dict), entry in zip(keys, entries, strict=True):
        if label is None:
            result[key] = {} if is_dict else entry
        else:
            result[key][label] = entry
    return result


def under_each_key(without_rows: Callable[[], object], entry: object) -> object:
    """Return the entry; or if a metric's value is a dict, that dict with it for each number."""
    value = without_rows()
    if type(value) is not dict:
        return entry
    return {key: {} if isinstance(own, dict) else entry for key, own in value.items()}


class Note(NamedTuple):
    """A warning that holds for the slots in `where`."""

    where: Bools
    text: str
    category: type[Notice] = UndefinedMetricWarning
    advice: tuple[Sentence, ...] = ()


@attrs.define(eq=False)
class Values:
    """A metric's value for each slot, with what is to be said about them."""

    data: Array  # An entry for each slot: a number, an object, or a row of numbers for `names`.
    names: list[Label] | None = None  # The classes or outputs, if there is a value for each.
    present: Bools | None = None  # Which of `names` each slot has.
    notes: list[Note] = attrs.Factory(list)
    bounds: Callable[[], tuple[Floats, Floats]] | None = None  # Worked out only if asked for.
    # If set, a value is this named tuple of `parts`, each of which is shaped as `data`.
    record: Callable[..., object] | None = None
    parts: tuple[Array, ...] = ()
    standard_error: Floats | None = None

    @property
    def are_floats(self) -> bool:
        """Whether each slot's value is one plain float."""
        return self.names is None and self.record is None and self.data.dtype == np.float64

    def pick(self, data: Array, slot: int) -> object:
        """Return one slot's entry of an array that is shaped as our `data`."""
        if self.names is None:
            return data.item(slot)
        if self.present is None:
            return data[slot].copy()
        return data[slot, self.present[slot]]

    def value(self, slot: int) -> object:
        """Return one slot's value, as `compute()` gives it."""
        if self.names and isinstance(self.names[0], DictKey):
            return self._as_dict(slot)
        if self.record is None:
            return self.pick(self.data, slot)
        return self.record(*(self.pick(part, slot) for part in self.parts))

    def _as_dict(self, slot: int) -> dict[str, Any]:
        parts = self.parts or (self.data,)
        columns = [np.asarray(self.pick(part, slot)).tolist() for part in parts]
        entries = columns[0] if self.record is None else list(map(self.record, *columns))
        return nested(self.names_in(slot) or [], entries)

    def names_in(self, slot: int) -> list[Label] | None:
        """Return the classes or outputs that one slot has values for."""
        if self.names is None or self.present is None:
            return self.names
        flags = self.present[slot]
        return [name for name, is_present in zip(self.names, flags, strict=True) if is_present]


def as_tree(value: Any, names: list[Label] | None = None) -> Tree:
    """Return any metric's value as a float or nested dicts of floats; None for a curve or matrix.

    With `names`, the value is an array that has an entry for each, or a named tuple of such arrays.
    """
    if isinstance(value, float):
        return value
    if type(value) is int:
        return float(value)
    if type(value) is dict:
        branches = {key: as_tree(entry) for key, entry in value.items()}
        return None if None in branches.values() else branches  # It may be a curve for each class.
    fields = getattr(value, "_fields", ())
    if names is not None:
        if not isinstance(value, tuple):
            return dict(zip(names, value.tolist(), strict=True))
        columns = [part.astype(np.float64).tolist() for part in value]
        rows = zip(names, *columns, strict=True)
        return {name: Fields(zip(fields, row, strict=True)) for name, *row in rows}
    if isinstance(value, tuple) and all(isinstance(part, float | None) for part in value):
        return Fields(zip(fields, value, strict=True))
    return value.to_dict() if hasattr(value, "to_dict") else None


def flatten(tree: Tree, path: str | None, sep: str, into: dict[str, float]) -> dict[str, float]:
    """Add each number of the tree to `into`, under its keys joined to `path`, and return that."""
    if isinstance(tree, float):
        if path in into:
            raise InputError(f"Two values have the flat key {path!r}. Pass another sep.")
        into[path or ""] = tree
    elif tree is not None:
        for text, branch in zip(key_texts(list(tree), sep), tree.values(), strict=True):
            flatten(branch, text if path is None else path + sep + text, sep, into)
    return into


def key_texts(keys: list[Key], sep: str) -> list[str]:
    """Return the keys as text. Where two would read alike, as None and "None" do, quote strings."""
    texts = [key if type(key) is str else _key_text(key, sep, str) for key in keys]
    if len(set(texts)) == len(texts):
        return texts
    distinct, counts = np.unique(np.array(texts, object), return_counts=True)
    clashing = set(distinct[counts > 1])
    return [
        _key_text(key, sep, repr) if text in clashing else text
        for key, text in zip(keys, texts, strict=True)
    ]


def _key_text(key: Key, sep: str, show_string: Callable[[str], str]) -> str:
    if isinstance(key, tuple):
        return sep.join(_key_text(part, sep, show_string) for part in key)
    return show_string(key) if isinstance(key, str) else str(key)
