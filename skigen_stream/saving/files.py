"""Opens files to read, and writes them so that a crash leaves the old one whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO

from .locations import FilePath, resolve


def reading(path: FilePath) -> BinaryIO:
    """Open a local file or a URI for reading."""
    file_system, path = resolve(path)
    return open(path, "rb") if file_system is None else file_system.open(path)


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path`, and its owner and mode, once it is complete.

    A pipe or a device has no contents to lose, and must stay what it is: it is written directly.
    """
    file_system, path = resolve(path)
    if file_system is not None:
        import tempfile

        with tempfile.TemporaryDirectory() as folder:  # A store would keep half an upload.
            local_copy = os.path.join(folder, "upload")
            with open(local_copy, "wb") as file:
                yield file
            file_system.put_file(local_copy, path)
        return
    existing = os.stat(path) if os.path.exists(path) else None
    if existing is not None and not stat.S_ISREG(existing.st_mode):
        with open(path, "wb") as file:
            yield file
        return
    target = os.path.realpath(path)
    # Not made from the target's name, which may be as long as a name can be.
    temporary = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}.tmp")
    mode = 0o666 if existing is None else stat.S_IMODE(existing.st_mode)
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if existing is not None:
            with suppress(OSError, AttributeError):  # Not every user, volume or system may.
                os.chown(temporary, existing.st_uid, existing.st_gid)
            with suppress(OSError):
                os.chmod(temporary, mode)
        os.replace(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)
