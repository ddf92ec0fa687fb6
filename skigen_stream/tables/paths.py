"""Expands paths, URIs, globs and folders into the files that they stand for."""

import functools
import glob
import importlib.util
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path, PurePath, PurePosixPath
from typing import TYPE_CHECKING, Any

from ..errors import InputError, warn
from ..saving.locations import resolve
from .source_file import COPY_BUFFER_BYTES, SourceFile, TemporaryFolder

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

# The files of these table formats include rows that were removed, so they must not be read one by
# one. Each pattern matches something that only the folder of such a table has.
_TABLE_MARKERS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}


def is_paths(source: object) -> bool:
    """Return whether the source is a path, or a list of one or more paths."""
    items = source if isinstance(source, list | tuple) else [source]
    return bool(items) and all(isinstance(item, str | os.PathLike | SourceFile) for item in items)


def collect_paths(source: Any) -> Any:
    """Turn an iterator of paths, as from `Path.glob`, into a sorted list.

    Any other source is returned with all its items still to come.
    """
    if not isinstance(source, Generator | map | filter | set):
        return source
    rest = iter(source)
    head = list(islice(rest, 1))
    return sorted([*head, *rest]) if is_paths(head) else chain(head, rest)


def expand(source: Any) -> list[SourceFile]:
    """Return the files that a path or a list of paths stands for. "-" is standard input."""
    items = source if isinstance(source, list | tuple) else [source]
    files: list[SourceFile] = []
    finders: dict[AbstractFileSystem | None, _FileFinder] = {}
    for item in items:
        if isinstance(item, SourceFile):
            files.append(item)
        elif item == "-":
            files.append(_copy_standard_input())
        else:
            filesystem, path = resolve(item)
            finder = finders.setdefault(filesystem, _FileFinder(filesystem))
            found = finder.find(path)
            if found is None:
                raise FileNotFoundError(f"{item}: there is no such file or folder.")
            files += found
    # A pattern such as folder/* also matches the markers that writers leave, such as _SUCCESS.
    data_files = [file for file in files if not _is_marker(file.path.name)]
    return data_files or files


def warn_of_duplicates(files: Sequence[SourceFile]) -> None:
    """Warn of the first file whose rows may be read twice."""
    names = (str(file) if file.filesystem else os.path.realpath(file.path) for file in files)
    for name, count in Counter(names).items():
        if count > 1 or "_temporary" in PurePath(name).parts:
            cause = "is named twice" if count > 1 else "is left from an unfinished task"
            warn(f"{name} {cause}, so its rows may count twice. Name fewer files.")
            return


def _copy_standard_input() -> SourceFile:
    """Copy standard input to a file, as most formats are read more than once, or from the end."""
    folder = TemporaryFolder()
    path = folder.path / "input"
    with open(path, "wb") as file:
        shutil.copyfileobj(sys.stdin.buffer, file, COPY_BUFFER_BYTES)
    return SourceFile(path, stdin_folder=folder)


class _FileFinder:
    """Finds data files on one of fsspec's file systems, or on the local one if that is None."""

    def __init__(self, filesystem: "AbstractFileSystem | None") -> None:
        self._filesystem = filesystem
        self._os_path = filesystem or os.path  # Both have exists, isfile and isdir.
        self._table_format_of = functools.cache(self._detect_table_format)

    def find(self, pattern: str) -> list[SourceFile] | None:
        """Return the files that a path or a glob stands for, or None if nothing matches it."""
        if not self._filesystem:
            pattern = os.path.expanduser(pattern)
        matches = [pattern] if self._os_path.exists(pattern) else self._glob(pattern)
        if not matches:
            return None
        files = [file for match in matches for file in self._files_at(self._to_path(match))]
        return list(dict.fromkeys(files))  # A pattern such as ** matches a folder and its files.

    def _to_path(self, text: str) -> PurePath:
        return _RemotePath(text) if self._filesystem else Path(text)

    def _glob(self, pattern: str) -> list[str]:
        if self._filesystem:
            return sorted(self._filesystem.glob(pattern))
        return sorted(glob.glob(pattern, recursive=True))

    def _walk(self, folder: PurePath) -> list[PurePath]:
        """Return the sorted paths of all files below a folder, at any depth."""
        if self._filesystem:
            return sorted(map(self._to_path, self._filesystem.find(str(folder))))
        tree = os.walk(folder, followlinks=True)
        return sorted(Path(parent, name) for parent, _, names in tree for name in names)

    def _files_at(self, path: PurePath) -> list[SourceFile]:
        """Return the file at a path, or the data files in the folder there."""
        if self._os_path.isfile(str(path)):
            return [self._source_file(path)]
        if not self._os_path.isdir(str(path)):
            raise InputError(f"{path} is not a regular file. Pass - to read standard input.")
        if self._table_format_of(path) == "Delta" and importlib.util.find_spec("deltalake"):
            return [SourceFile(path, self._filesystem, is_delta=True)]
        self._refuse_table_folder(path)
        return self._data_files_in(path)

    def _data_files_in(self, folder: PurePath) -> list[SourceFile]:
        visible = [
            self._source_file(path)
            for path in self._walk(folder)
            if not any(map(_is_hidden, path.relative_to(folder).parts))
        ]
        # A workbook or an array beside other data files is unlikely to be one of their shards.
        files = [file for file in visible if file.format not in (None, "workbook", "npy", "npz")]
        if not files:
            files = [file for file in visible if file.format is not None]
        if not files and not _is_hidden(folder.name):
            raise InputError(f"{folder} has no Parquet, CSV, TSV, JSON Lines or Arrow files.")
        unread = sorted(map(str, set(visible) - set(files)))
        if unread:
            warn(f"Files of unknown format were not read: {', '.join(unread[:5])}.")
        return files

    def _source_file(self, path: PurePath) -> SourceFile:
        """Return the file, unless it lies inside a Delta, Hudi or Iceberg table."""
        is_on_web = isinstance(path, _RemotePath) and "://" in str(path)
        if not is_on_web:  # The web has no folders to look into.
            absolute = path if self._filesystem else Path(path).resolve()
            for folder in absolute.parents:
                self._refuse_table_folder(folder)
        return SourceFile(path, self._filesystem)

    def _detect_table_format(self, folder: PurePath) -> str | None:
        """Return "Delta", "Hudi" or "Iceberg" if the folder is such a table."""
        if self._filesystem and str(folder) in (".", "/"):
            return None
        escaped = str(folder) if self._filesystem else glob.escape(str(folder))
        with suppress(PermissionError):
            for table_format, marker in _TABLE_MARKERS.items():
                if self._glob(f"{escaped}/{marker}"):
                    return table_format
        return None

    def _refuse_table_folder(self, folder: PurePath) -> None:
        table_format = self._table_format_of(folder)
        if table_format is None:
            return
        if table_format == "Delta":
            remedy = "Name that folder itself, with the package deltalake installed."
        else:
            remedy = "Pass the Arrow data that its own library gives, or export it to Parquet."
        raise InputError(
            f"{folder} is a table of {table_format}, whose files include rows that were removed.",
            remedy,
        )


class _RemotePath(PurePosixPath):
    """A path that keeps both slashes of a scheme such as https://, where pathlib drops one."""

    def __str__(self) -> str:
        return re.sub(r"^(\w+):/", r"\1://", super().__str__())


def _is_hidden(name: str) -> bool:
    """Return whether a file or folder is hidden. A partition such as _day=1 is not."""
    return name.startswith((".", "_")) and "=" not in name


def _is_marker(name: str) -> bool:
    """Return whether a file is a writer's checksum, or a marker such as _SUCCESS."""
    return _is_hidden(name) and (name.endswith(".crc") or "." not in name[1:])
