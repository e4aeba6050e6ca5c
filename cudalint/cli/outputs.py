"""The files that a command is told to write."""

from __future__ import annotations

import os

from cudalint.cli import signals
from cudalint.core.errors import NotAnalysedError, UsageError
from cudalint.source import files


def check_writable(*paths: str | None) -> None:
    """Before the run, so that a mistyped folder does not cost it."""
    for path in filter(None, paths):
        folder = os.path.dirname(path) or "."
        if os.path.isdir(path) or not os.access(path if os.path.exists(path) else folder, os.W_OK):
            raise UsageError(f"cannot write {path}: it is a folder, or not in a writable one")
        if path.endswith((".py", ".ipynb")) and os.path.exists(path):
            raise UsageError(f"refusing to overwrite {path}; is a file name missing before it?")


def write_whole(path: str, data: bytes) -> None:
    """A file that is already there is replaced in one step, or left as it was."""
    try:
        if (
            os.path.isfile(path)
            and os.access(os.path.dirname(path) or ".", os.W_OK)
            and not path.startswith("/dev/")
        ):
            with signals.held_back():
                files.replace(path, files.read(path), data)
        else:
            with open(path, "wb") as file:
                file.write(data)
    except (OSError, NotAnalysedError) as error:
        raise UsageError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
