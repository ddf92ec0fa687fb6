"""Columns are read by position. Names that suggest another order get a warning."""

import os
from collections.abc import Sequence
from typing import Any

from ..errors import Remedy, warn


def warn_of_order(
    argument: str, names: Sequence[Any], wanted: Sequence[Any], are_classes: bool
) -> None:
    """`wanted` are the classes, or else the names of the truth's columns."""
    for ours in _readings(names):
        for theirs in _readings(wanted):
            if sorted(ours) == sorted(theirs):
                if ours != theirs:
                    whose = "classes" if are_classes else "columns of y_true"
                    warn(
                        f"{argument} has the columns {list(names)!r:.200}, and they are read by "
                        f"position, against the {whose} {list(wanted)!r:.200}.",
                        "Put them in one order.",
                        *[Remedy.NAME_COLUMNS] * are_classes,
                    )
                return


def _readings(names: Sequence[Any]) -> list[list[str]]:
    """As they are, and without what all of them start or end with, as in p_cat and p_dog."""
    words = [str(name).strip().casefold() for name in names]
    start = len(os.path.commonprefix(words))  # noqa: RUF071
    end = len(os.path.commonprefix([word[start:][::-1] for word in words]))  # noqa: RUF071
    return [words, [word[start : len(word) - end] for word in words]]
