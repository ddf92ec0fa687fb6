"""Records what a change is about to overwrite, so that one that is cut short can be undone."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from ..kernels.arrays import Array

# Copying this many values in a row takes about as long as fetching one from a random place.
_VALUES_PER_FETCH = 8

Index: TypeAlias = Array | tuple[Array, ...] | slice | int | EllipsisType

# (target, key, old contents), which stands for `target[key] = contents`. The target is an array or
# an object's attributes, and the key None means all of those. A class would cost each update more.
Step: TypeAlias = tuple[Any, Index | str | None, object]


class Undo:
    """A log of old contents. Whatever alters a state writes here first.

    Every step is an assignment, so it can be repeated, and a roll-back that is itself cut short can
    go on later.
    """

    def __init__(self) -> None:
        self.steps: list[Step] = []

    def keep_attributes(self, owner: object) -> None:
        """Record all of an object's attributes, without copying their values."""
        self.steps.append((owner.__dict__, None, owner.__dict__.copy()))

    def keep_attribute(self, owner: object, name: str) -> None:
        """Record one attribute, without copying its value."""
        self.steps.append((owner.__dict__, name, getattr(owner, name)))

    def keep_entries(self, array: Array, places: Index = ...) -> None:
        """Record the entries at `places`, which may repeat; by default, the whole array."""
        if type(places) is np.ndarray and array.size <= _VALUES_PER_FETCH * len(places):
            places = ...
        contents = array.copy() if places is ... else _contents(array, places)
        self.steps.append((array, places, contents))

    def commit(self) -> None:
        """Forget the old contents, so that the change stands."""
        self.steps.clear()

    def roll_back(self) -> None:
        """Put back all the old contents, the latest first."""
        while self.steps:
            _assign(*self.steps[-1])
            self.steps.pop()

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Show the state as it was, to code that has cut into the change and will let it go on."""
        redo = [(target, key, _contents(target, key)) for target, key, _ in self.steps]
        try:
            for step in reversed(self.steps):
                _assign(*step)
            yield
        finally:
            for step in redo:
                _assign(*step)


class _NoUndo(Undo):
    """Records nothing, for a state that is still private and would be thrown away on failure."""

    def keep_attributes(self, owner: object) -> None:
        pass

    def keep_attribute(self, owner: object, name: str) -> None:
        pass

    def keep_entries(self, array: Array, places: Index = ...) -> None:
        pass


NO_UNDO = _NoUndo()


def _contents(target: Any, key: Index | str | None) -> object:
    """Return what `_assign` would need to restore this part of the target."""
    if key is None or key is ...:
        return target.copy()
    if type(key) is np.ndarray:
        return target.take(key, axis=0)
    return target[key]


def _assign(target: Any, key: Index | str | None, contents: object) -> None:
    if key is None:
        target.update(contents)
    else:
        target[key] = contents
