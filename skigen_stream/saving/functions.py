"""Whether two metrics were given the same function, judged as it was when each was made."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast

from ..description import MissingFunction
from .settings import require

F = TypeVar("F")

# By the id of the function, or of a method's object, and the name. Each lives as long as that.
_first_fingerprints: dict[tuple[int, str], bytes] = {}


class RecordedFunction:
    """A user's function, and fingerprints of its code and of the values that it held.

    One fingerprint dates from when the metric was made. Another may date from when this function
    object was first given to a metric, since it may have counted or logged its calls in between.
    With none, nothing is known of what it held.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        fingerprints: Sequence[bytes] = (),
        logs: Sequence[object] = (),
    ) -> None:
        self.function = function
        self.fingerprints = tuple(fingerprints)
        self._logs = logs  # Only kept alive: see `fingerprints.Log`.

    def __call__(self, *arguments: object) -> object:
        return self.function(*arguments)

    def __repr__(self) -> str:
        return repr(self.function)

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self.function, self.fingerprints)


def _unpickle(function: Callable[..., Any], fingerprints: Sequence[bytes]) -> RecordedFunction:
    """Rebuild a record. Pickles name this function, so it must stay here."""
    if fingerprints:
        _first_fingerprint(function, fingerprints[0])
    return RecordedFunction(function, fingerprints)


def recorded(function: object) -> RecordedFunction | MissingFunction:
    """Check a setting that must be a function, and record what the function holds."""
    from .fingerprints import fingerprint  # Late, to keep hashlib out of the package's import.

    if isinstance(function, RecordedFunction | MissingFunction):
        return function
    require(callable(function), "a function")
    assert callable(function)
    try:
        current, logs = fingerprint(function)
    except Exception:  # It may hold anything, such as a tensor without data or an unset variable.
        return RecordedFunction(function)
    return RecordedFunction(function, (_first_fingerprint(function, current), current), logs)


def as_unpickled(function: object) -> object:
    """Mark a bare function from a pickle of release 0.2.0 or before as having no fingerprints."""
    if callable(function) and not isinstance(function, RecordedFunction):
        return RecordedFunction(function)
    return function


def unwrapped(function: F) -> F:
    """Return the user's function itself, or the `MissingFunction` that stands for it."""
    return cast(F, function.function) if isinstance(function, RecordedFunction) else function


def function_name(function: object) -> str:
    """Return the name by which saved state knows a function."""
    if isinstance(function, MissingFunction):
        return function.name
    function = unwrapped(function)
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def is_same_function(ours: object, theirs: object) -> bool:
    """Return whether two settings are the same function, as far as can be told."""
    if function_name(ours) != function_name(theirs):
        return False
    if isinstance(ours, MissingFunction) or isinstance(theirs, MissingFunction):
        return True  # Saved state holds only the name.
    if unwrapped(ours) is unwrapped(theirs):
        return True
    our_fingerprints, their_fingerprints = _fingerprints_of(ours), _fingerprints_of(theirs)
    if our_fingerprints and their_fingerprints:
        return not our_fingerprints.isdisjoint(their_fingerprints)
    return _code_and_scalars(unwrapped(ours)) == _code_and_scalars(unwrapped(theirs))


def _fingerprints_of(function: object) -> set[bytes]:
    return set(function.fingerprints) if isinstance(function, RecordedFunction) else set()


def _first_fingerprint(function: object, current: bytes) -> bytes:
    """Return the fingerprint that this function object had when it was first seen."""
    owner = getattr(function, "__self__", function)  # A bound method is made anew at each use.
    key = id(owner), function_name(function)
    if key not in _first_fingerprints:
        try:
            weakref.finalize(owner, _first_fingerprints.pop, key, None)
        except TypeError:  # It takes no weak references, so its id may come to mean another.
            return current
    return _first_fingerprints.setdefault(key, current)


def _code_and_scalars(function: object) -> list[object]:
    """Return a function's code and the numbers and strings that it holds, which no log alters."""
    values = [*getattr(function, "args", ()), *getattr(function, "keywords", {}).values()]
    function = getattr(function, "func", function)
    code = getattr(function, "__code__", None)
    if code is not None:
        values += [code.co_code, *code.co_names, *code.co_consts]
        values += getattr(function, "__defaults__", None) or ()
        for cell in getattr(function, "__closure__", None) or ():
            with suppress(ValueError):  # The variable has no value yet.
                values.append(cell.cell_contents)
    return [value for value in values if isinstance(value, int | float | str | bytes)]
