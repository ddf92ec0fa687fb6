"""Checks the files that a command names, before it reads anything."""

import os
from collections.abc import Sequence

from ..errors import InputError, warn
from ..saving.locations import resolve


def require_writable(targets: Sequence[str | None], inputs: Sequence[str]) -> None:
    """Refuse targets that cannot or must not be written, before hours of reading are lost."""
    in_use = {_canonical_location(path) for path in inputs}
    for target in filter(None, targets):
        location = _canonical_location(target)
        if location in in_use:
            raise InputError(f"{target} is already an input or an output. Write to another file.")
        filesystem, path = location
        is_local = filesystem is None
        if is_local and (os.path.isdir(path) or not os.access(os.path.dirname(path), os.W_OK)):
            raise InputError(f"{target} cannot be written. Name a file in a folder that exists.")
        in_use.add(location)


def warn_of_repeats(paths: Sequence[str]) -> None:
    """Warn of each file that is named again, as two patterns that overlap may do."""
    seen = set()
    for path in paths:
        location = _canonical_location(path)
        if location in seen:
            warn(f"{path} is named twice, so its rows count twice. Name fewer files.")
        seen.add(location)


def _canonical_location(uri: str) -> tuple[object, str]:
    """Return a file system and a path that are equal for any two names of one file."""
    filesystem, path = resolve(uri)
    if filesystem is None:
        path = os.path.realpath(path)
    return filesystem, path
