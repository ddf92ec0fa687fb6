"""An accumulator's class and settings as plain data, for saving and for comparing."""

import functools
import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from ..description import MissingFunction, UnstatedLabel
from ..errors import StateError

_KNOWN: dict[str, type] = {}
_REMEMBERED_TEXT = 2**16


def class_name(cls: type) -> str:
    ours = cls.__module__.startswith("skigen_stream.")
    return cls.__name__ if ours else f"{cls.__module__}.{cls.__qualname__}"


def register(cls: type) -> None:
    """Loading builds only registered classes, and never imports a module that a file names."""
    if _KNOWN.get(class_name(cls)) is not cls:
        _KNOWN[class_name(cls)] = cls
        _built_from.cache_clear()


def fields_of(accumulator: Any) -> Any:
    return attrs.fields(type(accumulator))


def settings_of(accumulator: Any) -> dict[str, Any]:
    return {field.alias: getattr(accumulator, field.name) for field in fields_of(accumulator)}


def with_shared_settings(cls: Any, shared: Mapping[str, Any]) -> Any:
    """Build an accumulator from those of the settings that it has."""
    return cls(**{f.alias: shared[f.alias] for f in attrs.fields(cls) if f.alias in shared})


def describe(value: Any) -> Any:
    if isinstance(value, UnstatedLabel):
        return None
    if isinstance(value, MissingFunction) or callable(value):
        return {"function": function_name(value)}
    if attrs.has(type(value)):
        settings = {name: describe(own) for name, own in settings_of(value).items()}
        return {"class": class_name(type(value)), "settings": settings}
    if isinstance(value, Mapping):
        return {"members": {key: describe(member) for key, member in value.items()}}
    return value


def build(saved: Any, functions: Iterator[Any]) -> Any:
    """The inverse of `describe`. Functions that are at hand come in the order of their keys."""
    if not isinstance(saved, dict):
        return tuple(saved) if isinstance(saved, list) else saved
    if "function" in saved:
        return next(functions, MissingFunction(saved["function"]))
    if "members" in saved:
        built = {key: build(saved["members"][key], functions) for key in sorted(saved["members"])}
        return {key: built[key] for key in saved["members"]}
    if saved["class"] not in _KNOWN:  # One of ours may only be waiting for its first use.
        getattr(sys.modules["skigen_stream"], saved["class"], None)
    if saved["class"] not in _KNOWN:
        raise StateError(
            f"This state is of the unknown class {saved['class']!r:.80}. If it is your own metric, "
            "import it first; otherwise upgrade skigen-stream."
        )
    settings = {name: build(own, functions) for name, own in saved["settings"].items()}
    return _KNOWN[saved["class"]](**settings)


def template(saved: Any) -> Any:
    """As `build` with no functions at hand, but others may share it: it is not to be updated."""
    text = json.dumps(saved)
    return (_built_from if len(text) < _REMEMBERED_TEXT else _built_from.__wrapped__)(text)


@functools.lru_cache(maxsize=32)  # An engine loads thousands of states of the same settings.
def _built_from(text: str) -> Any:
    return build(json.loads(text), iter(()))


def function_name(function: Any) -> str:
    if isinstance(function, MissingFunction):
        return function.name
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def difference(ours: Any, theirs: Any, path: str = "", merging: bool = False) -> str | None:
    """The first way in which two accumulators, or two of their settings, differ."""
    if isinstance(ours, MissingFunction) or callable(ours):
        same = _same_function(ours, theirs)
        return (
            None
            if same
            else f"{path} is {function_name(ours)} in one and another function in the other"
        )
    if attrs.has(type(ours)):
        if class_name(type(ours)) != class_name(type(theirs)):
            names = type(ours).__name__, type(theirs).__name__
            return f"{path or 'it'} is {names[0]} in one and {names[1]} in the other"
        free = {
            own.alias: None for own in fields_of(ours) if merging and own.metadata.get("may_differ")
        }
        ours, theirs = settings_of(ours) | free, settings_of(theirs) | free
    if isinstance(ours, Mapping):
        if ours.keys() != theirs.keys():
            return f"{path} has {sorted(ours)} in one and {sorted(theirs)} in the other"
        found = (
            difference(ours[key], theirs[key], f"{path}.{key}".lstrip("."), merging) for key in ours
        )
        return next(filter(None, found), None)
    both_nan = ours != ours and theirs != theirs
    return (
        None
        if ours == theirs or both_nan
        else f"{path} is {ours!r:.80} in one and {theirs!r:.80} in the other"
    )


def _same_function(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, MissingFunction) or isinstance(theirs, MissingFunction):
        return function_name(ours) == function_name(theirs)
    return bool(_traits(ours) == _traits(theirs))


def _traits(function: Any) -> Any:
    """What tells two functions apart and survives a trip to another process."""
    bound = [*getattr(function, "args", ()), *getattr(function, "keywords", {}).values()]
    function = getattr(function, "func", function)
    code = getattr(function, "__code__", None)
    if code is not None:
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        bound += [
            code.co_code,
            *code.co_names,
            *code.co_consts,
            *(function.__defaults__ or ()),
            *cells,
        ]
    return function_name(function), [v for v in bound if isinstance(v, int | float | str | bytes)]
