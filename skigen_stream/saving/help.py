"""Lists every setting in its class's docstring. Each is described once, where it is declared."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable
from typing import ClassVar, Protocol, TypeVar, cast

F = TypeVar("F", bound=Callable[..., object])

# A line that starts with "name: ", and those that are indented below it.
_ENTRY = re.compile(r"^(\w+): (.*(?:\n    .*)*)\n?", re.MULTILINE)


class _Documented(Protocol):
    """The two parts of the docstring that a class was written with."""

    _descriptions: ClassVar[dict[str, str]]
    _summary_text: ClassVar[str]


def descriptions_of(*classes: type) -> dict[str, str]:
    """Return the description of each setting. An earlier class, and a subclass, has precedence."""
    descriptions: dict[str, str] = {}
    for cls in reversed(classes):
        for base in reversed(cls.__mro__):
            descriptions |= base.__dict__.get("_descriptions", {})
    return descriptions


def note_descriptions(cls: type) -> None:
    """Split the docstring that a class was written with into its settings and the rest."""
    text = inspect.cleandoc(cls.__dict__.get("__doc__") or "")
    documented = cast(type[_Documented], cls)
    documented._descriptions = dict(_ENTRY.findall(text))
    documented._summary_text = _ENTRY.sub("", text)


def with_settings_listed(text: str, names: Iterable[str], descriptions: dict[str, str]) -> str:
    """Return a docstring of the text's prose, then the named settings, then the text's examples."""
    prose, prompt, examples = text.partition(">>>")
    entries = [f"{name}: {descriptions[name]}" for name in names if name in descriptions]
    sections = [re.sub(r"\n{3,}", "\n\n", prose).strip()]
    for title, body in (("Args", "\n".join(entries)), ("Examples", prompt + examples)):
        if body:
            sections.append(f"{title}:\n{textwrap.indent(body, '    ')}")
    return "\n\n".join(sections)


def list_settings(cls: type) -> None:
    """Rewrite a class's docstring to list all its settings, with the inherited ones last."""
    fields = getattr(cls, "__attrs_attrs__", ())
    fields = sorted(fields, key=lambda field: (field.kw_only, field.inherited))
    names = [field.alias for field in fields]
    summary = cast(type[_Documented], cls)._summary_text
    cls.__doc__ = with_settings_listed(summary, names, descriptions_of(cls))


def with_settings_of(*classes: type) -> Callable[[F], F]:
    """Return a decorator that documents a function's keywords as these classes' settings."""

    def document(function: F) -> F:
        text = inspect.cleandoc(function.__doc__ or "")
        names = inspect.signature(function).parameters
        descriptions = descriptions_of(*classes) | dict(_ENTRY.findall(text))
        function.__doc__ = with_settings_listed(_ENTRY.sub("", text), names, descriptions)
        return function

    return document
