"""From paths, globs and folders to files, their formats and their Hive partitions."""

import glob
import os
from collections import Counter
from collections.abc import Generator, Sequence
from itertools import chain, islice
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


def listed_if_paths(source: Any) -> Any:
    """Paths from `Path.glob` and its like as a list. Any other source gives what it would have."""
    if not isinstance(source, Generator | map | filter | set):
        return source
    head = list(islice(rest := iter(source), 1))
    return sorted([*head, *rest]) if is_paths(head) else chain(head, rest)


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


def warn_of_doubles(files: Sequence[Path]) -> None:
    for file, count in Counter(file.resolve() for file in files).items():
        if count > 1 or "_temporary" in file.parts:
            cause = "is named twice" if count > 1 else "is left from an unfinished task"
            warn(f"{file} {cause}, so its rows may count twice. Name fewer files.")
            return


def _files_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path} is not a regular file. Save the stream to a file first.")
    if any((path / log).is_dir() for log in ("_delta_log", ".hoodie")):
        raise InputError(
            f"{path} is a Delta or Hudi table, whose files include rows that were removed. "
            "Open it with its own library and pass the Arrow data set, or export it to Parquet."
        )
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
        warn(f"Files of unknown format were not read: {', '.join(others[:5])}.")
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
