"""Users' text on its way to a terminal or a picture."""

from typing import Any


def printable(value: Any) -> str:
    """The value as text, with control characters spelled out so that they do nothing."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))
