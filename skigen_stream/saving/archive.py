"""Writes and reads a JSON header and named arrays as an uncompressed `.npz`."""

import functools
import io
import json
import math
import os
from collections.abc import Mapping
from types import SimpleNamespace
from typing import BinaryIO, NamedTuple, cast

import numpy as np

from ..errors import StateError, require_intact
from ..kernels.arrays import Array

FORMAT = "skigen_stream"
FORMAT_VERSION = 3
MAX_HEADER_BYTES = 2**28
_DTYPES = ("<f8", "<i8", "|u1")
_MAGIC = np.lib.format.magic(1, 0)


def write(file: BinaryIO, header: Mapping[str, object], arrays: dict[str, Array]) -> None:
    """Write the header, with the format and its version, and then each array."""
    import zipfile  # Late, as it would add a tenth to the package's import time.

    text = json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **header})
    members = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    # Given no way to seek, which some volumes refuse, it writes straight through.
    unseekable = cast(BinaryIO, SimpleNamespace(write=file.write, flush=file.flush))
    with zipfile.ZipFile(unseekable, "w") as archive:
        for name, array in members.items():
            # A bare ZipInfo carries no clock time, so equal states give equal bytes.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                stored = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
                np.lib.format.write_array(member, stored, version=(1, 0), allow_pickle=False)


def starts_as_state(file: BinaryIO) -> bool:
    """Return whether a file starts as `write` starts one, even if it is damaged further on."""
    start = file.read(512)
    return start.startswith(b"PK\x03\x04") and f'{{"format": "{FORMAT}"'.encode() in start


class _ArrayHeader(NamedTuple):
    """What a `.npy` file says of the array that follows."""

    shape: tuple[int, ...]
    is_fortran_order: bool
    dtype: np.dtype[np.generic]


@functools.lru_cache(maxsize=256)  # Parsing one takes longer than reading a small array.
def _parse_array_header(header: bytes) -> _ArrayHeader:
    return _ArrayHeader(*np.lib.format.read_array_header_1_0(io.BytesIO(header)))


class Archive:
    """An open archive. An array is read only when asked for, and only at the expected size."""

    def __init__(self, file: BinaryIO) -> None:
        import zipfile

        size = file.seek(0, os.SEEK_END)
        self._zip = zipfile.ZipFile(file)
        members = self._zip.infolist()
        is_stored = all(member.compress_type == zipfile.ZIP_STORED for member in members)
        require_intact(is_stored, "it is compressed")
        claimed_size = sum(member.file_size for member in members)
        require_intact(claimed_size <= size, "it claims more bytes than it has")
        self._unread = {member.filename for member in members}
        require_intact(
            "header.npy" in self._unread
            and self._zip.getinfo("header.npy").file_size <= MAX_HEADER_BYTES,
            "its header is missing or oversized",
        )
        self.header = json.loads(self.array("header", np.uint8, (None,)).tobytes())
        require_intact(self.header["format"] == FORMAT, "another program wrote it")
        self.version = version = self.header["format_version"]
        require_intact(type(version) is int and version >= 1, "it has no format version")
        if version > FORMAT_VERSION:
            raise StateError(
                f"This state has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. It comes from a newer release: upgrade skigen-stream."
            )

    def array(self, name: str, dtype: type, shape: tuple[int | None, ...]) -> Array:
        """Read an array that must have this type and shape; None stands for any length."""
        self._unread.remove(f"{name}.npy")
        data = self._zip.read(f"{name}.npy")
        require_intact(data.startswith(_MAGIC), f"{name} has an unknown layout")
        header_length = int.from_bytes(data[len(_MAGIC) : len(_MAGIC) + 2], "little")
        start = len(_MAGIC) + 2 + header_length
        stored = _parse_array_header(data[len(_MAGIC) : start])
        require_intact(
            stored.dtype.str in _DTYPES
            and stored.dtype.type is dtype
            and not stored.is_fortran_order
            and len(stored.shape) == len(shape)
            and all(want in (None, got) for want, got in zip(shape, stored.shape, strict=True))
            and math.prod(stored.shape) * stored.dtype.itemsize == len(data) - start,
            f"{name} has the wrong type or shape",
        )
        return np.frombuffer(data, stored.dtype, offset=start).reshape(stored.shape).astype(dtype)

    def finish(self) -> None:
        """Refuse the archive if any of its arrays has not been read."""
        require_intact(not self._unread, "it holds arrays that belong to nothing")
