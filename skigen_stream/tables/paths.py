"""Expands paths, URIs, globs and folders into the files that they stand for."""

import functools
import glob
import importlib.util
import os
import posixpath
import re
import shutil
import sys
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path, PurePath, PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..errors import InputError, warn
from ..saving.locations import resolve
from .source_file import COPY_BUFFER_BYTES, SourceFile, TemporaryFolder

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

# The files of these table formats, and of Iceberg, include rows that were removed, so they must not
# be read one by one. Only the folder of such a table has its marker.
_TABLE_MARKERS = {"Delta": "_delta_log", "Hudi": ".hoodie"}
_ICEBERG_METADATA = "*.metadata.json*"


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
    """Finds data files on one of fsspec's file systems, or on the local one if that is None.

    Paths stay text, since pathlib would merge the slashes of a key such as a//b.
    """

    def __init__(self, filesystem: "AbstractFileSystem | None") -> None:
        self._filesystem = filesystem
        self._os_path = filesystem or os.path  # Both have exists, isfile and isdir.
        self._dirname = posixpath.dirname if filesystem else os.path.dirname
        self._table_format_of = functools.cache(self._detect_table_format)

    def find(self, pattern: str) -> list[SourceFile] | None:
        """Return the files that a path or a glob stands for, or None if nothing matches it."""
        if not self._filesystem:
            pattern = os.path.expanduser(pattern)
        matches = [pattern] if self._os_path.exists(pattern) else self._glob(pattern)
        if not matches:
            return None
        files = [file for match in matches for file in self._files_at(match)]
        return list(dict.fromkeys(files))  # A pattern such as ** matches a folder and its files.

    def _to_path(self, text: str) -> PurePath:
        """Return the names of the folders and of the file, without a web address's query."""
        if not self._filesystem:
            return Path(text)
        return PurePosixPath(urlsplit(text).path if _is_on_web(text) else text)

    def _folders_above(self, path: str) -> Iterator[str]:
        """Yield the folders that hold a path, from the innermost on."""
        while (folder := self._dirname(path)) not in (path, ""):
            yield folder
            path = folder

    def _glob(self, pattern: str) -> list[str]:
        """Return the sorted matches. A folder that exists, such as run[1], is no pattern."""
        if not _is_on_web(pattern):
            for folder in self._folders_above(pattern):
                if "[" in folder and self._os_path.isdir(folder):
                    pattern = glob.escape(folder) + pattern.removeprefix(folder)
                    break
        if self._filesystem:
            return sorted(self._filesystem.glob(pattern))
        return sorted(glob.glob(pattern, recursive=True))

    def _walk(self, folder: str) -> list[str]:
        """Return the sorted paths of all files below a folder, at any depth."""
        if self._filesystem:
            return sorted(self._filesystem.find(folder), key=self._to_path)
        tree = os.walk(folder, followlinks=True)
        paths = [os.path.join(parent, name) for parent, _, names in tree for name in names]
        return sorted(paths, key=self._to_path)

    def _files_at(self, path: str) -> list[SourceFile]:
        """Return the file at a path, or the data files in the folder there."""
        if self._os_path.isfile(path):
            return [self._data_file(path)]
        if not self._os_path.isdir(path):
            raise InputError(f"{path} is not a regular file. Pass - to read standard input.")
        if self._table_format_of(path) == "Delta" and importlib.util.find_spec("deltalake"):
            return [self._source_file(path, is_delta=True)]
        self._refuse_table_folder(path)
        return self._data_files_in(path)

    def _data_files_in(self, folder_name: str) -> list[SourceFile]:
        folder = self._to_path(folder_name)
        visible = [
            self._data_file(path)
            for path in self._walk(folder_name)
            if not any(map(_is_hidden, self._to_path(path).relative_to(folder).parts))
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

    def _source_file(self, path: str, is_delta: bool = False) -> SourceFile:
        remote_path = path if self._filesystem else ""
        return SourceFile(self._to_path(path), self._filesystem, is_delta, remote_path=remote_path)

    def _data_file(self, path: str) -> SourceFile:
        """Return the file, unless it lies inside a Delta, Hudi or Iceberg table."""
        if not _is_on_web(path):  # The web has no folders to look into.
            absolute = path if self._filesystem else os.path.realpath(path)
            for folder in self._folders_above(absolute):
                self._refuse_table_folder(folder)
        return self._source_file(path)

    def _detect_table_format(self, folder: str) -> str | None:
        """Return "Delta", "Hudi" or "Iceberg" if the folder is such a table."""
        if self._filesystem and folder in (".", "/"):
            return None
        with suppress(PermissionError):
            for table_format, marker in _TABLE_MARKERS.items():
                if self._os_path.exists(posixpath.join(folder, marker)):
                    return table_format
            metadata = posixpath.join(folder, "metadata")
            if self._os_path.isdir(metadata) and self._glob(f"{metadata}/{_ICEBERG_METADATA}"):
                return "Iceberg"
        return None

    def _refuse_table_folder(self, folder: str) -> None:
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


def _is_on_web(path: str) -> bool:
    """Return whether a path is a web address, the one kind of which fsspec keeps the scheme."""
    return bool(re.match(r"\w+://", path))


def _is_hidden(name: str) -> bool:
    """Return whether a file or folder is hidden. A partition such as _day=1 is not."""
    return name.startswith((".", "_")) and "=" not in name


def _is_marker(name: str) -> bool:
    """Return whether a file is a writer's checksum, or a marker such as _SUCCESS."""
    return _is_hidden(name) and (name.endswith(".crc") or "." not in name[1:])
