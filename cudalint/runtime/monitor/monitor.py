"""Judges reads and waits as they happen, and writes each line's outcomes down once."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count

from cudalint.rules.common.catalogue import all_rules
from cudalint.runtime.monitor import excuses, threads
from cudalint.runtime.monitor.listeners import Listener
from cudalint.runtime.monitor.ordering import Ordering
from cudalint.runtime.monitor.stacks import Place, Stack
from cudalint.runtime.session import Entry

_EVIDENCE = {
    "CUD101": "nothing had waited for the event, so the read passes only by luck",
    "CUD103": "the event had not been recorded",
    "CUD104": "the receiver was recorded after the argument",
    "CUD202": "the events are on two devices",
}


_WAIT_UNSEEN = ("cupy", "numba.cuda", "pycuda", "warp")
UNSEEN_WAITS = "the waits of CuPy and the like, so it reports no fault that passed by luck"
own_event_key = count(-1, -1).__next__
"""For a place in a stream that no event of the program's marks."""


def sees_every_wait() -> bool:
    return sys.modules.keys().isdisjoint(_WAIT_UNSEEN)


class _ThisThread(threading.local):
    faults: dict[str, str] | None = None
    """Those of its latest read or wait, with their evidence."""
    host_waits = 0
    open_waits = 0
    """Those of them that the program spells out for a device or an event."""
    device = -1
    """That of its latest record or wait."""
    record = 0
    """The event that it last recorded."""
    is_ours = False
    """Whether the CUDA calls that it is making are cudalint's own."""


class Monitor:
    def __init__(self, write: Callable[[Entry], None]) -> None:
        self.write = write
        self.ordering = Ordering()
        self.lock = threading.RLock()
        self.thread = _ThisThread()
        self.recorded_at: dict[int, Stack] = {}
        self.captured: list[int] | None = None
        """During a graph capture: the events that each replay will record."""
        self.graph: object = None
        """That which is being captured."""
        self.backward_from: Place | None = None
        """The line that began the latest backward pass."""
        self.listeners: list[Listener] = []
        self.has_a_trace = False
        self.sees_operations: Callable[[], bool] = bool
        self._written: set[object] = set()

    def start_afresh(self) -> None:
        self._written.clear()

    @contextmanager
    def unseen(self) -> Iterator[None]:
        was_ours, self.thread.is_ours = self.thread.is_ours, True
        try:
            yield
        finally:
            self.thread.is_ours = was_ours

    def judge(self, start: int, end: int) -> dict[str, int]:
        with self.lock:
            return self.ordering.judge(start, end, threads.reader())

    def after_read(
        self, events: tuple[int, int], blamed: dict[str, int], stack: Stack, error: Exception | None
    ) -> None:
        faults = {code: _EVIDENCE[code] for code in blamed}
        if error is None:
            if faults and not sees_every_wait():
                faults.pop("CUD101", None)
                self.cannot_see(UNSEEN_WAITS)
            with self.lock:
                for event in events:
                    self.ordering.event_is_done(event)
        else:
            # Older versions have one message for timing being off and for two devices.
            shown = set(explained_by(error)) - {"CUD102" if "CUD202" in blamed else "CUD202"}
            faults |= dict.fromkeys(sorted(shown), describe(error))
        for code in list(faults):
            recorded = self.recorded_at.get(blamed.get(code) or events[1] or events[0], ())
            if _is_meant(code, stack, recorded):
                del faults[code]
            else:
                self._write_once("fault", code, stack, faults[code], recorded)
        self.thread.faults = faults
        if not blamed and error is None:
            self._write_once("ordered", "", stack)

    def after_wait(self, is_recorded: bool, stack: Stack) -> None:
        """A line that waits for nothing only in its first round is fine, so both are written."""
        self.thread.faults = {} if is_recorded else {"CUD103": _EVIDENCE["CUD103"]}
        self._write_once("waited" if is_recorded else "idle", "CUD103", stack, _EVIDENCE["CUD103"])

    def after_failed_record(self, event: int, stack: Stack, error: Exception) -> None:
        recorded = self.recorded_at.get(event, ())
        if "CUD202" in explained_by(error) and not _is_meant("CUD202", stack, recorded):
            self._write_once("fault", "CUD202", stack, describe(error), recorded)

    def after_error(self, error: Exception, stack: Stack, recorded: Stack) -> None:
        """For an event of another library's, of which nothing else is known."""
        for code in explained_by(error):
            if not _is_meant(code, stack, recorded):
                self._write_once("fault", code, stack, describe(error), recorded)

    def report(
        self,
        code: str,
        place: Place,
        evidence: str,
        cause: Place | None = None,
        note: str = "queued here",
    ) -> None:
        """For a fault that a watcher has seen."""
        self._write_once("fault", code, (place,), evidence, (cause,) if cause else (), note)

    def cannot_see(self, what: str) -> None:
        if what not in self._written:
            self._written.add(what)
            self.write({"kind": "unseen", "what": what})

    def _write_once(
        self,
        kind: str,
        code: str,
        stack: Stack,
        evidence: str = "",
        recorded: Stack = (),
        note: str = "recorded here",
    ) -> None:
        if (kind, code, stack[0]) not in self._written:
            self._written.add((kind, code, stack[0]))
            entry = {"kind": kind, "code": code, "at": stack[0], "evidence": evidence}
            self.write({**entry, "recorded": recorded[:1], "note": note})


def explained_by(error: Exception) -> list[str]:
    """The rules whose fault raises this error."""
    text = f"{type(error).__name__}: {error}"
    probes = ((code, rule.probe) for code, rule in all_rules().items())
    return [c for c, p in probes if p and p.error and not p.same_as and re.search(p.error, text)]


def describe(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"raised {type(error).__name__}: {first_line}"


@lru_cache(maxsize=1024)
def _is_meant(code: str, stack: Stack, recorded: Stack) -> bool:
    if code == "CUD104":
        return excuses.handles_sign(*stack[0])
    return excuses.expects_error(stack, recorded)
