"""The order in which a source's files are read, which matters where position pairs the rows."""

import re
from collections.abc import Sequence

from ..errors import Remedy, warn
from .source_file import SourceFile


def natural_key(file: SourceFile) -> list[list[str | int]]:
    """Return what to sort files by, so that part2 comes before part10."""
    key: list[list[str | int]] = []
    for name in file.path.parts:
        pieces = re.split(r"([0-9]+)", name)  # Every second piece is a number.
        key.append([int(piece) if index % 2 else piece for index, piece in enumerate(pieces)])
    return key


def warn_if_order_is_in_doubt(files: Sequence[SourceFile]) -> None:
    """Warn if files are not in their natural order, and sorting their names as text explains it.

    A list counts too, as a shell may have made it from a pattern.
    """
    natural = sorted(files, key=natural_key)
    if natural == sorted(files, key=lambda file: file.path.parts):
        return
    for read, expected in zip(files, natural, strict=True):
        if read != expected:
            warn(
                f"Rows are paired by position, and {read} is read before {expected}.",
                Remedy.FILE_ORDER,
                Remedy.ON,
            )
            return
