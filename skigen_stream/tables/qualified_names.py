"""Column names that say which of two sources the column comes from.

The truth and the predictions may each have a column named "label", and one chunk must hold both.
"""

from collections.abc import Mapping
from typing import Any, Self

from .columns import Name


class QualifiedName(str):
    """A name that prints like a plain one, but equals only a name of the same subclass."""

    plain: Name

    def __new__(cls, name: Name) -> Self:
        qualified = super().__new__(cls, name)
        qualified.plain = name
        return qualified

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.plain == other.plain

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.plain,))


class InTruth(QualifiedName):
    """The name of a column of the truth's source."""


class InEither(QualifiedName):
    """The name of a column of the truth's source if that has it, and else of the predictions'."""


def qualify(names: Any, cls: type[QualifiedName]) -> Any:
    """Turn each name into a `cls`, in whatever dicts and lists the user passed them."""
    if isinstance(names, Mapping):
        return {key: qualify(inner_names, cls) for key, inner_names in names.items()}
    if isinstance(names, list | tuple):
        return [cls(name) for name in names]
    if isinstance(names, str | int):
        return cls(names)
    return names


def unqualified(name: Name) -> Name:
    """Return the name as the user wrote it."""
    return name.plain if isinstance(name, QualifiedName) else name
