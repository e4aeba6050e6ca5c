"""Reading a file, and replacing it whole or not at all."""

from __future__ import annotations

import contextlib
import errno
import os
import stat

from cudalint.core.errors import NotAnalysedError


def read(path: str, *, at_most: int = -1) -> bytes:
    try:
        # Opening a named pipe would otherwise wait for a writer.
        with open(path, "rb", buffering=0, opener=_open_without_waiting) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise NotAnalysedError("cannot read the file: it is not a regular file")
            return file.read(at_most) if 0 <= at_most < status.st_size else file.readall()
    except OSError as error:
        raise NotAnalysedError(f"cannot read the file: {error.strerror}") from None


def replace(path: str, original: bytes, fixed: bytes) -> None:
    """Swap `original` for `fixed` atomically, through any symlink, keeping what is known of it."""
    import shutil
    import tempfile

    target = os.path.realpath(path)
    status = os.stat(target)
    # Renaming needs only a writable folder, so the file's own protection is checked here.
    if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "the file is read-only")
    descriptor, draft = tempfile.mkstemp(".tmp", ".cudalint-", os.path.dirname(target))
    try:
        with open(descriptor, "wb") as file:
            file.write(fixed)
            file.flush()
            os.fsync(descriptor)
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(draft, status.st_uid, status.st_gid)
        shutil.copystat(target, draft)
        os.utime(draft)
        with open(target, "rb") as current:
            if current.read() != original:
                raise OSError(errno.EBUSY, "the file changed after it was read")
        os.replace(draft, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
