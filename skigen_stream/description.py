"""Placeholders among the values of settings. Pickles name this module, so they stay here."""

import attrs


class UnstatedLabel(int):
    """The default `pos_label`. It equals 1, and its type tells that the user did not pass it."""


class UnstatedFlag(int):
    """A default that reads as False. Its type tells that the user did not pass it."""

    def __repr__(self) -> str:
        return "False"


@attrs.frozen
class MissingFunction:
    """A placeholder for a user's function, of which saved state holds only the name."""

    name: str
