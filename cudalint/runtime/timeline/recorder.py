"""Stamps events and DDP's phases with the host's time at once, and the GPU's when it is known."""

from __future__ import annotations

import atexit
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import torch

from cudalint.runtime.monitor import hooks, stacks
from cudalint.runtime.monitor.monitor import Monitor
from cudalint.runtime.patching import wrap
from cudalint.runtime.session import Entry, Journal
from cudalint.runtime.timeline import ddp

_MOST_PENDING = 10_000
_ANCHOR_SECONDS = 10
"""`elapsed_time` has 24 bits, and the two clocks drift, so they are tied together afresh."""
_PATIENCE_SECONDS = 0.002
_PATIENCE_AT_EXIT = 1.0


def install(monitor: Monitor, journal: Journal) -> None:
    recorder = Recorder(monitor, journal)

    def on_record(stream: object, stack: stacks.Stack) -> None:
        name = f"{os.path.basename(stack[0][0])}:{stack[0][1]}"
        recorder.mark({"mark": "event", "name": name}, hooks.as_cuda_stream(stream))

    monitor.on_record = on_record
    ddp.install(recorder.mark, monitor.cannot_see)

    def join(original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        result = original(*arguments, **keywords)
        recorder.mark({"mark": "join", "name": "join"})
        return result

    def leave(original: Callable[[int], None], status: int) -> None:
        recorder.finish()
        original(status)

    # A rank that never gets to a step is known only by these.
    wrap(torch.distributed, "init_process_group", join)
    wrap(torch.nn.parallel.DistributedDataParallel, "__init__", join)
    # A forked rank ends by this, with no exit handlers.
    wrap(os, "_exit", leave)
    os.register_at_fork(after_in_child=recorder.forget_parent)
    atexit.register(recorder.finish)


class Recorder:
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

    def mark(self, entry: Entry, stream: Any = None) -> None:
        entry = {**entry, "host": time.time_ns(), "rank": self._own_rank()}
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
            self._monitor.thread.is_ours = True
            try:
                calls()
            except RuntimeError:
                self._pending.clear()  # The device has failed, which the program will hear itself.
            finally:
                self._monitor.thread.is_ours = False

    def _own_rank(self) -> int | None:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            self._rank = torch.distributed.get_rank()
        elif self._rank is None and os.environ.get("RANK", "").isdecimal():
            self._rank = int(os.environ["RANK"])
        return self._rank

    def _shadow(self, entry: Entry, stream: Any) -> None:
        """The user's event may have no timing, or be recorded again, so one of ours follows it."""
        event = torch.cuda.Event(enable_timing=True)
        event.record(stream)
        anchor = self._anchor(stream.device_index)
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
            event = torch.cuda.Event(enable_timing=True)
            event.record(self._idle_streams[device])
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not event.query():
                if time.monotonic() > deadline:
                    return anchor
            anchor = self._anchors[device] = time.time_ns(), event
        return anchor
