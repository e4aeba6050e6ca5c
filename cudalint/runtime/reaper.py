"""Ends what is left of a program. As a script, it does so if the command itself is killed.

It is run with no path to cudalint, so it imports only Python's own library.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import sys
import time

_PATIENCE_SECONDS = 2.5
_POLL_SECONDS = 0.1


def end_survivors(variable: str, folder: str) -> None:
    for number in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
        for pid in _survivors(variable, folder):
            with contextlib.suppress(OSError):
                os.kill(pid, number)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while _survivors(variable, folder) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)


def _survivors(variable: str, folder: str) -> list[int]:
    """Ranks start sessions of their own, so they are known by the variable that they inherit."""
    marker = os.fsencode(f"{variable}={folder}")
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else []):
        with contextlib.suppress(OSError), open(f"/proc/{name}/environ", "rb") as file:
            if marker in file.read().split(b"\0"):
                found.append(int(name))
    return found


def _outlive_the_command(variable: str, folder: str) -> None:
    """The command writes the program's pid, and its death closes the pipe."""
    for pid in sys.stdin.read().split():
        with contextlib.suppress(OSError):
            os.kill(int(pid), signal.SIGTERM)
    end_survivors(variable, folder)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _outlive_the_command(*sys.argv[1:])
