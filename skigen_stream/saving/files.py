"""Writing a file so that a crash leaves the old one whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO, cast

from .locations import FilePath, resolve


def reading(path: FilePath) -> BinaryIO:
    system, text = resolve(path)
    return open(text, "rb") if system is None else system.open(text)


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path`, and its owner and mode, once it is complete.

    A pipe or a device has no contents to lose, and must stay what it is: it is written directly.
    """
    system, path = resolve(path)
    if system is not None:
        import tempfile

        with tempfile.NamedTemporaryFile() as whole:  # A store would keep half an upload.
            yield cast(BinaryIO, whole)
            whole.flush()
            system.put_file(whole.name, path)
        return
    old = os.stat(path) if os.path.exists(path) else None
    if old is not None and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as file:
            yield file
        return
    target = os.path.realpath(path)
    # Not made from the target's name, which may be as long as a name can be.
    temporary = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}.tmp")
    mode = 0o666 if old is None else stat.S_IMODE(old.st_mode)
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old is not None:
            with suppress(OSError, AttributeError):  # Not every user, volume or system may.
                os.chown(temporary, old.st_uid, old.st_gid)
            with suppress(OSError):
                os.chmod(temporary, mode)
        os.replace(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)
