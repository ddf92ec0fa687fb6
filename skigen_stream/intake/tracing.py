"""Keeps `torch.compile` out: it would trace our NumPy as tensor code, and get it wrong."""

import functools
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")
Method = TypeVar("Method", bound=Callable[..., object])

LOADED_MODULES = sys.modules
COMPILER = "torch._dynamo"

# `_call`, wrapped so that the compiler leaves it alone. It is made once the compiler is loaded.
_uncompiled_call: list[Callable[..., object]] = []


def outside_the_graph(function: Callable[P, R], *arguments: P.args, **keywords: P.kwargs) -> R:
    """Call the function with the compiler switched off, which must be loaded.

    Nothing public tells whether it is tracing just now, so we always do this once it is loaded.
    """
    if not _uncompiled_call:
        _uncompiled_call.append(LOADED_MODULES["torch"].compiler.disable(_call))
    return cast(R, _uncompiled_call[0](function, arguments, keywords))


def _call(
    function: Callable[..., R], arguments: tuple[object, ...], keywords: dict[str, object]
) -> R:
    return function(*arguments, **keywords)


def untraced(method: Method) -> Method:
    """Decorate a method so that `torch.compile` never traces it."""

    @functools.wraps(method)
    def call(*arguments: object, **keywords: object) -> object:
        if COMPILER in LOADED_MODULES:
            return outside_the_graph(method, *arguments, **keywords)
        return method(*arguments, **keywords)

    return cast(Method, call)
