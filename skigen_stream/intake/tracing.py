"""Keeps `torch.compile` out: it would trace our NumPy as tensor code, and get it wrong."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

LOADED = sys.modules
COMPILER = "torch._dynamo"

_shields: list[Callable[..., Any]] = []


def outside_the_graph(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Call it once the compiler is loaded: nothing public tells whether that is watching now."""
    if not _shields:
        _shields.append(LOADED["torch"].compiler.disable(_call))
    return _shields[0](function, arguments, keywords)


def _call(function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    return function(*arguments, **keywords)


def untraced(verb: F) -> F:
    @functools.wraps(verb)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if COMPILER in LOADED:
            return outside_the_graph(verb, *arguments, **keywords)
        return verb(*arguments, **keywords)

    return cast(F, call)
