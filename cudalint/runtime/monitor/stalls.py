"""The lines at which the host waits: how often, for how long, and how long the GPU then idles."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from torch.optim.optimizer import register_optimizer_step_post_hook

from cudalint.runtime.monitor import stacks
from cudalint.runtime.monitor.listeners import Listener, Wait
from cudalint.runtime.monitor.monitor import Monitor
from cudalint.runtime.monitor.stacks import Place
from cudalint.runtime.patching import at_exit, never_compiled

_IDLE_SAMPLES = 64
_SECONDS_BETWEEN_WRITES = 2


@dataclass
class _Waits:
    count: int = 0
    seconds: float = 0
    steps: int = 0
    last_step: int = -1


@dataclass
class _Line:
    kind: str
    first: float
    """The seconds of its first wait, which is the warm-up of a program with no steps."""
    early: _Waits = field(default_factory=_Waits)
    late: _Waits = field(default_factory=_Waits)
    """Once the first step is over."""
    idle: list[float] = field(default_factory=list)


class Stalls(Listener):
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._lines: dict[Place, _Line] = {}
        self._optimizer = self._steps = 0
        self._idle_since: tuple[_Line, float] | None = None
        self._written = time.monotonic()
        self.on_stall: list[Callable[[Place, float], None]] = []
        register_optimizer_step_post_hook(never_compiled(lambda it, *_: self._count_a_step(it)))
        at_exit(self._write)

    def waiting(self, wait: Wait) -> None:
        """It waits in the program's place, so that the program's own wait takes no time."""
        monitor, began = self._monitor, time.perf_counter()
        self.launching()
        with monitor.unseen(), contextlib.suppress(RuntimeError):
            wait.perform()
        ended, place = time.perf_counter(), stacks.origin().place or monitor.backward_from
        if place is None:
            return
        line = self._lines.setdefault(place, _Line(wait.kind, ended - began))
        waits = line.late if self._steps else line.early
        waits.count, waits.seconds = waits.count + 1, waits.seconds + ended - began
        waits.steps, waits.last_step = waits.steps + (waits.last_step != self._steps), self._steps
        for callback in self.on_stall:
            callback(place, ended - began)
        if time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES:
            self._write()
        self._idle_since = (line, time.perf_counter()) if monitor.sees_operations() else None

    def launching(self) -> None:
        """The GPU is about to get something to do."""
        (line, since), self._idle_since = self._idle_since or (None, 0), None
        if line and self._monitor.sees_operations():
            line.idle = [*line.idle[1 - _IDLE_SAMPLES :], time.perf_counter() - since]

    def _count_a_step(self, optimizer: Any) -> None:
        self._optimizer = self._optimizer or id(optimizer)
        self._steps += id(optimizer) == self._optimizer

    def _write(self) -> None:
        self._written = time.monotonic()
        rows = [self._row(place, line) for place, line in list(self._lines.items())]
        self._monitor.write({"kind": "stalls", "process": os.getpid(), "lines": rows})

    def _row(self, place: Place, line: _Line) -> dict[str, Any]:
        early, late = line.early, line.late
        if not self._steps:
            early, late = _Waits(1, line.first), _Waits(early.count - 1, early.seconds - line.first)
        return {
            "at": place,
            "wait": line.kind,
            "count": late.count,
            "steps": late.steps,
            "waited": late.seconds,
            "idle": median(line.idle) * late.count if line.idle else None,
            "warm_up_count": early.count,
            "warm_up_waited": early.seconds,
        }
