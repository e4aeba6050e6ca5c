"""`cudalint.no_stalls()`: fails a block in which the host waits for the GPU."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType

from cudalint.runtime import environment
from cudalint.runtime.monitor import hooks, lines, outcome, stacks, threads
from cudalint.runtime.monitor.listeners import Listener, Wait
from cudalint.runtime.monitor.stacks import Place
from cudalint.source import noqa

_CODE = "CUD601"


class StallError(AssertionError):
    """The host waited for the GPU inside `no_stalls()`."""


class _Gate(Listener):
    """torch swallows what its trace's callbacks raise, so the next line raises it."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._error: StallError | None = None

    def waiting(self, wait: Wait) -> None:
        if self._error or threads.reader() not in (None, self._thread):
            return
        way = stacks.way() or stacks.current()[:1]
        if not any(map(_is_allowed, way)):
            path, line = outcome.place_of(way[0])
            code = "".join(outcome.text_of(path).split("\n")[line - 1 : line]).strip()
            self._error = StallError(f"{path}:{line}: {_CODE} the host waits for the GPU: {code}")
            if threading.get_ident() == self._thread:
                lines.listen(self.raise_once)

    def raise_once(self, _: FrameType | None = None) -> bool:
        __tracebackhide__ = True
        error, self._error = self._error, None
        if error:
            raise error
        return False


@contextmanager
def no_stalls() -> Iterator[None]:
    environment.require_recent(hooks.torch_version())
    listeners, gate = hooks.install(lambda _: None).listeners, _Gate()
    listeners.append(gate)
    try:
        yield
    finally:
        listeners.remove(gate)
    gate.raise_once()


@cache
def _is_allowed(place: Place) -> bool:
    return noqa.is_silenced(_CODE, place[1], outcome.text_of(place[0]))
