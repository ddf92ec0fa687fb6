"""Columns are read by position. Names that suggest another order get a warning."""

import os
from collections.abc import Sequence
from itertools import product

from ..errors import Remedy, Sentence, warn


def warn_of_order(
    argument: str, headers: Sequence[object], wanted: Sequence[object], are_classes: bool
) -> None:
    """Warn if the headers are the `wanted` names in another order.

    Those are the classes if `are_classes`, and else the headers of the truth.
    """
    if not _is_reordered(headers, wanted):
        return
    whose = "classes" if are_classes else "columns of y_true"
    remedies: list[Sentence] = ["Put them in one order."]
    if are_classes:
        remedies.append(Remedy.NAME_COLUMNS)
    warn(
        f"{argument} has the columns {list(headers)!r:.200}, and they are read by "
        f"position, against the {whose} {list(wanted)!r:.200}.",
        *remedies,
    )


def _is_reordered(headers: Sequence[object], wanted: Sequence[object]) -> bool:
    for ours, theirs in product(_spellings(headers), _spellings(wanted)):
        if sorted(ours) == sorted(theirs):
            return ours != theirs
    return False


def _spellings(names: Sequence[object]) -> list[list[str]]:
    """Return the names whole, and without what all start or end with, as in p_cat and p_dog."""
    words = [str(name).strip().casefold() for name in names]
    prefix = len(os.path.commonprefix(words))  # noqa: RUF071
    suffix = len(os.path.commonprefix([word[prefix:][::-1] for word in words]))  # noqa: RUF071
    return [words, [word[prefix : len(word) - suffix] for word in words]]
