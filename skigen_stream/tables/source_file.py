"""One file of a source, wherever it lies, and its format."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import Any, BinaryIO
from urllib.parse import unquote

import attrs

from ..errors import InputError

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_SUFFIXES = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "ipc"),
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
    ".npy": "npy",
}
_SIGNATURES = {
    b"PAR1": "parquet",
    b"ARROW1": "ipc",
    b"\xff\xff\xff\xff": "ipc",
    b'{"': "json",
    b"\x93NUMPY": "npy",
}
_UNPACK, _EXPORT = "Unpack it first.", "Export it as Parquet or CSV."
_FOREIGN = {
    b"PK\x03\x04": (
        "a zip archive, as .npz, .ods and .pt files are",
        "Unpack it, or save it as .xlsx, .npy or CSV.",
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


@attrs.frozen
class SourceFile:
    path: PurePath
    system: Any = None  # fsspec's; None for the local one.
    is_delta: bool = False  # It is then the folder of a whole table.
    stream: Any = attrs.field(default=None, eq=False)  # A temporary file with standard input.

    def __str__(self) -> str:
        if self.stream is not None:
            return "standard input"
        return (
            str(self.path) if self.system is None else self.system.unstrip_protocol(str(self.path))
        )

    @property
    def size(self) -> int:
        if self.is_delta:
            return 1
        return int(
            Path(self.path).stat().st_size
            if self.system is None
            else self.system.size(str(self.path))
        )

    def open(self) -> BinaryIO:
        return open(self.path, "rb") if self.system is None else self.system.open(str(self.path))

    def on_disk(self, resources: ExitStack) -> Path:
        """Its path; or that of a copy, which lasts as long as the resources."""
        if self.system is None:
            return Path(self.path)
        copy = Path(resources.enter_context(tempfile.TemporaryDirectory()), self.path.name)
        with self.open() as source, open(copy, "wb") as target:
            shutil.copyfileobj(source, target, 2**22)
        return copy

    def _start(self) -> bytes:
        with self.open() as file:
            return file.read(16)

    @property
    def format(self) -> str | None:
        if self.is_delta:
            return "delta"
        name = self.path.with_suffix("") if self.path.suffix.lower() in COMPRESSIONS else self.path
        if name.suffix.lower() in _SUFFIXES:
            return _SUFFIXES[name.suffix.lower()]
        start = self._start()
        return next((kind for sign, kind in _SIGNATURES.items() if start.startswith(sign)), None)

    def refuse_if_binary(self) -> None:
        """For a file that would otherwise be read as text."""
        start = b"" if self.path.suffix.lower() in COMPRESSIONS else self._start()
        for sign, (kind, remedy) in _FOREIGN.items():
            if start.startswith(sign):
                raise InputError(f"It is {kind}. {remedy}")

    @property
    def partitions(self) -> dict[str, str]:
        """The `key=value` folders above it. A null is the empty string."""
        pairs = (part.split("=", 1) for part in self.path.parent.parts if "=" in part)
        return {
            unquote(k): "" if v == "__HIVE_DEFAULT_PARTITION__" else unquote(v) for k, v in pairs
        }
