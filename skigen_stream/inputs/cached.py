"""A property that is worked out once."""

from collections.abc import Callable
from typing import Generic, TypeVar

Owner = TypeVar("Owner")
Value = TypeVar("Value")


class cached(Generic[Value]):  # noqa: N801
    """`functools.cached_property` without its lock, which all threads and forks would share."""

    def __init__(self, function: Callable[[Owner], Value]) -> None:
        self._function: Callable[..., Value] = function

    def __get__(self, owner: object, owner_class: type | None = None) -> Value:
        value = self._function(owner)
        # Later look-ups find this entry first. `setattr` would fail on a frozen class.
        owner.__dict__[self._function.__name__] = value
        return value
