"""Resolves paths and URIs. All but `file://` go through fsspec, which is imported on use."""

import os
import re
from typing import Any, TypeAlias

from ..errors import needing_extra

FilePath: TypeAlias = str | os.PathLike[str]


def resolve(path: FilePath) -> tuple[Any, str]:
    """Return the fsspec file system, or None for the local one, and the path within it."""
    text = os.fspath(path)
    has_scheme = re.match(r"[A-Za-z][\w+-]+(://|::)", text)
    if not has_scheme or os.path.exists(text):
        return None, text
    if text.startswith("file://"):
        return None, _local_path(text.removeprefix("file://"))
    with needing_extra("files"):
        import fsspec
    try:
        return tuple(fsspec.url_to_fs(text))
    except (ValueError, ImportError) as error:
        raise OSError(f"{text} cannot be opened: {error}") from None


def _local_path(text: str) -> str:
    """Return the path that follows `file://`. As in fsspec, `file://data/a` is relative."""
    from urllib.parse import unquote_to_bytes

    path = re.sub(r"(?i)^(localhost|127\.0\.0\.1)/", "/", text)
    if not re.search("[?#]", path):  # With one of these, it is a name that nobody has encoded.
        path = os.fsdecode(unquote_to_bytes(os.fsencode(path)))
    if path.startswith("/") and os.path.splitdrive(path[1:])[0]:  # As in /C:/data, on Windows.
        return path[1:]
    return os.path.expanduser(path)
