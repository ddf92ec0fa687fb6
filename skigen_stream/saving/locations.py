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
        from urllib.parse import urlparse
        from urllib.request import url2pathname

        if re.search("[?#]", text):  # A parser of URLs would cut the file's name short there.
            return None, text.removeprefix("file://")
        return None, url2pathname(urlparse(text).path)
    with needing_extra("files"):
        import fsspec
    try:
        return tuple(fsspec.url_to_fs(text))
    except (ValueError, ImportError) as error:
        raise OSError(f"{text} cannot be opened: {error}") from None
