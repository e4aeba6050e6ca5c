"""The time that a warm, plain run would not spend: on kernels, memory, compiling and us.

Loading a kernel waits for the GPU, with no word to anyone. So a clock that misses its work can
be right by luck, once.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from cudalint.runtime.monitor.ordering import Lane
from cudalint.runtime.watch.markers import Marker

_KEPT = 1024


class Backlog(NamedTuple):
    """The unfinished work of a stream."""

    lane: Lane
    tick: int
    end: Marker


class SetUp(NamedTuple):
    began_ms: float
    lasted_ms: float
    backlog: Backlog


Start = tuple[Backlog | None, float]


class SetUps:
    def __init__(self) -> None:
        self.total_ms = 0.0
        self.behind_work: deque[SetUp] = deque(maxlen=_KEPT)
        self.find_backlog: Callable[[], Backlog | None] = lambda: None
        self._compiling_since = 0.0
        self._compilations = self._operations_left = 0

    def open_a_first_lap(self) -> None:
        self._operations_left = _KEPT

    def is_in_a_first_lap(self) -> bool:
        """Each operation asks once."""
        self._operations_left -= 1
        return self._operations_left >= 0

    def start(self) -> Start:
        return self.find_backlog(), _now_ms()

    def count(self, start: Start, least_ms: float = 0) -> None:
        backlog, began = start
        if (lasted := _now_ms() - began) > least_ms:
            self.total_ms += lasted
            if backlog:
                self.behind_work.append(SetUp(began, lasted, backlog))

    def measure(self, action: Callable[..., object], *arguments: object) -> None:
        began = _now_ms()
        action(*arguments)
        self.total_ms += _now_ms() - began

    def enter_compiled_code(self) -> Callable[[], None]:
        """A call that compiles goes on to load what it has made. Gives what ends the call."""
        began, before, compilations = _now_ms(), self.total_ms, self._compilations

        def leave() -> None:
            if self._compilations > compilations:
                self.total_ms = max(self.total_ms, before + _now_ms() - began)

        return leave

    def begin_compiling(self, *_: object) -> None:
        self._compiling_since = _now_ms()

    def end_compiling(self, *_: object) -> None:
        self._compilations += 1
        self.total_ms += _now_ms() - self._compiling_since


def _now_ms() -> float:
    return time.perf_counter() * 1000
