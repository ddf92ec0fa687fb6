"""From paths, globs and folders to files, their formats and their Hive partitions."""

import glob
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..errors import InputError, warn

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_FORMATS = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "ipc"),
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
}
_SIGNATURES = {b"PAR1": "parquet", b"ARRO": "ipc", b"\xff\xff\xff\xff": "ipc", b'{"': "json"}


def is_paths(source: Any) -> bool:
    listed = source if isinstance(source, list | tuple) else [source]
    return bool(listed) and all(isinstance(item, str | os.PathLike) for item in listed)


def expand(source: Any) -> list[Path]:
    files: list[Path] = []
    for item in source if isinstance(source, list | tuple) else [source]:
        text = os.path.expanduser(item)
        matches = [text] if os.path.exists(text) else sorted(glob.glob(text, recursive=True))
        if not matches:
            raise FileNotFoundError(f"{text}: there is no such file or folder.")
        # A pattern such as ** matches a folder and its files too.
        files += dict.fromkeys(file for match in matches for file in _files_in(Path(match)))
    return files


def _files_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path} is not a regular file. Save the stream to a file first.")
    visible = [
        Path(folder, name)
        for folder, _, names in os.walk(path, followlinks=True)
        for name in names
        if not any(map(_is_hidden, Path(folder, name).relative_to(path).parts))
    ]
    files = sorted(file for file in visible if format_of(file))
    if not files:
        raise InputError(f"{path} has no Parquet, CSV, TSV, JSON Lines or Arrow files.")
    if others := sorted(map(str, set(visible) - set(files))):
        warn(f"Files of unknown format were not read: {', '.join(others[:5])}.", UserWarning)
    return files


def _is_hidden(name: str) -> bool:
    """Writers keep markers and checksums, such as _SUCCESS, beside their data."""
    return name.startswith((".", "_")) and "=" not in name


def format_of(path: Path) -> str | None:
    name = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    if name.suffix.lower() in _FORMATS:
        return _FORMATS[name.suffix.lower()]
    with open(path, "rb") as file:
        start = file.read(4)
    return next(
        (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None
    )


def partitions_of(path: Path) -> dict[str, str]:
    """The `key=value` folders above a file. A null is the empty string."""
    pairs = (part.split("=", 1) for part in path.parent.parts if "=" in part)
    return {unquote(k): "" if v == "__HIVE_DEFAULT_PARTITION__" else unquote(v) for k, v in pairs}
