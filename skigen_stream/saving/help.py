"""Lists every setting in its class's docstring. Each is described once, where it is declared."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

# A line that starts with "name: ", and those that are indented below it.
_ENTRY = re.compile(r"^(\w+): (.*(?:\n    .*)*)\n?", re.MULTILINE)


def descriptions_of(*kinds: type) -> dict[str, str]:
    return {
        name: text
        for kind in reversed(kinds)
        for base in reversed(kind.__mro__)
        for name, text in vars(base).get("_descriptions", {}).items()
    }


def note_descriptions(kind: Any) -> None:
    """Take the settings out of the docstring that the class was written with."""
    text = inspect.cleandoc(vars(kind).get("__doc__") or "")
    kind._descriptions, kind._summary_text = dict(_ENTRY.findall(text)), _ENTRY.sub("", text)


def with_settings_listed(text: str, names: Iterable[str], descriptions: dict[str, str]) -> str:
    prose, prompt, example = text.partition(">>>")
    entries = [f"{name}: {descriptions[name]}" for name in names if name in descriptions]
    sections = {"Args": "\n".join(entries), "Examples": prompt + example}
    shown = (f"{title}:\n{textwrap.indent(own, '    ')}" for title, own in sections.items() if own)
    return "\n\n".join([re.sub(r"\n{3,}", "\n\n", prose).strip(), *shown])


def list_settings(kind: Any) -> None:
    fields = sorted(getattr(kind, "__attrs_attrs__", ()), key=lambda f: (f.kw_only, f.inherited))
    names = (field.alias for field in fields)
    kind.__doc__ = with_settings_listed(kind._summary_text, names, descriptions_of(kind))


def with_settings_of(*kinds: type) -> Callable[[F], F]:
    """For a function whose keywords are settings of these classes."""

    def document(function: F) -> F:
        text, names = (
            inspect.cleandoc(function.__doc__ or ""),
            inspect.signature(function).parameters,
        )
        descriptions = descriptions_of(*kinds) | dict(_ENTRY.findall(text))
        function.__doc__ = with_settings_listed(_ENTRY.sub("", text), names, descriptions)
        return function

    return document
