"""From paths, URIs, globs and folders to the files that they stand for."""

import functools
import glob
import importlib.util
import os
import re
import shutil
import sys
import tempfile
import threading
import weakref
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from ..errors import InputError, warn
from ..saving.locations import resolve
from .source_file import SourceFile

# What marks a folder as a table whose files include rows that were removed.
_TABLE_MARKS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}


def is_paths(source: Any) -> bool:
    listed = source if isinstance(source, list | tuple) else [source]
    return bool(listed) and all(isinstance(item, str | os.PathLike | SourceFile) for item in listed)


def listed_if_paths(source: Any) -> Any:
    """Paths from `Path.glob` and its like as a list. Any other source gives what it would have."""
    if not isinstance(source, Generator | map | filter | set):
        return source
    head = list(islice(rest := iter(source), 1))
    return sorted([*head, *rest]) if is_paths(head) else chain(head, rest)


def expand(source: Any) -> list[SourceFile]:
    files: list[SourceFile] = []
    listings: dict[Any, _Listing] = {}
    for item in source if isinstance(source, list | tuple) else [source]:
        if isinstance(item, SourceFile):
            files.append(item)
        elif item == "-":
            files.append(_standard_input())
        else:
            system, text = resolve(item)
            found = listings.setdefault(system, _Listing(system)).files(text)
            if found is None:
                raise FileNotFoundError(f"{item}: there is no such file or folder.")
            files += found
    # A pattern such as folder/* also matches the markers that writers leave, such as _SUCCESS.
    return [file for file in files if not _is_marker(file.path.name)] or files


def warn_of_doubles(files: Sequence[SourceFile]) -> None:
    names = (str(file) if file.system else os.path.realpath(file.path) for file in files)
    for name, count in Counter(names).items():
        if count > 1 or "_temporary" in PurePath(name).parts:
            cause = "is named twice" if count > 1 else "is left from an unfinished task"
            warn(f"{name} {cause}, so its rows may count twice. Name fewer files.")
            return


def _standard_input() -> SourceFile:
    """Through a file, since most formats are read more than once, or from their end."""
    folder = tempfile.mkdtemp()
    weakref.finalize(owner := threading.Event(), shutil.rmtree, folder)
    with open(path := Path(folder, "input"), "wb") as file:
        shutil.copyfileobj(sys.stdin.buffer, file, 2**22)
    return SourceFile(path, stream=owner)


class _Listing:
    def __init__(self, system: Any) -> None:
        self._system = system
        self._table_kind = functools.cache(self._table_kind_of)

    def files(self, text: str) -> list[SourceFile] | None:
        system = self._system
        text = text if system else os.path.expanduser(text)
        matches = [text] if (system or os.path).exists(text) else self._glob(text)
        # A pattern such as ** matches a folder and its files too.
        groups = [self._files_in(self._path(match)) for match in matches]
        return list(dict.fromkeys(file for group in groups for file in group)) if matches else None

    def _path(self, text: str) -> PurePath:
        return _Remote(text) if self._system else Path(text)

    def _glob(self, pattern: str) -> list[str]:
        return sorted(
            self._system.glob(pattern) if self._system else glob.glob(pattern, recursive=True)
        )

    def _files_in(self, path: PurePath) -> list[SourceFile]:
        system = self._system
        if (system or os.path).isfile(str(path)):
            return [self._file(path)]
        if not (system or os.path).isdir(str(path)):
            raise InputError(f"{path} is not a regular file. Pass - to read standard input.")
        if self._table_kind(path) == "Delta" and importlib.util.find_spec("deltalake"):
            return [SourceFile(path, system, is_delta=True)]
        self._refuse_table(path)
        below = (
            system.find(str(path))
            if system
            else (
                os.path.join(folder, name)
                for folder, _, names in os.walk(path, followlinks=True)
                for name in names
            )
        )
        visible = [
            self._file(own)
            for own in sorted(map(self._path, below))
            if not any(map(_is_hidden, own.relative_to(path).parts))
        ]
        # A workbook or an array beside other data files is unlikely to be one of their shards.
        files = [file for file in visible if file.format not in (None, "workbook", "npy")]
        files = files or [file for file in visible if file.format]
        if not files and not _is_hidden(path.name):
            raise InputError(f"{path} has no Parquet, CSV, TSV, JSON Lines or Arrow files.")
        if others := sorted(map(str, set(visible) - set(files))):
            warn(f"Files of unknown format were not read: {', '.join(others[:5])}.")
        return files

    def _file(self, path: PurePath) -> SourceFile:
        if not isinstance(path, _Remote) or "://" not in str(path):  # The web has no folders.
            for folder in (path if self._system else Path(path).resolve()).parents:
                self._refuse_table(folder)
        return SourceFile(path, self._system)

    def _table_kind_of(self, folder: PurePath) -> str | None:
        if self._system and str(folder) in (".", "/"):
            return None
        with suppress(PermissionError):
            escaped = str(folder) if self._system else glob.escape(str(folder))
            return next(
                (k for k, mark in _TABLE_MARKS.items() if self._glob(f"{escaped}/{mark}")), None
            )
        return None

    def _refuse_table(self, folder: PurePath) -> None:
        if (kind := self._table_kind(folder)) is not None:
            remedy = (
                "Name that folder itself, with the package deltalake installed."
                if kind == "Delta"
                else "Pass the Arrow data that its own library gives, or export it to Parquet."
            )
            raise InputError(
                f"{folder} is a table of {kind}, whose files include rows that were removed.",
                remedy,
            )


class _Remote(PurePosixPath):
    def __str__(self) -> str:
        """Some file systems keep the scheme in their paths, of which a slash would be lost."""
        return re.sub(r"^(\w+):/", r"\1://", super().__str__())


def _is_hidden(name: str) -> bool:
    """Writers keep markers and checksums, such as _SUCCESS, beside their data."""
    return name.startswith((".", "_")) and "=" not in name


def _is_marker(name: str) -> bool:
    return _is_hidden(name) and (name.endswith(".crc") or "." not in name[1:])
