"""Hashes a function's code and the values that it holds, alike in every process.

The values are those of its closure, defaults and partial arguments, and the attributes that its
code names. Globals are left out. Equal numbers hash alike, whatever their type or container.
"""

import enum
import functools
import hashlib
import inspect
import numbers
import sys
import types
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

Names: TypeAlias = frozenset[str]

_MAX_DEPTH = 24
_MAX_LISTED = 4096  # A larger array is hashed whole, and so unlike nested lists of its numbers.
_CHUNK = 2**16  # Numbers converted at a time, so that a large table is not copied whole.
_CONTAINERS = list, tuple, deque, dict, types.MappingProxyType, set, frozenset


class Log:
    """A container that was empty when a function was first seen to hold it.

    It goes on counting as empty, for any function, while something refers to this record.
    """

    def __init__(self, container: object) -> None:
        self.container = container  # Kept alive, so that no other object gets its id.


_logs_by_id: WeakValueDictionary[int, Log] = WeakValueDictionary()


def fingerprint(function: object) -> tuple[bytes, list[Log]]:
    """Return the hash of a function as it is at this moment, and the logs that it holds."""
    hasher = _Hasher()
    return hasher.hash_value(function, frozenset()), hasher.logs


class _Hasher:
    """One walk through all that a function holds. `names` are those that its code mentions."""

    def __init__(self) -> None:
        self.logs: list[Log] = []
        self._depth = 0
        # Each value is kept beside its hash, so that no temporary one gets its id.
        self._visited: dict[tuple[int, Names], tuple[object, bytes]] = {}

    def hash_value(self, value: object, names: Names) -> bytes:
        """Return the hash of any value. Cycles and very deep nesting are cut short."""
        if isinstance(value, str | bytes | numbers.Number | enum.Enum | range | slice | None):
            return _hash_scalar(value)
        key = id(value), names
        if key not in self._visited:
            self._visited[key] = value, _hash("cut short")
            if self._depth < _MAX_DEPTH:
                self._depth += 1
                self._visited[key] = value, self._hash_compound(value, names)
                self._depth -= 1
        return self._visited[key][1]

    def _hash_each(self, values: Iterable[object], names: Names) -> list[bytes]:
        return [self.hash_value(value, names) for value in values]

    def _hash_compound(self, value: object, names: Names) -> bytes:
        if isinstance(value, _CONTAINERS):
            return self._hash_container(value, names)
        if isinstance(value, type | types.ModuleType):
            return _hash("name", value.__name__.encode())
        if isinstance(value, types.CodeType):
            constants = self._hash_each([value.co_names, *value.co_consts], names)
            return _hash("code", value.co_code, *constants)
        if callable(value):
            return self._hash_callable(value, names)
        if hasattr(type(value), "__array__"):
            return self._hash_array(value, names)
        return self._hash_attributes(value, names)

    def _hash_container(self, container: Collection[object], names: Names) -> bytes:
        if not container or id(container) in _logs_by_id:
            self.logs.append(_logs_by_id.setdefault(id(container), Log(container)))
            return _hash("empty")
        if isinstance(container, dict | types.MappingProxyType):
            return _hash("mapping", *sorted(self._hash_each(container.items(), names)))
        if isinstance(container, set | frozenset):
            return _hash("set", *sorted(self._hash_each(container, names)))
        if all(isinstance(item, int | float | np.integer | np.floating) for item in container):
            return _hash_numbers(container)
        return _hash("sequence", *self._hash_each(container, names))

    def _hash_array(self, array: Any, names: Names) -> bytes:
        """Hash an array, column or tensor by its values, on whichever device they are."""
        if hasattr(array, "detach"):
            if type(array).__name__ == "Parameter" and array.requires_grad:
                return _hash("trained")  # Workers start from random values, and agree only later.
            array = array.detach().cpu()
            if array.is_floating_point() and array.element_size() < 4:
                array = array.float()  # NumPy has no bfloat16.
        values = np.asarray(array)
        if values.size > _MAX_LISTED and values.dtype.kind in "biuf":
            return _hash_numbers(values)
        return self.hash_value(values.tolist(), names)

    def _hash_callable(self, function: object, names: Names) -> bytes:
        if isinstance(function, types.FunctionType):
            code = function.__code__
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            parts = [code, function.__defaults__, function.__kwdefaults__, *cells]
            return _hash("function", *self._hash_each(parts, names | _names_in(code)))
        if isinstance(function, functools.partial):
            parts = [function.func, function.args, function.keywords]
            return _hash("partial", *self._hash_each(parts, names | _names_in(function.func)))
        if isinstance(function, types.MethodType):
            return self._hash_methods(function.__self__, [function.__func__])
        # The __call__ of a PyTorch module only runs hooks around its forward.
        methods = _methods_of(function, "forward") or _methods_of(function, "__call__")
        if methods:
            return self._hash_methods(function, methods)
        # It is compiled: a ufunc, a cache around a function, or a method such as `costs.get`.
        parts = [getattr(function, name, None) for name in ("__name__", "__wrapped__", "__self__")]
        return _hash("compiled", *self._hash_each(parts, names))

    def _hash_methods(self, owner: object, entry_points: list[object]) -> bytes:
        """Hash methods, those of the same object that they use, and the attributes they name."""
        methods = list(entry_points)
        names: Names = frozenset()
        for method in methods:  # The list grows as it is read.
            new_names = _names_in(method) - names
            names |= new_names
            for name in sorted(new_names):
                methods += _methods_of(owner, name)
        if isinstance(owner, _CONTAINERS):
            state = self.hash_value(owner, names)
        else:
            state = self._hash_attributes(owner, names)
        return _hash("methods", state, *self._hash_each(methods, frozenset()))

    def _hash_attributes(self, owner: object, names: Names) -> bytes:
        """Hash the named attributes only. Others, such as a worker's id, cannot sway the loss."""
        if _is_machinery(owner):
            return _hash("machinery")
        hashes = []
        for name in sorted(names):
            with suppress(AttributeError):
                value = _stored_attribute(owner, name)
                hashes.append(_hash(name, self.hash_value(value, names)))
        return _hash("object", *hashes)


def _hash(tag: str, *parts: bytes) -> bytes:
    hasher = hashlib.sha256(tag.encode())
    for part in parts:
        hasher.update(len(part).to_bytes(8, "little"))
        hasher.update(part)
    return hasher.digest()


def _hash_scalar(value: object) -> bytes:
    if isinstance(value, numbers.Real):
        return _hash_numbers(value)
    if isinstance(value, str):
        return _hash("text", value.encode(errors="backslashreplace"))
    return _hash("scalar", repr(value).encode())


def _hash_numbers(values: object) -> bytes:
    array = np.asarray(values)
    flat = array.reshape(-1)
    hashes = []
    for start in range(0, len(flat), _CHUNK):
        floats = flat[start : start + _CHUNK].astype(np.float64)
        floats = np.where(np.isnan(floats), np.nan, floats + 0.0)  # One NaN, and one zero.
        hashes.append(_hash("chunk", floats.astype("<f8").tobytes()))
    return _hash(f"numbers {array.shape}", *hashes)


def _names_in(function: object) -> Names:
    """Return the names of attributes and globals in a function or code, and in code inside it."""
    code = getattr(function, "__code__", function)
    if not isinstance(code, types.CodeType):
        return frozenset()
    return frozenset(code.co_names).union(*map(_names_in, code.co_consts))


def _is_machinery(value: object) -> bool:
    """Return whether it is a logger, lock, file, metric or the like, whose state is no setting."""
    package = type(value).__module__.partition(".")[0]
    is_namespace = isinstance(value, types.SimpleNamespace) or package == "argparse"
    return not is_namespace and (package in sys.stdlib_module_names or package == "skigen_stream")


def _methods_of(owner: object, name: str) -> list[object]:
    """Return every Python definition of a method or property, since `super()` may reach any."""
    methods: list[object] = []
    for cls in type(owner).__mro__:
        member = cls.__dict__.get(name)
        if isinstance(member, property):
            member = member.fget
        elif isinstance(member, functools.cached_property):
            member = member.func
        elif isinstance(member, staticmethod | classmethod):
            member = member.__func__
        if isinstance(member, types.FunctionType):
            methods.append(member)
    return methods


def _stored_attribute(owner: object, name: str) -> object:
    """Return an attribute that is data, without running any of its owner's code."""
    if isinstance(getattr(type(owner), name, None), functools.cached_property):
        raise AttributeError(name)  # It is stored only once it has been used.
    for registry in ("_buffers", "_parameters", "_modules"):  # Where a PyTorch module keeps them.
        members = inspect.getattr_static(owner, registry, None)
        if isinstance(members, dict) and name in members:
            return members[name]
    value = inspect.getattr_static(owner, name)
    if isinstance(value, types.MemberDescriptorType):
        return getattr(owner, name)  # A slot.
    if hasattr(type(value), "__get__") and value is inspect.getattr_static(type(owner), name, None):
        raise AttributeError(name)  # A method or a property.
    return value
