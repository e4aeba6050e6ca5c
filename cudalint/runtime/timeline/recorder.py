"""Stamps events and phases with the host's time at once, and the GPU's when it is known."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import torch

from cudalint.runtime.monitor import hooks, stacks
from cudalint.runtime.monitor.listeners import Listener
from cudalint.runtime.monitor.monitor import Monitor
from cudalint.runtime.monitor.stalls import Stalls
from cudalint.runtime.patching import at_exit, in_each_fork
from cudalint.runtime.session import Entry, Journal
from cudalint.runtime.timeline import ranks
from cudalint.runtime.timeline.steps import Steps

_MOST_PENDING = 10_000
_ANCHOR_SECONDS = 10
"""`elapsed_time` has 24 bits, and the two clocks drift, so they are tied together afresh."""
_PATIENCE_SECONDS = 0.002
_PATIENCE_AT_EXIT = 1.0


def install(monitor: Monitor, journal: Journal, stalls: Stalls | None) -> None:
    recorder = Recorder(monitor, journal)
    monitor.listeners.append(recorder)
    Steps(recorder.mark, monitor.cannot_see).install()
    if stalls:
        stalls.on_stall.append(recorder.stalled)
    if torch.distributed.is_available():
        ranks.install(recorder.mark)
    in_each_fork(recorder.forget_parent)
    at_exit(recorder.finish)


class Recorder(Listener):
    def __init__(self, monitor: Monitor, journal: Journal) -> None:
        self._monitor = monitor
        self._journal = journal
        self.forget_parent()

    def forget_parent(self) -> None:
        self._lock = threading.RLock()
        self._pending: deque[tuple[Entry, Any, tuple[int, Any]]] = deque()
        self._anchors: dict[int, tuple[int, Any]] = {}
        self._idle_streams: dict[int, Any] = {}
        self._rank: int | None = None
        self._has_marks = False

    def recorded(self, event: int, stream: Any, stack: stacks.Stack) -> None:
        self.mark({"mark": "event", "name": stacks.short(stack[0])}, hooks.as_cuda_stream(stream))

    def stalled(self, place: stacks.Place, seconds: float) -> None:
        self.mark({"mark": "stall", "name": stacks.short(place), "lasted": int(seconds * 1e9)})

    def mark(self, entry: Entry, stream: Any = None) -> None:
        entry = {"rank": self._own_rank(), **entry, "host": time.time_ns()}
        self._has_marks = True
        self._journal.write(entry)
        # Even a query is an error while a graph is being captured.
        if stream is not None and self._monitor.captured is None:
            self._as_ours(lambda: self._shadow(entry, stream))

    def finish(self) -> None:
        if not self._has_marks:
            return
        self._has_marks = False
        self._journal.write({"mark": "exit", "host": time.time_ns(), "rank": self._rank})
        deadline = time.monotonic() + _PATIENCE_AT_EXIT
        while self._pending and self._monitor.captured is None and time.monotonic() < deadline:
            self._as_ours(self._collect)

    def _as_ours(self, calls: Callable[[], None]) -> None:
        with self._lock:
            try:
                with self._monitor.unseen():
                    calls()
            except RuntimeError:
                self._pending.clear()  # The device has failed, which the program will hear itself.

    def _own_rank(self) -> int | None:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            self._rank = torch.distributed.get_rank()
        elif self._rank is None and os.environ.get("RANK", "").isdecimal():
            self._rank = int(os.environ["RANK"])
        return self._rank

    def _shadow(self, entry: Entry, stream: Any) -> None:
        """The user's event may have no timing, or be recorded again, so one of ours follows it."""
        event, anchor = hooks.OwnEvent(stream), self._anchor(stream.device_index)
        if anchor and len(self._pending) < _MOST_PENDING:
            name = f"cuda:{stream.device_index} stream {stream.stream_id}"
            self._pending.append(({**entry, "stream": name}, event, anchor))
        self._collect()

    def _collect(self) -> None:
        while self._pending and self._pending[0][1].query():
            entry, event, (host, anchor) = self._pending.popleft()
            self._journal.write({**entry, "gpu": host + int(anchor.elapsed_time(event) * 1e6)})

    def _anchor(self, device: int) -> tuple[int, Any] | None:
        """An event on an idle stream is done within microseconds, which ties it to a host time."""
        anchor = self._anchors.get(device)
        if anchor is None or time.time_ns() - anchor[0] > _ANCHOR_SECONDS * 1e9:
            if device not in self._idle_streams:
                self._idle_streams[device] = torch.cuda.Stream(device, priority=-1)
            event = hooks.OwnEvent(self._idle_streams[device])
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not event.query():
                if time.monotonic() > deadline:
                    return anchor
            anchor = self._anchors[device] = time.time_ns(), event
        return anchor
