"""One file of a source, local or remote, and its format."""

import shutil
import weakref
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import unquote

import attrs

from ..errors import InputError
from .temporary import make_folder, remove_folder, temporary_folder

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

COPY_BUFFER_BYTES = 2**22

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_FORMAT_BY_SUFFIX = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "ipc"),
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
    ".npy": "npy",
    ".npz": "npz",
}
_FORMAT_BY_SIGNATURE = {
    b"PAR1": "parquet",
    b"ARROW1": "ipc",
    b"\xff\xff\xff\xff": "ipc",
    **dict.fromkeys([b'{"', b'[{"', b"[\n", b"[\r\n"], "json"),
    b"\x93NUMPY": "npy",
}

_UNPACK = "Unpack it first."
_EXPORT = "Export it as Parquet or CSV."
# By a file's first bytes: what to call it, and what the user can do about it.
_UNREADABLE_FORMATS = {
    b"PK\x03\x04": (
        "a zip archive, as .xlsx, .npz, .ods and .pt files are",
        "End its name in .xlsx or .npz if it is one. Otherwise unpack it, or save it as CSV.",
    ),
    b"\xd0\xcf\x11\xe0": (
        "an old Excel workbook (.xls), or one with a password",
        "Save it as .xlsx or CSV.",
    ),
    b"BZh91": ("a bz2 archive", _UNPACK),
    b"\xfd7zXZ": ("an xz archive", _UNPACK),
    b"7z\xbc\xaf": ("a 7z archive", _UNPACK),
    b"\x1f\x8b": ("compressed with gzip", "Unpack it, or end its name in .gz."),
    b"\x28\xb5\x2f\xfd": ("compressed with zstd", "Unpack it, or end its name in .zst."),
    b"\x89HDF": ("an HDF5 file", _EXPORT),
    b"SQLite format": ("an SQLite database", _EXPORT),
    b"Obj\x01": ("an Avro file", _EXPORT),
    b"ORC\n": ("an ORC file", _EXPORT),
    b"%PDF-": ("a PDF document", _EXPORT),
    b"MATLAB 5": ("a MATLAB file", _EXPORT),
    b"<stata_dta>": ("a Stata file", _EXPORT),
    b"$FL2": ("an SPSS file", _EXPORT),
    **{bytes([0x80, version]): ("a pickle", _EXPORT) for version in range(2, 6)},
}


class TemporaryFolder:
    """A folder that is removed once nothing refers to this object.

    `tempfile.TemporaryDirectory` does that too, but with a warning.
    """

    def __init__(self) -> None:
        self.path = make_folder()
        weakref.finalize(self, remove_folder, self.path)


@attrs.frozen
class SourceFile:
    """A file to read. As text, it gives the name by which messages call it.

    Attributes:
        path: its path within its file system. Of a remote one, only the names in it count.
        filesystem: that file system, or None for the local one.
        is_delta: whether it is no file, but the folder of a whole Delta table.
        stdin_folder: if it is a copy of standard input, the folder that must last while it does.
        remote_path: the exact text by which that file system knows it, with any // or query.
    """

    path: PurePath
    filesystem: "AbstractFileSystem | None" = None
    is_delta: bool = False
    stdin_folder: TemporaryFolder | None = attrs.field(default=None, eq=False)
    remote_path: str = ""

    def __str__(self) -> str:
        if self.stdin_folder is not None:
            return "standard input"
        if self.filesystem is None:
            return str(self.path)
        return str(self.filesystem.unstrip_protocol(self.remote_path))

    @property
    def size(self) -> int:
        """Return its size in bytes. A Delta table counts as 1, so that it does not seem empty."""
        if self.is_delta:
            return 1
        if self.filesystem is None:
            return Path(self.path).stat().st_size
        return int(self.filesystem.size(self.remote_path))

    def open(self) -> BinaryIO:
        if self.filesystem is None:
            return open(self.path, "rb")
        stream: BinaryIO = self.filesystem.open(self.remote_path)
        return stream

    def local_path(self, resources: ExitStack) -> Path:
        """Return its path if it is local, or else that of a copy that lasts with `resources`."""
        if self.filesystem is None:
            return Path(self.path)
        return self.copy_into(resources.enter_context(temporary_folder()))

    def copy_into(self, folder: Path) -> Path:
        """Copy it to a local folder, and return the copy's path."""
        copy = folder / self.path.name
        with self.open() as source, open(copy, "wb") as target:
            shutil.copyfileobj(source, target, COPY_BUFFER_BYTES)
        return copy

    def _first_bytes(self) -> bytes:
        with self.open() as file:
            return file.read(16)

    @property
    def _is_compressed(self) -> bool:
        return self.path.suffix.lower() in COMPRESSIONS

    @property
    def suffix(self) -> str:
        """Return its suffix in lower case, apart from that of its compression."""
        uncompressed = self.path.with_suffix("") if self._is_compressed else self.path
        return uncompressed.suffix.lower()

    @property
    def format(self) -> str | None:
        """Return the format that its suffix shows, or else its first bytes, or else None."""
        if self.is_delta:
            return "delta"
        if self.suffix in _FORMAT_BY_SUFFIX:
            return _FORMAT_BY_SUFFIX[self.suffix]
        first_bytes = self._first_bytes()
        for signature, file_format in _FORMAT_BY_SIGNATURE.items():
            if first_bytes.startswith(signature):
                return file_format
        return None

    def refuse_if_binary(self) -> None:
        """Refuse a known binary format by name, before it is mistaken for malformed text."""
        if self._is_compressed:
            return
        first_bytes = self._first_bytes()
        for signature, (description, remedy) in _UNREADABLE_FORMATS.items():
            if first_bytes.startswith(signature):
                raise InputError(f"It is {description}. {remedy}")

    @property
    def partitions(self) -> dict[str, str]:
        """Return the keys and values of the `key=value` folders above it, with "" for a null."""
        partitions = {}
        for folder in self.path.parent.parts:
            if "=" in folder:
                key, value = folder.split("=", 1)
                is_null = value == "__HIVE_DEFAULT_PARTITION__"
                partitions[unquote(key)] = "" if is_null else unquote(value)
        return partitions
