"""Runs the user's program as Python would, and leaves none of its processes behind."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from cudalint.runtime import reaper, session

_BOOT = os.path.join(os.path.dirname(__file__), "boot")
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 5


class Ending(NamedTuple):
    status: int
    """As a shell gives it: 128 more than the signal that killed it."""
    cause: Literal["exit", "interrupt", "timeout", "seen"]

    @property
    def has_failed(self) -> bool:
        return self.cause == "exit" and self.status != 0

    def __str__(self) -> str:
        return {
            "exit": f"exited with status {self.status}",
            "interrupt": f"was interrupted, and ended with status {self.status}",
            "timeout": "was stopped at the time limit",
            "seen": "was stopped once the chosen findings had been seen",
        }[self.cause]


def run(
    arguments: list[str],
    folder: str,
    *,
    timeout: float | None = None,
    is_done: Callable[[], bool] = lambda: False,
    environment: dict[str, str] | None = None,
) -> Ending:
    path = os.pathsep.join(filter(None, [_BOOT, os.environ.get("PYTHONPATH")]))
    variables = {**os.environ, **(environment or {}), "PYTHONPATH": path, session.VARIABLE: folder}
    deadline = time.monotonic() + (timeout or float("inf"))
    cause: Literal["exit", "timeout", "seen"] = "exit"
    with _started(arguments, variables, folder) as process, _passing_signals(process) as received:
        try:
            while cause == "exit" and not _has_ended(process, _POLL_SECONDS):
                cause = "timeout" if time.monotonic() > deadline else "seen" if is_done() else cause
        finally:
            _end_all(process, folder)
    status = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return Ending(status, "interrupt" if received else cause)


@contextlib.contextmanager
def _started(
    arguments: list[str], variables: dict[str, str], folder: str
) -> Iterator[subprocess.Popen[bytes]]:
    """No handler runs at a SIGKILL, so another process stands by to end the program then."""
    command = [sys.executable, "-I", "-S", reaper.__file__, session.VARIABLE, folder]
    with subprocess.Popen(
        command, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    ) as standby:
        assert standby.stdin is not None
        try:
            process = subprocess.Popen([sys.executable, *arguments], env=variables)
            standby.stdin.write(b"%d" % process.pid)
            yield process
        finally:
            standby.kill()


@contextlib.contextmanager
def _passing_signals(process: subprocess.Popen[bytes]) -> Iterator[list[int]]:
    received: list[int] = []

    def forward(number: int, _: object) -> None:
        received.append(number)
        # A terminal sends its Ctrl-C to the program itself.
        if number != signal.SIGINT or not _is_in_foreground():
            process.send_signal(number)

    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    previous = {number: signal.signal(number, forward) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _is_in_foreground() -> bool:
    for descriptor in range(3):
        with contextlib.suppress(OSError, AttributeError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


def _has_ended(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _end_all(process: subprocess.Popen[bytes], folder: str) -> None:
    """A launcher is asked first, so that it can stop its own ranks."""
    process.terminate()
    if not _has_ended(process, _GRACE_SECONDS):
        process.kill()
        process.wait()
    reaper.end_survivors(session.VARIABLE, folder)
