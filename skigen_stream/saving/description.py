"""An accumulator's class and settings as plain data, for saving and for comparing."""

import functools
import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from ..description import MissingFunction, UnstatedFlag, UnstatedLabel
from ..errors import StateError
from .functions import as_unpickled, function_name, is_same_function

_REGISTERED: dict[str, type] = {}
_MAX_CACHED_CHARACTERS = 2**16
# Releases up to 0.2.0 saved a plain False whether or not it was passed, so that means unstated.
_STATED_FALSE = {"stated": False}


def class_name(cls: type) -> str:
    """Return the name that saved state gives a class. A user's class has its module too."""
    is_ours = cls.__module__.startswith("skigen_stream.")
    return cls.__name__ if is_ours else f"{cls.__module__}.{cls.__qualname__}"


def register(cls: type) -> None:
    """Let loading build this class. It builds no others, and imports nothing that a file names."""
    if _REGISTERED.get(class_name(cls)) is not cls:
        _REGISTERED[class_name(cls)] = cls
        _cached_template.cache_clear()


def fields_of(accumulator: object) -> "tuple[attrs.Attribute[object], ...]":
    """Return the attrs field of each of an accumulator's settings."""
    return _fields(type(accumulator))


def _fields(cls: type) -> "tuple[attrs.Attribute[object], ...]":
    fields: tuple[attrs.Attribute[object], ...] = attrs.fields(cls)
    return fields


def _keyword(field: "attrs.Attribute[object]") -> str:
    return field.alias or field.name


def settings_of(accumulator: object) -> dict[str, Any]:
    """Return an accumulator's settings under the keywords that its class takes."""
    return {_keyword(field): getattr(accumulator, field.name) for field in fields_of(accumulator)}


def with_shared_settings(cls: type, shared: Mapping[str, object]) -> Any:
    """Build an accumulator from those of the settings that its class has."""
    keywords = map(_keyword, _fields(cls))
    return cls(**{keyword: shared[keyword] for keyword in keywords if keyword in shared})


def describe(value: object) -> Any:
    """Return an accumulator, or the value of a setting, as data that JSON can hold."""
    if isinstance(value, UnstatedLabel):
        return None
    if isinstance(value, UnstatedFlag):
        return False
    if _is_function(value):
        return {"function": function_name(value)}
    if attrs.has(type(value)):
        settings = {name: describe(setting) for name, setting in settings_of(value).items()}
        for name in _flags_that_may_be_unstated(type(value)):
            if settings_of(value)[name] is False:
                settings[name] = _STATED_FALSE
        return {"class": class_name(type(value)), "settings": settings}
    if isinstance(value, Mapping):
        return {"members": {key: describe(member) for key, member in value.items()}}
    return value


def build(saved: object, functions: Iterator[object]) -> Any:
    """Build what `describe` described. Any `functions` come in the order of their metrics' keys."""
    if isinstance(saved, list):
        return tuple(saved)
    if not isinstance(saved, dict):
        return saved
    if saved == _STATED_FALSE:
        return False
    if "function" in saved:
        return as_unpickled(next(functions, MissingFunction(saved["function"])))
    if "members" in saved:
        members = saved["members"]
        built = {key: build(members[key], functions) for key in sorted(members)}
        return {key: built[key] for key in members}
    cls = _registered_class(saved["class"])
    settings = {name: build(value, functions) for name, value in saved["settings"].items()}
    for name in _flags_that_may_be_unstated(cls):
        if saved["settings"].get(name) is False:
            del settings[name]
    return cls(**settings)


def _flags_that_may_be_unstated(cls: type) -> list[str]:
    return [_keyword(field) for field in _fields(cls) if isinstance(field.default, UnstatedFlag)]


def _registered_class(name: str) -> type:
    if name not in _REGISTERED:  # One of ours may only be waiting for its first use.
        getattr(sys.modules["skigen_stream"], name, None)
    if name not in _REGISTERED:
        raise StateError(
            f"This state is of the unknown class {name!r:.80}. If it is your own metric, "
            "import it first; otherwise upgrade skigen-stream."
        )
    return _REGISTERED[name]


def template(saved: object) -> Any:
    """Build an accumulator without its functions. It may be shared, so it must not be updated."""
    text = json.dumps(saved)
    if len(text) < _MAX_CACHED_CHARACTERS:
        return _cached_template(text)
    return build(json.loads(text), iter(()))


@functools.lru_cache(maxsize=32)  # An engine loads thousands of states of the same settings.
def _cached_template(text: str) -> object:
    return build(json.loads(text), iter(()))


def difference(ours: object, theirs: object, path: str = "", merging: bool = False) -> str | None:
    """Return, in words, the first way in which two accumulators or settings differ, if any."""
    if _is_function(ours):
        if is_same_function(ours, theirs):
            return None
        return f"{path} is {function_name(ours)} in one and another function in the other"
    if attrs.has(type(ours)):
        our_class, their_class = type(ours), type(theirs)
        if class_name(our_class) != class_name(their_class):
            return (
                f"{path or 'it'} is {our_class.__name__} in one "
                f"and {their_class.__name__} in the other"
            )
        ignored = dict.fromkeys(_may_differ(ours) if merging else ())
        ours, theirs = settings_of(ours) | ignored, settings_of(theirs) | ignored
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        return _difference_by_key(ours, theirs, path, merging)
    are_both_nan = ours != ours and theirs != theirs
    if ours == theirs or are_both_nan:
        return None
    return f"{path} is {ours!r:.80} in one and {theirs!r:.80} in the other"


def _difference_by_key(
    ours: Mapping[str, object], theirs: Mapping[str, object], path: str, merging: bool
) -> str | None:
    if ours.keys() != theirs.keys():
        return f"{path} has {sorted(ours)} in one and {sorted(theirs)} in the other"
    for key in ours:
        found = difference(ours[key], theirs[key], f"{path}.{key}".lstrip("."), merging)
        if found:
            return found
    return None


def _may_differ(accumulator: object) -> list[str]:
    """Return the settings in which two accumulators that are merged need not agree."""
    return [_keyword(field) for field in fields_of(accumulator) if field.metadata.get("may_differ")]


def _is_function(value: object) -> bool:
    return isinstance(value, MissingFunction) or callable(value)
