"""What a change is about to overwrite, so that a change cut short can be taken back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..kernels.arrays import Array

# Copying this many values in a row takes about as long as fetching one from a random place.
_RUN = 8


class Undo:
    """Whatever alters a state tells this first. Every step is an assignment of old contents, so it
    can be repeated, and a roll-back that is itself cut short can go on later.
    """

    def __init__(self) -> None:
        self.steps: list[tuple[Any, Any, Any]] = []

    def keep_attributes(self, owner: object) -> None:
        self.steps.append((vars(owner), None, vars(owner).copy()))

    def keep_attribute(self, owner: object, name: str) -> None:
        self.steps.append((vars(owner), name, getattr(owner, name)))

    def keep_entries(self, array: Array, places: Any = ...) -> None:
        """`places` is any index of NumPy's. They may repeat."""
        if type(places) is np.ndarray and array.size <= _RUN * len(places):
            places = ...
        contents = array.copy() if places is ... else _contents(array, places)
        self.steps.append((array, places, contents))

    def commit(self) -> None:
        self.steps.clear()

    def roll_back(self) -> None:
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
    """For a state that is still private, and would be thrown away."""

    def keep_attributes(self, owner: object) -> None:
        pass

    def keep_attribute(self, owner: object, name: str) -> None:
        pass

    def keep_entries(self, array: Array, places: Any = ...) -> None:
        pass


NO_UNDO = _NoUndo()


def _contents(target: Any, key: Any) -> Any:
    if key is None or key is ...:
        return target.copy()
    return target.take(key, axis=0) if type(key) is np.ndarray else target[key]


def _assign(target: Any, key: Any, contents: Any) -> None:
    if key is None:
        target.update(contents)
    else:
        target[key] = contents
