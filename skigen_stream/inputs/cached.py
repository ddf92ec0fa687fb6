"""A property that is worked out once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class cached(Generic[T]):  # noqa: N801
    """`functools.cached_property` without its lock, which all threads and forks would share."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function = function

    def __get__(self, owner: Any, kind: type | None = None) -> T:
        value = vars(owner)[self._function.__name__] = self._function(owner)
        return value
