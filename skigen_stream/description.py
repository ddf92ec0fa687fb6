"""Stand-ins among the settings. Pickles name this module, so they stay here."""

import attrs


class UnstatedLabel(int):
    """The default `pos_label`: equal to 1, but known not to have been spelled out."""


@attrs.frozen
class MissingFunction:
    """Stands for a function, of which saved state holds only the name."""

    name: str
